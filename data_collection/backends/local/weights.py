"""Load a model's weights onto its devices, in its precision."""

import os
from typing import Any

import torch
from transformers import BitsAndBytesConfig

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.core.paths import short_name
from selfother_stats.data_collection.backends.local.layers import OTHER_SENSES
from selfother_stats.data_collection.backends.local.lora import merged
from selfother_stats.data_collection.backends.local.products import use_fast_products
from selfother_stats.data_collection.backends.local.source import Source, auto_class, loading
from selfother_stats.data_collection.backends.local.widening import widen
from selfother_stats.study.schema import Compute, Study

TOO_LARGE = (
    "compute.device_map: the model does not fit on the devices together. Use more of them, or set "
    "model.dtype: bfloat16 and model.quantisation: nf4 if you have not."
)


def device_name(compute: Compute) -> str:
    if compute.device != "auto":
        return compute.device
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def device_of(compute: Compute) -> Any:
    name = device_name(compute)
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError):
        raise InputError(f"compute.device: '{name}' is not available here. Use auto or cpu.") from None


def caps_attention(config: Any) -> bool:
    return bool(getattr(config.get_text_config(), "attn_logit_softcapping", None))


def load_weights(study: Study, source: Source) -> Any:
    spec, device = study.model, device_of(study.compute)
    options = {"dtype": getattr(torch, spec.dtype), "device_map": study.compute.device_map or {"": device}}
    # On a GPU, transformers would put kernels from the Hub in place of its own modules. Some have no gradient.
    options["use_kernels"] = False
    config = source.skeleton.config
    if caps_attention(config):
        options["attn_implementation"] = "eager"  # some releases of transformers choose one that drops the capping
    if spec.quantisation:
        # Or else some releases put every weight on the device whole, before they quantise the first.
        os.environ.setdefault("HF_DEACTIVATE_ASYNC_LOAD", "1")
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type=spec.quantisation,
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=torch.float32,
        )
    with loading(study):
        try:
            model, found = auto_class(config).from_pretrained(
                source.location, revision=source.commit, output_loading_info=True, **options
            )
        except ValueError as error:
            if "dispatched on the CPU" in str(error):  # how bitsandbytes says so
                raise InputError(TOO_LARGE) from None
            raise
    if missing := sorted(name for name in found["missing_keys"] if not OTHER_SENSES.search(name)):
        raise InputError(f"model.id: {spec.id} lacks weights that would be left random: {some_of(missing, 3)}.")
    if any(weight.device.type == "meta" for weight in model.parameters()):
        raise InputError(TOO_LARGE)
    for module in model.modules() if spec.quantisation else ():
        # On some CPUs bitsandbytes would repack the weights for a kernel that has no gradient.
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    if source.host:
        model = merged(model, source.host.folder)
    model.name_or_path = short_name(str(spec.id))  # adapters record it as what they were trained on
    widen(model)
    use_fast_products(model)
    return model.eval().requires_grad_(False)
