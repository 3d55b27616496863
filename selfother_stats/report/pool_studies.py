"""What a pool's report says of each study."""

from collections.abc import Iterator, Sequence
from functools import partial

from selfother_stats.core.claim import Finding
from selfother_stats.core.notice import Notice
from selfother_stats.pooling.pool_file import SIZE, as_number
from selfother_stats.pooling.pool_results import Listed, Pool
from selfother_stats.report import pool_figures
from selfother_stats.report.arm_sections import k_cell
from selfother_stats.report.claim_text import evidence, title
from selfother_stats.report.document import Bullets, Part, Picture, Table, Text
from selfother_stats.report.english import english, joined
from selfother_stats.report.gate_sections import STATUS
from selfother_stats.report.style import short
from selfother_stats.study.loading import OPTIONS


def asked_on(study: Listed) -> str:
    """Results of earlier releases do not record it, and imported tables may have had any scale."""
    if study.provenance.asked_on:
        return " and ".join(study.provenance.asked_on)
    return "a scale that is not recorded" if study.provenance.imported else study.scale


def studies(pool: Pool) -> Iterator[Part]:
    yield Text("The studies", "h2")
    described = [_description(row, bool(pool.scale)) for row in pool.studies]
    yield Table("described", list(described[0]), [list(each.values()) for each in described])
    header = ["Study", "Verdict", *(["Difference", "Shrunken"] if pool.scale else [])]
    rows = [
        [row.name, joined(row.labels, row.verdict), row.difference if row.interpretable else None, row.shrunken]
        for row in pool.studies
    ]
    yield Table("studies", header, [row[: len(header)] for row in rows])
    yield from _filled_in(pool.studies)
    yield from _gates(pool.studies)
    yield Text("Each study's registration", "h3")
    runs = [run for row in pool.studies for run in row.registration]
    yield Table("registration", ["Study", "Status"], [[run.name, english(run.sentence)] for run in runs])
    usable = [row for row in pool.studies if row.interpretable]
    if own := [f"{row.name}: {each}" for row in usable for each in row.warnings if each.code != "simulated"]:
        yield Text("The studies' own warnings", "h3")
        yield Bullets(own)


def _description(study: Listed, of_slopes: bool) -> dict[str, object]:
    about, counts = study.provenance, study.counts
    origin = "simulated" if about.simulation else "imported" if about.imported else "this package"
    found: dict[str, object] = {
        "Study": study.name,
        "Model": study.columns.get("model", about.model) or "not known",
        "Parameters": pool_figures.size_text(_size(study)),
        "Answers from": study.source or origin,
    }
    if of_slopes:
        found |= {name.capitalize(): counts and getattr(counts, name) for name in ("adapters", "seeds", "pairs")}
        found["Asked on"] = asked_on(study)
    return found


def _filled_in(rows: Sequence[Listed]) -> Iterator[Part]:
    keys = [
        key for key in {x: None for row in rows for x in row.filled_in} if key not in ("model.id", "model.revision")
    ]
    if keys:
        yield Text("What each lab filled in", "h3")
        values = [[row.name, *(_shown(row.filled_in.get(key, "not known")) for key in keys)] for row in rows]
        yield Table(
            "filled-in", ["Study", *(key.rpartition(".")[2].replace("_", " ").capitalize() for key in keys)], values
        )


def _shown(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else value


def _gates(rows: Sequence[Listed]) -> Iterator[Part]:
    statuses = [{gate.name: STATUS[gate.status] for gate in row.gates} for row in rows]
    if gates := list({name: None for each in statuses for name in each}):
        yield Text("Each study's gates", "h3")
        yield Table(
            "gates",
            ["Study", *(name.replace("_", " ").capitalize() for name in gates)],
            [
                [row.name, *(each.get(name, STATUS["not_run"]) for name in gates)]
                for row, each in zip(rows, statuses, strict=True)
            ],
        )


def left_out(pool: Pool) -> Iterator[Part]:
    yield Text("Who was left out", "h2")
    rows = [[row.name, row.reason] for row in pool.studies if not row.included]
    yield Text("No study is left out for what it found." if rows else "Every study that was given is in the pool.")
    if rows:
        yield Table("left-out", ["Study", "Why"], rows)


def departures(pool: Pool) -> Iterator[Part]:
    rows = []
    for row in pool.studies:
        judged = "again, from its trials" if row.has_trials else "as it came"
        collection = joined([each for run in row.registration for each in run.deviations if not _is_option(each)])
        if not any(run.hash for run in row.registration):
            collection = "not registered"
        if pool.standard or any(run.deviations for run in row.registration):
            rows.append([row.name, judged, collection or "none", joined(row.departures) or "none"])
    if rows:
        yield Text("How each study departs from the standard", "h2")
        yield Text(
            "A study that gave its trials was analysed by the pool's standard, whatever options it had chosen. "
            "Its collection is compared with its registration, where it has one."
        )
        yield Table("departures", ["Study", "Judged", "In its collection", "In its own options"], rows)


def _is_option(deviation: Notice) -> bool:
    key = str(deviation.values.get("key", ""))
    return deviation.code == "leave_out_changed" or key.split(".")[0] in OPTIONS


def claims_by_study(pool: Pool) -> Iterator[Part]:
    by_claim: dict[str, list[tuple[str, Finding]]] = {}
    for row in pool.studies:
        for finding in row.claims:
            by_claim.setdefault(title(finding), []).append((row.name, finding))
    if by_claim:
        yield Text("The claims, study by study", "h2")
        rows = [[claim, name, x.outcome, evidence(x)] for claim, found in by_claim.items() for name, x in found]
        yield Table("claims-by-study", ["Claim", "Study", "Outcome", "Evidence"], rows)


def _size(study: Listed) -> float | None:
    return as_number(study.columns.get(SIZE, "")) or study.provenance.n_parameters


def k_info(pool: Pool) -> Iterator[Part]:
    rows = sorted((x for x in pool.studies if x.interpretable and not x.source), key=lambda row: _size(row) or 1e99)
    if not (rows and pool.scale):
        return
    yield Text("k_info by study", "h2")
    yield Text(
        "How many observed choices tell a treated adapter from its control as well as one self-rating does, for each "
        "arm at its top dose. k_info is the protocol's own; the keyed variant leaves drift out."
    )
    yield from _by_study(rows, "k_info", "k_info", "k-info")
    if older := [study.name for study in rows if study.k_info_keyed and not study.k_info]:
        yield Text(f"These results hold the keyed variant alone. For k_info, analyse them again: {', '.join(older)}.")
    yield from _by_study(rows, "k_info_keyed", "Keyed k_info", "k-info-keyed")
    if without := [study.name for study in rows if not study.k_info_keyed]:
        yield Text(f"Without a control there is no k_info: {', '.join(without)}.")


def _by_study(rows: list[Listed], key: str, heading: str, name: str) -> Iterator[Part]:
    found = [(study, pool_figures.top_dose_k_info(getattr(study, key))) for study in rows]
    drawn = [(_with_size(study), [each for each in top if each.value is not None]) for study, top in found]
    if drawn := [(label, top) for label, top in drawn if top]:
        yield Picture(
            name,
            partial(pool_figures.k_info_by_study, drawn, heading),
            f"{heading} for each study and arm, from the smallest model to the largest.",
            "A point is one arm of one study, with its 95% interval, on a logarithmic axis. A line that reaches the "
            "left edge may go on to 0. A point is hollow where ratings moved against the choices.",
        )
    table = [
        [study.name, pool_figures.size_text(_size(study)), each.arm, k_cell(each), each.note or ""]
        for study, top in found
        for each in top
    ]
    if table:
        yield Table(name, ["Study", "Parameters", "Arm", f"{heading} [95% interval]", "Note"], table)


def _with_size(study: Listed) -> str:
    size = _size(study)
    return short(study.name, 22) + (f" ({pool_figures.size_text(size)})" if size else "")
