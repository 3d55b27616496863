"""Trials of earlier releases hold home paths and the user's training text. Nothing that is made from them may."""

from selfother_stats.core.paths import short_name, short_names
from selfother_stats.study.schema import NO_SETTINGS
from selfother_stats.trials.tables import Trials


def without_private(trials: Trials) -> Trials:
    """As this release would have stored them. A registration that they carry is under its hash, and so stays."""
    about, tables = trials.metadata, dict(trials.tables)
    if about.hash_version > 1:
        return trials
    names = short_names(trials["adapters"]["adapter"])
    if list(names) != list(names.values()) and len(set(names.values())) == len(names):
        for name, table in tables.items():
            if "adapter" in table:
                tables[name] = table.assign(adapter=table["adapter"].map(names))
    if about.model and (model := short_name(about.model)) != about.model:
        about = about.updated(model=model)
    if about.study and (study := about.planned()).model_dump(mode="json", exclude=NO_SETTINGS) != study.resolved():
        about = about.updated(study=study.resolved())
    if about.control_data:
        asked = {prompt for name, table in tables.items() if name != "prompts" for prompt in table.get("prompt", ())}
        prompts = tables["prompts"].copy()
        prompts.loc[~prompts["prompt"].isin(asked), ["text", "prefill", "answers"]] = ""
        tables["prompts"] = prompts
        about = about.updated(training_example=None)
    return Trials(tables, about)
