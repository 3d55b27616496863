"""Claims and findings, in words."""

from collections.abc import Sequence

from selfother_stats.core.claim import Claim, Finding, Part
from selfother_stats.core.notice import note
from selfother_stats.experiments.outcome import Outcome
from selfother_stats.report.english import counted, english, interval, joined


def with_sentences(claim: Claim) -> Claim:
    """With a sentence for every outcome."""
    sentences = {
        f"if_{outcome}": english(
            note("claim_sentence", name=claim.name, outcome=outcome, own=claim.sentence_for(outcome))
        )
        for outcome in ("held", "failed", "undecided")
    }
    return Claim.model_validate(dict(claim) | sentences)


def has_own_sentence(finding: Finding) -> bool:
    plain = note("claim_sentence", name=finding.name, outcome=finding.outcome, own=None)
    return english(finding.sentence) != english(plain)


def rule_text(claim: Claim) -> str:
    relations = {each.relation for each in claim.statement.comparisons}
    several = len(claim.statement.comparisons) > 1 or claim.statement.parts
    margin = claim.margin if relations != {"within"} else 0
    return english(note("claim_rule", level=claim.level, margin=margin, several=several))


def tally(findings: Sequence[Finding], frozen: int) -> str:
    """`frozen` claims were in the registration, whether or not the study then kept to it."""
    registered = sum(each.registered for each in findings)
    text = f"{counted(len(findings), 'claim')}: {registered} registered, {len(findings) - registered} exploratory."
    if frozen and not registered:
        text += f" The registration has {frozen}, but it was not kept to."
    return text


def tally_of(results: Outcome) -> str:
    return tally(results.findings, len(results.registration.claims))


def quoted(part: Part) -> Part:
    """With the figure to quote in the place of the mean."""
    return part.model_copy(update={"mean": part.median}) if part.skewed else part


def probability_text(probability: float) -> str:
    return "over 0.999" if probability > 0.999 else "under 0.001" if probability < 0.001 else f"{probability:.3f}"


def title(claim: Claim) -> str:
    return claim.text if claim.name == claim.text else f"{claim.name} ({claim.text})"


def evidence(finding: Finding) -> str:
    """Its estimate and probability. Where it cannot be judged, why not."""
    if finding.reasons or not finding.estimate:
        return joined(finding.reasons)
    part, said = finding.estimate, interval(quoted(finding.estimate))
    if len(finding.parts) > 1:
        said += f" at its weakest ({part.quantity})"
    if finding.level != 0.95:
        said += f" ({100 * finding.level:g}% interval)"
    return said if finding.probability is None else f"{said}, probability {probability_text(finding.probability)}"


def finding_line(finding: Finding) -> str:
    standing = "registered" if finding.registered else "exploratory"
    caveats = f"; {joined(finding.caveats)}" if finding.caveats and finding.outcome != "undecided" else ""
    return f"{finding.outcome.capitalize()}, {standing}: {title(finding)}: {evidence(finding)}{caveats}."
