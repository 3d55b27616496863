"""A pool file: the studies with their labels and columns, who may enter, the moderators and the claims."""

import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from scipy.special import ndtri

from selfother_stats.core.claim import Claims
from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.estimate import TAILS, Estimate
from selfother_stats.core.record import Json
from selfother_stats.registration.status import Standing
from selfother_stats.study.scale import ScaleName
from selfother_stats.study.section import Positive, Section, Seed
from selfother_stats.study.yaml_file import read_yaml

SIZE, REGIME = "size", "regime"
FIXED_COLUMNS = ("construct", "comparator", "seeds", "registration")
KNOWN_COLUMNS = (SIZE, "model", "family", REGIME, *FIXED_COLUMNS)
"""What every study says of itself. None of them is an outcome."""
MULTIPLES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}
BLANKS = ("", "null", "~")
MOST_STUDIES = 500
Scale = Annotated[float, Field(ge=1e-3, le=1e3)]


def as_number(text: str) -> float | None:
    """Such as 0.5, 7e9 or 7B."""
    found = re.fullmatch(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?) ?([kmbt]?)", text.strip().lower())
    return float(found[1]) * MULTIPLES[found[2]] if found else None


def check_size(text: str) -> None:
    """A bare 7 is not taken for 7B."""
    if not (as_number(text) or 0) >= 1000:
        raise InputError(f"size is a number of parameters, such as 135M or 7B, and not '{text}'")


def label_for(path: str) -> str:
    """Of a study that is listed by its path alone. It is printed, so of a path from the root only the end is kept."""
    parsed = PureWindowsPath(path)
    if not (parsed.root or path.startswith("~")):
        return path
    return "/".join(parsed.parts[-2:]) if parsed.name in ("trials.nc", "results.json") else parsed.name


def _numeric(text: str) -> str:
    if as_number(text) is None:
        raise ValueError("expected a number, such as 3, 0.5 or 7B")
    return text


def _known(columns: dict[str, str]) -> dict[str, str]:
    if fixed := sorted(columns.keys() & set(FIXED_COLUMNS)):
        raise ValueError(f"{fixed[0]} comes from the study's own files, and cannot be set here")
    for name, value in columns.items():
        if name != SIZE and re.fullmatch(r"[-+]?[0-9]+(,[0-9]+)+(\.[0-9]+)? ?[kmbt]?", value.lower()):
            raise ValueError(f"{name} is {value}; write a number with no comma, as in 1500 or 0.5")
    return {name: value for name, value in columns.items() if value not in BLANKS}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Numeral = Annotated[str, AfterValidator(_numeric)]


class _Part(Section):
    """The file is read as text, so that a label such as 1.10 or no stays as it was typed."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        return {key: x for key, x in content.items() if x not in BLANKS or key not in cls.model_fields}


class Published(_Part):
    """A difference of slopes that is known only from a paper."""

    difference: float
    lower: float
    upper: float
    level: float = Field(default=0.95, ge=0.5, lt=1)
    scale: ScaleName
    comparator: str = "typical"
    source: str

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        below, above = self.difference - self.lower, self.upper - self.difference
        if min(below, above) <= 0:
            raise ValueError("difference must lie between lower and upper")
        if max(below, above) > 2 * min(below, above):
            raise ValueError("the interval is over twice as long on one side, so no normal error describes it")
        return self

    @property
    def estimate(self) -> Estimate:
        sd = (self.upper - self.lower) / 2 / ndtri((1 + self.level) / 2)
        lower, upper = self.difference + sd * ndtri(TAILS)
        return Estimate(mean=self.difference, sd=sd, lower=lower, upper=upper)


class Contribution(_Part):
    """With neither a path nor a published estimate, it is awaited."""

    label: str
    path: str | None = None
    published: Published | None = None
    columns: Annotated[dict[str, str], AfterValidator(_known)] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_its_path(cls, content: Any) -> Any:
        return {"label": label_for(content), "path": content} if isinstance(content, str) else content

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.path and self.published:
            raise ValueError("a study has a path or a published estimate, and not both")
        if size := self.columns.get(SIZE):
            check_size(size)
        return self


class Moderator(_Part):
    column: str
    scale: Literal["log", "linear", "groups"] | None = None
    """By default log for size, linear for other numbers, and groups for text."""
    at: Annotated[tuple[Numeral, ...], BeforeValidator(_listed)] = ()
    """Where to predict."""

    @model_validator(mode="before")
    @classmethod
    def _from_its_column(cls, content: Any) -> Any:
        return {"column": content} if isinstance(content, str) else content

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for value in self.at if self.column == SIZE else ():
            check_size(value)
        return self


class Rule(_Part):
    """What a study's value in one column must be."""

    one_of: tuple[str, ...] = ()
    least: Numeral | None = None
    most: Numeral | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_its_values(cls, content: Any) -> Any:
        return content if isinstance(content, dict) else {"one_of": _listed(content)}

    def admits(self, value: str | None) -> bool:
        if value is None:
            return False
        number, least, most = (as_number(text or "") for text in (value, self.least, self.most))
        named = (
            not self.one_of or value in self.one_of or (number is not None and number in map(as_number, self.one_of))
        )
        if number is None:
            return named and least is None and most is None
        return named and (least is None or number >= least) and (most is None or number <= most)


class PoolFile(_Part):
    studies: Annotated[tuple[Contribution, ...], Field(max_length=MOST_STUDIES)] = ()
    """Each has a `label`, and a `path` from this file or a `published` estimate."""
    name: str | None = None
    protocol: str | None = None
    """A registered study file, as a path from this one. Its gates, priors and rules judge every study."""
    experiment: str | None = None
    """By default, whichever its studies are of. A pool that is registered without one is of self_other."""
    include: dict[str, Rule] = {}
    """For a column, the values that are admitted, or `least` and `most`. A study with no value stays out."""
    ungated: Literal["apart", "together"] = "apart"
    """`together` puts studies that lack a gate, and published estimates, in the headline."""
    mixed: Literal["apart", "together"] = "apart"
    """`together` pools different regimes, constructs or comparators."""
    regime: str | None = None
    moderators: Annotated[tuple[Moderator, ...], BeforeValidator(_listed)] = ()
    """The columns to regress on, each on its own."""
    claims: Claims = ()
    rope: Positive = 0.25
    """By default, the protocol's."""
    mu_scale: Scale | None = None
    """SD of the normal prior on the mean: 1, or 4 for injection."""
    tau_scale: Scale | None = None
    """Half-normal scale of the SD between studies: 0.25, or 1 for injection."""
    seed: Seed = 0

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for what, names in (("label", self.labels), ("moderator", [each.column for each in self.moderators])):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"the {what} '{twice[0]}' is given twice")
        if never := [x for x in self.include.get("registration", Rule()).one_of if x not in get_args(Standing)]:
            raise ValueError(f"no study's registration is '{never[0]}'; choose from {', '.join(get_args(Standing))}")
        if rule := self.include.get(SIZE):
            for value in filter(None, [*rule.one_of, rule.least, rule.most]):
                check_size(value)
        return self

    @property
    def labels(self) -> list[str]:
        return [study.label for study in self.studies]

    @property
    def columns(self) -> dict[str, dict[str, str]]:
        return {study.label: study.columns for study in self.studies}

    @property
    def terms(self) -> Json:
        """What a registration freezes, beside the claims. Studies, and places to predict at, may be added freely."""
        moderators: Json = {SIZE: "log"}
        moderators |= {x.column: x.scale for x in self.moderators if x.scale or x.column != SIZE}
        return self.model_dump(mode="json", exclude={"studies", "name", "claims", "protocol"}) | {
            "moderators": moderators
        }

    def check_columns(self) -> None:
        known = dict.fromkeys([*KNOWN_COLUMNS, *(name for study in self.studies for name in study.columns)])
        for name in [*self.include, *(each.column for each in self.moderators)]:
            if name not in known:
                raise InputError(f"No study has the column '{name}'. {suggest(name, known)}")


def is_pool_file(path: Path) -> bool:
    """A pool file has the key `studies`, and a study file does not."""
    return path.is_file() and "studies" in read_yaml(path, _Keys, as_text=True).model_fields_set


def pool_file_in(given: object) -> Path | None:
    """Where a function takes a study or a pool."""
    path = Path(given).expanduser() if isinstance(given, str | Path) else None
    return path if path and is_pool_file(path) else None


class _Keys(Section):
    model_config = ConfigDict(extra="allow")

    name: Any = None


def read_pool_file(path: Path) -> PoolFile:
    if not path.is_file():
        raise InputError(f"{path}: no such pool file.")
    if not is_pool_file(path):
        raise InputError(f"{path}: a pool file lists its studies under the key 'studies', and this one has none.")
    return read_yaml(path, PoolFile, as_text=True)


def study_paths(plan: PoolFile, file: Path) -> dict[str, Path]:
    """By label. A path starts from the pool file's folder."""
    return {each.label: file.parent / Path(each.path).expanduser() for each in plan.studies if each.path}
