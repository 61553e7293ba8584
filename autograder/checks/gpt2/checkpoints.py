"""Checkpoints in GPT-2's form, and what becomes of them."""

from typing import Any

import torch
from torch import Tensor

from autograder.kit.case import Case, Draw, Values
from autograder.kit.compare import Fault, exact
from autograder.kit.trial import Trial


def checkpoint(
    draw: Draw, n_layer: int, V: int = 7, block: int = 5, C: int = 4, masks: bool = True
) -> dict[str, Tensor]:
    """Random tensors, named and shaped as GPT-2's."""
    shapes: dict[str, tuple[int, ...]] = {"wte": (V, C), "wpe": (block, C)}
    for i in range(n_layer):
        shapes |= {f"h.{i}.ln_1": (C,), f"h.{i}.attn.c_attn": (C, 3 * C), f"h.{i}.attn.c_proj": (C, C)}
        shapes |= {f"h.{i}.ln_2": (C,), f"h.{i}.mlp.c_fc": (C, 4 * C), f"h.{i}.mlp.c_proj": (4 * C, C)}
    shapes["ln_f"] = (C,)
    tensors = {}
    for layer, shape in shapes.items():
        tensors[f"{layer}.weight"] = draw.uniform(-0.5, 0.5, *shape) + (len(shape) == 1)
        if not layer.startswith("w"):
            tensors[f"{layer}.bias"] = draw.uniform(-0.5, 0.5, shape[-1])
    for i in range(n_layer * masks):
        tensors[f"h.{i}.attn.bias"] = torch.ones(1, 1, block, block).tril()
    return tensors


def backwards(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return dict(reversed(tensors.items()))


def see_each_weight(trial: Trial) -> None:
    weights = trial.call(trial.answer, **trial.args)
    trial.see("out", {} if isinstance(weights, dict) else weights)
    if isinstance(weights, dict):
        trial.see("keys", sorted(map(str, weights)))
        for name in sorted(weights, key=str):
            trial.see(str(name), weights[name])


def same_weights(case: Case, yours: Values, expected: Values) -> Fault | None:
    missing, extra = (sorted(a.keys() - b.keys()) for a, b in ((expected, yours), (yours, expected)))
    told = [
        f"{verb} `{names[0]}`" + f" and {len(names) - 1} more" * (len(names) > 1)
        for verb, names in (("lacks", missing), ("should not have", extra))
        if names
    ]
    if told:
        return Fault("wrong keys", f"Your dict {', and '.join(told)}. Compare its keys with the table.")
    return exact(case, yours, expected)


def loaded(trial: Trial) -> Any:
    model = trial.call(trial.answer, **trial.args)
    if not isinstance(model, trial.scope["GPT"]):
        raise TypeError(f"gpt_from_checkpoint must return a GPT, and not {type(model).__name__}")
    return model


def see_logits(trial: Trial) -> None:
    model = loaded(trial).eval()
    trial.see("block_size", int(model.block_size))
    trial.see("number of blocks", len(list(model.blocks.children())))
    with torch.no_grad():
        trial.see("logits", model(trial.case.extra["idx"]))


def see_parameters(trial: Trial) -> None:
    trial.see_parameters(loaded(trial))


def see_state(trial: Trial) -> None:
    model = loaded(trial)
    theirs = {tensor.untyped_storage().data_ptr() for tensor in trial.args["checkpoint"].values()}
    trial.see("shares", any(p.untyped_storage().data_ptr() in theirs for p in model.parameters()))
    trial.see("training", any(module.training for module in model.modules()))
