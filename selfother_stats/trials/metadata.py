"""What trials say of themselves: the study, the model, and how they were made."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from selfother_stats.core.lexicon import RISK, Lexicon
from selfother_stats.core.notice import English, Said
from selfother_stats.core.record import Json, Record
from selfother_stats.core.stored import Stored, as_worded
from selfother_stats.study.scale import ScaleName
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import stored_study

Setup = dict[str, str]
"""The versions of the packages, and the device, that did some of the work."""


class _Open(Record):
    """Keys that this release does not know are kept."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)


class Attachment(_Open):
    """The registration that the trials were collected under."""

    entries: list[Json] = []
    materials: dict[str, str] | None = None
    """The hashes of what was really asked and trained on, where that is known."""
    before_data: int | None = None
    """So many of the entries existed before any of the data did."""

    @property
    def hash_version(self) -> int:
        return 1 if not self.entries else int(str(self.entries[0].get("hash_version", 1)))


class ImportRecord(_Open):
    files: dict[str, list[dict[str, str]]] = {}
    """For each table, the name and SHA-256 of its files."""
    map: Json = {}
    filtered: int = 0
    """Rows that the map left out."""
    unanswered: int = 0
    """Prompts of a kit that came back with no row."""
    imported_with: Setup = {}


class Scoring(Record):
    """What gave free replies their scores."""

    kind: Literal["pattern", "function", "judge"]
    name: str | None
    revision: str | None = None
    hash: str


class TrainingExample(Record):
    """The first that the last treated run was shown."""

    arm: str
    prompt: str
    text: str
    reply: str


class Origin(Record):
    """Where answers came from. Results copy this from their trials."""

    hash_version: int = 1
    """The rule by which the hashes of the study and its materials were taken."""
    study_hash: str | None = None
    probe_hash: str | None = None
    model: str | None = None
    revision: str | None = None
    n_parameters: int | float | None = Field(default=None, gt=0)
    dtype: str | None = None
    quantisation: str | None = None
    experiment: str | None = None
    depth: int | None = None
    """The model's number of layers, in an injection study."""
    construct_: str | None = Field(default=None, alias="construct")
    lexicon: Lexicon = RISK
    scoring: Scoring | None = None
    measured: str | None = None
    """What the construct calls the option that is counted."""
    control_data: Said | None = None
    """What the control was trained on, where that is derived from the user's own files."""
    served: dict[str, str] | None = None
    """How each table was read from a server: logprobs or sampled."""
    simulation: Json | None = None
    """The assumptions, seed and truth of simulated trials."""
    planted: bool | None = None
    tutored: bool | None = None
    exploratory: bool | None = None
    """Whether training went on after a failed gate."""
    stopped_at_gate: bool | None = None


class Metadata(_Open, Origin, Stored):
    study: Json | None = None
    """Every setting, as the release that made the trials resolved them. Imported trials may hold only some."""
    points: ScaleName | None = None
    """Whose points the analysis is in, where that does not follow from the scale that was asked on."""
    materials_hash: str | None = None
    chat_template_hash: str | None = None
    system_prompt: str | None = None
    rendered_prompt: str | None = None
    training_example: TrainingExample | None = None
    keeps_training_text: bool = False
    """Whether the user asked for the text of their own training files to be stored and shown."""
    setups: list[Setup] = []
    registration: Attachment | None = None
    imported: ImportRecord | None = Field(default=None, alias="import")
    edited: bool = False
    notices: list[Said] = []
    warnings: list[Said] = []

    def planned(self, sections: Collection[str] | None = None) -> Study:
        """The stored study, or only these of its sections."""
        stored = self.study or {}
        return stored_study(stored if sections is None else {key: stored[key] for key in sections if key in stored})

    def updated(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def __or__(self, other: "Metadata") -> Self:
        """With whatever the other sets."""
        return self.updated(**{name: getattr(other, name) for name in other.model_fields_set})

    def as_json(self, english: English = as_worded) -> Json:
        return self.written(english, exclude_unset=True)
