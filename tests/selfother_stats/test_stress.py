"""Full disks, signals, damaged files, absurd sizes and wrong types."""

import errno
import fcntl
import os
import resource
import signal
import subprocess
import sys

import pytest
from builders import selfother
from servers import until

import selfother_stats as so
from selfother_stats.api.folders import locked
from selfother_stats.core.locks import lock
from selfother_stats.materials.runs import plan_runs
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import EXAMPLE, load_trials


def test_a_write_that_fails_gives_one_message_and_leaves_the_folder_as_it_was(tmp_path):
    tables, folder = so.export("example", tmp_path / "tables"), tmp_path / "out"
    so.simulate("concept", folder / "trials.nc")
    before = (folder / "trials.nc").read_bytes()

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    for command in ("import", tables, "-o", folder / "trials.nc"), ("export", "example", "-o", folder / "more"):
        done = selfother("-q", *command, preexec_fn=small_disk)
        assert done.returncode == 2 and done.stderr.count("\n") == 1 and "cannot be written" in done.stderr
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["trials.nc"]
    assert (folder / "trials.nc").read_bytes() == before


def test_what_a_killed_process_left_is_cleared_by_the_next(tmp_path):
    tables = so.export("example", tmp_path / "tables")
    (left := tmp_path / ".trials.nc.0123456789ab.tmp").touch()
    (own := tmp_path / ".notes.tmp").touch()
    so.import_trials(tables, tmp_path / "trials.nc")
    assert not left.exists()
    left.mkdir()
    with locked(tmp_path):
        assert not left.exists() and own.exists()


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_stopped_command_says_what_is_kept(sent, code, tmp_path):
    command = [sys.executable, "-m", "selfother_stats", "analyze", "example", "-o", str(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_heed_ctrl_c) as process:
        until((tmp_path / ".lock").exists)
        process.send_signal(sent)
        said = process.stderr.read()
    assert_stopped(process.returncode, code, said)


def assert_stopped(found, code, said):
    assert "Traceback" not in said
    assert "Run the same command to go on" in said
    assert found == code


INTERRUPTED_IN_A_LIBRARY = {
    "made another error": "try:\n        interrupt()\n    except BaseException:\n        raise ImportError from None",
    "inside exec": "exec('interrupt()')",
    "inside a finaliser": (
        "type('Held', (), {'__del__': lambda self: interrupt()})()\n    for _ in range(999): time.sleep(0.01)"
    ),
}


@pytest.mark.parametrize("body", INTERRUPTED_IN_A_LIBRARY.values(), ids=INTERRUPTED_IN_A_LIBRARY)
def test_an_interruption_stops_a_command_whatever_a_library_makes_of_it(body):
    program = (
        "import signal, time\nfrom selfother_stats.cli.signals import stopping_cleanly\n"
        f"interrupt = lambda: signal.raise_signal(signal.SIGINT)\nwith stopping_cleanly():\n    {body}"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, preexec_fn=_heed_ctrl_c)
    assert_stopped(done.returncode, 130, done.stderr)


def _heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_trials_with_a_stretch_of_zeros_are_refused_or_whole(tmp_path, capfd):
    whole, expected = EXAMPLE.read_bytes(), load_trials(EXAMPLE).content_hash()
    stretches = [(len(whole) // 2, len(whole)), *((at, at + 4096) for at in range(0, len(whole), len(whole) // 12))]
    for start, end in stretches:
        (file := tmp_path / f"{start}-{end}.nc").write_bytes(
            (whole[:start] + bytes(end - start) + whole[end:])[: len(whole)]
        )
        try:
            assert load_trials(file).content_hash() == expected
        except so.InputError as error:
            assert "damaged" in str(error)
    assert not capfd.readouterr().err


def test_a_file_system_without_locks_is_used_without_them(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    with locked(tmp_path) as folder, lock(folder / ".locks/task"):
        assert not [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.slow
def test_a_home_that_cannot_be_written_to_stops_nothing(tmp_path):
    (home := tmp_path / "file").touch()
    env = {key: value for key, value in os.environ.items() if key not in ("XDG_CACHE_HOME", "PYTENSOR_FLAGS")}
    code = "import selfother_stats as so; so.analyze; import arviz, matplotlib.font_manager, pymc"
    done = subprocess.run([sys.executable, "-c", code], env=env | {"HOME": str(home)}, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


def test_absurd_designs_meet_a_stated_limit():
    with pytest.raises(so.InputError, match="limit of 5,000,000 examples"):
        plan_runs(load_study({"training": {"steps": 10**8}}))
    with pytest.raises(so.InputError, match="limit of 10,000 adapters"):
        so.simulate("concept", study={"design": {"seeds": list(range(10_001))}})


CALLS = {
    "settings": lambda: so.analyze("example", settings=["analysis.rope=0.1"]),
    "study": lambda: so.analyze("example", study=["a"]),
    "assume": lambda: so.simulate("concept", assume=["self_slope=0.5"]),
    "trials": lambda: so.analyze(3),
    "output": lambda: so.export("example", None),
    "scenario": lambda: so.simulate(["concept"]),
    "studies": lambda: so.pool(7),
    "results": lambda: so.redraw(None),
    "models": lambda: so.screen(7, "unused"),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_argument_of_the_wrong_type_is_named(name):
    with pytest.raises(so.InputError, match=f"^{name}: expected"):
        CALLS[name]()
