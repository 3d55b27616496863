"""What claims about a pool may name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError
from selfother_stats.core.grammar import Name
from selfother_stats.core.quantities import unknown
from selfother_stats.experiments.self_other.vocabulary import Vocabulary, spelt_as
from selfother_stats.materials.construct import without_files
from selfother_stats.pooling.pool_file import REGIME, SIZE, PoolFile, check_size
from selfother_stats.study.schema import Regime, Study

SLOPE_SUBJECTS = {
    Name("difference"): "difference",
    Name("slope", ("self",)): "self",
    Name("slope", ("other",)): "comparator",
}
"""What every pool of fine-tuning studies has, and its key in their estimates."""


class Asked(NamedTuple):
    what: Literal["mean", "tau", "new_study", "trend"]
    subject: Name
    column: str | None = None
    value: str | None = None


def meaning(name: Name, subjects: Sequence[Name], columns: Sequence[str]) -> Asked | None:
    """tau, new_study and trend are of the first subject, unless their labels go on to name another."""
    labels, column, value = list(name.labels), None, None
    if name.word == "trend" and labels:
        column = labels.pop(0)
    elif placed := [label for label in labels if "=" in label]:
        column, _, value = (part.strip() for part in placed[0].partition("="))
        labels.remove(placed[0])
    if not subjects or (column is not None and column not in columns):
        return None
    if name.word in ("tau", "new_study", "trend"):
        subject = Name(labels[0], tuple(labels[1:])) if labels else subjects[0]
        fits = (name.word != "tau" or column is None) and (name.word != "trend" or column is not None)
        return Asked(name.word, subject, column, value) if subject in subjects and fits else None  # type: ignore[arg-type]
    found = spelt_as(Name(name.word, tuple(labels)), subjects)
    return Asked("mean", found, column, value) if found else None


def slope_names(study: Study) -> list[Name]:
    """What a pool of such fine-tuning studies may name, before any has arrived."""
    own = Vocabulary.of_study(without_files(study)).meanings
    return list(
        dict.fromkeys([*SLOPE_SUBJECTS, *(name for name in own if not set(name.labels) & set(get_args(Regime)))])
    )


def columns_of(plan: PoolFile) -> list[str]:
    return list(dict.fromkeys([SIZE, *(each.column for each in plan.moderators), REGIME]))


def _valid(subjects: Sequence[Name], columns: Sequence[str]) -> Iterator[str]:
    yield from [*map(str, subjects[:3]), "tau", "new_study"]
    for column in columns:
        first = Name(subjects[0].word, (*subjects[0].labels, f"{column}=VALUE"))
        yield from [f"trend[{column}]", str(first), f"new_study[{column}=VALUE]"]
    yield from map(str, subjects[3:])


def check_claims(claims: Iterable[Claim], subjects: Sequence[Name], plan: PoolFile) -> None:
    for claim in claims:
        if claim.statement.parts in ("seeds", "halves"):
            raise InputError(
                f"The claim '{claim.text}': a pool has no seeds. Write 'in every study', or name new_study."
            )
        for name in claim.statement.names if subjects else ():
            if (asked := meaning(name, subjects, columns_of(plan))) is None:
                raise InputError(f"The claim '{claim.text}': {unknown(name, _valid(subjects, columns_of(plan)))}")
            if claim.statement.parts and (asked.what != "mean" or asked.column):
                raise InputError(f"The claim '{claim.text}': {name} is of the pool, and no one study has it.")
            if asked.column == SIZE and asked.value is not None:
                check_size(asked.value)


def check_names(own: Iterable[Claim], of_protocol: Iterable[Claim]) -> None:
    if both := sorted({claim.name for claim in own} & {claim.name for claim in of_protocol}):
        raise InputError(f"The pool and its protocol both have a claim named '{both[0]}'. Rename the pool's.")
