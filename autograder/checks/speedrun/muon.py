"""Stepping the student's `Muon` through given gradients."""

import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from autograder.kit.case import Case, Values
from autograder.kit.compare import Close, Fault
from autograder.kit.observation import Call
from autograder.kit.trial import Trial
from autograder.kit.watch import put_on_second_device

BUILT_IN = "torch.optim.Muon"
ROUNDING = 1e-3
"""Every round of `newton_schulz` multiplies the rounding errors of the rounds before it."""


def watched_step(trial: Trial, optimizer: torch.optim.Optimizer) -> None:
    """PyTorch's Muon is a class, and no operation that `without` could see. So watch who takes a step."""

    def note(stepping: torch.optim.Optimizer, *_: object) -> None:
        if isinstance(stepping, torch.optim.Muon):
            trial.effects.built_in = Call(BUILT_IN)

    with register_optimizer_step_pre_hook(note):
        trial.call(optimizer.step)


def run_steps(trial: Trial) -> None:
    """Step through `grads`, a list for each step with an entry for each weight, and record every change.

    A case may be given `groups`, each weight's own settings; `later`, settings from the second step on;
    `same_tensor`, to write each gradient over the last; and `watch_grads`.
    """
    extra = trial.case.extra
    weights = [nn.Parameter(start.clone()) for start in trial.args["weights"]]
    if trial.case.variant == "device":
        weights = [put_on_second_device(weight) for weight in weights]  # type: ignore[misc]
    groups = [{"params": [weight], **own} for weight, own in zip(weights, extra.get("groups", []))]
    optimizer = trial.call(trial.answer, groups or iter(weights), **(trial.case.init or {}))
    trial.see("it is a torch.optim.Optimizer", isinstance(optimizer, torch.optim.Optimizer))
    changed = cleared = False
    for step, grads in enumerate(trial.args["grads"], start=1):
        for group in optimizer.param_groups if step > 1 else []:
            group.update(extra.get("later", {}))
        for weight, grad in zip(weights, grads):
            if extra.get("same_tensor") and weight.grad is not None:
                weight.grad.copy_(grad)
            else:
                weight.grad = None if grad is None else grad.clone()
        before = [weight.detach().clone() for weight in weights]
        watched_step(trial, optimizer)
        for index, (weight, grad) in enumerate(zip(weights, grads)):
            trial.see(f"step {step}'s change to weights[{index}]", weight.detach() - before[index])
            if grad is not None:
                cleared |= weight.grad is None or not weight.grad.any()
                changed |= weight.grad is None or not torch.equal(weight.grad, grad)
    if extra.get("watch_grads"):
        trial.see("grads", "cleared" if cleared else "changed" if changed else "kept")


def judge_steps(case: Case, yours: Values, expected: Values) -> Fault | None:
    if not yours["it is a torch.optim.Optimizer"]:
        return Fault("no optimizer", "Your class is not a subclass of `torch.optim.Optimizer`.")
    if yours.get("grads") == "cleared":
        return Fault("clears grad", "Your `step()` clears the gradients. That is left to `zero_grad`.")
    if yours.get("grads") == "changed":
        return Fault("changes grad", "After your `step()`, a weight's `grad` is no longer what it was.")
    return Close(ROUNDING, ROUNDING)(case, yours, expected)
