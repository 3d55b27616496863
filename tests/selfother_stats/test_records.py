"""Notices and their sentences, and results as typed records with a published schema."""

import ast
import json
from pathlib import Path

import jsonschema
import pytest
from jinja2 import meta

from selfother_stats import InputError, Results, redraw
from selfother_stats.api.results import outcome_kinds
from selfother_stats.core.notice import headline, note
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults
from selfother_stats.report.english import english, templates
from selfother_stats.study.host import open_host

ROOT = Path(__file__).parents[2]
KINDS = outcome_kinds() | {Screening.FORMAT: Screening, PilotResults.FORMAT: PilotResults}
SAVED = sorted(
    path
    for name in ("results", "screen", "pilot")
    for top in ("tests/data", "reports")
    for path in (ROOT / top).rglob(f"{name}.json")
)


def uses():
    """Each place in the source that makes a notice, with the names of its values."""
    for path in (path for top in ("selfother_stats", "data_collection") for path in (ROOT / top).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("note", "warning", "headline", "said"):
                yield from (
                    (x.value, {key.arg for key in node.keywords}) for x in node.args if isinstance(x, ast.Constant)
                )


def needs(code):
    environment = templates()
    parsed = environment.parse(environment.loader.get_source(environment, code)[0])
    return (meta.find_undeclared_variables(parsed) - {"words"}).union(
        *map(needs, meta.find_referenced_templates(parsed))
    )


def test_every_code_has_a_sentence_that_takes_exactly_its_values():
    used = list(uses())
    assert [(code, values) for code, values in used if values != needs(code)] == []
    parts_and_defaults = {"verdict_title", "reading", "slope_reading", "no_sentence", "registration_unknown"}
    parts_and_defaults.add("replications")
    assert set(templates().list_templates()) - {code for code, _ in used} == parts_and_defaults


def test_a_users_text_in_a_value_is_never_a_template():
    notice = headline("own_files", control=note("error", message="{{ 1 + 1 }}"), shuffled=False)
    assert english(notice).endswith("a control on {{ 1 + 1 }}.")


@pytest.mark.parametrize("name", sorted({kind.FORMAT for kind in KINDS.values()}))
def test_the_published_schema_is_the_records_own(name):
    def shape(schema):
        """Versions of pydantic word a schema differently."""
        return {key: sorted(each.get("properties", [])) for key, each in (schema["$defs"] | {"": schema}).items()}

    assert shape(json.loads((ROOT / f"docs/schemas/{name}.schema.json").read_bytes())) == shape(
        KINDS[name].json_schema()
    )


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("path", SAVED, ids=lambda path: str(path.relative_to(ROOT)))
def test_stored_results_open_whole_and_are_written_to_the_schema(path):
    stored = json.loads(path.read_bytes())
    kind = KINDS[stored["format"]]
    written = kind.load(stored, path).content(english)
    jsonschema.validate(written, json.loads((ROOT / f"docs/schemas/{kind.FORMAT}.schema.json").read_bytes()))
    kept = {key: value for key, value in kind.upgraded(stored).items() if key in stored.keys() - {"format_version"}}
    assert [key for key, value in kept.items() if not holds(written.get(key), value)] == []


def test_results_have_typed_attributes_and_their_notices_have_codes():
    results = Results(json.loads((ROOT / "reports/tutored-self/results.json").read_bytes()), None)
    summary = results.summary
    assert results.difference.lower == summary["difference"]["lower"]
    assert results.slopes["typical"].mean == summary["slopes"]["typical"]["mean"]
    assert [(each.code, each.severity) for each in results.notices[:2]] == [
        ("tutored", "headline"),
        ("planted", "headline"),
    ]
    assert [each.text for each in results.warnings] == summary["warnings"]
    assert [(each.name, each.outcome, each.registered) for each in results.claims] == [
        ("prediction", "failed", True),
        ("disconfirmation", "held", True),
    ]


def test_the_report_goes_by_codes_and_not_by_words(tmp_path):
    summary = json.loads((ROOT / "reports/tutored-self/results.json").read_bytes())
    summary["labels"] = ["nur vorwärts"]
    summary["messages"].append({"code": "forward_only", "text": "nur vorwärts"})
    assert "forward questions only" in redraw(Results(summary, None), tmp_path).read_text("utf-8")


def test_a_wrong_value_in_a_results_file_is_named(tmp_path):
    summary = json.loads((ROOT / "reports/tutored-self/results.json").read_bytes())
    summary["gates"][1]["status"] = "passed"
    (tmp_path / "results.json").write_text(json.dumps(summary))
    with pytest.raises(InputError, match=r"results\.json: gates\.1\.status: .*'pass'"):
        redraw(tmp_path)


@pytest.mark.parametrize("name", ["format-1/claim-pool", "format-2", "format-2/pool", "format-3/pool"])
def test_a_frozen_sample_is_redrawn(name, tmp_path):
    stored = json.loads((ROOT / "tests/data" / name / "results.json").read_bytes())
    page = redraw(ROOT / "tests/data" / name, tmp_path).read_text("utf-8")
    assert "<img" in page and stored["notices"][0][:20] in page


def test_the_k_info_of_format_1_is_drawn_as_the_keyed_variant_that_it_is(tmp_path):
    redraw(ROOT / "tests/data/format-1", tmp_path)
    (table,) = tmp_path.glob("report-tables/k-info*.csv")
    assert "keyed" in table.name


def test_the_frozen_host_opens():
    host = open_host(ROOT / "tests/data/format-1/host")
    assert (host.record.tutoring.rank, host.commit, Path(host.model).name) == (1, None, "tiny")
