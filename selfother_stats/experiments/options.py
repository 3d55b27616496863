"""The study that an analysis follows: the one stored with the trials, and any options that the user changes."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from selfother_stats.core.claim import ClaimsLike, with_more
from selfother_stats.core.errors import InputError
from selfother_stats.study.loading import OPTIONS, Change, changes, merged, nested
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.tables import Trials


def study_for(
    trials: Trials, override: Study | None, settings: Mapping[str, object] | None = None
) -> tuple[Study, list[Change]]:
    """The study, and each option that differs from the stored one. Keys that `override` omits stay as stored.

    `settings` has dotted keys, such as `analysis.rope`, and is applied last.
    """
    stored = trials.metadata.planned(["name", "claims", *OPTIONS])
    updates: list[object] = [override.model_dump(mode="json", include=OPTIONS, exclude_unset=True)] if override else []
    if override and override.claims:
        updates.append(override.model_dump(mode="json", include={"claims"}))
    for key in settings or {}:
        if key.split(".")[0] not in OPTIONS:
            raise InputError(f"{key}: only keys under analysis and gates can be set here, such as analysis.rope.")
    updates.append(nested(settings or {}))
    study = validate(reduce(merged, updates, stored.resolved()), Study, "study")
    before, after = (each.model_dump(mode="json", include=OPTIONS) for each in (stored, study))
    return study, list(changes(before, after))


def with_requests(study: Study, claims: ClaimsLike, leave_out: Sequence[Mapping[str, object]]) -> Study:
    """With further claims, and more left out."""
    content: dict[str, Any] = study.resolved()
    content["claims"] = with_more(study.claims, claims)
    content["analysis"]["leave_out"] += [leave_out] if isinstance(leave_out, Mapping) else list(leave_out)
    return validate(content, Study, "analyze")
