"""Keep weights in bfloat16, and compute in float32 where that is more exact, or faster."""

from types import MethodType
from typing import Any

import torch


def widen_head(model: Any) -> None:
    """Compute logits in float32. Rounded to bfloat16, a logit of 20 is good only to about 0.06."""
    narrow = model.get_output_embeddings()
    head = torch.nn.Linear(*narrow.weight.shape[::-1], bias=narrow.bias is not None, device="meta")
    head.load_state_dict({name: weight.float() for name, weight in narrow.state_dict().items()}, assign=True)
    head.register_forward_pre_hook(lambda module, inputs: (inputs[0].to(module.weight),))
    model.set_output_embeddings(head)


def cpu_emulates_bfloat16() -> bool:
    """Most x86 processors have no instructions for it, and multiply it at about a third of float32's rate."""
    return torch.backends.cpu.get_cpu_capability().startswith("AVX") and not torch.cpu._is_avx512_bf16_supported()


def widen_products(model: Any) -> None:
    """Each linear map is widened only while it is used. Sums are in float32 either way, so only their order changes."""
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.dtype == torch.bfloat16 and "forward" not in vars(module):
            module.forward = MethodType(_forward, module)


def _forward(module: Any, hidden: Any) -> Any:
    return _Widened.apply(module.weight, module.bias, hidden)


class _Widened(torch.autograd.Function):
    """A frozen linear map. Left to itself, autograd would keep the widened copy of every weight."""

    @staticmethod
    def forward(saved: Any, weight: Any, bias: Any, x: Any) -> Any:
        saved.save_for_backward(weight)
        return torch.nn.functional.linear(x.float(), weight.float(), None if bias is None else bias.float()).to(x.dtype)

    @staticmethod
    def backward(saved: Any, outer: Any) -> Any:
        (weight,) = saved.saved_tensors
        return None, None, (outer.float() @ weight.float()).to(outer.dtype)
