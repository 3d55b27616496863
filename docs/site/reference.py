"""The reference pages, written from the docstrings, the command line and the schemas."""

import inspect
import tempfile
from pathlib import Path

import typer

import selfother_stats as so
from selfother_stats.api.results import outcome_kinds
from selfother_stats.cli import app
from selfother_stats.exchange.map_file import Rule, TableMap
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults
from selfother_stats.planning.assumptions import SCENARIOS, Assumptions
from selfother_stats.pooling.pool_file import Contribution, Moderator, PoolFile, Published
from selfother_stats.readers.limits import LIMITS
from selfother_stats.study.host import HostRecord
from selfother_stats.study.loading import PRESETS
from selfother_stats.trials.tables import TABLES


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(' '.join(str(x).replace('|', '/').split()) for x in line)} |" for line in lines)


def _fields(model):
    rows = [
        [
            f"`{each.alias or name}`",
            "" if each.is_required() or each.default_factory else f"`{each.default}`",
            each.description or "",
        ]
        for name, each in model.model_fields.items()
    ]
    return f"{inspect.cleandoc(vars(model).get('__doc__') or '')}\n\n{table(['Key', 'Default', 'Meaning'], rows)}"


def commands():
    parts = [
        "# Commands",
        "The exit code is 0 whatever the verdict, 2 for bad input, and 3 if the untrained model failed a gate. "
        "Progress goes to stderr. Every command takes `--quiet` and `--verbose`.",
    ]
    for name, command in typer.main.get_command(app).commands.items():
        rows = [
            [f"`{', '.join([*x.opts, *x.secondary_opts])}`", x.help or "", f"`{x.default}`" if x.default else ""]
            for x in command.params
            if x.name not in ("quiet", "verbose")
        ]
        example = f"```sh\n{command.epilog.removeprefix('Example: ')}\n```"
        parts += [f"## {name}", command.help, example, table(["Argument", "Meaning", "Default"], rows)]
    return "\n\n".join(parts)


def python():
    lead = (
        "These names follow `import selfother_stats as so`, and keep working in later releases. Every other module is "
        "private. Progress goes to the logger `selfother_stats`. A script should go by a notice's `code`, since "
        "its sentence may be reworded."
    )
    return "\n\n".join(["# Python", lead, *(f"::: {getattr(so, name).__module__}.{name}" for name in so.__all__)])


def study_file():
    def comments(path):
        return " ".join(
            line[2:] for line in path.read_text("utf-8").splitlines() if line.startswith("# ") and "Run it" not in line
        )

    with tempfile.TemporaryDirectory() as folder:
        every_key = so.init("protocol", Path(folder, "study.yaml")).read_text("utf-8")
    return "\n\n".join(
        [
            "# The study file",
            "A study is one YAML 1.2 file. A key that is left out takes its default, and a path starts from the "
            "file's folder.",
            "## Presets",
            table(["Preset", "What it is"], [[f"`{name}`", comments(path)] for name, path in PRESETS.items()]),
            "## Every key",
            f"```yaml\n{every_key}```",
        ]
    )


def other_files():
    models = {
        "A pool file": PoolFile,
        "A study in a pool file": Contribution,
        "A published estimate": Published,
        "A moderator": Moderator,
        "A table in a map file": TableMap,
        "A column in a map file": Rule,
        "A tutored host": HostRecord,
    }
    columns = [
        [
            f"`{name}`",
            ", ".join(
                (f"**{key}**" if x.default is None else key)
                + (f" ({', '.join(filter(None, x.allowed))})" if x.allowed else "")
                for key, x in known.items()
            ),
        ]
        for name, known in TABLES.items()
    ]
    return "\n\n".join(
        [
            "# Other files",
            *(f"## {title}\n\n{_fields(model)}" for title, model in models.items()),
            "## The tables of trials\n\nRequired columns are in bold. Further columns are kept.",
            table(["Table", "Columns"], columns),
            "## Limits on what is imported",
            table(["At most", "Of"], [[f"{count:,}", unit] for unit, count in LIMITS.items()]),
        ]
    )


def simulator():
    rows = [
        [f"`{name}`", ", ".join(f"{key} {value}" for key, value in changes.items())]
        for name, changes in SCENARIOS.items()
    ]
    lead = (
        "Change an assumption with `--assume NAME=VALUE`. The defaults are assumed, and were not measured on any model."
    )
    return "\n\n".join(
        [
            "# The simulator",
            lead,
            "## Scenarios",
            table(["Scenario", "Changes"], rows),
            "## Assumptions",
            _fields(Assumptions),
        ]
    )


def _type(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if inner := schema.get("items") or (
        isinstance(schema.get("additionalProperties"), dict) and schema["additionalProperties"]
    ):
        return f"{'list' if 'items' in schema else 'mapping'} of {_type(inner)}"
    return (
        " or ".join(map(_type, schema.get("anyOf", ())))
        or ", ".join(schema.get("enum", ()))
        or schema.get("type", "any")
    )


def _record(title, schema):
    rows = [
        [f"`{key}`", _type(each), each.get("description", "")] for key, each in schema.get("properties", {}).items()
    ]
    return "\n\n".join([title, schema.get("description", ""), table(["Key", "Type", "Meaning"], rows) if rows else ""])


def results():
    kinds = {
        f"{kind.FORMAT}, version {kind.VERSION}": kind for kind in (*outcome_kinds().values(), Screening, PilotResults)
    }
    schemas = {name: kind.model_json_schema(mode="serialization") for name, kind in kinds.items()}
    records = {name: each for schema in schemas.values() for name, each in schema["$defs"].items()}
    return "\n\n".join(
        [
            "# results.json",
            "It is strict JSON, with null for whatever cannot be computed. `docs/schemas` has these as JSON Schemas.",
            *(_record(f"## {name}", schema) for name, schema in schemas.items()),
            "## Records",
            *(_record(f"### {name}", records[name]) for name in sorted(records)),
        ]
    )


PAGES = {
    "commands": commands,
    "python": python,
    "study-file": study_file,
    "other-files": other_files,
    "simulator": simulator,
    "results": results,
}
