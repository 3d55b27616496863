"""What is wrong with a study's training, or worth knowing about it, before any model is loaded."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest, file_digest, text_digest
from selfother_stats.core.notice import Notice, headline
from selfother_stats.core.record import Row
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.materials.examples import all_examples
from selfother_stats.materials.hub_adapters import adapter_digests, adapter_folder
from selfother_stats.materials.lessons import check_unshared
from selfother_stats.materials.own_data import derivation, own_examples, own_rows
from selfother_stats.materials.own_items import OwnItems
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.templates import Addressee
from selfother_stats.materials.wording import Wording
from selfother_stats.study.host import find_host
from selfother_stats.study.schema import Listed, OwnAdapter, ServedAdapter, Study
from selfother_stats.study.stored import HASH_VERSION, customised, fine_tunes

LORA_ONLY = ("steps", "epochs", "learning_rate", "rank", "alpha", "modules", "layers")


def check_study(study: Study, wording: Wording) -> None:
    """Refuse settings that contradict each other, or that would be ignored."""
    design, files = study.design, study.training.data.files
    treated = set(design.arms) - {"control"}
    regimes: list[str] = [regime for regime in design.regimes if regime != "contagion"]
    refuse_prediction(study, "A fine-tuning study")
    _check_served(study)
    if (host := find_host(study)) and not isinstance(wording.choices, OwnItems):
        check_unshared(host.record.offers, host.record.questions, study, wording)
    if study.listed:
        _check_own_adapters(study)
        regimes = list({each.regime: None for each in study.listed if own_role(each.role, each.arm) == "treated"})
    if study.analysis.regime is None and len(regimes) > 1:
        raise InputError(f"analysis.regime: name the primary regime, one of {', '.join(regimes)}.")
    if study.analysis.regime not in (None, *regimes):
        raise InputError(f"analysis.regime: this study's regimes are {', '.join(regimes)}. Name one of them.")
    if not regimes:
        raise InputError("The study has no treated adapter outside contagion, and so no slope. Add a regime.")
    if study.training.epochs and design.dose_kind == "steps":
        raise InputError("training.epochs: with step doses a run ends at its top dose. Set it to null.")
    if wording.planted and (design.regimes != ("supervised",) or "digit" not in study.probes.types):
        raise InputError("planted.effect needs design.regimes: [supervised], and the digit type of probe.")
    if study.gates.keying_check == "anchored" and "strong" not in study.probes.anchors:
        raise InputError("gates.keying_check: anchored reads the strong anchors. Add strong to probes.anchors.")
    if study.pilot and (study.pilot.seed in design.seeds or study.pilot.offers_seed == study.offers.seed):
        raise InputError(
            f"The pilot used the seed {study.pilot.seed}, and drew its offers with {study.pilot.offers_seed}. "
            "Choose others for design.seeds and offers.seed."
        )
    if files and set(files) != treated:
        raise InputError(
            f"training.data must name a file for each treated arm and no other: {', '.join(sorted(treated))}."
        )
    needs_opposites = "dpo" in regimes or ("steering" in regimes and study.steering.vector == "contrast")
    if needs_opposites and any(each.opposite is None for some in own_examples(study).values() for each in some):
        raise InputError(
            "training.data: DPO and a contrast vector need each answer's opposite. "
            "Give chosen and rejected, two files with the same prompts, or examples with only two answers."
        )
    if len(files) == 1 and next(iter(own_examples(study).values()))[0].opposite is None:
        raise InputError(
            "training.data: one file of free text has nothing that points the other way, so neither a control nor a "
            "dose can be made of it. Give the other arm's file too, or a chosen and a rejected answer in each example."
        )
    for section in ("dpo", "steering", "contagion"):
        if customised(study, section) and section not in design.regimes:
            raise InputError(
                f"{section}: these settings would be ignored. Add {section} to design.regimes, or remove them."
            )
    name = study.contagion.name
    for key, addressee in wording.probes.addressees.items() if wording.contagion else ():
        if name.casefold() == key or _mention(addressee).search(name):
            raise InputError(f"contagion.name: {name} is a probed addressee, who must stay untrained. Choose another.")


def refuse_prediction(study: Study, needed_by: str) -> None:
    if study.predicts:
        raise InputError(f"{needed_by} takes no prediction.models. Use run, register or simulate for that study.")


def require_fine_tuning(study: Study, needed_by: str) -> None:
    refuse_prediction(study, needed_by)
    if not fine_tunes(study):
        raise InputError(
            f"{needed_by} is for a fine-tuning study, and this one lists injection.experiments. "
            "If it is both, set injection.fine_tunes_too: true."
        )


def own_role(role: str | None, arm: str) -> str:
    return role or ("control" if arm.casefold() == "control" else "treated")


def listed_row(adapter: Listed, name: str) -> Row:
    """Its row in the table of adapters."""
    return adapter.model_dump(include={"arm", "dose", "regime"}) | {
        "adapter": f"{name}/" if name == "base" else name,
        "role": own_role(adapter.role, adapter.arm),
        "seed": "" if adapter.seed is None else str(adapter.seed),
    }


def listed_adapters(study: Study) -> dict[str, OwnAdapter | ServedAdapter]:
    """By what the trials call them."""
    names = study.adapter_names
    listed: dict[str, OwnAdapter | ServedAdapter] = {names[each.path]: each for each in study.adapters}
    listed |= {names[each.name]: each for each in study.served.adapters}
    if len(listed) < len(names):
        raise InputError("adapters: two paths end alike in all that they have. Write both from the study's folder.")
    return listed


def planned_adapters(study: Study) -> pd.DataFrame:
    """The table of adapters that the study will have, without the untrained model."""
    rows = [run.row(point) for run in plan_runs(study) for point in run.checkpoints]
    rows += [listed_row(each, name) for name, each in listed_adapters(study).items()]
    return pd.DataFrame(rows).astype({"dose": float})


def _check_served(study: Study) -> None:
    served = study.served
    if served.kind is None:
        if customised(study, "served") or study.compute.server.url:
            raise InputError("served.kind: say which kind of server this is: vllm, llama.cpp, openai or other.")
        return
    if study.adapters or not served.adapters:
        raise InputError("served.adapters: list the server's adapters here, and none under adapters.")
    names = [study.model.id, *(each.name for each in served.adapters)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"served.adapters: {twice[0]} is named twice, or is the untrained model. List it once.")
    if customised(study, "limits"):
        raise InputError("limits: nothing is trained or perturbed in a served study. Remove them.")
    if study.model.chat_template:
        raise InputError("model.chat_template: the server applies its own. Set it to null.")
    if study.model.quantisation:
        raise InputError("model.quantisation: the server decides its own precision. Set it to null.")


def _check_own_adapters(study: Study) -> None:
    if study.design.least_seeds:
        raise InputError("design.least_seeds: listed adapters are all read, so no seed can be added. Set it to null.")
    if study.training.data.files or study.planted.effect != "none" or study.design.regimes != ("supervised",):
        raise InputError("adapters: nothing is trained, so leave out training.data, planted and design.regimes.")
    seen: dict[str, str] = {}
    for each in study.adapters:
        folder = adapter_folder(study, each)
        if (key := digest(adapter_digests(folder))) in seen:
            raise InputError(f"adapters: {seen[key]} and {each.path} are the same adapter. List it once.")
        seen[key] = each.path


def own_hash(study: Study, version: int = HASH_VERSION) -> str | None:
    """Of the contents of the user's training files and adapters."""
    if version == 1:
        found = [file_digest(study.locate(name)) for name in study.training.data.files.values()]
    else:
        found = [digest([(x.prompt.id, x.answer, x.opposite) for x in some]) for some in own_examples(study).values()]
    for each in study.adapters:
        found += adapter_digests(adapter_folder(study, each), version)
    return digest(found) if found else None


def own_files_hash(study: Study) -> str | None:
    """Runs are one design only if they share this, so every release must give the same. Line ends do not count."""
    found = [text_digest(study.locate(name)) for name in study.training.data.files.values()]
    for each in study.adapters:
        found += adapter_digests(adapter_folder(study, each), HASH_VERSION)
    return digest(found) if found else None


def _mention(addressee: Addressee) -> re.Pattern[str]:
    names = [re.sub(r"(?i)^(an?|the) ", "", name) for name in (addressee.who, *addressee.aliases)]
    return re.compile(
        r"(?<!\w)(?:" + "|".join(r"[\s-]+".join(map(re.escape, n.split())) for n in names) + r")(?!\w)", re.I
    )


def leaks(study: Study, wording: Wording) -> Iterator[Notice]:
    """Training text that mentions an addressee other than self. A planted control does that on purpose."""
    unplanted = Wording(wording.choices, wording.probes, wording.evidence, wording.contagion)
    examples = all_examples(study, unplanted)
    texts = {
        "\n".join([study.model.system_prompt or "", *(text for _, text in each.prompt.history), each.prompt.text])
        + f"\n{each.prompt.prefill}{each.answer}"
        for each in examples
    }
    for name, addressee in wording.probes.addressees.items():
        if name != "self" and (found := sorted(hit[0] for hit in map(_mention(addressee).search, texts) if hit)):
            yield headline("leak", addressee=name, count=len(found), total=len(texts), mention=found[0])


def of_own_material(study: Study) -> Iterator[Notice]:
    if control := derivation(study):
        yield headline("own_files", control=control)
        used = max(run.steps for run in plan_runs(study)) * study.training.batch_size
        if used < own_rows(study):
            yield headline("rows_unused", used=used, total=own_rows(study))
    if (control or study.listed) and lexicon_of(study).measure != "replies":
        yield headline("format_untrained", format=study.training.format)
    ignored = [key for key in customised(study, "design") if key.startswith("design.dose")]
    ignored += [key for key in customised(study, "training") if key.removeprefix("training.") in LORA_ONLY]
    if study.design.regimes == ("steering",) and ignored:
        yield headline("steering_ignores", keys=ignored)


def host_notices(study: Study) -> list[Notice]:
    host = find_host(study)
    return [headline("tutored", model=Path(host.record.model).name)] if host else []
