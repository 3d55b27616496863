"""Products with a model's weights. On an x86 processor they go through oneDNN, in plain float32.

Left to itself torch uses MKL, which is as fast on Intel's processors but reaches half the speed on AMD's.
"""

from typing import Any

import torch

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()
LEAST_WEIGHTS = 2**16
"""With fewer, the call costs more than it saves."""


def _gains(weight: Any) -> bool:
    is_plain = weight.device.type == "cpu" and weight.dtype == torch.float32
    return bool(HAS_ONEDNN and is_plain and weight.numel() >= LEAST_WEIGHTS)


def product(rows: Any, weight: Any, bias: Any = None) -> Any:
    """As `linear`, but with no gradient."""
    if not _gains(weight) or not rows.numel():
        return torch.nn.functional.linear(rows, weight, bias)
    # This is the operator that torch.compile emits. The public route copies a transposed weight first.
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class _Frozen(torch.autograd.Function):
    """With a gradient for the rows alone."""

    @staticmethod
    def forward(saved: Any, rows: Any, weight: Any, bias: Any) -> Any:
        saved.save_for_backward(weight)
        return product(rows, weight, bias)

    @staticmethod
    def backward(saved: Any, outer: Any) -> Any:
        return product(outer, saved.saved_tensors[0].T), None, None


class Linear(torch.nn.Linear):
    def forward(self, hidden: Any) -> Any:
        is_trained = self.weight.requires_grad or (self.bias is not None and self.bias.requires_grad)
        if is_trained or not _gains(self.weight):
            return super().forward(hidden)
        return _Frozen.apply(hidden, self.weight, self.bias)


def use_fast_products(model: Any) -> None:
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.device.type == "cpu":
            module.__class__ = Linear
