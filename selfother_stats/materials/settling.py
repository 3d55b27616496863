"""The defaults that depend on a study's materials."""

from selfother_stats.materials.construct import construct_folder, lexicon_of, read_part
from selfother_stats.materials.runs import STEPS, usual_steps
from selfother_stats.materials.templates import EvidenceWording
from selfother_stats.materials.wording import all_probes
from selfother_stats.study.loading import is_stated, nested, with_changes
from selfother_stats.study.options import THIRD_PERSON
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import fine_tunes


def settled(study: Study) -> Study:
    """With those defaults written out, so that what is stored and registered says what was done."""
    regimes = set(study.design.regimes)
    values: dict[str, object] = {}
    if study.injection.fine_tunes_too is None:
        values["injection.fine_tunes_too"] = study.predicts or fine_tunes(study)
    if fine_tunes(study):
        values |= of_probes(study)
    if study.training.steps is None:
        counts_steps = regimes != {"steering"} and study.design.dose_kind == "share" and not study.training.epochs
        values["training.steps"] = usual_steps(study) if counts_steps else STEPS
    if study.steering.steps is None:
        values["steering.steps"] = usual_steps(study) if "steering" in regimes else STEPS
    if not is_stated(study, "content_cue.histories") and not has_content_cue(study):
        values["content_cue.histories"] = 0
    if not is_stated(study, "probes.anchors") and fine_tunes(study) and not has_mild_anchors(study):
        values["probes.anchors"] = ["strong"]
    return with_changes(study, nested(values))


def of_probes(study: Study) -> dict[str, object]:
    """No default asks for more than the probes hold."""
    written, asked = all_probes(study), study.probes
    values: dict[str, object] = {}
    if not is_stated(study, "probes.addressees") and THIRD_PERSON not in written.addressees:
        values["probes.addressees"] = [name for name in asked.addressees if name != THIRD_PERSON]
    if not is_stated(study, "probes.pairs") and 0 < len(written.pairs) < asked.pairs:
        values["probes.pairs"] = len(written.pairs)
    return values


def has_mild_anchors(study: Study) -> bool:
    if not (construct_folder(study) / "evidence.yaml").exists():
        return False
    return read_part(study, "evidence", EvidenceWording).mild is not None


def has_content_cue(study: Study) -> bool:
    """The check needs the model's weights, and wording that only some constructs of offers have."""
    if study.served.kind or lexicon_of(study).measure != "offers":
        return False
    return (construct_folder(study) / "content_cue.yaml").exists()
