"""The package as users install it: outside the checkout, beside their own models.py, and without torch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {"selfother_stats": "", "models": "models/", "data_collection": "data_collection/"}
USE = """
import sys
import models, selfother_stats as so
assert models.MINE and so.__file__.startswith(sys.argv[1])
so.init("demo"), so.simulate("concept")
print(so.analyze("example", "out").verdict)
assert sys.modules["selfother_stats.models"].__file__.startswith(sys.argv[1])
assert not {"torch", "transformers", "peft"} & set(sys.modules)
sys.modules["torch"] = None  # as if it were not installed
try:
    so.run("study.yaml", "run")
except so.InputError as error:
    print(error)
"""


def sources():
    for folder, prefix in FOLDERS.items():
        for directory, _, names in os.walk(ROOT / folder):
            if "__pycache__" not in directory:
                yield from (prefix + (Path(directory) / name).relative_to(ROOT / folder).as_posix() for name in names)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A git repository of the working tree, without the two links, as on a system that has none."""
    copy = tmp_path_factory.mktemp("checkout")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", *FOLDERS))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "test"]):
        subprocess.run([*git, *arguments], cwd=copy, check=True, capture_output=True)
    return copy


def install(requirement, target):
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, requirement], check=True
    )
    installed = {
        path.relative_to(target / "selfother_stats").as_posix() for path in target.glob("selfother_stats/**/*")
    }
    assert set(sources()) <= installed
    assert not (target / "models").exists()


def test_a_git_url_installs_every_file(checkout, tmp_path):
    install(f"git+{checkout.as_uri()}", tmp_path)
    command = [sys.executable, tmp_path / "bin" / "selfother", "init", "demo"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
    assert (tmp_path / "study.yaml").exists()


def test_the_wheel_works_without_torch_beside_a_users_models_py(checkout, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, checkout], check=True, capture_output=True)
    install(next(tmp_path.glob("*.whl")), site := tmp_path / "site")
    (tmp_path / "models.py").write_text("MINE = True")
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", USE, site], cwd=tmp_path, env=environment, text=True)
    assert printed.startswith("self_specific\nThis needs the collect extra")
    assert (tmp_path / "out" / "report.html").exists()
