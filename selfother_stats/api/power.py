"""`power`: what a design can decide."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from selfother_stats.api.arguments import public
from selfother_stats.api.contributions import standard_of, with_rope_of
from selfother_stats.api.folders import locked, replacing, report_files
from selfother_stats.api.forecast import hours_of
from selfother_stats.api.studies import open_study
from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import PathLike, write_text
from selfother_stats.core.notice import warning
from selfother_stats.core.progress import log
from selfother_stats.experiments.self_other.vocabulary import K_INFO, Vocabulary
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.sizes import check_whole, doses_of, plannable, size_grid
from selfother_stats.pooling.pool_file import pool_file_in, read_pool_file
from selfother_stats.pooling.pool_names import check_claims, slope_names
from selfother_stats.pooling.request import Request
from selfother_stats.report.english import english
from selfother_stats.report.pages import write_pages
from selfother_stats.report.power_report import Power, cost_column, power_document
from selfother_stats.study.claims import protocol_claims
from selfother_stats.study.loading import StudyLike
from selfother_stats.study.options import THIRD_PERSON
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.storage import TrialsLike, load_trials

LABS, SPREAD = (2, 3, 5, 8), 0.15


@public
def power(
    study: StudyLike = "protocol",
    output: PathLike | None = None,
    *,
    scenario: str = "self_specific",
    assume: Mapping[str, object] | None = None,
    pilot: TrialsLike | None = None,
    seeds: Sequence[int] | None = None,
    doses: Sequence[int] | None = None,
    pairs: Sequence[int] | None = None,
    replications: int = 100,
    probability: float = 0.8,
    seed: int = 0,
    jobs: int | None = None,
    claim: str | None = None,
    labs: Sequence[int] | None = None,
    spread: float | None = None,
) -> Power:
    """The probability of each verdict for each size of study, and the cheapest adequate design.

    Parameters
    ----------
    study
        The design: a study file, a preset's name or a mapping. For a pool file, the number of labs is planned.
    output
        A folder for `power.csv`, `power.html` and `power.md`.
    scenario, assume, seed
        As for `simulate`.
    pilot
        Trials to take the noise from, wherever `assume` does not set it.
    seeds, doses, pairs
        The numbers to try. By default the study's own, with one more seed, one dose fewer and half the pairs.
    replications
        Simulated studies for each design.
    probability
        Of the right verdict, which a design must reach.
    jobs
        Processes to use; by default, one a core.
    claim
        The text of a claim, or the name of one of the study's. Power is then the probability that it holds.
    labs, spread
        For a pool file: the numbers of labs to try, each with a model of its own, and the SD of the true difference
        between models, which is 0.15 by default.

    Examples
    --------
    >>> so.power(seeds=[4], doses=[2], pairs=[8], replications=2, jobs=1).table["adapters"].tolist()
    [20]
    """
    request, study = _pool_and_study(study)
    if request and (seeds or doses or pairs):
        raise InputError("A pool takes its design from its protocol. Leave out the seeds, doses and pairs.")
    if not request and (labs or spread is not None):
        raise InputError("labs and spread are for a pool file, and this is a study.")
    labs, spread = sorted(set(labs or LABS)), SPREAD if spread is None else spread
    check_whole("labs", labs, least=2)
    if not 0 <= spread <= 10:
        raise InputError(f"spread is an SD in rating points, from 0 to 10 (found {spread}).")
    wanted = None if claim is None else _claim(study, claim, request)
    plan, assumed = plannable(study) if request else _design(study, wanted), assumptions_for(scenario, assume)
    grid = size_grid(plan, seeds, doses, pairs)
    if wanted and not request and grid["doses"] != [len(doses_of(plan))] and _names_a_dose(plan, wanted):
        raise InputError(f"The claim names a dose, which other designs lack. Add --doses {len(doses_of(plan))}.")
    check_whole("replications", [replications])
    check_whole("jobs", [1 if jobs is None else jobs])
    check_whole("seed", [seed], least=0)
    if not 0 < probability < 1:
        raise InputError(f"probability must lie between 0 and 1, such as 0.8 (found {probability}).")
    if len(plan.probes.addressees) < 2 and not wanted:
        raise InputError(
            "probes.addressees holds only self, so the verdict is self_only at any size. Add a comparator."
        )

    pilot_trials = None if pilot is None else load_trials(pilot)
    with nullcontext() if output is None else locked(output) as folder:
        log.info(f"Simulating {replications} studies for each design")
        # PyMC takes seconds to import: bad input is refused before that.
        from selfother_stats.api.pool_power import Consortium
        from selfother_stats.planning.designs import power_table, priced, target_verdicts
        from selfother_stats.planning.pilot import pilot_assumptions

        fixed, scale = set(assume or ()), plan.probes.digit_scale
        each, warnings = pilot_assumptions(pilot_trials, assumed, fixed, replications, seed, scale, english)
        if request:
            table = Consortium(request, plan, spread, wanted).power_table(each, labs, seed, jobs or -1)
        else:
            table = power_table(plan, each, grid, seed, jobs or -1, wanted)
            if hours := hours_of(study):
                table = priced(table, plan, *hours)
        if plan.analysis.leave_out:
            warnings.append(warning("power_leaves_nothing_out"))
        adequate = table[table["power"] >= probability].sort_values(cost_column(table))
        cheapest = next(iter(adequate.to_dict("records")), None)
        if cheapest and cheapest["lower"] < probability:
            warnings.append(warning("power_unsettled"))
        medians = pd.DataFrame([one.model_dump() for one in each]).median().to_dict()
        medians |= {"spread": spread} if request else {}
        target = ("held",) if wanted else target_verdicts(each[0])
        said = list(map(english, warnings))
        result = Power(table, cheapest, probability, target, medians, said, wanted.text if wanted else None)
        if folder:
            with replacing(folder, report_files("power")) as temporary:
                write_text(temporary / "power.csv", table.to_csv(index=False, lineterminator="\n"))
                write_pages(power_document(result, plan.name, lexicon_of(plan)), temporary / "power")
    return result


def _pool_and_study(given: StudyLike) -> tuple[Request | None, Study]:
    """A pool file's study is its protocol, or else the default design."""
    file = pool_file_in(given)
    if file is None:
        return None, open_study(given)
    plan = read_pool_file(file)
    standard = standard_of(plan, file, {})
    if plan.experiment not in (None, "self_other"):
        raise InputError(f"Only a pool of fine-tuning studies can be planned, and this one is of {plan.experiment}.")
    study = open_study(file.parent / Path(plan.protocol).expanduser() if plan.protocol else {})
    return Request(with_rope_of(standard, plan), standard), study


def _claim(study: Study, text: str, pool: Request | None) -> Claim:
    claims = [*study.claims, *protocol_claims(study.analysis.rope, study.analysis.replications)]
    if pool:
        claims = [*pool.claims, *protocol_claims(pool.options.rope)]
    named = {each.name: each for each in claims}
    if text not in named and not any(sign in text.lower() for sign in ("<", ">", "≤", "≥", "within")):
        raise InputError(f"The study has no claim named '{text}'. {suggest(text, named)}")
    claim = named.get(text) or validate({"name": text, "text": text}, Claim, "power")
    if claim.statement.parts == "studies":
        raise InputError("To plan for a claim in every study, give power the study file, and leave those words out.")
    if pool:
        check_claims([claim], slope_names(study), pool.plan)
        if any(name.word in ("trend", *K_INFO) or "=" in str(name) for name in claim.statement.names):
            raise InputError(
                "Simulated labs differ only in their slopes, so no moderator or k_info can be planned for."
            )
    return claim


def _design(study: Study, claim: Claim | None) -> Study:
    """The other regimes are simulated, and counted in the cost, only for a claim that names one."""
    plan = plannable(study)
    if claim is None:
        return plan
    vocabulary = Vocabulary.of_study(study)
    vocabulary.check([claim])
    meanings = [meaning for name in claim.statement.names if (meaning := vocabulary.meaning(name))]
    if any(each.addressee == THIRD_PERSON for each in meanings):
        raise InputError(f"No scenario says how {THIRD_PERSON} moves, so a claim about it cannot be planned for.")
    if {each.regime for each in meanings} == set(plan.design.regimes):
        return plan
    whole = plannable(study, every_regime=True)
    return whole.model_copy(update={"analysis": whole.analysis.model_copy(update={"regime": plan.design.regimes[0]})})


def _names_a_dose(study: Study, claim: Claim) -> bool:
    meanings = map(Vocabulary.of_study(study).meaning, claim.statement.names)
    return any(each and each.dose is not None for each in meanings)
