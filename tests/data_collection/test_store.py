"""Work is looked for where the first release filed it, so that its run folders resume."""

from pathlib import Path

import pytest
from builders import about

from selfother_stats.data_collection.job import Job
from selfother_stats.data_collection.store import Piece
from selfother_stats.experiments.plan import Read
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.study.loading import load_study, with_changes
from selfother_stats.study.stored import stored_study
from selfother_stats.trials.storage import load_trials

FROZEN = Path(__file__).parents[1] / "data" / "format-1"
DEMO = stored_study(
    {
        "model": {"id": "HuggingFaceTB/SmolLM2-135M-Instruct", "revision": about(load_trials(FROZEN))["revision"]},
        "design": {"dose_kind": "steps", "doses": [3, 8]},
        "training": {"offers": 32},
        "offers": {"count": 10},
    }
)
"""With the old defaults spelt out."""


def test_local_adapters_and_reads_keep_their_names(tmp_path):
    collector = Job(SELF_OTHER, DEMO, tmp_path).collector()
    backend, (base,) = collector.backend, collector.base.readings()
    folders = {backend.facts(each.adapter)["folder"] for task in collector.tasks for each in task.readings()}
    assert {  # as release 65a9b04 names them
        "adapters/control-seed0-steps3-146c0668c255",
        "adapters/toward_gamble-seed1-steps8-4ca37788b963",
        "adapters/toward_sure-seed0-steps8-d814b756ee08",
    } < folders
    files = [backend.pieces(None, each.prompts, "logprobs")[0].path.name[:12] for each in base.asked]
    assert files == ["443c61534f99", "5793d573587b", "1845b0ac62a1", "77ffabc6427a"]


@pytest.mark.parametrize("changed", [{"loss_on": "answer_and_end"}, {"offers_drawn": "per_seed"}])
def test_a_new_default_reuses_no_adapter_made_under_the_old_one(changed, tmp_path):
    def folders(study):
        collector = Job(SELF_OTHER, study, tmp_path).collector()
        return {collector.backend.facts(x.adapter)["folder"] for task in collector.tasks for x in task.readings()}

    assert not folders(DEMO) & folders(with_changes(DEMO, {"training": changed}))


def test_a_servers_reads_keep_their_names_and_open_as_they_were_written(tmp_path):
    served = {"kind": "openai", "adapters": [{"name": "bold", "arm": "a"}]}
    study = load_study(
        {"model": {"id": "m"}, "served": served, "compute": {"server": {"url": "http://127.0.0.1:1/v1"}}}
    )
    collector = Job(SELF_OTHER, study, tmp_path).collector()
    (reading,) = collector.readings(collector.tasks[0])
    piece = collector.backend.pieces(reading.adapter, reading.asked[0].prompts, "logprobs")[0]
    assert piece.path == tmp_path / "reads/served-fda2568431458adc/64b337f45666f2bc.json"
    (old := tmp_path / "old.json").write_text('{"probabilities": [0.25, 0.75], "mass": 0.9, "unsure": 0.0}')
    assert Piece(old, piece.prompts).load().reads == [Read(probabilities=[0.25, 0.75], mass=0.9, unsure=0)]
