"""`screen`: the base gates of one or more models, over many answer formats, before any training."""

import gc
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from selfother_stats._errors import InputError, suggest
from selfother_stats._files import PathLike, digest, write_json
from selfother_stats.analysis.results import plain
from selfother_stats.cli.folders import locked, report_files, set_aside_unless
from selfother_stats.cli.running import require_weights
from selfother_stats.gates.screening import FORMAT, FORMAT_VERSION, Screen, judge_model
from selfother_stats.materials.wording import construct_folder, format_names, load_wording
from selfother_stats.study.loading import AS_INIT_ASKS, StudyLike, load_study
from selfother_stats.study.schema import Offers, Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.storage import to_tree, write_tree

SCREEN_FILES = ("screen.json", *report_files("screen"))


def screen(
    models: str | Sequence[str],
    output: PathLike,
    *,
    study: StudyLike | None = None,
    formats: Sequence[str] | None = None,
    offers: int = 24,
) -> Screen:
    """Say whether each model can host the construct, and in which answer format. Nothing is trained.

    A model is a Hugging Face id or a folder. `study` gives the construct, probes, thresholds, precision and device.
    `formats` defaults to all of the construct's. Finished reads in the folder `output` are reused.
    """
    plan = load_study(AS_INIT_ASKS if study is None else study)
    names = list(dict.fromkeys([models] if isinstance(models, str) else map(str, models)))
    known = format_names(plan)
    asked = list(dict.fromkeys([formats] if isinstance(formats, str) else formats or known))
    if unknown := [name for name in asked if name not in known]:
        raise InputError(f"There is no format '{unknown[0]}'. {suggest(unknown[0], known)}")
    if not names or not all(names):
        raise InputError("Name at least one model to screen.")
    count = validate({"count": offers}, Offers, "offers").count
    plan = _for_screening(plan, asked[0])
    wording = load_wording(plan)
    require_weights(plan, "screen")
    from selfother_stats.data_collection.screening import screen_model

    with locked(output) as folder:
        judged = []
        for name in names:
            each = of_model(plan, name)
            trials, confirmation = screen_model(each, wording, asked, count, folder)
            # A folder for each distinct screening, so that none replaces another.
            identity = [trials.metadata[name] for name in ("revision", "dtype", "chat_template_hash", "system_prompt")]
            key = digest([identity, sorted(trials["prompts"]["prompt"])])
            own = f"{re.sub(r'[^A-Za-z0-9.-]+', '_', Path(name).name)[:60].lstrip('.')}-{key[:8]}"
            for file, found in (("trials.nc", trials), ("confirmation.nc", confirmation)):
                if found:
                    write_tree(to_tree(found), folder / own / file)
            judged.append(judge_model(trials, confirmation, each) | {"folder": own})
            gc.collect()  # one model's weights at a time
        summary = {"format": FORMAT, "format_version": FORMAT_VERSION, "construct": construct_folder(plan).name}
        summary = plain(summary | {"offers": count, "gates": plan.gates.model_dump(), "models": judged})
        _write(summary, folder)
    return Screen(summary)


def _for_screening(study: Study, first_format: str) -> Study:
    """Only self and the comparator decide a gate."""
    deciding = tuple(who for who in study.probes.addressees if who in ("self", study.analysis.comparator))
    probes = study.probes.model_copy(update={"addressees": deciding if len(deciding) > 1 else study.probes.addressees})
    training = study.training.model_copy(update={"format": first_format})
    return study.model_copy(update={"probes": probes, "training": training})


def of_model(study: Study, name: str) -> Study:
    """A revision belongs to the study's own model. A folder given here starts from the working folder."""
    if name == study.model.id:
        return study
    where = str(Path(name).expanduser().absolute()) if study.file and Path(name).expanduser().is_dir() else name
    return study.model_copy(update={"model": study.model.model_copy(update={"id": where, "revision": None})})


def _write(summary: dict[str, Any], folder: Path) -> None:
    from selfother_stats.report.screen_report import screen_document

    set_aside_unless(lambda: json.loads((folder / "screen.json").read_bytes()) == summary, folder, SCREEN_FILES)
    write_json(folder / "screen.json", summary)
    screen_document(summary).write(folder / "screen")
