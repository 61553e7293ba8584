"""Lesson 12."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from autograder.kit.case import Case, Cases, Draw, Values, call, construct
from autograder.kit.compare import Close, Fault
from autograder.kit.spec import Checks, first_optimizer
from autograder.kit.trial import Trial, run
from autograder.kit.watch import put_elsewhere


def bend(x: Tensor) -> Tensor:
    """An `adjust` that is not linear, and that mixes neighbouring channels and positions of one head."""
    return 2 * x.tanh() + 0.5 * x.roll(1, dims=-1) + 0.25 * x.cumsum(dim=-2)


def run_adjusted(trial: Trial) -> None:
    trial.case = replace(trial.case, init={**(trial.case.init or {}), "adjust": bend})
    run(trial)


fused = Checks("FusedAttention", axes={"x": "B T C", "out": "B T C"})


@fused.idea("computes causal attention with several heads")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 5, 12)).on(n_embd=12, n_head=3)
    yield call(x=draw.normal(3, 4, 10)).on(n_embd=10, n_head=2).in_training_mode()


@fused.idea("passes each head's queries and keys through `adjust`, and not its values", probe=run_adjusted)
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 5, 12)).on(n_embd=12, n_head=3)


@fused.edge("takes any T, and axes of size 1")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(1, 1, 6)).on(n_embd=6, n_head=2)
    yield call(x=draw.normal(2, 3, 4)).on(n_embd=4, n_head=1)
    yield call(x=draw.normal(2, 3, 4)).on(n_embd=4, n_head=4)
    yield call(x=draw.normal(1, 130, 6)).on(n_embd=6, n_head=2)


@fused.housekeeping(probe=run_adjusted)
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 5, 12)).on(n_embd=12, n_head=3)


rotary = Checks("rotate_by_position", axes={"x": "... T D", "out": "... T D"})


@rotary.idea("turns each pair of channels by its position's angle")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(5, 8))
    yield call(x=draw.normal(7, 6))


@rotary.edge("takes any leading axes")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 5, 6))
    yield call(x=draw.normal(2, 3, 5, 8))


@rotary.edge("uses `base`")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(5, 8), base=draw.number(20, 90))


@rotary.edge("takes one position, one pair, and long texts")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(1, 4))
    yield call(x=draw.normal(1, 3, 2))
    yield call(x=draw.normal(140, 6))


@rotary.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5, 8))


rms = Checks(
    "rms_normalize",
    axes={"x": "... C", "out": "... C"},
    without={"rms_norm": "F.rms_norm", "fused_rms_norm": "F.rms_norm"},
)


@rms.idea("divides each vector by its own root mean square")
def _(draw: Draw) -> Cases:
    yield call(x=1 + 3 * draw.normal(2, 5))
    yield call(x=draw.normal(3, 4) * torch.tensor([[0.1], [5.0], [1e4]]))


@rms.edge("takes any number of leading axes, and axes of size 1")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(5))
    yield call(x=draw.normal(2, 3, 4, 5))
    yield call(x=draw.uniform(2, 5, 1, 3, 1))


@rms.edge("adds `eps` under the root")
def _(draw: Draw) -> Cases:
    yield call(x=1e-3 * draw.normal(2, 5))
    yield call(x=draw.normal(2, 5), eps=draw.number(0.2, 0.6))
    yield call(x=torch.zeros(2, 3))


@rms.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5))


def see_start(trial: Trial) -> None:
    weights = dict(trial.construct().named_parameters())
    for name in ("up.weight", "down.weight"):
        if name in weights:
            trial.see(f"{name} is all zeros", not weights[name].any())
            trial.see(f"{name} has entries that differ", weights[name].unique().numel() > 1)


feed_forward = Checks("SquaredReluFeedForward", axes={"x": "... C", "out": "... C"})


@feed_forward.idea("squares what the ReLU lets through, between `up` and `down`")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5)).on(n_embd=5)
    yield call(x=5 * draw.normal(2, 4, 3)).on(n_embd=3).in_training_mode()


@feed_forward.edge("starts with `down` at zero and `up` random", probe=see_start)
def _(draw: Draw) -> Cases:
    yield construct(n_embd=5)


@feed_forward.edge("takes any number of leading axes")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(5)).on(n_embd=5)
    yield call(x=draw.normal(1, 2, 3, 5)).on(n_embd=5)


@feed_forward.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5)).on(n_embd=5)


shift = Checks("token_shift", axes={"x": "B T C", "out": "B T C"})


@shift.idea("takes the second half of the channels from the position before")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 4))
    yield call(x=draw.normal(3, 5, 8))


@shift.edge("shifts the larger part when C is odd")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5))
    yield call(x=draw.normal(2, 3, 7))


@shift.edge("takes axes of size 1")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(1, 1, 4))
    yield call(x=draw.normal(2, 3, 1))


@shift.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 4))


# Every round multiplies the rounding errors of the rounds before it.
AFTER_ROUNDS = Close(1e-3, 1e-3)
newton = Checks("newton_schulz", axes={"matrix": "M N", "out": "M N"}, judge=AFTER_ROUNDS)


@newton.idea("scales the matrix and applies the polynomial")
def _(draw: Draw) -> Cases:
    yield call(matrix=draw.normal(3, 5), steps=1)


@newton.idea("makes five rounds by default")
def _(draw: Draw) -> Cases:
    yield call(matrix=draw.normal(3, 5))
    yield call(matrix=draw.normal(4, 7))


@newton.edge("makes `steps` rounds")
def _(draw: Draw) -> Cases:
    for steps in (2, 0, 3):
        yield call(matrix=draw.normal(3, 5), steps=steps)


@newton.edge("takes tall and square matrices, and axes of size 1")
def _(draw: Draw) -> Cases:
    yield call(matrix=draw.normal(5, 3))
    yield call(matrix=draw.normal(6, 2), steps=2)
    yield call(matrix=draw.normal(4, 4), steps=3)
    yield call(matrix=draw.normal(1, 3), steps=1)


@newton.edge("takes huge, tiny and zero matrices")
def _(draw: Draw) -> Cases:
    yield call(matrix=1e4 * draw.normal(3, 5), steps=1)
    yield call(matrix=1e-4 * draw.normal(3, 5), steps=1)
    yield call(matrix=torch.zeros(2, 3))


@newton.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(matrix=draw.normal(3, 5), steps=2)


BUILT_IN = "torch.optim.Muon"


def watched_step(trial: Trial, optimizer: torch.optim.Optimizer) -> None:
    """PyTorch's Muon is a class, and no operation that `without` could see. So watch who takes a step."""

    def note(stepping: torch.optim.Optimizer, *_: object) -> None:
        if isinstance(stepping, torch.optim.Muon):
            trial.effects["used"] = f"`{BUILT_IN}`"

    with register_optimizer_step_pre_hook(note):
        trial.call(optimizer.step)


def run_steps(trial: Trial) -> None:
    """Step through `grads`, a list for each step with an entry for each weight, and record every change."""
    extra = trial.case.extra
    weights = [nn.Parameter(start.clone()) for start in trial.args["weights"]]
    if trial.case.variant == "device":
        weights = [put_elsewhere(weight) for weight in weights]  # type: ignore[misc]
    groups = [{"params": [weight], **own} for weight, own in zip(weights, extra.get("groups", []))]
    optimizer = trial.call(trial.answer, groups or iter(weights), **(trial.case.init or {}))
    trial.see("it is a torch.optim.Optimizer", isinstance(optimizer, torch.optim.Optimizer))
    kept = True
    for step, grads in enumerate(trial.args["grads"], start=1):
        for group in optimizer.param_groups if step > 1 else []:
            group.update(extra.get("after the first step", {}))
        for weight, grad in zip(weights, grads):
            if extra.get("same tensor") and weight.grad is not None:
                weight.grad.copy_(grad)
            else:
                weight.grad = None if grad is None else grad.clone()
        before = [weight.detach().clone() for weight in weights]
        watched_step(trial, optimizer)
        for index, (weight, grad) in enumerate(zip(weights, grads)):
            trial.see(f"step {step}'s change to weights[{index}]", weight.detach() - before[index])
            kept &= grad is None or weight.grad is not None and torch.equal(weight.grad, grad)
    if extra.get("watch grads"):
        trial.see("every grad is unchanged", kept)


def judge_steps(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours.get("every grad is unchanged") is False:
        return Fault("changes grad", "After your `step()`, a weight's `grad` is no longer what it was.")
    return AFTER_ROUNDS(case, yours, expected)


def steps_on(draw: Draw, shapes: list[tuple[int, int]], steps: int) -> Case:
    grads = [[draw.normal(*shape) for shape in shapes] for _ in range(steps)]
    return call(weights=[draw.normal(*shape) for shape in shapes], grads=grads).on(lr=draw.number(1.5, 2.5))


muon = Checks("Muon", without={"Muon": BUILT_IN}, probe=run_steps, judge=judge_steps, warm=first_optimizer)


@muon.idea("makes a first step against the orthogonalised gradient")
def _(draw: Draw) -> Cases:
    yield steps_on(draw, [(3, 5)], 1)
    yield steps_on(draw, [(7, 2)], 1)


@muon.idea("keeps a velocity for each weight, and looks ahead along it")
def _(draw: Draw) -> Cases:
    yield steps_on(draw, [(3, 5)], 3)
    yield steps_on(draw, [(2, 4), (2, 4)], 2).on(lr=2.0, momentum=draw.number(0.4, 0.7))


@muon.edge("reads each group's `lr` and `momentum` at every step")
def _(draw: Draw) -> Cases:
    yield steps_on(draw, [(3, 5)], 2).given(**{"after the first step": {"lr": 0.7}})
    yield steps_on(draw, [(3, 5)], 2).given(**{"after the first step": {"momentum": 0.5}})
    yield steps_on(draw, [(3, 5), (4, 2)], 2).given(groups=[{}, {"lr": 0.7, "momentum": 0.5}])


@muon.edge("skips a weight whose `grad` is None")
def _(draw: Draw) -> Cases:
    grads = [[None if step == 1 else draw.normal(3, 5), draw.normal(4, 2)] for step in range(3)]
    yield call(weights=[draw.normal(3, 5), draw.normal(4, 2)], grads=grads).on(lr=2.0)


@muon.edge("leaves each `grad` unchanged, and keeps the velocity apart from it")
def _(draw: Draw) -> Cases:
    yield steps_on(draw, [(3, 5)], 2).given(**{"watch grads": True})
    yield steps_on(draw, [(3, 5)], 2).given(**{"same tensor": True})


@muon.housekeeping("float64", "device")
def _(draw: Draw) -> Cases:
    yield steps_on(draw, [(3, 5)], 2)
