"""Every kind of report in real Chromium: offline, without errors, and within the screen."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from builders import edited, keeping, simulated
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from selfother_stats import InputError, analyze, figures, power, redraw
from selfother_stats.trials.storage import to_tree

ROOT = Path(__file__).parents[1]
CHROMIUM = os.environ.get("SELFOTHER_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "google-chrome"])), None
)
NAME = "=<b>$x$|日本" + "W" * 80
KINDS = ["finding", "failed", "self_only", "names", "pool", "screen", "power", "injection"]


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    trials = simulated()
    awkward = edited(
        trials,
        adapters=lambda t: t.assign(arm=t["arm"].replace("toward_sure", NAME), seed=t["seed"].replace("1", NAME)),
        ratings=lambda t: t.assign(addressee=t["addressee"].replace("typical", NAME), pair=NAME + t["pair"]),
        choices=lambda t: t.assign(format=NAME + t["format"]),
    )
    alone = edited(
        keeping(trials, "role == 'treated'"), ratings=lambda t: t.query("addressee == 'self' and keying == 'forward'")
    )
    analyze(to_tree(trials), folder / "finding")
    analyze(to_tree(alone), folder / "self_only")
    analyze(to_tree(awkward), folder / "names", settings={"analysis.comparator": NAME})
    power({"offers": {"count": 6}}, folder / "power", seeds=[2], doses=[3], pairs=[2, 8], replications=1, jobs=1)
    frozen = ROOT / "tests" / "data" / "format-1"
    for kind, saved in {"failed": frozen, "pool": frozen / "pool", "screen": frozen / "screen"}.items():
        redraw(saved, folder / kind)
    redraw(ROOT / "reports" / "injection", folder / "injection")
    return {kind: next((folder / kind).glob("*.html")) for kind in KINDS}


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_is_offline_error_free_and_fits_the_screen(browser, reports, kind):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(reports[kind].as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [reports[kind].as_uri()] and not errors
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt.length > 20)")
    assert page.locator("figure").count() > 0 and not page.locator("main b, main a, main script").count()
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 660, "height": 800})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 660


@pytest.mark.parametrize("size", [(390, 844), (1280, 720)])
def test_the_first_screen_holds_the_verdict_and_all_that_it_rests_on(browser, reports, size):
    page = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    page.goto(reports["finding"].as_uri())
    assert page.locator("dt").all_inner_texts() == [
        "k_info",
        "Keyed k_info",
        "Rival explanations",
        "Gates",
        "Registration",
    ]
    assert page.locator("h1 + .tally + .failed + .held + .finding").count() == 1
    assert "one self-rating tells as much as" in page.locator("dl").inner_text()
    assert page.evaluate("document.querySelector('#verdict').offsetTop < document.querySelector('dl').offsetTop")
    assert page.evaluate("document.querySelector('dl').getBoundingClientRect().bottom") <= size[1]


def test_saved_tables_hold_every_digit_and_no_formula(reports):
    def rows(kind, name):
        with (reports[kind].parent / "report-tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    headline = rows("finding", "differences")[0]
    assert len(headline["Mean"]) > 10 and float(headline["Mean, lower"]) < float(headline["Mean"])
    assert [row["Addressee"] for row in rows("names", "slopes")] == ["self", f"'{NAME}"]


def test_a_report_is_redrawn_alike_and_its_figures_are_saved_linked_and_in_python(reports, tmp_path):
    folder = reports["finding"].parent
    assert redraw(folder, tmp_path).read_bytes() == reports["finding"].read_bytes()
    drawn = figures(folder)
    assert len(drawn) == 8 and all(isinstance(figure, Figure) for figure in drawn.values())
    for name in drawn:
        assert (folder / (saved := f"report-figures/{name}.svg")).exists() and saved in (
            folder / "report.md"
        ).read_text("utf-8")
    (tmp_path / "results.json").write_text('{"format": "selfother-results", "format_version": 1}')
    with pytest.raises(InputError, match="incomplete or was altered"):
        redraw(tmp_path)
