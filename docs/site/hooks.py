"""The parts of the site that are made as it is built: the reference, the notebook's output, and the reports."""

import csv
import re
import runpy
import tempfile
from pathlib import Path

import nbformat
from mkdocs.structure.files import File
from nbconvert import MarkdownExporter
from nbconvert.preprocessors import ExecutePreprocessor

import selfother_stats as so

DOCS = Path(__file__).parents[1]
REPORTS = DOCS.parent / "reports"
reference = runpy.run_path(str(DOCS / "site" / "reference.py"))


def _notebook():
    notebook = nbformat.read(DOCS / "notebook.ipynb", as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        ExecutePreprocessor(timeout=600).preprocess(notebook, {"metadata": {"path": folder}})
    text, resources = MarkdownExporter().from_notebook_node(notebook)
    return {"notebook.md": text, **resources["outputs"]}


def _studies():
    text = (REPORTS / "README.md").read_text("utf-8").replace("../docs/", "../")
    yield "studies/README.md", re.sub(r"/(report|screen|pilot)\.md\)", r"/\1.html)", text)
    for saved in [*REPORTS.glob("*/results.json"), *REPORTS.glob("*/screen.json"), *REPORTS.glob("*/pilot.json")]:
        with tempfile.TemporaryDirectory() as folder:
            page = so.redraw(saved, folder)
            yield f"studies/{saved.parent.name}/{page.name}", page.read_bytes()


def on_files(files, config):
    made = {f"reference/{name}.md": write() for name, write in reference["PAGES"].items()}
    made["changelog.md"] = (DOCS.parent / "CHANGELOG.md").read_text("utf-8")
    for path, content in (made | _notebook() | dict(_studies())).items():
        files.append(File.generated(config, path, content=content))
    return files


def on_page_markdown(markdown, **_):
    """A line that only links to a table is replaced by it, and links to the reports lead into the site."""

    def table(found):
        with (DOCS / found[2]).open(encoding="utf-8", newline="") as stream:
            header, *rows = csv.reader(stream)
        return f"*{found[1]}*\n\n{reference['table'](header, rows)}"

    markdown = re.sub(r"(?m)^\[(.+)\]\((tables/.+\.csv)\)$", table, markdown)
    markdown = markdown.replace("../CHANGELOG.md", "changelog.md")
    return re.sub(r"\.\./reports/([\w-]+)/report\.md", r"studies/\1/report.html", markdown).replace(
        "../reports/", "studies/"
    )
