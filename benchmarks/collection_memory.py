"""The peak memory of a whole collection at the protocol's size, and at ten times its adapters or prompts.

    python benchmarks/collection_memory.py

The model is a tiny random one with SmolLM2's tokenizer, trained for two steps, so that growth cannot hide behind its
weights. Its adapters are made large, 4 MB each, so that keeping them would show.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from analysis_speed import OURS, timed

SUPPORT = Path(__file__).parents[1] / "tests" / "support"
SIZES = {
    "The protocol": {},
    "Ten times the adapters": {"design": {"seeds": list(range(40))}},
    "Ten times the offers": {"offers": {"count": 600}},
}


def main(folder):
    # In a process of its own, as one that has imported torch would lend its memory to the children measured below.
    make = "import sys, tiny_models; tiny_models.tiny_model(sys.argv[1])"
    subprocess.run([sys.executable, "-c", make, folder / "model"], cwd=SUPPORT, check=True, capture_output=True)
    study = {"on_gate_failure": "exploratory", "model": {"id": "model"}, "training": {"steps": 2, "rank": 2048}}
    for number, (name, size) in enumerate(SIZES.items()):
        (folder / "study.yaml").write_text(yaml.safe_dump(study | size))
        command = [*OURS, "run", folder / "study.yaml", "-o", folder / str(number)]
        working, joining = (timed(*command, *options)[1] for options in (["--shard", "1/1"], ["--no-analyze"]))
        print(f"{name}: {working:.0f} MB to train and read, {joining:.0f} MB to put the trials together")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
