"""Notices and numbers, in words."""

import math
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml
from jinja2 import DictLoader, Environment, StrictUndefined

from selfother_stats.core.errors import some_of
from selfother_stats.core.estimate import Estimate
from selfother_stats.core.lexicon import RISK, Lexicon
from selfother_stats.core.notice import English, Notice
from selfother_stats.experiments.self_other.rules import Rules
from selfother_stats.experiments.self_other.slope_results import Bootstrap, KInfo
from selfother_stats.pooling.pool_results import Trend
from selfother_stats.report.plain import plain

SENTENCES = Path(__file__).parent / "sentences"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def _gates(names: list[str]) -> str:
    *first, last = map(spaced, names)
    return f"the {', '.join(first)} and {last} gates" if first else f"the {last} gate"


@cache
def templates() -> Environment:
    """A Jinja template for each code."""
    sources = {
        code: text for path in SENTENCES.glob("*.yaml") for code, text in yaml.safe_load(path.read_bytes()).items()
    }
    environment = Environment(loader=DictLoader(sources), undefined=StrictUndefined)
    environment.filters |= {"as": format, "spaced": spaced, "gates": _gates, "some": some_of, "commas": ", ".join}
    environment.filters |= {"quoted": repr, "interval": lambda found: interval(Estimate(**found))}
    return environment


def in_words_of(lexicon: Lexicon) -> English:
    return partial(english, lexicon=lexicon)


def english(notice: Notice, lexicon: Lexicon = RISK) -> str:
    """A code that has no sentence is shown as it is, with its values."""
    if notice.text:
        return notice.text
    values = {name: _spoken(value, lexicon) for name, value in notice.values.items()}
    if notice.code not in _codes():
        return ", ".join([spaced(notice.code), *(f"{name} {value}" for name, value in values.items())])
    return templates().get_template(notice.code).render(values, words=lexicon)


@cache
def _codes() -> frozenset[str]:
    return frozenset(templates().list_templates())


def _spoken(value: Any, lexicon: Lexicon) -> Any:
    if isinstance(value, list):
        return [_spoken(each, lexicon) for each in value]
    is_notice = isinstance(value, dict) and value.keys() == Notice.model_fields.keys()
    return english(Notice(**value), lexicon) if is_notice else value


def joined(notices: list[Notice], *first: str) -> str:
    return "; ".join([*first, *map(english, notices)])


def not_a_finding(text: str, flawed: bool) -> str:
    return f"{text} (not a finding)" if flawed else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "n/a"
    if math.isnan(estimate.lower + estimate.upper):
        return f"{estimate.mean:+z.2f}"
    # Two decimals, or more where two would hide the interval, or the side of 0 that one of its ends lies on.
    finest = min(
        *(abs(end) or math.inf for end in (estimate.lower, estimate.upper)), (estimate.upper - estimate.lower) / 2
    )
    places = next((places for places in (2, 3) if finest >= 10**-places), 4)
    mean, lower, upper = (f"{value:+z.{places}f}" for value in (estimate.mean, estimate.lower, estimate.upper))
    return f"{mean} [{lower}, {upper}]"


def k_text(row: KInfo) -> str:
    if row.value is None:
        return "undefined"
    value, lower, upper = (
        f"{each:.2g}" if each < 99 else f"{float(f'{each:.2g}'):.0f}" for each in (row.value, row.lower, row.upper)
    )
    return f"{value} [{lower}, {upper}]" + (" (against the choices)" if row.is_against else "")


def too_few_text(registered: Bootstrap) -> str:
    if math.isnan(registered.lower):
        return "too few adapters to resample"
    return f"too few adapters to resample in seed{'s' * (len(registered.too_few) > 1)} {', '.join(registered.too_few)}"


def rules_text(rules: Rules) -> str:
    replicated = "positive_in_every_seed" if rules.positive_in_each_half is None else "positive_in_each_half"
    answers = {True: "yes", False: "no", None: "not known"}
    return ", ".join(f"{plain(name)}: {answers[getattr(rules, name)]}" for name in ("inside_rope", replicated))


def trend_text(trend: Trend) -> str:
    if trend.obstacle:
        return f"No estimate: {trend.obstacle}."
    places = [f"{row.value}: {interval(row.mean)}{' (extrapolated)' if row.extrapolated else ''}" for row in trend.at]
    if not trend.slope:
        return f"The mean in each group is {'; '.join(places)}."
    step = f"a tenfold rise in {trend.column}" if trend.scale == "log" else f"one unit of {trend.column}"
    text = f"Over {len(trend.studies)} studies, {step} changes the estimate by {interval(trend.slope)}."
    return f"{text} The mean predicted at {'; at '.join(places)}." if places else text


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
