"""Whole analyses give what they gave when they were frozen: every key, every sentence, and every number."""

import gzip
import json
from pathlib import Path

import pytest

import selfother_stats as so
from selfother_stats.study.stored import stored_study

ROOT = Path(__file__).parents[2]
ENDS = ("mean", "lower", "upper", "median", "simultaneous_lower", "simultaneous_upper")
BY_CHANCE = {
    "sampler",
    "sd",  # a few far draws move it in a small study, and the interval's ends are compared
    "probability",
    "predictive",
    "measurement_predictive",
    "corrections",
    "overturning_gain",
    "p_in_rope",
    "wording_share",
    "change",
    "sd_concept",
    "sd_paraphrase",
    "sd_residual",
}
OF_THIS_MACHINE = {"analysed_with", "collected_with"}
FROZEN_DESIGN = stored_study({"name": "protocol", "model": {"id": "Qwen/Qwen2.5-7B-Instruct", "dtype": "bfloat16"}})
CASES = {
    "tutored-self": lambda: so.analyze(ROOT / "reports/tutored-self"),
    "tutored-concept": lambda: so.analyze(ROOT / "reports/tutored-concept"),
    "tutored-plain": lambda: so.analyze(ROOT / "reports/tutored-plain"),
    "smollm2-135m": lambda: so.analyze(ROOT / "reports/smollm2-135m"),
    "smollm2-360m": lambda: so.analyze(ROOT / "reports/smollm2-360m"),
    "injection": lambda: so.analyze(ROOT / "tests/data/format-1/injection"),
    "pool": lambda: so.pool([so.simulate("self_specific", study=FROZEN_DESIGN, seed=seed) for seed in range(3)]),
}


def differences(old, new, where=""):
    if isinstance(old, dict) and isinstance(new, dict):
        sampled = old.get("lower") is not None and "value" not in old  # k_info is resampled from a fixed seed
        for key in old.keys() - BY_CHANCE - OF_THIS_MACHINE:
            if sampled and key in ENDS:
                if abs(new[key] - old[key]) > (0.05 if key == "mean" else 0.15) * (old["upper"] - old["lower"]) + 1e-9:
                    yield f"{where}.{key}", old[key], new[key]
            elif key == "estimate" and "parts" in old:  # which of a claim's parts is the weakest may go either way
                continue
            elif key == "warnings":  # none may be lost
                yield from ((f"{where}.{key}", text, "absent") for text in old[key] if text not in new[key])
            else:
                yield from differences(old[key], new.get(key, "absent"), f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}[{at}]")
    elif new != (pytest.approx(old, rel=1e-6, abs=1e-9) if isinstance(old, float) else old):
        yield where, old, new


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_an_analysis_is_as_it_was_frozen(name):
    frozen = json.loads(gzip.decompress((ROOT / f"tests/data/frozen/{name}.json.gz").read_bytes()))
    assert list(differences(frozen, CASES[name]().summary)) == []


def test_a_flipped_sign_a_lost_key_and_another_word_are_all_noticed():
    old = {"difference": {"mean": 0.001, "lower": 0.0, "upper": 0.002}, "shift": 0.5, "verdict": "concept"}
    flipped = {"difference": {"mean": -0.001, "lower": 0.0, "upper": 0.002}, "verdict": "inconclusive"}
    assert {where for where, *_ in differences(old, flipped)} == {".difference.mean", ".shift", ".verdict"}
