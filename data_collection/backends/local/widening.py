"""Keep a model's weights in bfloat16, and compute in float32.

Activations in bfloat16 are rounded anew in every layer, so the packing, the device or a negligible adapter would move a
rating by a tenth of a point. Instead each layer's weights are widened while that layer runs. What lies outside the
layers, which is chiefly the embeddings and the head, stays in float32.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import torch

from selfother_stats.data_collection.backends.local.layers import layers_of

NARROW = (torch.bfloat16, torch.float16)


def widen(model: Any) -> None:
    layers = layers_of(model)
    stays_narrow = {id(weight) for layer in layers for weight in layer.parameters() if weight.ndim > 1}
    for weight in model.parameters():
        if weight.dtype in NARROW and id(weight) not in stays_narrow:
            weight.data = weight.data.float()
    for module in model.modules():
        if state := getattr(getattr(module, "weight", None), "quant_state", None):  # 4-bit weights
            module.compute_dtype = state.dtype = torch.float32
            module.compute_type_is_set = True
        if hasattr(module, "scalar_embed_scale"):  # Gemma's constant was rounded as the model was built
            module.embed_scale = torch.tensor(module.scalar_embed_scale, device=module.embed_scale.device)
    for layer in layers:
        if any(weight.dtype in NARROW for weight in layer.parameters()):
            layer.forward = partial(_in_float32, layer, layer.forward)
            model.is_widened = True


def _in_float32(layer: Any, forward: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
    narrow = [
        (module, name, weight)
        for module in layer.modules()
        for name, weight in module.named_parameters(recurse=False)
        if weight.dtype in NARROW
    ]
    try:
        for module, name, weight in narrow:
            wide = torch.nn.Parameter(weight.float(), requires_grad=False)
            wide.original = weight
            setattr(module, name, wide)
        return forward(*inputs, **options)
    finally:
        for module, name, weight in narrow:
            setattr(module, name, weight)


class _Saved(NamedTuple):
    """A widened weight, or a view of one, as its narrow original."""

    narrow: Any
    layout: tuple[Any, ...]


def saving_narrow(model: Any) -> AbstractContextManager[object]:
    """Around a pass with gradients. Left to itself, autograd would keep the widened copy of every weight."""
    if not getattr(model, "is_widened", False):
        return nullcontext()
    return torch.autograd.graph.saved_tensors_hooks(_packed, _unpacked)


def _packed(tensor: Any) -> Any:
    narrow = getattr(tensor if tensor._base is None else tensor._base, "original", None)
    if narrow is None:
        return tensor.detach()
    return _Saved(narrow, (tensor.shape, tensor.stride(), tensor.storage_offset()))


def _unpacked(saved: Any) -> Any:
    return saved.narrow.float().as_strided(*saved.layout) if isinstance(saved, _Saved) else saved


@contextmanager
def tensor_floats(wanted: bool) -> Iterator[None]:
    """A GPU multiplies TensorFloat-32 many times as fast as float32. It is finer than bfloat16, but not exact."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high" if wanted else before)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
