"""A device that computes on the CPU and, as CUDA does, refuses tensors from elsewhere. It changes torch for good.

    python stand_in_device.py STUDY OUTPUT [EXPERIMENT]

collects a study on it, and prints how many operations ran there.
"""

import os
import sys

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "standin"
_setup_privateuseone_for_python_backend(NAME)
DEVICE, ATEN = torch.device(NAME, 0), torch.ops.aten
TAKE_CPU_INDICES = {ATEN.index, ATEN.index_put, ATEN.index_put_, ATEN._index_put_impl_}


class There(torch.Tensor):
    """A tensor on the device. `held` has its values."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    operations = 0

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        wrapper = cls._make_wrapper_subclass(cls, held.shape, dtype=held.dtype, device=DEVICE, **layout)
        wrapper.held = held
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, operation, _types, args=(), kwargs=None):
        return _dispatched(operation, args, kwargs or {})

    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(tensors, *_):
        return There(tensors["held"])

    def __repr__(self):
        return f"There({self.held!r})"

    @property
    def data(self):
        return self.detach()

    @data.setter
    def data(self, other):
        torch.Tensor.data.__set__(self, other)
        self.held = other.held

    def tolist(self):
        return self.held.tolist()

    def data_ptr(self):
        return self.held.data_ptr()

    def untyped_storage(self):
        return self.held.untyped_storage()

    storage = untyped_storage


def _check_devices(operation, args, tensors):
    """A number from the CPU may join in, and so may its indices, and a copy may cross."""
    strangers = [each for each in tensors if not isinstance(each, There) and each.ndim > 0]
    if not strangers or operation.overloadpacket is ATEN.copy_:
        return
    are_indices = not any(each.is_floating_point() for each in strangers)
    if not (operation.overloadpacket in TAKE_CPU_INDICES and isinstance(args[0], There) and are_indices):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operation}")


def _dispatched(operation, args, kwargs):
    tensors = [each for each in pytree.tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
    starts_there = any(isinstance(each, There) for each in tensors)
    asked = kwargs.get("device")
    ends_there = starts_there if asked is None else asked.type == NAME
    if not starts_there and not ends_there:
        return operation(*args, **kwargs)
    if starts_there:
        _check_devices(operation, args, tensors)
    There.operations += 1
    bare_args, bare_kwargs = pytree.tree_map_only(There, lambda each: each.held, (args, dict(kwargs)))
    if asked is not None and ends_there:
        bare_kwargs["device"] = torch.device("cpu")
    result = operation(*bare_args, **bare_kwargs)
    if not ends_there or not operation._schema.returns:
        return result
    result = pytree.tree_map_only(torch.Tensor, There, result)
    return return_and_correct_aliasing(operation, args, kwargs, result) if starts_there else result


class _Factories(TorchDispatchMode):
    """An operation such as `zeros` has no tensor of ours among its arguments."""

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        return _dispatched(operation, args, kwargs or {})


class _PythonData(TorchFunctionMode):
    """torch makes tensors of lists and numbers without dispatching, so they are made on the CPU and then moved."""

    def __torch_function__(self, function, _types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") is not None:
            device = kwargs.pop("device")
            return function(*args, **kwargs).to(device)
        name = getattr(function, "__name__", "")
        if name == "new_tensor":
            return torch.tensor(args[1], dtype=args[0].dtype).to(args[0].device)
        if name in ("__getitem__", "__setitem__") and isinstance(args[0], There):
            tensor, index, *values = args
            parts = index if isinstance(index, tuple) else [index]
            index = tuple(torch.as_tensor(part) if isinstance(part, list | np.ndarray) else part for part in parts)
            values = [x if torch.is_tensor(x) else torch.tensor(x, dtype=tensor.dtype).to(DEVICE) for x in values]
            return function(tensor, index, *values)
        return function(*args, **kwargs)


def main(study, output, experiment=None):
    import selfother_stats as so

    os.environ["HF_DEACTIVATE_ASYNC_LOAD"] = "1"  # the modes hold in this thread alone
    with _PythonData(), _Factories(), torch.autograd.set_multithreading_enabled(False):
        try:
            torch.ones(2, device=DEVICE) + torch.ones(2)
        except RuntimeError:
            so.collect(study, output, experiment=experiment)
        else:
            sys.exit("The device does not refuse a tensor from the CPU.")
    print(There.operations)


if __name__ == "__main__":
    main(*sys.argv[1:])
