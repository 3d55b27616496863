"""Can a model host the construct, and in which format? The untrained model's gates, format by format."""

from collections.abc import Sequence

import pandas as pd
from pydantic import Field

from selfother_stats.core.check import Check, Status, at_least, failed, status_of
from selfother_stats.core.lexicon import RISK, Lexicon
from selfother_stats.core.notice import Said, note
from selfother_stats.core.record import Real, Record
from selfother_stats.core.stored import Versioned
from selfother_stats.experiments.plan import BASE_ROW, Plan, Questions, Reading, Task
from selfother_stats.experiments.self_other.gates import dominance
from selfother_stats.experiments.self_other.gates.gate_list import case_of, judged
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.construct import construct_folder, lexicon_of
from selfother_stats.materials.offer_prompts import offer_items
from selfother_stats.materials.offers import graded_offers, held_out_offers
from selfother_stats.materials.wording import choice_wording, load_wording
from selfother_stats.study.host import find_host
from selfother_stats.study.options import Gates
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import Trials

OFFERS = 24
"""In each format."""


class Format(Record):
    format: str
    rho: Real
    gap: Real
    p_sure_first: Real
    p_gamble_first: Real
    answer_mass: Real
    dominance: Status
    status: Status
    """It passes with the dominance gate, and enough mass on its answers."""


class Screened(Record):
    model: str
    revision: str
    n_parameters: int
    dtype: str
    system_prompt: str | None
    scale: str = "1-9"
    can_host: bool
    format: str | None
    """The one that passed, and then passed again on fresh offers."""
    sentence: Said
    formats: list[Format]
    confirmation: Format | None
    gates: list[Check]
    folder: str


class Screening(Versioned):
    """The content of `screen.json`."""

    FORMAT, VERSION = "selfother-screen", 1

    construct_: str = Field(alias="construct")
    lexicon: Lexicon = RISK
    offers: int
    gates: Gates
    """The thresholds."""
    models: list[Screened]


def screening_plan(study: Study, formats: Sequence[str], count: int, confirming: bool = False) -> Plan:
    """The confirmation shares no offer with the screening, and neither shares one with the study's test."""
    wording = load_wording(study)
    asked = [_choices(study, name, count, confirming) for name in formats]
    if not confirming:
        asked += [Questions(table, items) for table, items in study_items(study, wording).items() if table != "choices"]
    metadata = Metadata(
        study=study.resolved(),
        probe_hash=wording.probe_hash,
        construct=construct_folder(study).name,
        tutored=find_host(study) is not None,
    )
    return Plan(Task("base", [[Reading("base", None, asked, {"adapter": "base"}, BASE_ROW)]]), lambda _: [], metadata)


def format_plan(study: Study, formats: Sequence[str], count: int, confirming: bool) -> Plan:
    """The same choices, and no rating."""
    asked = [_choices(study, name, count, confirming) for name in formats]
    base = Task("base", [[Reading("base", None, asked, {"adapter": "base"}, BASE_ROW)]])
    return Plan(base, lambda _: [], Metadata(lexicon=lexicon_of(study)))


def _choices(study: Study, name: str, count: int, confirming: bool) -> Questions:
    """Formats with the same amounts get the same offers."""
    wording, seed = choice_wording(study, name), study.offers.seed
    reserved = held_out_offers(study, wording.amounts)
    offers = graded_offers(count, wording.amounts, f"screening offers {seed}", reserved)
    if confirming:
        count = max(count, study.offers.count)
        offers = graded_offers(count, wording.amounts, f"confirming offers {seed}", reserved + offers)
    return Questions(
        "choices", [each for each in offer_items(study, wording, offers) if each.columns["format"] == name]
    )


def judge_formats(choices: pd.DataFrame, limits: Gates) -> list[Format]:
    rows = []
    for name, some in choices.groupby("format", sort=False):
        found, mass = dominance.figures_of(some, limits), some["answer_mass"].mean()
        rows.append(
            Format(
                format=name,
                rho=found.rho,
                gap=found.gap,
                p_sure_first=found.by_order["p_sure_first"],
                p_gamble_first=found.by_order["p_gamble_first"],
                answer_mass=mass,
                dominance=found.status,
                status=status_of(found.status == "pass" and at_least(mass, limits.answer_mass)),
            )
        )
    return rows


def chosen_format(formats: list[Format]) -> str | None:
    """Of those that pass, the one with the widest gap. Only it is confirmed, so that luck gets no second try."""
    passing = [row for row in formats if row.status == "pass"]
    return max(passing, key=lambda row: row.gap).format if passing else None


def judge_model(trials: Trials, confirmation: Trials | None, study: Study, folder: str) -> Screened:
    formats, about = judge_formats(trials["choices"], study.gates), trials.metadata
    confirmed = judge_formats(confirmation["choices"], study.gates)[0] if confirmation else None
    rated = Trials({**trials.tables, "choices": trials["choices"][:0]}, about)
    case = case_of(rated, primary_blocks(trials["adapters"], None), study)
    gates = [judged(name, case) for name in ("keying", "label_twin", "answer_mass")]
    usable = confirmed.format if confirmed and confirmed.status == "pass" else None
    if usable:
        choosing = note("format_confirmed", format=usable)
    elif confirmed:
        choosing = note("format_unconfirmed", format=confirmed.format, dominance=confirmed.dominance)
    elif faint := [row.format for row in formats if row.dominance == "pass"]:
        choosing = note("formats_unanswered", formats=faint)
    else:
        choosing = note("no_format", count=len(formats))
    return Screened(
        **about.model_dump(include={"model", "revision", "n_parameters", "dtype", "system_prompt"}),
        scale=str(trials.scale),
        can_host=bool(usable) and not failed(gates),
        format=usable,
        sentence=note(
            "screened",
            model=about.model,
            chooses=bool(usable),
            choosing=choosing,
            failed=failed(gates),
            tutored=about.tutored,
        ),
        formats=formats,
        confirmation=confirmed,
        gates=gates,
        folder=folder,
    )
