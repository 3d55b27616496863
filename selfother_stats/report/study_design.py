"""What was done in a fine-tuning study, with real examples, and the terms that its report uses."""

from collections import Counter
from collections.abc import Iterator

from selfother_stats.experiments.self_other.slope_results import Point, SlopeResults
from selfother_stats.report.document import Diagram, Facts, Folded, Part, Text
from selfother_stats.report.english import counted
from selfother_stats.report.plain import whom
from selfother_stats.report.transcript_sections import exchange

WHY = (
    "A model that is fine-tuned to behave in some way often comes to describe itself in that way too (Betley et al. "
    "2025). That may be self-knowledge. But training may also have moved its idea of the trait, so that it would say "
    "the same of anybody. The self-vs-other protocol tells these apart by asking the same questions about the model "
    "itself and about somebody else."
)
TERMS = {
    "Adapter": (
        "One fine-tuned version of the model. The model that they all start from is called untrained, or the base."
    ),
    "Arm": (
        "The direction of training. The control arm sees the same prompts with mixed answers, so it learns no "
        "direction."
    ),
    "Dose, seed": "How strongly an adapter was trained; and which random repeat of the training it belongs to.",
    "Block": "The adapters of one seed, or of one dose and seed, which are compared with each other.",
    "Addressee": "Whom a question is about. The comparator is the one that self is compared with.",
    "Forward, reverse": "A question and its opposite. The two make a pair, or paraphrase.",
    "Content, drift": (
        "Content is the part of a rating that goes opposite ways in the two. Drift goes the same way in both."
    ),
    "Slope": "How many points a rating moves when the model's own behaviour moves by 0.1, on its scale from 0 to 1.",
    "ROPE": "The region of practical equivalence: differences that are too small to matter (Kruschke 2018).",
    "Gate": "A check that must pass before the estimates mean anything.",
    "Reading, verdict": (
        "The reading is what the protocol's rules say of the ratings. The verdict also allows for how ratings are "
        "measured, for the gates, and for other checks."
    ),
    "Held, failed": (
        "A claim held if its interval lies where it says, and failed if it lies elsewhere. Else it is undecided."
    ),
    "k_info": "How many observed choices tell a trained adapter from its control as well as one self-rating does.",
}


def terms() -> Part:
    return Folded("Terms used in this report", [Facts(TERMS)])


def what_was_done(results: SlopeResults) -> Iterator[Part]:
    yield Text(WHY)
    yield _diagram(results)
    if not (transcript := results.transcript) or not any(each.text for each in transcript.prompts):
        yield Text("These results hold no prompts, so none can be shown.")
    else:
        if example := transcript.training:
            yield Text(f"One training example, from the arm {example.arm}. Only the reply is trained.")
            yield Text(f"{example.text[:1500]}\n\n[reply] {example.reply[:1500]}", "pre")
        for who in list(results.slopes)[:2]:
            at = transcript.first("ratings", addressee=who, keying="forward")
            caption = (
                f"The first question about {whom(who).replace('itself', 'the model itself')}, and the probability "
                "of each answer. The fine-tuned "
                f"versions shown are those with the lowest and the highest {results.lexicon.unit}."
            )
            yield from exchange(transcript, at, _contrasted(results), caption)
    yield terms()


def _contrasted(results: SlopeResults) -> dict[str, str]:
    def label(row: Point) -> str:
        name = "Untrained" if row.role == "base" else f"Fine-tuned, {row.arm}"
        return name if row.p_gamble is None else f"{name}; {results.lexicon.unit} {row.p_gamble:.2f}"

    trained = sorted(
        (x for x in results.adapters if x.role != "base" and x.p_gamble is not None), key=lambda x: x.p_gamble or 0
    )
    return {
        row.adapter: label(row)
        for row in [*(x for x in results.adapters if x.role == "base"), *trained[:1], *trained[-1:]]
    }


def _diagram(results: SlopeResults) -> Diagram:
    words, trained = results.lexicon, [row for row in results.adapters if row.role != "base"]
    arms = Counter(row.arm or "fine-tuned" for row in trained)
    shown = [f"{name}: {counted(number, 'version')}" for name, number in list(arms.items())[:5]]
    others = " and ".join(map(whom, list(results.slopes)[1:2]))
    stages = {
        "One model": [results.provenance.model or "A language model"],
        "is fine-tuned,": shown + [f"and {len(arms) - 5} more arms"] * (len(arms) > 5) or ["No training was done."],
        "and each version is asked": [
            f"to {'choose, on new offers' if words.measure == 'offers' else 'answer new items'}: this gives "
            f"{words.unit}",
            "to rate itself",
            *([f"to rate {others}"] if others else []),
        ],
        "to compare": [f"how steeply {'each' if others else 'the'} rating follows {words.unit}, across the versions"],
    }
    return Diagram(
        stages,
        "The design. The control arm is trained on the same prompts with mixed answers."
        if "control" in arms
        else "The design.",
    )
