"""Probes and judges for `make_optimizer`."""

import math

import torch

from autograder.checks.shared.parameter_models import model_for, roles
from autograder.kit.case import Case, Values
from autograder.kit.compare import Fault
from autograder.kit.trial import Trial


def read_optimizer(trial: Trial) -> None:
    """Each trainable parameter's settings, once for every time that the optimizer holds it."""
    model = model_for(trial)
    trainable = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = trial.call(trial.answer, model, lr=trial.args["lr"], weight_decay=trial.args["weight_decay"])
    trial.see("class", "AdamW" if isinstance(optimizer, torch.optim.AdamW) else type(optimizer).__name__)
    groups = optimizer.param_groups if isinstance(optimizer, torch.optim.Optimizer) else []
    held = {name: [it for it in groups for q in it["params"] if q is p] for name, p in trainable.items()}
    trial.see("roles", roles(model))
    trial.see("axes", {name: p.dim() for name, p in trainable.items()})
    trial.see("times held", {name: len(found) for name, found in held.items()})
    for name, found in held.items():
        for setting in ("lr", "weight_decay") if found else ():
            trial.see(f"{setting} of {name}", float(found[0].get(setting, 0)))


def wrongly_set(setting: str, yours: Values, expected: Values) -> list[str]:
    """The parameters, among those that the optimizer holds, with another setting than is wanted."""
    labels = {name: f"{setting} of {name}" for name, times in yours["times held"].items() if times}
    return [name for name, it in labels.items() if not math.isclose(yours[it], expected[it], rel_tol=1e-4)]


def is_adamw(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["class"] == "NoneType":
        return Fault("no return", "Your function returns `None`. Is a `return` missing?")
    if yours["class"] != "AdamW":
        return Fault(
            yours["class"], f"Your function returns a `{yours['class']}`, not a `torch.optim.AdamW`."
        )
    return None


def holds_each_once(case: Case, yours: Values, expected: Values) -> Fault | None:
    held, axes = yours["times held"], expected["axes"]
    if not any(held.values()):
        return is_adamw(case, yours, expected) or Fault(
            "holds none", "The optimizer holds none of the model's own parameters."
        )
    if left := [name for name in held if not held[name]]:
        kinds = {"vectors": (0, 1), "scalars": (0,)}
        which = [kind for kind, dims in kinds.items() if left == [it for it in held if axes[it] in dims]]
        text = f"The optimizer does not hold `{left[0]}`, so that would never be trained."
        return Fault(f"{which[0] if which else 'some'} left out", text)
    if twice := [name for name in held if held[name] > 1]:
        return Fault(
            "held twice", f"The optimizer holds `{twice[0]}` twice, and would update it twice a step."
        )
    return None


def rate_passed_on(case: Case, yours: Values, expected: Values) -> Fault | None:
    if wrong := wrongly_set("lr", yours, expected):
        return Fault(
            "other rate", f"`{wrong[0]}` would not be trained at the rate `lr`.", f"lr of {wrong[0]}"
        )
    return None


def decayed_by_axes(case: Case, yours: Values, expected: Values) -> Fault | None:
    if fault := holds_each_once(case, yours, expected):
        return fault
    wrong, axes = wrongly_set("weight_decay", yours, expected), expected["axes"]
    if not wrong:
        return None
    asked = (case.args or {})["weight_decay"]
    words = {0.01: "AdamW's default", asked: "as asked", 0: "none"}

    def given(names: list[str]) -> str:
        found = {words.get(yours[f"weight_decay of {name}"], "another amount") for name in names}
        return found.pop() if len(found) == 1 else "mixed"

    matrices, rest = given([it for it in axes if axes[it] > 1]), given([it for it in axes if axes[it] < 2])
    kind = f"matrices: {matrices}, the rest: {rest}"
    if "mixed" in (matrices, rest):
        found = {expected["roles"][name] for name in wrong}
        kind = "wrong on " + next((it for it in ("norm", "embedding") if it in found), "unusual parameters")
        if all(axes[name] > 2 for name in wrong) or all(axes[name] == 0 for name in wrong):
            kind = f"wrong at {axes[wrong[0]]} axes"
    name = wrong[0]
    if asked == 0 and all(axes[it] > 1 for it in wrong):
        text = f"`{name}` is decayed although `weight_decay` is 0. Pass it on as it is: 0 means no decay."
        return Fault(kind, text, f"weight_decay of {name}")
    wanted = "`weight_decay`" if axes[name] > 1 else "no decay"
    text = f"`{name}` has {axes[name]} {'axis' if axes[name] == 1 else 'axes'}, so it should get {wanted}."
    text += " Split the parameters by their number of axes alone, whatever their name or layer."
    return Fault(kind, text, f"weight_decay of {name}")
