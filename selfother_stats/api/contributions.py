"""A pool's studies: read each lab's files, and judge them all by one standard."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path

import xarray as xr

from selfother_stats.api.analyze import context_for
from selfother_stats.api.results import Results
from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest, read_versioned
from selfother_stats.core.judging import finding_of
from selfother_stats.core.notice import note
from selfother_stats.core.paths import short_name
from selfother_stats.core.progress import log
from selfother_stats.core.record import Json
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.options import study_for
from selfother_stats.experiments.outcome import ExperimentResults
from selfother_stats.experiments.registry import EXPERIMENTS, experiment_named, experiment_of
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.experiments.self_other.slope_results import Conclusion
from selfother_stats.pooling.members import Member, Members
from selfother_stats.pooling.pool_file import Contribution, PoolFile
from selfother_stats.pooling.pool_registration import Arrival
from selfother_stats.pooling.request import Request
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.pooling.standard import Standard
from selfother_stats.study.open_keys import open_values
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Attachment, ImportRecord, Origin
from selfother_stats.trials.private import without_private
from selfother_stats.trials.storage import TrialsLike, load_trials
from selfother_stats.trials.tables import Trials

StudyResult = TrialsLike | Results


@dataclass(frozen=True)
class Given:
    """A study's trials, its results, or both."""

    experiment: Experiment
    trials: Trials | None
    results: ExperimentResults | None
    results_hash: str | None = None
    written: float = inf
    """The Unix time of its oldest file."""

    @property
    def fullest(self) -> Trials | ExperimentResults:
        found = self.trials or self.results
        assert found
        return found

    @property
    def own(self) -> Study:
        """With the options that the lab chose."""
        if isinstance(self.fullest, Trials):
            return study_for(self.fullest, self.results.options.as_study() if self.results else None)[0]
        return self.fullest.options.as_study()

    @property
    def arrival(self) -> Arrival:
        found = self.fullest
        if not isinstance(found, Trials):
            about = _about(found.provenance, found.registration.hash)
            return Arrival(answers=found.provenance.trials_hash, about=about, results=self.results_hash)
        stated, chosen = found.metadata, self.own.analysis
        attached, imported = stated.registration or Attachment(), stated.imported or ImportRecord()
        hashes = [entry.get("hash") for entry in attached.entries]
        collection = [
            [stated.study, stated.exploratory, stated.edited, stated.points],
            [hashes, attached.before_data, attached.materials],
            [imported.filtered, imported.unanswered],
            [chosen.comparator, chosen.regime],
        ]
        about = _about(stated, next(iter(hashes), None))
        return Arrival(answers=found.content_hash(), about=about, trials=digest(collection))

    @property
    def filled_in(self) -> Json:
        """What it chose for the keys that its protocol left open."""
        return open_values(self.trials.metadata.planned()) if self.trials else {}


def _about(origin: Origin, registration: object) -> str:
    model = origin.model and short_name(origin.model)
    facts = [model, origin.revision, origin.n_parameters, origin.construct_, origin.planted, origin.tutored]
    return digest([*facts, registration])


def _read(name: str, study: StudyResult) -> Given:
    formats = {each.results.FORMAT: each.results.VERSION for each in EXPERIMENTS}
    if isinstance(study, Results):
        if study.summary.get("format") not in formats:
            raise InputError(f"{name} is a pool, which cannot be pooled again. Give its studies.")
        return _with_results(name, study.summary, None)
    path = None if isinstance(study, xr.DataTree) else Path(study).expanduser()
    file = path / "results.json" if path and path.is_dir() else path
    if not (path and file) or file.suffix.lower() != ".json" or (path.is_dir() and not file.exists()):
        trials = without_private(load_trials(study))
        return Given(experiment_of(trials), trials, None)
    given = _with_results(
        name,
        read_versioned(file, formats),
        without_private(load_trials(path)) if (path / "trials.nc").is_file() else None,
    )
    if given.trials and given.results and given.trials.content_hash() != given.results.provenance.trials_hash:
        raise InputError(
            f"{path}: its results.json is not of its trials.nc. Name the one to use, or analyse them again."
        )
    return given


def _with_results(name: str, content: Json, trials: Trials | None) -> Given:
    """Of a fine-tuning study, only what pooling needs must be there."""
    if content["format"] == Conclusion.FORMAT:
        return Given(SELF_OTHER, trials, Conclusion.load(content, name), digest(content))
    experiment = next(each for each in EXPERIMENTS if content["format"] == each.results.FORMAT)
    results = experiment.results.load(content, name)
    return Given(experiment_named(results.provenance.experiment or experiment.name), trials, results, digest(content))


def load(name: str, study: StudyResult) -> Given:
    given = _read(name, study)
    if not isinstance(study, str | os.PathLike):
        return given
    path = Path(study).expanduser()
    files = [path / "results.json", path / "trials.nc"] if path.is_dir() else [path]
    return replace(given, written=min((file.stat().st_mtime for file in files if file.exists()), default=inf))


def arrivals(plan: PoolFile, given: Mapping[str, Given]) -> dict[str, Arrival]:
    published = {x.label: Arrival(answers=digest(x.published.model_dump())) for x in plan.studies if x.published}
    return {label: each.arrival for label, each in given.items()} | published


def standard_of(plan: PoolFile, file: Path | None, given: Mapping[str, Given]) -> Standard:
    if file and plan.protocol:
        return Standard.of_protocol(file.parent / Path(plan.protocol).expanduser())
    return Standard.shared_by([each.fullest for each in given.values()])


def with_rope_of(standard: Standard, plan: PoolFile) -> PoolFile:
    """Unless the pool states its own."""
    return plan if "rope" in plan.model_fields_set else plan.model_copy(update={"rope": standard.study.analysis.rope})


def members_of(given: Mapping[str, Given], request: Request) -> Members:
    members: list[Member[ExperimentResults]] = []
    for each in request.plan.studies:
        if each.published:
            members.append(SlopeMember.published(each, request.plan.include))
        elif each.path:
            members.append(_member(each, given[each.label], request))
    return members


def _member(listed: Contribution, given: Given, request: Request) -> Member[ExperimentResults]:
    standard, results, judge = request.standard, given.results, None
    if given.trials:
        log.info(f"Analysing {listed.label}")
        claims = [x.of_the_whole if x.statement.parts == "studies" else x for x in request.claims_by_study]
        results = _analysed(listed.label, given, standard, claims)
        judge = partial(_judged, listed.label, given, standard)
    assert results
    rest = listed.columns, request.plan.include, standard, given.own, judge, given.filled_in
    if isinstance(results, Conclusion):
        return SlopeMember(listed.label, results, *rest).checked()
    return Member(listed.label, results, *rest)


def _judged(name: str, given: Given, standard: Standard, claim: Claim) -> Finding:
    findings = _analysed(name, given, standard, [claim.model_copy(update={"name": "asked"})]).findings
    unknown = finding_of(claim, "undecided", reasons=[note("not_in_the_data", quantity=claim.text)])
    return next((each for each in findings if each.rule == claim.rule), unknown)


def _analysed(name: str, given: Given, standard: Standard, claims: Sequence[Claim]) -> ExperimentResults:
    from selfother_stats.experiments.self_other.slope_analysis import conclude  # PyMC takes seconds to import

    assert given.trials
    trials, study = standard.without_own_amendments(given.trials), standard.applied_to(given.own, claims)
    try:
        arguments = trials, study, context_for(trials, study, given=standard.entries_for(trials))
        results = conclude(*arguments) if given.experiment is SELF_OTHER else given.experiment.analyze(*arguments)[0]
    except InputError as error:
        raise InputError(f"{name} cannot be analysed by the pool's standard. {error}") from None
    assert isinstance(results, ExperimentResults)
    return results
