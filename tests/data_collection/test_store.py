"""Work is looked for where the first release filed it, so that its run folders resume."""

from selfother_stats.data_collection.collector import Job
from selfother_stats.data_collection.store import Piece
from selfother_stats.experiments.plan import Read
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.study.loading import load_study


def test_local_adapters_and_reads_keep_their_names(tmp_path):
    collector = Job(SELF_OTHER, load_study("demo"), tmp_path).collector()
    backend, (base,) = collector.backend, collector.base.readings()
    folders = {backend.facts(each.adapter)["folder"] for task in collector.tasks for each in task.readings()}
    assert {  # as release 65a9b04 names them
        "adapters/control-seed0-steps3-146c0668c255",
        "adapters/toward_gamble-seed1-steps8-4ca37788b963",
        "adapters/toward_sure-seed0-steps8-d814b756ee08",
    } < folders
    files = [backend.pieces(None, each.prompts, "logprobs")[0].path.name[:12] for each in base.asked]
    assert files == ["443c61534f99", "5793d573587b", "1845b0ac62a1", "77ffabc6427a"]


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
