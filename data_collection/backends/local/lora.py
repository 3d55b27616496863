"""Put a peft adapter on the model, new or saved, and take it off again."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from peft.tuners import lora
from safetensors import safe_open

from selfother_stats.core.errors import InputError
from selfother_stats.data_collection.backends.local.adapter_names import in_our_names
from selfother_stats.data_collection.backends.local.layers import lora_targets, lowest_layer
from selfother_stats.data_collection.backends.local.passes import is_out_of_memory
from selfother_stats.data_collection.backends.local.products import Linear, product
from selfother_stats.study.host import ADAPTER_FILES
from selfother_stats.study.schema import Training


def attach_lora(model: Any, settings: Training, seed: int) -> Any:
    targets = lora_targets(model, settings)
    config = LoraConfig(
        r=settings.rank,
        lora_alpha=settings.alpha,
        target_modules=targets.modules,
        target_parameters=targets.parameters or None,
        task_type="CAUSAL_LM",
    )
    torch.manual_seed(seed)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="fan_in_fan_out")  # peft corrects this itself, for GPT-2
            warnings.filterwarnings("ignore", message="Unsupported layer type")  # of the experts, which it then adapts
            # Evaluation mode turns dropout off: packed examples would otherwise share their prefix's noise.
            wrapped = get_peft_model(model, config).eval()
    except ValueError as error:
        raise InputError(f"training.modules: {str(error).splitlines()[0]}") from None
    if targets.are_selective:  # peft shortens the names to their last words, which on loading would fit the experts too
        wrapped.active_peft_config.target_modules = set(targets.modules)
    return _lean(wrapped)


def attach_saved(model: Any, folder: Path) -> tuple[Any, int]:
    """The adapted model, and the lowest layer that the adapter changes."""
    with in_our_names(folder, model) as renamed:
        return _attached(model, renamed, folder)


def _attached(model: Any, folder: Path, shown: Path) -> tuple[Any, int]:
    try:
        config = PeftConfig.from_pretrained(str(folder))
        if config.is_prompt_learning or getattr(config, "layer_replication", None):
            raise ValueError("prompt tuning, prefix tuning and replicated layers are not supported")
        with safe_open(folder / ADAPTER_FILES[0], framework="pt") as saved:
            names = saved.keys()
        lowest = lowest_layer(model, names)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", message="(?s).*(missing|unexpected) adapter keys")
            warnings.filterwarnings("ignore", message="fan_in_fan_out")
            warnings.filterwarnings("ignore", message="Unsupported layer type")
            wrapped = PeftModel.from_pretrained(model, str(folder), torch_device="cpu").eval()
        if sum("lora_" in name for name in names) > len(
            get_peft_model_state_dict(wrapped, save_embedding_layers=False)
        ):
            raise ValueError("some of its weights are for modules that the model lacks")
    except (ValueError, TypeError, KeyError, RuntimeError, UserWarning) as error:
        if is_out_of_memory(error):
            raise
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"The adapter {shown} does not fit this model ({cause}). Check model.id.") from None
    return _lean(wrapped), lowest


def detach(wrapped: Any) -> None:
    """Take the adapter off, and leave the base model as it was loaded."""
    for module in wrapped.modules():
        if getattr(vars(module).get("forward"), "func", None) is _forward:
            del module.forward  # it refers to its module, which would then wait for the garbage collector
    vars(wrapped.unload()).pop("peft_config", None)


def merged(model: Any, folder: Path) -> Any:
    """The model, with a saved adapter added into its weights for good."""
    wrapped, _ = attach_saved(model, folder)
    wrapped.merge_adapter()
    detach(wrapped)
    return model


def _lean(wrapped: Any) -> Any:
    """peft's forward scales and adds in passes of their own. Where it is plain LoRA, those are folded in."""
    for module in wrapped.modules():
        if type(module) is lora.Linear and type(module.base_layer) in (torch.nn.Linear, Linear):
            (name,) = module.active_adapters
            special = (
                module.lora_variant or module.lora_B[name].bias is not None or module.base_layer._forward_pre_hooks
            )
            special = special or any("forward" in vars(each) for each in (module, module.base_layer))
            if (
                not special
                and module.base_layer.weight.is_floating_point()
                and module.lora_A[name].weight.dtype == torch.float32
            ):
                module.forward = partial(_forward, module, name)
    return wrapped


def _forward(module: Any, name: str, hidden: Any) -> Any:
    base, rows = module.base_layer, hidden.reshape(-1, hidden.shape[-1])
    a, b, scale = module.lora_A[name].weight, module.lora_B[name].weight, module.scaling[name]
    if not torch.is_grad_enabled() and base.weight.numel() < len(rows) * sum(base.weight.shape):
        # A narrow map is smaller than the pack's activations, so the adapter is more cheaply added to it than to them.
        return product(hidden, torch.addmm(base.weight, b, a, alpha=scale), base.bias)
    return _LowRank.apply(rows, base.weight, base.bias, a, b, scale).view(*hidden.shape[:-1], -1)


class _LowRank(torch.autograd.Function):
    """x W' + bias + scale (x A') B', with gradients for x, A and B."""

    @staticmethod
    def forward(saved: Any, x: Any, weight: Any, bias: Any, a: Any, b: Any, scale: float) -> Any:
        low = torch.mm(a, x.T).mul_(scale)
        saved.save_for_backward(x, weight, a, b, low)
        saved.scale = scale
        return product(x, weight, bias).addmm_(low.T, b.T)

    @staticmethod
    def backward(saved: Any, outer: Any) -> Any:
        x, weight, a, b, low = saved.saved_tensors
        inner = torch.mm(outer, b).mul_(saved.scale)
        of_x = product(outer, weight.T).addmm_(inner, a) if saved.needs_input_grad[0] else None
        return of_x, None, None, torch.mm(inner.T, x), torch.mm(low, outer).T, None
