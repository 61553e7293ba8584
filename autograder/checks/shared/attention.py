"""Cases and judges for softmax, and for the functions of queries, keys and values."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from autograder.kit.case import Case, Draw, Values
from autograder.kit.compare import Close, Fault, Judge, array
from autograder.kit.observation import GRADIENT

AXES = {
    "q": "... Tq D",
    "k": "... Tk D",
    "v": "... Tk Dv",
    "mask": "... Tq Tk",
    "out": "... Tq Dv",
    "weights": "... Tq Tk",
}


def random_qkv(
    draw: Draw, *leading: int, Tq: int = 3, Tk: int = 4, D: int = 5, Dv: int = 6
) -> dict[str, Tensor]:
    """Random q, k and v."""
    return {
        "q": draw.normal(*leading, Tq, D),
        "k": draw.normal(*leading, Tk, D),
        "v": draw.normal(*leading, Tk, Dv),
    }


def qkv_with_huge_scores(draw: Draw, size: float) -> dict[str, Tensor]:
    """q, k and v whose scores (2, 3, 4) reach ±size. One row is ordinary. In the others they all have
    one sign, and are never nearly tied."""
    args = random_qkv(draw, 2, D=5)
    args["q"][..., 0] = torch.tensor([[1.0, -0.9, 0], [-1, 0.3, -0.6]]) * size**0.5
    args["k"][..., 0] = torch.tensor([[2.0, 1.8, 2.2, 1.6], [1.7, 1.5, 2.2, 1.9]]) * size**0.5
    return args


def exact_zeros(name: str) -> Judge:
    """Where the value `name` should be 0, nearly 0 will not do."""

    def judge(case: Case, yours: Values, expected: Values) -> Fault | None:
        if yours[name][expected[name] == 0].any():
            return Fault("not exactly 0", f"`{name}` is not exactly 0 where it should be.", name)
        return None

    return judge


@dataclass(frozen=True)
class WeightsFirst(Close):
    """Compares the weights before the output, as a fault in them is the earlier one, and describes it."""

    def __call__(self, case: Case, yours: Values, expected: Values) -> Fault | None:
        order = sorted(expected, key=lambda name: name == "out" or name.startswith(GRADIENT))
        fault = super().__call__(case, yours, {name: expected[name] for name in order})
        if fault and fault.kind == "values" and fault.name == "weights":
            mask = (case.args or {}).get("mask")
            return weights_fault(array(yours["weights"]), array(expected["weights"]), mask) or fault
        if fault and fault.kind == "values" and fault.name == "out" and yours["out"].isfinite().all():
            text = "Your weights are right, but `out` is not the sum of the values under those weights."
            return Fault("out is not the weighted sum", text, "out")
        return fault


def weights_fault(yours: np.ndarray, expected: np.ndarray, mask: Tensor | None) -> Fault | None:
    """What can be said of wrong weights that are no known mistake's."""
    if not (np.isfinite(yours).all() and np.isfinite(expected).all()):
        return None
    if mask is not None and mask.shape == yours.shape and yours[~mask.numpy()].any():
        text = "A key that the mask hides gets some weight. It must get none, whatever the scores are."
        return Fault("hidden key has weight", text, "weights")
    if (yours == 1).all():
        text = "Every weight is 1, as when the softmax runs over an axis of size 1. It runs over the keys."
        return Fault("every weight is 1", text, "weights")
    if (yours < 0).any() or not np.allclose(yours.sum(-1), 1, atol=1e-3):
        text = "Each query's weights should be shares that sum to 1 over the keys, and yours are not."
        return Fault("weights are not shares", text, "weights")
    if ((yours == 0) != (expected == 0)).any():
        return None
    allowed = expected > 0
    logs = [np.log(np.where(allowed, it, 1)) for it in (yours, expected)]
    a, b = ((it - it.sum(-1, keepdims=True) / allowed.sum(-1, keepdims=True))[allowed] for it in logs)
    factor = float(a @ b / (b @ b)) if b.any() else 0
    if factor > 0 and np.allclose(a, factor * b, atol=1e-3):
        text = f"Your weights are the softmax of scores that are {factor:.3g} times what they should be."
        return Fault("wrong scale", f"{text} The scale is the root of D, the length of one query.", "weights")
    return None
