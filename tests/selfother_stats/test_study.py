import pytest

from selfother_stats import InputError, init
from selfother_stats.experiments.registry import experiment_for
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import PRESETS, load_study


@pytest.mark.parametrize("preset", PRESETS)
def test_init_writes_the_preset_with_a_comment_on_every_key(preset, tmp_path):
    path = init(preset, tmp_path / "study.yaml")
    new = load_study(path)
    assert new.model_dump() == load_study(preset).model_dump()
    assert all(experiment_for(new).plan(part).base for part in experiment_for(new).parts(new))
    assert all("#" in line or line.endswith(":") for line in path.read_text().splitlines() if line)
    with pytest.raises(InputError, match="already exists"):
        init(preset, path)


def test_protocol_preset_is_the_protocol():
    study = load_study("protocol")
    assert set(study.design.arms) == {"control", "toward_sure", "toward_gamble"}
    assert (study.design.dose_kind, study.design.doses, len(study.design.seeds)) == ("share", (0.9, 1.0), 4)
    assert (study.offers.count, study.probes.pairs, study.on_gate_failure) == (60, 48, "stop")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\ntraining:\n  learnig_rate: 1", r"line 3: unknown key 'training.learnig_rate'.*'learning_rate'\?"),
        ("analysis:\n  priors:\n    tau_pairs: 1", r"Did you mean 'tau_pair'"),
        ("rope: 0.3", "belongs at analysis.rope"),
        ("name: a\nname: b", "line 2: 'name' is already set on line 1"),
        ("design:\n\tseeds: [1]", "line 2.*spaces, not tabs"),
        ("design: {doses: [8, 16]}", "set dose_kind: steps"),
        ("design: {dose_kind: steps}", "set dose_kind: share"),
        ("design: {seeds: [1, 1]}", "seeds lists a value twice"),
        ("design: {seeds: 2}", "design.seeds: expected a list"),
        ("design: {arms: [control]}", "needs one or both of the arms"),
        ("training: {steps: yes}", "training.steps: .*valid integer"),
        ("analysis: {rope: .nan}", "analysis.rope"),
        ("name:\xa0a\nmodel:\n  id: b", "no-break space"),
        ("training:", "found nothing"),
        ("model: gpt2", "model: expected indented"),
        ("training: {format: sure-gamble}", "Did you mean 'sure_gamble'"),
        ("probes: {scale: [0, 9]}", "probes.scale: Input should be '0-9' or '1-9'"),
        ("analysis: {comparator: self_third}", "other than self"),
        ("probes: {pairs: 49}", "probes hold 48 pairs"),
        ("probes: {addressees: [self, alex]}", "comparator is 'typical'"),
        ("probes: {file: nowhere.yaml}", "nowhere.yaml: cannot be read"),
        ("a: &a [*a]", "refers to itself"),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("compute: {slurm: {minutes: 2:00:00}}", "compute.slurm.minutes: .*valid integer"),
        ("", "expected lines of `key: value`"),
    ],
)
def test_a_bad_study_gets_one_message_that_names_the_cause(text, message, tmp_path):
    (path := tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_wording(load_study(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_study_saved_on_windows_reads_the_same(encoding, tmp_path):
    (path := tmp_path / "study.yaml").write_bytes("name: é\r\ntraining:\r\n  learning_rate: 2e-5\r\n".encode(encoding))
    study = load_study(path)
    assert (study.name, study.training.learning_rate) == ("é", 2e-5)


def test_the_hash_follows_the_science_and_not_the_hardware():
    def study_hash(**sections):
        study = load_study(sections)
        return load_wording(study).study_hash(study)

    assert study_hash() == study_hash(compute={"device": "cpu"}) != study_hash(offers={"seed": 1})


@pytest.mark.parametrize("typed", ["1.10", "2026-13-45", "2026-11-05", "007", "1e3", "0x1F", "no", "true", "18:00"])
def test_text_stays_as_it_was_typed(typed, tmp_path):
    (path := tmp_path / "study.yaml").write_text(
        f"name: {typed}\nmodel: {{revision: 1234567}}\ndesign: {{seeds: [010, 011]}}\n"
        "training: {learning_rate: 1e-3}\n"
        "compute: {slurm: {options: {deadline: 18:00, exclusive: true, requeue: false, contiguous: null}}}"
    )
    study = load_study(path)
    assert (study.name, study.model.revision, study.design.seeds) == (typed, "1234567", (10, 11))
    assert study.training.learning_rate == 0.001
    assert study.compute.slurm.options == {"deadline": "18:00", "exclusive": True, "requeue": False, "contiguous": True}
