"""What the first screens of all reports are made of."""

from collections.abc import Iterator, Sequence

from selfother_stats.core.check import Check
from selfother_stats.core.claim import Finding
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.outcome import Outcome
from selfother_stats.registration.status import Registration
from selfother_stats.report.claim_text import evidence, has_own_sentence, title
from selfother_stats.report.document import Bullets, ClaimLine, Part, Text
from selfother_stats.report.english import counted, english, joined
from selfother_stats.report.gate_sections import gate_title
from selfother_stats.trials.metadata import Origin


def said(results: Outcome, code: str, /, **values: object) -> str:
    return english(note(code, **values), results.lexicon)


def as_sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def claim_lines(results: Outcome) -> list[ClaimLine]:
    """Why a claim is undecided is said once, among the limits, where that holds for all of them."""
    shared = len(results.findings) > 1 and len({joined(each.reasons) for each in results.findings}) == 1
    lines = []
    for each in results.findings:
        claim = said(results, "claim_in_words", name=each.name, text=each.text, title=title(each))
        if has_own_sentence(each):
            claim += f" {english(each.sentence)}"
        parts = [_standing(each, results.registration)]
        parts += [] if shared and each.reasons else [evidence(each)]
        parts += [joined(each.caveats)] if each.caveats and each.outcome != "undecided" else []
        lines.append(ClaimLine(each.outcome, claim, f"{'; '.join(parts)}."))
    return lines


def _standing(finding: Finding, record: Registration) -> str:
    if finding.registered:
        return "Registered in advance"
    if any((each.name, each.rule) == (finding.name, finding.rule) for each in record.claims):
        return "Registered in advance, but exploratory, as the plan was not kept to"
    return "Not registered in advance"


def only_a_test(results: Outcome, origin: Origin) -> str:
    """It goes before the answer, so that nobody quotes that without it."""
    if not (origin.simulation or origin.planted or origin.tutored):
        return ""
    return said(results, "only_a_test", simulated=bool(origin.simulation), planted=bool(origin.planted)) + " "


def limits(
    results: Outcome, reasons: Sequence[Notice] = (), gates: Sequence[Check] = (), labels: Sequence[Notice] = ()
) -> list[str]:
    """The gravest first."""
    failed = [f"The {gate_title(gate).lower()} check failed. {gate.meaning}" for gate in gates if gate.status == "fail"]
    found = failed + [as_sentence(english(each)) for each in reasons if not (failed and each.code == "gates_failed")]
    found += [english(each) for each in results.notices if each.code != "simulated"]
    found += [said(results, "label_limit", code=x.code, text=english(x), stories=_stories(x)) for x in labels]
    if not results.registration.is_kept_to and not any(each.code == "pool_standing" for each in results.notices):
        found.append(english(results.registration.sentence))
    if more := len(results.other_warnings):
        found.append(f"{counted(more, 'further warning')}: see “Checks and warnings”.")
    return found


def _stories(label: Notice) -> list[str]:
    """What each rival explanation that the label names would say, without its name."""
    if not isinstance(names := label.values.get("rivals"), list):
        return []
    return [english(note("rival_story", rival=name)).partition(": ")[2] for name in names]


def warning_list(results: Outcome) -> Iterator[Part]:
    if warnings := list(map(english, results.other_warnings)):
        yield Text("Warnings", "h2")
        yield Bullets(warnings)


def gates_in_brief(gates: list[Check]) -> str:
    if all(gate.status == "pass" for gate in gates):
        return f"All passed: {', '.join(gate_title(gate).lower() for gate in gates)}."
    groups = {"fail": "FAILED", "not_run": "NOT RUN", "not_applicable": "NOT APPLICABLE", "pass": "Passed"}
    named = {label: [gate_title(g).lower() for g in gates if g.status == status] for status, label in groups.items()}
    return " ".join(f"{label}: {', '.join(names)}." for label, names in named.items() if names)


def registration(record: Registration) -> Iterator[Part]:
    yield Text("Registration", "h2")
    yield Text(english(record.sentence))
    listed = [f"Deviation: {deviation}." for deviation in record.deviations]
    for each in record.amendments:
        when = f"{each.date[:10]}, {'after' if each.after_data else 'before'} the data"
        listed.append(f"Amendment {each.hash[:12]} of {when}: {joined(each.changes)}. Reason: {each.reason}")
    if listed:
        yield Bullets(listed)
