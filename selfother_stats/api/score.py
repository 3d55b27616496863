"""`score`: stored replies, scored again or set against the user's own labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.extras import required_backend
from selfother_stats.api.saving import save_trials, trials_target
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, digest
from selfother_stats.core.progress import log
from selfother_stats.data_collection import scorers
from selfother_stats.data_collection.backends.backend import Backend
from selfother_stats.exchange.labels import with_labels
from selfother_stats.materials.construct import Scorer, construct_folder, scorer_of
from selfother_stats.readers.sources import TableLike
from selfother_stats.report.english import english
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import read_yaml, validate
from selfother_stats.trials.replies import scoring_notices
from selfother_stats.trials.storage import TrialsLike, load_trials, to_tree


@public
def score(
    trials: TrialsLike,
    output: PathLike,
    *,
    scorer: PathLike | Mapping[str, object] | None = None,
    labels: TableLike | None = None,
    allow_code: PathLike | None = None,
    same_weights: bool = False,
) -> xr.DataTree:
    """Score the free replies in some trials, without the model that gave them.

    Parameters
    ----------
    trials
        A `trials.nc`, its folder, or its DataTree.
    output
        The file for the new trials. A judge's reads are kept beside it.
    scorer
        A YAML file with one of `pattern`, `function` and `judge`, or its content. Without it, the scores stay.
    labels
        A table with the columns `reply` and `label`. The report then says how far the scores agree with it.
    allow_code, same_weights
        As for `run`. A function that this call itself names needs no further permission.

    Examples
    --------
    >>> so.score("example", "scored.nc", scorer={"pattern": "(?i)sorry"})
    Traceback (most recent call last):
    selfother_stats.core.errors.InputError: These trials hold no free replies, so there is nothing to score.
    """
    target, loaded = trials_target(output), load_trials(trials)
    if loaded["replies"].empty:
        raise InputError("These trials hold no free replies, so there is nothing to score.")
    if scorer is None and (labels is None or loaded.metadata.scoring is None):
        raise InputError("Name a scorer with --scorer FILE, or labels for scored replies with --labels FILE.")
    if labels is not None:
        loaded = with_labels(loaded, labels)
    consent = scorers.Consent(allow_code, same_weights)
    if isinstance(scorer, Mapping):
        rules = validate(dict(scorer), Scorer, "scorer")
        if rules.function:
            consent = replace(consent, code=rules.function_in(Path())[0])
        loaded = _ready(rules, Path(), Study(), target.parent, consent).scored(loaded)
    elif scorer is not None:
        path = Path(scorer).expanduser()
        loaded = _ready(read_yaml(path, Scorer), path.parent, Study(), target.parent, consent).scored(loaded)
    save_trials(loaded, target, companions=())
    for notice in scoring_notices(loaded):
        log.info(english(notice, loaded.metadata.lexicon))
    return to_tree(loaded)


def ready_scorer(study: Study, output: Path, consent: scorers.Consent) -> scorers.Ready | None:
    scorer = scorer_of(study)
    return _ready(scorer, construct_folder(study), study, output, consent) if scorer else None


def _ready(scorer: Scorer, folder: Path, study: Study, output: Path, consent: scorers.Consent) -> scorers.Ready:
    def backend_of(judge: Study) -> Backend:
        """Two servers may give one name to different judges, so each address has a store of its own."""
        url = judge.compute.server.url
        store = output / "judges" / digest(url.rstrip("/"))[:12] if url else output
        return required_backend(judge)(judge, store)

    return scorers.ready(scorer, folder, study, backend_of, consent)
