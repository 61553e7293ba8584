"""Small models and an optimizer to hand to an answer. Each has only what the statements promise."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from autograder.kit.case import Case, Values
from autograder.kit.compare import Fault
from autograder.kit.trial import Trial


def module_with(**parts: nn.Module | Tensor) -> nn.Module:
    """A module with these parts and no forward. A plain tensor becomes a buffer."""
    module = nn.Module()
    for name, part in parts.items():
        if isinstance(part, nn.Module | nn.Parameter):
            setattr(module, name, part)
        else:
            module.register_buffer(name, part)
    return module


def parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.ones(shape))


class ModeRecorder(nn.Module):
    """A layer that notes, each time it runs, whether it was in training mode and tracked by autograd."""

    def __init__(self) -> None:
        super().__init__()
        self.modes: set[bool] = set()
        self.tracked = False

    def forward(self, logits: Tensor) -> Tensor:
        self.modes.add(self.training)
        self.tracked |= logits.requires_grad
        return logits


class Watched(nn.Module):
    """A model whose logits leave through a witness."""

    def __init__(self) -> None:
        super().__init__()
        self.witness = ModeRecorder()


class Bigram(Watched):
    """Logits from the current token alone. The gradients' norm is about `steepness`."""

    def __init__(self, vocab_size: int, steepness: float) -> None:
        super().__init__()
        self.steepness = steepness
        self.token_emb = nn.Embedding(vocab_size, 5)
        self.lm_head = nn.Linear(5, vocab_size)

    def forward(self, idx: Tensor) -> Tensor:
        return self.witness(self.steepness * self.lm_head(self.token_emb(idx)))


class RecordingSGD(torch.optim.Optimizer):
    """Plain gradient descent in two groups, which keeps a record of its updates.

    It is set up as a copy of an optimizer is, since the base constructor imports torch's compiler, which
    takes a second.
    """

    def __init__(self, model: nn.Module, lr: float) -> None:
        first, *rest = model.parameters()
        groups = [{"params": [first], "lr": lr}, {"params": rest, "lr": lr}]
        self.__setstate__({"defaults": {"lr": lr}, "state": defaultdict(dict), "param_groups": groups})
        self.rates: list[list[float]] = []
        self.gradients: list[Tensor] = []

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for p in group["params"]:
                p.grad = None if set_to_none or p.grad is None else torch.zeros_like(p)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            result = closure() if closure else None
        used = []
        with torch.no_grad():
            for group in self.param_groups:
                for p in group["params"]:
                    gradient = torch.zeros_like(p) if p.grad is None else p.grad
                    used.append(gradient.flatten())
                    p.sub_(gradient, alpha=float(group["lr"]))
            self.gradients.append(torch.cat(used))
        self.rates.append([float(group["lr"]) for group in self.param_groups])
        return result


def see_modes(trial: Trial, model: Watched) -> None:
    """Record how the model was run, and how it was left."""
    trial.see("ran in training mode", True in model.witness.modes)
    trial.see("ran with gradients", model.witness.tracked)
    trial.see("model.training afterwards", model.training)
    trial.see("its layers' training afterwards", model.witness.training)
    trial.see("still trainable", all(p.requires_grad for p in model.parameters()))


def ran_for_inference(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["ran in training mode"]:
        return Fault("training mode", "The model's layers run in training mode, so its dropout is on.")
    if yours["ran with gradients"]:
        return Fault(
            "gradients on", "The model runs with gradients on, and builds a graph that nothing uses."
        )
    return None


def left_as_found(case: Case, yours: Values, expected: Values) -> Fault | None:
    came, other = ("training", "eval") if case.train else ("eval", "training")
    if yours["model.training afterwards"] != case.train:
        return Fault(f"left in {other} mode", f"The model comes in {came} mode and is left in {other} mode.")
    if yours["its layers' training afterwards"] != case.train:
        return Fault(f"layers left in {other} mode", f"The model's layers are left in {other} mode.")
    if not yours["still trainable"]:
        return Fault("left frozen", "The model's parameters are left frozen, so it could not train again.")
    return None
