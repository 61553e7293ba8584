"""Probes and judges for the exercises that train a model or measure it."""

from dataclasses import dataclass
from itertools import cycle

import torch

from autograder.checks.shared.small_models import Bigram, RecordingSGD, see_modes
from autograder.kit.case import Case, Values
from autograder.kit.compare import Close, Fault, close
from autograder.kit.trial import Trial

VOCAB_SIZE = 7


def model_for(trial: Trial) -> Bigram:
    return trial.place(Bigram(VOCAB_SIZE, trial.case.extra.get("steepness", 8)))


def take_step(trial: Trial) -> Bigram:
    """Record the last of `calls` steps, perhaps on a model that holds `stale` gradients."""
    model = model_for(trial)
    optimizer = RecordingSGD(model, lr=0.05)
    for p in model.parameters() if trial.case.extra.get("stale") else ():
        p.grad = torch.full_like(p, 0.5)
    for _ in range(trial.case.extra.get("calls", 1)):
        optimizer.gradients.clear()
        loss = trial.call(trial.answer, model, optimizer, **trial.args)
    trial.see("updates", len(optimizer.gradients))
    for used in optimizer.gradients[:1]:
        trial.see("norm of the gradients used", float(used.norm()))
        trial.see("gradients used", used)
    trial.see("loss", loss)
    return model


def step(trial: Trial) -> None:
    take_step(trial)


def step_and_modes(trial: Trial) -> None:
    model = take_step(trial)
    trial.values.clear()
    trial.see("ran in eval mode", False in model.witness.modes)
    trial.see("left in training mode", model.training and model.witness.training)


def one_update(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["updates"] != 1:
        return Fault("updates", f"One call makes the optimizer take {yours['updates']} steps.", "updates")
    used, wanted = (it["norm of the gradients used"] for it in (yours, expected))
    limit = (case.args or {}).get("max_grad_norm", 1.0)
    for fixed in (0.1, 0.25, 0.5, 1.0, 2.0, 5.0):
        if abs(used / fixed - 1) < 1e-5 and 1.01 * fixed < wanted and fixed < limit:
            return Fault("fixed limit", f"You clip to a norm of {fixed:g}, whatever `max_grad_norm` is.")
    return close(case, yours, expected)


def in_training_mode(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["ran in eval mode"]:
        return Fault(
            "eval mode", "The model's layers run in eval mode, so its dropout is off. Set the mode first."
        )
    if not yours["left in training mode"]:
        return Fault("left in eval mode", "The model is not in training mode after the step.")
    return None


def estimate(trial: Trial) -> None:
    batches = trial.args["batches"]
    once = trial.case.extra.get("once")
    trial.see("loss", trial.call(trial.answer, model_for(trial), (it for it in batches) if once else batches))


def estimate_many(trial: Trial) -> None:
    """Run the answer on many batches, of which only the last few differ from the first."""
    first, last = trial.prepare("batches", trial.case.extra["batches"])
    batches = [first] * (trial.case.extra["count"] - 5) + [last] * 5
    trial.see("loss", trial.call(trial.answer, model_for(trial), batches))


def estimate_modes(trial: Trial) -> None:
    model = model_for(trial)
    before = [p.detach().clone() for p in model.parameters()]
    trial.call(trial.answer, model, trial.args["batches"])
    see_modes(trial, model)
    if not all(map(torch.equal, before, model.parameters())):
        trial.effects.changed = "model"


def loop(trial: Trial) -> None:
    """With `report`, an `on_step` is given. Like one that validates, it leaves the model in eval mode."""
    model, extra = model_for(trial), trial.case.extra
    optimizer = RecordingSGD(model, lr=0.5)
    batches, drawn = cycle(trial.prepare("batches", extra["batches"])), []
    reports = []

    def next_batch() -> object:
        drawn.append(next(batches))
        return drawn[-1]

    def on_step(step: int, loss: float) -> float:
        reports.append((step, loss, len(optimizer.rates)))
        model.eval()
        return loss

    def schedule(step: int) -> float:
        return extra["rate"] * (1 + (3 * step + 1) % 7)

    given = {"on_step": on_step} if extra.get("report") else {}
    losses = trial.call(trial.answer, model, optimizer, next_batch, schedule, **trial.args, **given)
    trial.see("updates", len(optimizer.rates))
    trial.see("calls of next_batch", len(drawn))
    for group in (0, 1):
        trial.see(f"lr of group {group} at each update", [rates[group] for rates in optimizer.rates])
    if given:
        for at, name in enumerate(
            ("steps given to on_step", "losses given to on_step", "updates before each on_step")
        ):
            trial.see(name, [report[at] for report in reports])
    trial.see("losses", losses)
    trial.see("norm of the gradients at each update", [float(it.norm()) for it in optimizer.gradients])
    trial.see("ran in eval mode", False in model.witness.modes)


@dataclass(frozen=True)
class OwnLosses(Close):
    """Says so if the list of losses is longer than this call's updates can explain."""

    def __call__(self, case: Case, yours: Values, expected: Values) -> Fault | None:
        fault, losses = super().__call__(case, yours, expected), yours.get("losses")
        if fault and isinstance(losses, list) and len(losses) > yours["updates"]:
            text = (
                f"You return {len(losses)} losses after {yours['updates']} updates. Is the list kept from "
                "earlier calls, in a global or a default argument, or is a loss added without an update?"
            )
            return Fault("more losses than updates", text, "losses")
        return fault
