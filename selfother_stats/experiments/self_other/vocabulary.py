"""What claims about a fine-tuning study may name."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError
from selfother_stats.core.grammar import Name
from selfother_stats.core.quantities import unknown
from selfother_stats.materials.consistency import planned_adapters
from selfother_stats.study.options import Analysis
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials

K_INFO = ("k_info", "k_info_keyed")


class Meaning(NamedTuple):
    word: str
    regime: str
    addressee: str = "self"
    """Whose slope it is; or, for a difference, whose slope is taken from self's."""
    arm: str | None = None
    """Of k_info. None is every arm."""
    dose: float | None = None
    """None is the top one."""


@dataclass(frozen=True)
class Vocabulary:
    meanings: dict[Name, Meaning]

    @classmethod
    def of_design(cls, adapters: pd.DataFrame, addressees: Sequence[str], options: Analysis) -> "Vocabulary":
        treated = adapters[adapters["role"] == "treated"]
        treated = treated.assign(arm=treated["arm"].where(treated["arm"] != "", "treated"))
        regimes = list(dict.fromkeys(treated["regime"]))
        primary = options.regime or next(iter(regimes), "")
        meanings = dict(_meanings(treated, addressees, options.comparator, primary))
        for regime in filter(None, regimes):
            for name, meaning in _meanings(treated, addressees, options.comparator, regime):
                meanings.setdefault(Name(name.word, (*name.labels, regime)), meaning)
        return cls(meanings)

    @classmethod
    def of_study(cls, study: Study) -> "Vocabulary":
        return cls.of_design(planned_adapters(study), study.probes.addressees, study.analysis)

    @classmethod
    def of_trials(cls, trials: Trials, options: Analysis) -> "Vocabulary":
        adapters, ratings = trials["adapters"], trials["ratings"]
        rated = ratings["addressee"][
            ratings["adapter"].isin(adapters["adapter"][adapters["role"].isin(["base", "treated"])])
        ]
        return cls.of_design(adapters, list(rated.unique()), options)

    def meaning(self, name: Name) -> Meaning | None:
        known = spelt_as(name, self.meanings)
        return self.meanings[known] if known else None

    def check(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            for name in claim.statement.names:
                if self.meaning(name) is None:
                    raise InputError(f"The claim '{claim.text}': {unknown(name, self.meanings)}")
                if name.word in K_INFO and claim.statement.parts in ("seeds", "halves"):
                    raise InputError(f"The claim '{claim.text}': k_info is a mean over seeds. Remove 'in every seed'.")


def spelt_as(name: Name, known: Collection[Name]) -> Name | None:
    """The known name that it is, whatever the order of its labels and the spelling of a dose."""
    doses = tuple(f"{float(x):g}" if re.fullmatch(r"[0-9]*\.[0-9]+", x) else x for x in name.labels)
    keys = name.key, Name(name.word, doses).key
    return next((each for key in keys for each in known if each.key == key), None)


def _meanings(
    treated: pd.DataFrame, addressees: Sequence[str], comparator: str, regime: str
) -> Iterator[tuple[Name, Meaning]]:
    yield Name("difference"), Meaning("difference", regime, comparator)
    yield from ((Name("slope", (who,)), Meaning("slope", regime, who)) for who in addressees)
    yield from ((Name("difference", (x,)), Meaning("difference", regime, x)) for x in addressees if x != "self")
    doses = treated[treated["regime"] == regime].groupby("arm")["dose"].unique()
    for word in K_INFO:
        yield Name(word), Meaning(word, regime)
        for arm, levels in doses.items():
            yield Name(word, (arm,)), Meaning(word, regime, arm=arm)
            for dose in sorted(levels[pd.notna(levels)]):
                yield Name(word, (arm, f"{dose:g}")), Meaning(word, regime, arm=arm, dose=float(dose))
