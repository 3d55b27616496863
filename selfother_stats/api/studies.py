"""A study as the public functions take it: with its defaults settled, and still meaning what was registered."""

import textwrap

import yaml

from selfother_stats.core.errors import InputError
from selfother_stats.experiments.registry import experiment_for
from selfother_stats.materials.settling import settled
from selfother_stats.registration.entries import entries_of, record_path
from selfother_stats.study.loading import StudyLike, changes, is_stated, load_study, nested, with_changes
from selfother_stats.study.schema import Study


def open_study(given: StudyLike, experiment: str | None = None) -> Study:
    """A registered file is refused if a default that it relies on has changed since, unless that key has no effect."""
    typed = load_study(given)
    study, entries = settled(typed), entries_of(typed)
    if not (study.file and entries):
        return study
    new_defaults = {change.key for change in changes(entries[-1].defaults, Study().resolved())}
    registered = {
        change.key: change.old
        for change in changes(entries[-1].planned.resolved(), study.resolved())
        if change.key in new_defaults and not is_stated(typed, change.key)
    }
    unused = experiment_for(study, experiment).unused
    if experiment:
        unused += ("injection.fine_tunes_too",)
    if needed := {key: value for key, value in registered.items() if not key.startswith(unused)}:
        lines = yaml.safe_dump(nested(needed), sort_keys=False)
        raise InputError(
            f"{study.file.name} relies on defaults that have changed since it was registered in "
            f"{record_path(study.file).name}. To keep what was registered, add these lines, each under its section "
            f"if the file has that already:\n\n{textwrap.indent(lines, '    ')}\n"
            "To take a new default instead, write its value in the file, and amend the registration."
        )
    return with_changes(study, nested(registered))
