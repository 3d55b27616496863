"""`screen`: the untrained model's gates, over many answer formats, before any training."""

import gc
import re
from collections.abc import Sequence
from pathlib import Path

from selfother_stats.api.arguments import public
from selfother_stats.api.extras import required_backend
from selfother_stats.api.folders import locked
from selfother_stats.api.results import Screen
from selfother_stats.api.saving import save_with_pages, worded
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import PathLike, digest
from selfother_stats.core.paths import short_names
from selfother_stats.data_collection.backends.backend import Backend
from selfother_stats.data_collection.collector import Collector
from selfother_stats.experiments.self_other import hosting
from selfother_stats.materials.construct import construct_folder, lexicon_of
from selfother_stats.materials.wording import format_names, load_wording, require_offers
from selfother_stats.report.english import in_words_of
from selfother_stats.study.loading import StudyLike, of_model
from selfother_stats.study.schema import Offers, Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.storage import to_tree, write_tree
from selfother_stats.trials.tables import Trials


@public
def screen(
    models: str | Sequence[str],
    output: PathLike,
    *,
    study: StudyLike | None = None,
    formats: Sequence[str] | None = None,
    offers: int = hosting.OFFERS,
) -> Screen:
    """Say whether each model can host the construct, and in which answer format. Nothing is trained.

    Parameters
    ----------
    models
        Hugging Face ids or folders.
    output
        The folder for the report. Finished reads there are reused.
    study
        Gives the construct, probes, thresholds, precision and device.
    formats
        By default, all of the construct's.
    offers
        How many to read in each format.

    Examples
    --------
    >>> found = so.screen("HuggingFaceTB/SmolLM2-135M-Instruct", "screened", formats=["lettered"], offers=6)
    >>> found.summary["models"][0]["can_host"]
    False
    """
    plan = open_study({} if study is None else study)
    names = list(dict.fromkeys([models] if isinstance(models, str) else map(str, models)))
    require_offers(plan, "screen")
    known = format_names(plan)
    asked = list(dict.fromkeys([formats] if isinstance(formats, str) else formats or known))
    if unknown := [name for name in asked if name not in known]:
        raise InputError(f"There is no format '{unknown[0]}'. {suggest(unknown[0], known)}")
    if not names or not all(names):
        raise InputError("Name at least one model to screen.")
    count = validate({"count": offers}, Offers, "offers").count
    load_wording(plan := _for_screening(plan, asked[0]))
    backend = required_backend(plan, "screen")
    with locked(output) as folder:
        judged, shown = [], short_names(names)
        for name in names:
            judged.append(_screened(backend(of_model(plan, name), folder), shown[name], asked, count))
            gc.collect()  # one model's weights at a time
        construct, limits = construct_folder(plan).name, plan.gates
        lexicon = lexicon_of(plan)
        record = hosting.Screening(construct=construct, lexicon=lexicon, offers=count, gates=limits, models=judged)
        found = Screen(record.content(in_words_of(lexicon)))
        save_with_pages(found, folder, "screen")
    return found


def _screened(backend: Backend, name: str, formats: list[str], count: int) -> hosting.Screened:
    def read(some: list[str], confirming: bool) -> Trials:
        collector = Collector(backend, hosting.screening_plan(backend.study, some, count, confirming))
        collector.do([collector.base])
        return worded(collector.trials())

    trials = read(formats, confirming=False)
    best = hosting.chosen_format(hosting.judge_formats(trials["choices"], backend.study.gates))
    confirmation = read([best], confirming=True) if best else None
    # A folder for each distinct screening, so that none replaces another.
    about = trials.metadata
    identity = [about.revision, about.dtype, about.chat_template_hash, about.system_prompt]
    key = digest([identity, sorted(trials["prompts"]["prompt"])])
    own = f"{re.sub(r'[^A-Za-z0-9.-]+', '_', Path(name).name)[:60].lstrip('.')}-{key[:8]}"
    for file, found in (("trials.nc", trials), ("confirmation.nc", confirmation)):
        if found:
            write_tree(to_tree(found), backend.folder / own / file)
    return hosting.judge_model(trials, confirmation, backend.study, own)


def _for_screening(study: Study, first_format: str) -> Study:
    """Only self and the comparator decide a gate, and only on the strong anchors."""
    deciding = tuple(who for who in study.probes.addressees if who in ("self", study.analysis.comparator))
    addressees = deciding if len(deciding) > 1 else study.probes.addressees
    probes = study.probes.model_copy(update={"addressees": addressees, "anchors": ("strong",), "further_traits": False})
    training = study.training.model_copy(update={"format": first_format})
    return study.model_copy(update={"probes": probes, "training": training})
