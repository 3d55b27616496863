"""What the results of every experiment, and of every pool, have in common."""

import json
from collections.abc import Iterator
from typing import Literal, Self, cast

import xarray as xr
from pydantic import Field, JsonValue, field_validator

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.estimate import Estimate
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.notice import Notice, Said, headline
from selfother_stats.core.paths import short_name
from selfother_stats.core.quantities import Alternative, Quantities
from selfother_stats.core.record import Json, Record
from selfother_stats.core.stored import Versioned
from selfother_stats.core.versions import package_versions
from selfother_stats.experiments.transcript import Transcript
from selfother_stats.registration.status import Registration
from selfother_stats.study.loading import Change
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import stored_study
from selfother_stats.trials.metadata import Origin, Setup
from selfother_stats.trials.replies import scoring_notices
from selfother_stats.trials.tables import Trials

POSTERIOR_VERSION = 1
Extra = Literal["multiverse", "bayes_factor"]
"""What an analysis gives only on request."""


class Diagnostics(Record):
    fit: str
    rhat: float | None = None
    """Of NUTS alone, as `ess_tail` is: importance sampling has no chains."""
    ess_bulk: float | None
    """Under importance sampling, the effective size of the weights."""
    ess_tail: float | None = None
    divergences: int
    converged: bool
    retried: bool
    method: Literal["nuts", "integrate", "laplace"] = "nuts"
    pareto_k: float | None = None
    """Of the importance weights, which are trusted up to 0.7."""
    form: str | None = None
    """Of the slope model: collapsed, incomplete or plain."""
    decides: bool | None = None
    """In an injection study, whether a verdict rests on it."""

    @classmethod
    def of(cls, fit: str, tree: xr.DataTree, decides: bool | None = None) -> Self:
        return cls.model_validate({"fit": fit, "decides": decides, **tree.attrs})


class Provenance(Origin):
    trials_hash: str
    """Identifies the answers and the design, whatever the order of rows."""
    design_hash: str | None = None
    """In the results of earlier releases, which merged the runs of one design."""
    asked_on: list[str] = []
    """The scales that the ratings were given on, such as 1-7, whatever points the analysis is in."""
    imported: bool = False
    comparator: str = ""
    regime: str | None = None
    collected_with: list[Setup] = []
    analysed_with: Setup = {}

    @field_validator("model")
    @classmethod
    def _without_path(cls, model: str | None) -> str | None:
        return model and short_name(model)


class Options(Record):
    """The sections of the study file that the analysis followed."""

    analysis: Json = {}
    gates: Json = {}
    changed: list[Said] = []
    """How they differ from those stored with the trials."""
    claims: list[Claim] = []
    """The user's own."""
    extras: list[Extra] = []

    def as_study(self) -> Study:
        claims: JsonValue = [claim.model_dump() for claim in self.claims]
        return stored_study({"analysis": self.analysis, "gates": self.gates, "claims": claims})


class Outcome(Versioned):
    """The content of a `results.json`."""

    verdict: str
    """The conclusion that may be published."""
    reading: str
    """What the estimates alone say, before gates and checks have had their say."""
    registration: Registration = Registration()
    findings: list[Finding] = Field(default=[], validation_alias="claims", serialization_alias="claims")
    notices: list[Said] = []
    """The warnings that belong beside the verdict."""
    warnings: list[Said] = []
    """All of them, the notices first."""

    @property
    def lexicon(self) -> Lexicon:
        """Every kind of outcome has a provenance."""
        return cast(Lexicon, dict(self)["provenance"].lexicon)

    def with_notices(self, found: list[Notice]) -> Self:
        """Each goes where its severity says."""
        headlines = [each for each in found if each.severity == "headline"]
        others = [each for each in found if each.severity != "headline"]
        notices = [*self.notices, *headlines]
        return self.model_copy(update={"notices": notices, "warnings": [*notices, *self.other_warnings, *others]})

    @property
    def other_warnings(self) -> list[Notice]:
        return self.warnings[len(self.notices) :]


class Context(Record):
    """What is known of a study before any statistics."""

    name: str = ""
    provenance: Provenance
    registration: Registration = Registration()
    options: Options = Options()
    notices: list[Said] = []
    warnings: list[Said] = []


def alternative(rival: str, of_advantage: bool, quantities: Quantities) -> Alternative:
    """Such a rival can produce the whole effect, so a claim must hold against it at its own level."""
    return Alternative(rival, quantities, of_advantage, not of_advantage, level=1)


class Allowance(Record):
    """Some quantities with a rival explanation allowed for, so that a pool can weigh it too."""

    rival: str
    of_advantage: bool
    """Whether it could feign an effect. If not, it could hide one."""
    estimates: dict[str, Estimate]


class ExperimentResults(Outcome, Context):
    """An experiment whose findings say it all needs no more than this."""

    FORMAT, VERSION = "selfother-findings", 1

    transcript: Transcript | None = None

    @property
    def rival_estimates(self) -> list[Allowance]:
        return []


def context_of(
    trials: Trials, study: Study, changed: list[Change], registration: Registration, extras: list[Extra]
) -> Context:
    metadata, changes = trials.metadata, [change.notice for change in changed]
    notices = list(_status(trials, changes))
    scales = trials["ratings"][["scale_lo", "scale_hi"]].drop_duplicates()
    provenance = Provenance(
        **{name: getattr(metadata, name) for name in Origin.model_fields},
        trials_hash=trials.content_hash(),
        asked_on=[f"{lowest:g}-{highest:g}" for lowest, highest in sorted(scales.to_numpy().tolist())],
        imported=metadata.imported is not None,
        collected_with=metadata.setups,
        analysed_with=analysis_versions(),
    )
    sections = {name: getattr(study, name).model_dump(mode="json") for name in ("analysis", "gates")}
    return Context(
        name=study.name,
        provenance=provenance,
        registration=registration,
        options=Options(**sections, changed=changes, claims=list(study.claims), extras=extras),
        notices=notices,
        warnings=[*notices, *metadata.warnings],
    )


def _status(trials: Trials, changes: list[Notice]) -> Iterator[Notice]:
    yield from trials.metadata.notices
    yield from scoring_notices(trials)
    if trials.metadata.simulation:
        yield headline("simulated")
    if trials.metadata.stopped_at_gate:
        yield headline("stopped_at_gate")
    if trials.metadata.exploratory:
        yield headline("exploratory")
    if changes:
        yield headline("options_changed", changes=changes)


def analysis_versions() -> Setup:
    return package_versions("pymc", "nutpie", "numpy", "xarray")


def posterior_file(kind: str, provenance: Record, scale: str | None = None, **groups: xr.Dataset) -> xr.DataTree:
    attrs = {"format": kind, "format_version": POSTERIOR_VERSION}
    attrs["provenance"] = json.dumps(provenance.model_dump(mode="json"))
    if scale:
        attrs["scale"] = scale
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **groups})
