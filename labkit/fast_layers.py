"""Faster stand-ins for a trained GPT's linear layers, for generating on a CPU.

One new token uses each weight once, so its cost is the time taken to read the weights from memory.
`with_split_layers` has every core read a share. `with_int8_layers` leaves a quarter as much to read.
"""

import copy
import math
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, nn

from autograder.common.errors import CourseError
from autograder.common.progress import working
from labkit.model_surgery import detach_kept

Model = TypeVar("Model", bound=nn.Module)
Quantize = Callable[[Tensor], tuple[Tensor, Tensor]]

_BLOCK_LAYERS = ("attn.qkv", "attn.proj", "ffn.up", "ffn.down")
_MOST_SLABS = 8
_INT8_STRIDE = 16  # the int8 kernel reads this many inputs at a time, and does not check for the row's end


class SplitLinear(nn.Module):
    """The same float32 map, with its weight stored as (I, O) and cut along I into one slab a thread.

    On many CPUs PyTorch multiplies a single row by a matrix on one core, but shares out a batch of products.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        n_out, n_in = weight.shape
        n_slab = math.gcd(n_in, _MOST_SLABS, 2 ** math.ceil(math.log2(torch.get_num_threads())))
        self.slabs = nn.Buffer(weight.T.contiguous().view(n_slab, n_in // n_slab, n_out))  # (S, I/S, O)
        self.bias = nn.Buffer(weight.new_zeros(n_out) if bias is None else bias)

    @property
    def weight(self) -> Tensor:
        """(O, I), as nn.Linear has it."""
        return self.slabs.flatten(0, 1).T

    def forward(self, x: Tensor) -> Tensor:
        """(..., I) to (..., O)."""
        if x.numel() > x.shape[-1]:  # several rows, which PyTorch does share out
            return nn.functional.linear(x, self.weight, self.bias)
        partial_sums = torch.bmm(x.reshape(len(self.slabs), 1, -1), self.slabs)  # (S, 1, O)
        return (partial_sums.sum(dim=0) + self.bias).view(*x.shape[:-1], -1)


class Int8Linear(nn.Module):
    """Nearly the same map, from a weight rounded to one byte an entry by `quantize`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, quantize: Quantize) -> None:
        super().__init__()
        if weight.shape[1] % _INT8_STRIDE or weight.device.type != "cpu":
            raise CourseError(f"int8 layers need the CPU and a width that {_INT8_STRIDE} divides.")
        steps, scales = quantize(weight)
        self.steps = nn.Buffer(steps.contiguous())  # (O, I)
        self.scales = nn.Buffer(scales.bfloat16().contiguous())  # (O,)
        self.bias = nn.Buffer(weight.new_zeros(len(weight)) if bias is None else bias)

    @property
    def weight(self) -> Tensor:
        """(O, I), as nn.Linear has it. Slow: it is rebuilt at each use."""
        return self.steps * self.scales.float()[:, None]

    def forward(self, x: Tensor) -> Tensor:
        """(..., I) to (..., O)."""
        # PyTorch's int8 kernel has no public name, and is fast only on bfloat16 inputs.
        rows = x.reshape(-1, x.shape[-1]).bfloat16().contiguous()
        out = torch._weight_int8pack_mm(rows, self.steps, self.scales)
        return (out + self.bias).view(*x.shape[:-1], -1)


class Int8Head(nn.Module):
    """An int8 `lm_head`. It gives nearly the same probabilities, from logits that are shifted to mean 0.

    Rounded like any other layer, GPT-2's head changes one top prediction in five: a few of its inputs
    are huge, and multiply the rounding errors in their columns. Those columns hardly vary from token
    to token, so centring each column and stretching it to unit spread gives them much finer steps.
    """

    def __init__(self, weight: Tensor, quantize: Quantize) -> None:
        super().__init__()
        centred = weight - weight.mean(dim=0)  # moves all of a position's logits alike, which softmax ignores
        self.spread = nn.Buffer(centred.square().mean(dim=0).sqrt().clamp(min=1e-8))  # (C,)
        self.rounded = Int8Linear(centred.div_(self.spread), None, quantize)

    @property
    def weight(self) -> Tensor:
        """(V, C), as nn.Linear has it. Slow: it is rebuilt at each use."""
        return self.rounded.weight * self.spread

    def forward(self, x: Tensor) -> Tensor:
        """(..., C) to (..., V)."""
        return self.rounded(x * self.spread)


@working("Splitting the layers")
def with_split_layers(model: Model) -> Model:
    """A copy of a GPT, not for training, whose linear layers are SplitLinear."""
    return _with_layers(model, SplitLinear, SplitLinear(_weight(model, "lm_head"), None))


@working("Rounding the weights")
def with_int8_layers(model: Model, quantize: Quantize) -> Model:
    """A copy of a GPT, not for training, whose linear layers hold int8 weights."""
    head = Int8Head(_weight(model, "lm_head"), quantize)
    return _with_layers(model, lambda weight, bias: Int8Linear(weight, bias, quantize), head)


def _with_layers(model: Model, make: Callable[[Tensor, Tensor], nn.Module], head: nn.Module) -> Model:
    # Layers are found by the names that the lessons fix, since their classes are the student's choice.
    swaps = {id(model.get_submodule("lm_head")): head}
    for name, layer in model.named_modules(remove_duplicate=False):
        if name.endswith(_BLOCK_LAYERS):
            swaps[id(layer)] = make(_weight(model, name), layer.get_parameter("bias").detach())
    detach_kept(model)
    shared = {id(parameter): parameter for parameter in model.parameters()}
    # deepcopy takes whatever its memo holds for an object to be that object's copy.
    return copy.deepcopy(model, {**shared, **swaps})


def _weight(model: nn.Module, layer: str) -> Tensor:
    return model.get_parameter(f"{layer}.weight").detach()
