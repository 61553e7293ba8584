"""Probes and judges that the modules of several lessons share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from autograder.kit.case import Case, Draw, Values
from autograder.kit.compare import Close, Fault, Judge, array, close
from autograder.kit.spec import Checks, Maker
from autograder.kit.trial import Trial

# What is changed in x (B, T, C), the part of the output that must then stay, and what it means if it moves.
CHANGES = {
    "nothing": (
        np.s_[:0],
        np.s_[:],
        "Two calls on the same input give different results, in eval mode. Something in `forward` is random, "
        "is made anew on each call, or is kept from the call before.",
    ),
    "other rows": (
        np.s_[1:],
        np.s_[:1],
        "Changing the other rows of the batch changes the output for row 0. Each row is a text of its own: "
        "look for a reshape, a reduction or a product that runs across the B axis.",
    ),
    "later tokens": (
        np.s_[:, -1:],
        np.s_[:, :-1],
        "Changing the last token changes the output at earlier positions, so they can see the future. "
        "Check the mask, and any reshape or reduction that runs across the T axis.",
    ),
    "other tokens": (
        np.s_[:, 1:],
        np.s_[:, :1],
        "Changing the other tokens changes the output for token 0. Each token is treated on its own here: "
        "look for a reshape or a reduction that runs across the T axis.",
    ),
}


def changing(*parts: str) -> Callable[[Trial], None]:
    """A probe that calls the module again with each of these parts of `x` changed."""

    def probe(trial: Trial) -> None:
        module, x = trial.build(), trial.args["x"]
        inputs = {part: x.clone() for part in ("nothing", *parts)}
        trial.see("out", trial.call(module, x))
        for part, other in inputs.items():
            at = CHANGES[part][0]
            other[at] = 1 - 2 * other[at].flip(-1)
            trial.see(f"out with {part} changed", trial.call(module, other))

    return probe


@dataclass(frozen=True)
class Leaks(Close):
    """Judges what `changing` saw. Where the values are wrong, it says if the cause is a leak."""

    def __call__(self, case: Case, yours: Values, expected: Values) -> Fault | None:
        fault = super().__call__(case, yours, expected)
        if fault and fault.kind == "values":
            for part, (_, kept, text) in CHANGES.items():
                other = yours.get(f"out with {part} changed")
                if other is not None and not close.agree(array(other)[kept], array(yours["out"])[kept]).all():
                    return Fault(f"moves with {part} changed", text, "out")
        return fault


def in_turn(trial: Trial) -> None:
    """One module, on part of `x`, on all of it, and on another part."""
    module, x = trial.build(), trial.args["x"]
    for name, part in (("first", x[:1, :2]), ("second", x), ("third", x[1:, 2:])):
        trial.see(
            f"out of the {name} call", trial.call(module, part.clone(memory_format=torch.contiguous_format))
        )


def used_before(trial: Trial) -> None:
    """The module has run once before it gets the case's weights, dtype and device."""
    module = trial.construct()
    with torch.no_grad():
        trial.call(module, (trial.case.args or {})["x"].flip(-1))
    trial.see_result(trial.call(trial.place(module), trial.args["x"]), module)


def opposed(trial: Trial) -> None:
    """Each key is minus its query, so on a huge input every token's score for itself is far below zero."""
    module = trial.build()
    weights = {name: it.detach() for name, it in module.named_parameters()}
    for name, weight in weights.items():
        if name.endswith("key.weight"):
            weight.copy_(-weights[name.replace("key.", "query.")])
        elif name == "qkv.weight":
            queries, keys, _ = weight.chunk(3)
            keys.copy_(-queries)
    trial.see("out", trial.call(module, trial.args["x"]))


def huge_tokens(draw: Draw, n_embd: int) -> Tensor:
    """(2, 4, n_embd), up to 1e4. A row's tokens are multiples of one vector, so no scores nearly tie."""
    sizes = torch.tensor([[3e3, -2e3, 1e3, 4e3], [-1e4, -7e3, -9e3, 5e3]])
    return sizes[..., None] * draw.uniform(-1, 1, 2, 1, n_embd)


def there_and_back(trial: Trial) -> None:
    """Two calls in the case's mode, after one in the other."""
    module, x = trial.build(), trial.args["x"]
    trial.call(module.train(not trial.case.train), x.clone())
    trial.see("out", trial.call(module.train(trial.case.train), x.clone()))
    trial.see("out of a second call", trial.call(module, x))


def steady(why: str) -> Judge:
    """Judges what `there_and_back` saw, where nothing may be random."""

    def judge(case: Case, yours: Values, expected: Values) -> Fault | None:
        if close.difference(yours["out"], yours["out of a second call"]):
            return Fault("dropout is on", f"Two calls on one input give different results. {why}", "out")
        return close(case, yours, expected)

    return judge


def module_upkeep(checks: Checks, has_dropout: bool = False) -> Callable[[Maker], Maker]:
    """For any module from `x` (B, T, C): the housekeeping, and that no call leaves anything behind."""

    def register(make: Maker) -> Maker:
        if not has_dropout:
            judge = steady("This module has no dropout, even in training mode.")
            checks.edge("does the same in training mode", probe=there_and_back, judge=judge, random=True)(
                lambda draw: map(Case.in_training_mode, make(draw))
            )
        checks.edge("treats each call afresh, whatever came before it", probe=in_turn)(make)
        checks.housekeeping("strided", "gradients")(make)
        checks.care("follows its weights when they change", probe=used_before)(
            lambda draw: map(Case.under_no_grad, make(draw))
        )
        return checks.housekeeping("float64", "device", probe=used_before)(make)

    return register
