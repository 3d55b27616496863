"""`import`: other people's tables, as trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.saving import save_trials, trials_target, worded
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.core.notice import note
from selfother_stats.core.progress import log
from selfother_stats.exchange import kit, tidy_folder
from selfother_stats.exchange.importer import Imported, design_lines, import_tables
from selfother_stats.exchange.kit_answers import import_answers
from selfother_stats.exchange.map_file import load_map
from selfother_stats.exchange.values import check_scale
from selfother_stats.experiments.registry import experiment_of
from selfother_stats.experiments.self_other.gates.gate_list import GATES
from selfother_stats.readers import workbook
from selfother_stats.readers.reader_list import READERS
from selfother_stats.readers.sources import TableLike
from selfother_stats.readers.text_cells import key
from selfother_stats.report.english import english
from selfother_stats.study.loading import StudyLike
from selfother_stats.trials.storage import to_tree
from selfother_stats.trials.tables import ANSWER, Trials

NAMES = ("adapters", *ANSWER)


@public
def import_trials(
    source: PathLike | pd.DataFrame | None = None,
    output: PathLike | None = None,
    *,
    choices: TableLike | None = None,
    ratings: TableLike | None = None,
    adapters: TableLike | None = None,
    label_twin: TableLike | None = None,
    anchored: TableLike | None = None,
    answers: TableLike | None = None,
    scale: Sequence[float] | None = None,
    map: PathLike | Mapping[str, object] | None = None,
    study: StudyLike | None = None,
) -> xr.DataTree:
    """Make trials of other people's tables, and say what was understood.

    Parameters
    ----------
    source
        Stands for several tables: a folder or workbook with tables named `choices`, `ratings` and so on, one table
        that holds both, or a folder that `export` wrote.
    output
        A file to write the trials to.
    choices, ratings, adapters, label_twin, anchored
        Each is a file, a glob, a DataFrame, or a list of those.
    answers
        Likewise: the ids and answers that came back for an exported study.
    scale
        The two ends of the rating scale, unless the tables, the map or the study give them.
    map
        A map file, or its content.
    study
        Gives the analysis options and the registration.

    Examples
    --------
    >>> "ratings" in so.import_trials(so.export("example", "tables"))
    True
    """
    given = dict(zip(NAMES, (adapters, choices, ratings, label_twin, anchored), strict=True))
    if isinstance(source, pd.DataFrame):
        given |= {name: source for name in ("choices", "ratings") if given[name] is None}
        source = None
    imported = import_into(source, output, given | {"answers": answers}, scale, map, study)
    log.info("\n".join(imported.account))
    return to_tree(imported.trials)


def import_into(
    source: PathLike | None,
    output: PathLike | None,
    tables: Mapping[str, TableLike | None],
    scale: Sequence[float] | None,
    map_file: PathLike | Mapping[str, object] | None,
    study: StudyLike | None,
) -> Imported:
    target = None if output is None else trials_target(output)
    given = {name: table for name, table in tables.items() if table is not None}
    imported = _read(None if source is None else Path(source).expanduser(), given, scale, map_file, study)
    trials = worded(imported.trials)
    if target:
        save_trials(trials, target, companions=())
    warnings = [f"Warning: {each}" for each in trials.metadata.warnings]
    first = [f"Warning: {each}\n" for each in trials.metadata.notices if each.code == "losses_concentrated"]
    account = [*first, *imported.account, *design_lines(trials), *warnings]
    if "answers" in given and len(trials["adapters"]) == len(trials.base) and not len(trials["replies"]):
        account += ["", _go_or_no_go(trials)]
    return Imported(trials, account)


def _go_or_no_go(trials: Trials) -> str:
    """Of a kit's first answers, which are of the untrained model alone."""
    study = trials.metadata.planned()
    if not {"self", study.analysis.comparator} <= set(trials["ratings"]["addressee"]):
        return english(note("go_or_no_go", failed=[], lacking=["keying"]))
    gates = experiment_of(trials).untrained_gates(trials, study)
    failed = [english(gate.meaning, trials.metadata.lexicon) for gate in gates if gate.status == "fail"]
    lacking = [gate.name for gate in gates if gate.status == "not_run" and GATES[gate.name].of_untrained]
    return english(note("go_or_no_go", failed=failed, lacking=lacking))


def _read(
    source: Path | None,
    given: dict[str, TableLike],
    scale: Sequence[float] | None,
    map_file: PathLike | Mapping[str, object] | None,
    study: StudyLike | None,
) -> Imported:
    mapping = load_map(map_file)
    options = {**given, "scale": scale, "map": map_file, "study": study}

    def takes_only(what: str, *allowed: str) -> None:
        if extra := [name for name, value in options.items() if value is not None and name not in allowed]:
            raise InputError(f"{source} is {what}, which takes no --{extra[0].replace('_', '-')}. Leave that out.")

    if source and source.name in (kit.MANIFEST, tidy_folder.MANIFEST):
        source = source.parent
    if source and (source / kit.MANIFEST).is_file():
        takes_only("an exported study", "answers", "map")
        if "answers" not in given:
            raise InputError(f"{source} is an exported study. Give the ids and answers that came back with --answers.")
        return import_answers(source, given["answers"], mapping)
    if "answers" in given:
        raise InputError(
            f"--answers needs the exported study's folder, with its {kit.MANIFEST}: import FOLDER --answers FILE."
        )
    if source and tidy_folder.is_export(source):
        takes_only("a folder of exported trials")
        return tidy_folder.read_tables(source)

    given = (_tables_in(source, given) if source else {}) | given
    if missing := [name for name in ("choices", "ratings") if name not in given]:
        raise InputError(
            f"No {' and no '.join(missing)} were given. Name their files with --{' and --'.join(missing)}."
        )
    scales = {check_scale(each) for each in (scale, mapping.scale) if each is not None}
    if len(scales) > 1:
        raise InputError("The scale is given twice, in the map and as an option, and they differ. Keep one.")
    ordered = {name: given[name] for name in NAMES if name in given}
    return import_tables(ordered, mapping, next(iter(scales), None), None if study is None else open_study(study))


def _tables_in(source: Path, given: Mapping[str, TableLike]) -> dict[str, TableLike]:
    if source.is_dir():
        files = [path for path in sorted(source.iterdir()) if path.suffix.lower() in READERS]
        found = {name: [path for path in files if key(path.stem) == key(name)] for name in NAMES if name not in given}
        for paths in found.values():
            if len(paths) > 1:
                raise InputError(f"{paths[0]} and {paths[1].name} may be one table twice. Name the one to use.")
        return {name: paths[0] for name, paths in found.items() if paths}
    if {"choices", "ratings"} & given.keys():
        raise InputError(f"{source}: it belongs to no table. Put a pattern in quotes, as in --ratings 'data/*.csv'.")
    sheets = (
        set(map(key, workbook.sheet_names(source)))
        if source.suffix.lower() in workbook.SUFFIXES and source.is_file()
        else set()
    )
    return {name: source for name in NAMES if name in ("choices", "ratings") or key(name) in sheets}
