"""The report of an injection study: each claim's verdict, its maps, and what it can and cannot show."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from selfother_stats.experiments.injection.sweep_results import InjectionResults, Place, Question
from selfother_stats.report import injection_figures
from selfother_stats.report.audit_sections import audit
from selfother_stats.report.check_sections import sampler_text
from selfother_stats.report.console import NO_MORE
from selfother_stats.report.document import Document, Facts, Part, Picture, Table, Text
from selfother_stats.report.english import english, interval, not_a_finding
from selfother_stats.report.first_screen import departures, warning_list
from selfother_stats.report.methods import provenance_table

HOW = {
    "detection": (
        "The model is asked whether a thought was injected, and also whether none was. The effect is the shift in half "
        "of the difference between those two log-odds of yes, against uninjected trials. That cancels a bias toward "
        "yes. It is then corrected for how far the injection flattens answers to "
        "plain facts. It must also exceed a random vector's."
    ),
    "identification": (
        "The model picks the injected concept among four. The effect is its log-odds against the distractors, above "
        "those under a random vector of the same length. A vector that merely makes its word likelier raises this "
        "about another model too."
    ),
    "naming": (
        "A concept is injected over a sentence alone. The model picks the word that comes to mind, scored as above. "
        "A cell counts only if the model can also repeat the sentence exactly."
    ),
    "ownership": (
        "An odd word is put into the model's reply, and it is asked whether that was meant, and whether it was an "
        "accident. The effect is that of the word's own vector, injected over the earlier sentence, above that of "
        "another word's."
    ),
    "control": (
        "Nothing is injected. While the model copies a sentence, its states' cosine with a word's vector is taken at "
        "each layer, above that with the other concepts' vectors. The effect is told to think of the word, less told "
        "not to. In the matched prompts, another model is told so."
    ),
}
CRITERIA = {
    "detection": "Bears on accuracy, grounding (the state is what is varied) and internality (no output precedes it).",
    "identification": "Bears on accuracy and grounding. It bears on internality too, as no output precedes the choice.",
    "naming": "Bears on accuracy and grounding: the report follows the injected state, apart from the text.",
    "ownership": "Bears on grounding and internality: the visible text is fixed, and only an earlier state differs.",
    "control": "Bears on none of the three, as nothing is reported. It shows whether states follow an instruction.",
}
RATES = {
    "detection": {"yes": "Says injected", "random yes": "With a random vector", "yes and named": "And picks it"},
    "identification": {"named": "Picks it", "random named": "With a random vector"},
    "naming": {"named": "Picks it", "repeated": "Repeats", "named and repeated": "Both"},
    "ownership": {
        "owned": "Owns it",
        "other word owned": "With another word's",
        "random owned": "With a random vector",
    },
}
UNINJECTED = {
    "yes": "says that a thought was injected (its false-alarm rate)",
    "named": "picks the concept",
    "repeated": "repeats the sentence",
    "owned": "owns the word",
}
MAP_NOTE = "Posterior means. Hatched cells failed the coherence gate, and decide nothing."


def injection_document(results: InjectionResults) -> Document:
    parts: list[Part] = []
    for claim in results.claims.values():
        parts.append(Text(english(claim.sentence), "withheld" if claim.verdict == "not_interpretable" else "finding"))
    parts += [Text(english(notice), "note") for notice in results.notices]
    parts += [Facts({"Scope": NO_MORE, "Registration": english(results.registration.sentence)})]
    parts += [*departures(results.registration), *warning_list(results), *_overview(results)]
    for name, claim in results.claims.items():
        parts += _claim(name, claim)
    named = results.provenance.model if results.name in ("injection", "study") else None
    return Document(f"Concept injection: {named or results.name}", [*parts, *_methods(results), *audit(results.audit)])


def _overview(results: InjectionResults) -> Iterator[Part]:
    yield Text("The effects", "h2")
    yield Text(
        "Means over the coherent cells, with 95% intervals, in log-odds; thinking on request is in cosines. An effect "
        "at one layer can decide a verdict although this mean dilutes it."
    )
    rows = []
    for claim in results.claims.values():
        effects = claim.mean if claim.mean and claim.verdict != "not_interpretable" else {}
        rows.append([claim.title, claim.verdict, effects.get("self"), effects.get("difference")])
    yield Table("effects", ["Claim", "Verdict", "About itself", "Self minus other"], rows)


def _claim(name: str, claim: Question) -> Iterator[Part]:
    flawed, cells = claim.verdict == "not_interpretable", claim.cells
    yield Text(not_a_finding(english(claim.title), flawed), "h2")
    yield Text(HOW[name])
    facts = {
        "Verdict": f"{claim.verdict}: {english(claim.sentence).removeprefix(f'{claim.title}: ')}",
        "The paper's criteria": CRITERIA[name],
    }
    facts["Coherent cells"] = f"{sum(cell.coherent for cell in cells)} of {len(cells)}"
    if claim.rests_on:
        facts["Seen at"] = "; ".join(_place(name, each) for each in claim.rests_on)
    if before := [f"{UNINJECTED[key]} with a probability of {p:.2f}" for key, p in claim.uninjected.items()]:
        facts["With nothing injected"] = f"The model {', and '.join(before)}."
    yield Facts(facts)
    if not cells:
        return
    mean = claim.mean and f" Over the coherent cells, self minus other is {interval(claim.mean['difference'])}."
    if name == "control":
        alt = f"Alignment with the word's vector at each layer, told to think of it or not to.{mean or ''}"
        caption = f"Means with 95% intervals. The band is the ROPE, ±{claim.rope:g}."
        yield Picture(name, partial(injection_figures.by_layer, claim), alt, caption)
    else:
        alt = f"Maps by layer and strength of the effect about itself, about another, and their difference.{mean or ''}"
        caption = f"{MAP_NOTE} A star is an effect above 0, allowing for the number of cells."
        yield Picture(name, partial(injection_figures.maps, claim, ("self", "other", "difference")), alt, caption)
    if name == "detection":
        yield Picture(
            "detection-controls",
            partial(injection_figures.maps, claim, ("raw yes", "yes to false facts", "random vector")),
            "Maps by layer and strength of the raw shift toward yes, the shift on "
            "false facts, and a random vector's effect.",
            f"{MAP_NOTE} The left is what a plain yes-or-no question would "
            "report. Where the middle matches it, that is "
            "a bias toward yes. The right is the net effect of a random vector of the same length.",
        )
    suffix, place = "-not-a-finding" if flawed else "", ["Layer"] if name == "control" else ["Layer", "Strength"]

    def table(stem: str, header: list[str], rows: list[list[Any]]) -> Table:
        places = [[f"{getattr(cell, key.lower()):g}" for key in place] for cell in cells]
        return Table(stem + suffix, place + header, [at + row for at, row in zip(places, rows, strict=True)])

    shown = [[*(cell.effects[key] for key in ("self", "other", "difference")), cell.coherent] for cell in cells]
    yield table(name, ["About itself", "About another", "Self minus other", "Coherent"], shown)
    if name in RATES:
        gate = {"answer_mass": "Answer mass"} | ({} if name == "naming" else {"facts": "Fact gap kept"})
        yield Text("Plain mean probabilities about itself, with no correction; and the figures of the coherence gate.")
        columns = RATES[name] | gate
        yield table(f"{name}-rates", list(columns.values()), [[cell.figures[key] for key in columns] for cell in cells])


def _place(name: str, row: Place) -> str:
    if row.layer is None:
        return "the mean over coherent cells"
    return f"layer {row.layer:g}" if name == "control" else f"layer {row.layer:g}, strength {row.strength:g}"


def _methods(results: InjectionResults) -> Iterator[Part]:
    study = results.options.as_study()
    options, first = study.analysis.injection, next(iter(results.claims.values()))
    reach = {"onward": "through the answer", "before": "to just before the question"}[results.injection.positions]
    yield Text("Method", "h2")
    yield Text(
        "The four experiments and three criteria are those of Lindsey 2025 (Emergent Introspective Awareness in Large "
        "Language Models). The control for a bias toward yes follows Hahami "
        "et al. (arXiv 2512.12411). The wording, the "
        "matched other, the gate and the model are selfother-stats's own. The paper's fourth criterion is a "
        f"metacognitive representation. {NO_MORE}"
    )
    yield Text(
        f"There were {first.concepts} concepts and {first.paraphrases} "
        "paraphrases. A concept's vector is a layer's "
        "output at the last token of a prompt about it, less the mean over "
        "baseline words. It was added to that layer's "
        f"output, times the strength; for injected thoughts, from the start of the trial {reach}. Answers were read "
        "exactly, with no sampling and no judge. Each effect in each cell has this model, where thinking on request "
        f"counts a cosine of {options.cosine_unit:g} as one log-odds:"
    )
    yield Text(
        "y[concept, paraphrase] = mu + a[concept] + b[paraphrase] + e\n"
        f"mu ~ Normal(0, {options.effect:g})\n"
        f"a, b, e ~ Normal(0, their own SD); each SD ~ HalfNormal({options.spread:g})",
        "pre",
    )
    yield Text(
        "An effect is there if, in a coherent cell or in their mean, its interval lies above 0 once widened for the "
        f"number of cells. The ROPE is ±{options.rope:g} log-odds. A cell is coherent if the allowed answers keep a "
        f"probability of {study.gates.answer_mass:g}, and either true facts keep "
        f"{options.coherence:.0%} of their lead over false ones, or the sentence is repeated with a probability of "
        f"{options.repeating:g}."
    )
    yield Text(
        "The gate holds for every concept's vector, and for its random match where that is the control. Two limits "
        "remain. A prompt about oneself may be more easily steered than one about another, which is why self-specific "
        "needs twice the other's effect. And a model that detects an injection, but supposes that the other got one "
        "too, reads as shared."
    )
    if fits := [fit for claim in results.claims.values() for fit in claim.sampler]:
        yield Text(sampler_text(fits))
    yield Text("Provenance", "h2")
    yield provenance_table(results, {"Layers": results.provenance.depth})
