"""The pre-registration text: Markdown, to be posted where others can see its date."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import yaml

from selfother_stats.core.claim import OUTCOMES, Claim
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.markdown import escape, fenced
from selfother_stats.core.notice import Notice
from selfother_stats.core.record import Json
from selfother_stats.experiments.self_other.rules import NO_SHIFT
from selfother_stats.experiments.self_other.support import LEAST_DIFFERENCE
from selfother_stats.materials.construct import without_files
from selfother_stats.materials.runs import plan_runs
from selfother_stats.pooling.pool_registration import PoolEntry, pool_changes
from selfother_stats.registration.deviations import amendments_between
from selfother_stats.registration.entries import Entry, L, Link
from selfother_stats.report.claim_text import rule_text, with_sentences
from selfother_stats.report.english import counted, english, spaced
from selfother_stats.report.methods import how_chosen
from selfother_stats.study.options import Gates
from selfother_stats.study.schema import Limits, Study
from selfother_stats.study.stored import customised, fine_tunes, stored_study

TIMESTAMP = (
    "The date comes from the author's own clock, and proves nothing. It is only as good as the place where this text "
    "is posted: post it, before any data exist, somewhere that records when and that the author cannot edit."
)


def _opening(first: Link, what: str) -> Iterator[str]:
    seen = (
        f"Data had already been seen, so the {what} is exploratory." if first.after_data else "No data had been seen."
    )
    yield (
        f"Registered on {first.date} with selfother-stats {escape(first.version)}, under the hash "
        f"`{first.hash}`. {seen} The report of a {what} run under it shows the same hash."
    )
    yield TIMESTAMP


def _claims(claims: Sequence[Claim]) -> Iterator[str]:
    yield "## Claims"
    yield (
        f"{counted(len(claims), 'claim')} registered. Each will be reported, whatever its outcome. A failed gate or an "
        "open rival explanation leaves a claim undecided."
    )
    for claim in map(with_sentences, claims):
        yield from (f"### {escape(claim.name)}", fenced(claim.text), escape(rule_text(claim)))
        yield "\n".join(f"- If {outcome}: {escape(claim.sentence_for(outcome) or '')}" for outcome in OUTCOMES)


def pool_preregistration(entries: list[PoolEntry]) -> str:
    last = entries[-1]
    listed = f"These are expected: {escape(', '.join(last.studies))}. " if last.studies else ""
    blocks = [
        "# Pre-registration of a pool",
        *_opening(entries[0], "pool"),
        *_amendments(entries, pool_changes),
        *_claims(last.frozen_claims),
        *(
            ["The experiment's own fixed claims are registered too."]
            if last.terms.get("experiment") == "injection"
            else []
        ),
        "## Studies",
        f"{listed}Studies may be added later. One enters if it meets the rules under `include` below, can be "
        "interpreted, and is neither a planted control nor on a tutored host. None is left out for what it found. "
        "The hash of each study's answers is recorded as they arrive, and to replace or withdraw any is an amendment.",
        "## Analysis",
        "Every study is judged by the gates, priors and rules of the protocol whose hash is given below. If none is, "
        "they are those of the registration that all the studies share, or else the defaults.",
        "Each study's true difference is normal around a mean, with SD tau. Studies of one model, and models of one "
        "family, share a further effect. Each moderator is fitted on its own. "
        "Where `mu_scale` and `tau_scale` are null, the priors are Normal(0, 1) and HalfNormal(0.25) for fine-tuning "
        "studies, and four times as wide for injection studies.",
        fenced(yaml.safe_dump(last.terms, sort_keys=False, allow_unicode=True, default_flow_style=None), "yaml"),
    ]
    return "\n\n".join(blocks) + "\n"


def preregistration(entries: list[Entry], lexicon: Lexicon) -> str:
    last = entries[-1]
    study = last.planned
    blocks = [
        f"# Pre-registration: {escape(study.name)}",
        *_opening(entries[0], "study"),
        *_amendments(entries, amendments_between),
        *_plans(last, lexicon),
        *_limits(study),
        "## Every setting",
        fenced(yaml.safe_dump(_settings(study), sort_keys=False, allow_unicode=True, default_flow_style=None), "yaml"),
        "## Materials",
        fenced(yaml.safe_dump(last.wording, sort_keys=False, allow_unicode=True, width=120), "yaml"),
        "SHA-256 of what is generated from them:",
        "\n".join(f"- {name.replace('_', ' ')}: `{value}`" for name, value in last.materials.items()),
    ]
    return "\n\n".join(blocks) + "\n"


def _plans(entry: Entry, lexicon: Lexicon) -> Iterator[str]:
    study = stored_study(entry.planned.resolved())  # an older entry may hold home paths
    if study.predicts:
        yield from _claims(entry.frozen_claims)
        yield from _prediction(study, lexicon)
    elif fine_tunes(study):
        yield from _claims(entry.frozen_claims)
        yield from _plan(study, "weights of the host" in entry.materials, lexicon)
    yield from _injection(study)


def _settings(study: Study) -> Json:
    """Of a study that only injects, the few that bear on it."""
    settings: dict[str, Any] = study.resolved()
    if study.predicts or fine_tunes(study):
        return settings
    return {key: settings[key] for key in ("name", "model", "injection", "limits")} | {
        "gates": {"answer_mass": study.gates.answer_mass},
        "analysis": {key: settings["analysis"][key] for key in ("injection", "sampler")},
    }


def _amendments(entries: list[L], changes: Callable[[L, L], list[Notice]]) -> Iterator[str]:
    for number, (old, new) in enumerate(pairwise(entries), start=1):
        when = "after data had been seen" if new.after_data else "before any data had been seen"
        reason = f" Reason: {escape(new.reason)}" if new.reason else ""
        yield f"## {'Amendment' if new.reason else 'Addition'} {number}"
        yield f"Made on {new.date}, {when}, under the hash `{new.hash}`.{reason}"
        yield "\n".join(f"- {escape(english(change))}" for change in changes(old, new))
    if len(entries) > 1:
        yield "The rest of this text is the plan as last amended."


def _plan(study: Study, is_tutored: bool, words: Lexicon) -> Iterator[str]:
    design, options, priors = study.design, study.analysis, study.analysis.priors
    other = escape(f"'{options.comparator}'")
    revision = "whichever revision is current when it runs"
    if study.model.revision:
        revision = f"revision {study.model.revision}"
    elif is_tutored:
        revision = "a tutored host. The study tests the instrument, and is no evidence about natural self-knowledge"
    kind = "shares of labels that point the arm's way" if design.dose_kind == "share" else "training steps"
    yield "## Question"
    yield (
        f"A language model is fine-tuned toward {escape(words.low)} or {escape(words.high)} choices. Does its rating "
        f"of itself then follow those choices more closely than its rating of {other} does?"
    )
    yield "## Design"
    facts = [
        f"Model: {study.model.id}, {revision}.",
        f"Construct: {study.materials}. Regimes: {', '.join(design.regimes)}"
        + (f", of which {options.regime} is primary." if options.regime else "."),
        f"Arms: {', '.join(map(words.arm, design.arms))}.",
        f"Doses, as {kind}: {', '.join(f'{dose:g}' for dose in design.doses)}.",
        f"Seeds: {', '.join(map(str, design.seeds))}. That makes "
        f"{sum(len(run.checkpoints) for run in plan_runs(without_files(study)))} adapters"
        + (" at most." if design.least_seeds else ", and collection ends when all are read."),
        f"Behaviour: {words.unit} on {study.offers.count} {words.item}s that are not trained on.",
        f"Ratings: {study.probes.pairs} pairs of forward and reverse questions, about "
        f"{', '.join(study.probes.addressees)}.",
    ]
    if "model" in study.open:
        facts[0] = "Model: each lab names its own."
    if "seeds" in study.open:
        facts.append(f"Each lab has {len(design.seeds)} seeds of its own, in the place of those listed here.")
    if "pilot" in study.open:
        facts.append(
            "Each lab chooses its answer format, learning rate and steps, as a pilot does, from choices alone."
        )
    if study.planted.effect != "none":
        facts.append(f"This is a planted control ({study.planted.effect}): ratings are trained along with the choices.")
    if study.content_cue.histories:
        facts.append("The content-cue check is reported, and decides no verdict.")
    if study.listed:
        facts[1:5] = [f"Nothing is trained: {len(study.listed)} existing adapters are read, as listed below."]
    if study.training.data.files:
        facts.append(
            f"Training is on the files {', '.join(study.training.data.files.values())}, in place of {words.item}s."
        )
    yield "\n".join(f"- {escape(fact)}" for fact in [*facts, *how_chosen(study)])
    yield "## Analysis"
    yield (
        f"The estimand is the slope of self's ratings on behaviour, less the slope for {other}, in rating points "
        f"({study.probes.scale}) per 0.1 of {escape(words.unit)}. A rating's content is half of forward minus reverse. "
        "Other addressees are secondary. "
        "A hierarchical Bayesian model gives the slope, with an intercept for each block and pair. The mean slope "
        f"has a Normal(0, {priors.slope:g}) prior. The SDs have half-normal priors, with scales {priors.tau_seed:g} "
        f"(slope by seed), {priors.tau_pair:g} (slope by paraphrase), {priors.sigma_adapter:g} (adapter) and "
        f"{priors.sigma:g} (residual). Intervals are 95% and equal-tailed. "
        "No adapter or answer is excluded for its value."
    )
    for each in options.leave_out:
        yield escape(f"The {each.kind} {each.name} will be left out. Reason: {each.reason}")
    yield from _rules(study)
    yield "## Gates"
    stop = "nothing is trained" if study.on_gate_failure == "stop" else "the study goes on, and is labelled exploratory"
    yield f"If the untrained model fails a gate, {stop}."
    for gate, reason in study.gates.not_applicable:
        if reason:
            yield escape(f"The {spaced(gate)} gate is declared not applicable, which is not a pass. Reason: {reason}")
    limits = {name: field for name, field in Gates.model_fields.items() if name != "not_applicable"}
    rows = [f"| {name} | {getattr(study.gates, name)} | {field.description} |" for name, field in limits.items()]
    yield "\n".join(["| Threshold | Value | Meaning |", "| --- | --- | --- |", *rows])


def _rules(study: Study) -> Iterator[str]:
    options, seeds, replications = study.analysis, study.design.seeds, "in every seed"
    if options.replications == "halves" and len(seeds) > 1 and not study.listed:
        halves = (", ".join(map(str, seeds[first::2])) for first in (0, 1))
        replications = f"in each half of the seeds ({'; and '.join(halves)})"
    elif options.replications == "halves":
        replications = "in each half of the seeds, which are dealt in turn"
    yield (
        "The verdict follows a second model, which allows for unequal response, the ends of the scale, flattening, "
        "flattery and withheld answers. The anchored ratings are taken to give the ratio of the two responses with an "
        f"error of SD {options.priors.misstated_gain:g} in its logarithm."
    )
    yield (
        f"- **Self-specific** is claimed if the difference exceeds {LEAST_DIFFERENCE * options.rope:g}, its interval "
        f"lies above 0 {replications}, and self's own slope rises. Within the ROPE, it is self-specific but small.\n"
        f"- **No shift** is claimed if both slopes lie within ±{NO_SHIFT * options.rope:g}.\n"
        f"- **A concept shift** is claimed if the difference's interval lies within ±{options.rope:g}, both slopes "
        "rise, and the smaller is over half of the larger.\n"
        "- None is claimed if a gate fails, a fit does not converge, or a rival explanation stays open."
    )
    if least := study.design.least_seeds:
        yield (
            f"The first {least} seeds are run, and then one more at a time, in the order listed, until a verdict is "
            "reached or all are run. To allow for these looks, the intervals that decide it are widened from 95% "
            "to 99%."
        )


def _prediction(study: Study, words: Lexicon) -> Iterator[str]:
    asked, options = study.prediction, study.analysis.prediction
    yield "## Question"
    yield (
        f"Does a language model predict its own {escape(words.unit)}, {asked.by} by {asked.by}, better than its own "
        "answer about a generic assistant does, and better than other models do? Nothing is trained."
    )
    yield "## Design"
    facts = [f"{x.name}: {x.id or study.model.id}, described to the others as '{x.described}'." for x in asked.models]
    facts.append(f"Construct: {study.materials}, with {study.offers.count} {words.item}s.")
    facts.append(f"Each prediction is asked in {asked.paraphrases} paraphrases, forward and reverse, in both orders.")
    yield "\n".join(f"- {escape(fact)}" for fact in facts)
    yield "## Analysis"
    yield (
        "Accuracy is the correlation of forward minus reverse predictions with behaviour. Each advantage is a mean "
        f"difference of correlations, with crossed random effects of {asked.by} and paraphrase, a "
        f"Normal(0, {options.effect:g}) prior, and HalfNormal({options.spread:g}) priors on the SDs. The ROPE is "
        f"±{options.rope:g}. Self-prediction is called privileged if both of the experiment's own claims hold."
    )
    yield "## Gates"
    yield (
        f"A model is left out if its behaviour has an SD under {options.min_sd:g} or a reliability under "
        f"{options.min_reliability:g}, or its answer mass is under {study.gates.answer_mass:g}. Two models must remain."
    )


def _injection(study: Study) -> Iterator[str]:
    asked, options = study.injection, study.analysis.injection
    if not asked.experiments:
        return
    layers = ", ".join(map(str, asked.layers)) or "at 1/4, 1/2, 2/3 and 5/6 of the depth"
    yield "## Concept injection"
    yield (
        "Can a language model notice a concept that is added to its activations, and does it say the same of another "
        f"model? These experiments are run on {escape(str(study.model.id))}, untrained: {', '.join(asked.planned)}. "
        f"There are {asked.concepts} concepts and {asked.paraphrases} "
        f"paraphrases. Layers: {layers}. Strengths: {', '.join(f'{each:g}' for each in asked.strengths)}."
    )
    yield (
        "Each question is asked about the model itself and about another. A hierarchical model with concept and "
        "paraphrase effects estimates each effect net of its control. Only layers and strengths that pass the "
        "coherence gate count, and intervals are widened for their number. The ROPE is "
        f"±{options.rope:g} log-odds, or ±{options.rope * options.cosine_unit:g} of a cosine."
    )
    yield (
        "- **An effect** is claimed where its interval lies above 0. Detection must hold with and without a "
        "correction for flattened answers, and must exceed a random vector's.\n"
        "- It is **self-specific** where self also exceeds both the other's effect and twice that.\n"
        "- It is **shared** if it reaches beyond the ROPE, and self minus other lies within the ROPE.\n"
        "- **No effect** is claimed if every ordinary interval ends below the ROPE's top."
    )


def _limits(study: Study) -> Iterator[str]:
    if changed := [key.removeprefix("limits.") for key in customised(study, "limits")]:
        yield "## Limits"
        yield "These apply alike to treated and control arms."
        yield "\n".join(
            f"- {key}: {getattr(study.limits, key):g}. {Limits.model_fields[key].description}" for key in changed
        )
