"""The table of rival explanations, for a study or a pool."""

from collections.abc import Iterator, Sequence

from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.rules import SURE
from selfother_stats.experiments.self_other.slope_results import Rival, SlopeResults
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.document import Part, Table, Text
from selfother_stats.report.english import english

STATUS = {"ruled_out": "ruled out", "not_ruled_out": "NOT RULED OUT", "not_testable": "not testable"}


def rivals_in_brief(rivals: Sequence[Rival]) -> str:
    said = []
    for status, label in (("not_ruled_out", "NOT RULED OUT"), ("not_testable", "Not testable")):
        if names := [each.name for each in rivals if each.status == status]:
            said.append(f"{label}: {english(note('rival_names', rivals=names))}.")
    return " ".join([f"{sum(each.status == 'ruled_out' for each in rivals)} of {len(rivals)} ruled out.", *said])


def rivals(results: SlopeResults | Pool) -> Iterator[Part]:
    if not results.difference or results.verdict == "not_interpretable":
        return
    yield Text("What else could explain this?", "h2")
    if "rivals" not in results.model_fields_set:
        yield Text("These results were made without the checks for rival explanations. Analyse the trials again.")
        return
    if not results.rivals:
        yield Text("The verdict asserts nothing for a rival to explain. Each claim is weighed against them on its own.")
        return
    yield Text(
        "These checks of structure are added to the protocol, and can only weaken a verdict. Where a rival can "
        "be taken out of the "
        f"ratings, the model is fitted again, and the reading must then hold with a probability of {SURE:g}. "
        "A row has no estimate where the rival cannot be tested, or where there is nothing to take out."
    )
    yield Table(
        "rivals",
        ["Rival explanation", "Status", "Evidence", "Difference without it", "Probability that the result survives"],
        [
            [
                english(note("rival_story", rival=each.name)),
                STATUS[each.status],
                each.figure,
                each.difference or "",
                "" if each.probability is None else f"{int(100 * each.probability) / 100:.2f}",
            ]
            for each in results.rivals
        ],
    )
