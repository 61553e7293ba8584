"""Lesson 5."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.checks.block.gelu_terms import wrong_terms
from autograder.checks.shared import dropout
from autograder.checks.shared.probes import (
    CloseWithExplainer,
    CloseWithMessage,
    LeakJudge,
    leak_probe,
    module_housekeeping,
)
from autograder.kit.case import Case, Cases, Draw, Values, call, construct
from autograder.kit.compare import Close, Fault, close
from autograder.kit.spec import ATTENTION, Checks
from autograder.kit.trial import Trial

norm = Checks(
    "LayerNorm",
    axes={"x": "... C", "out": "... C", "weight": "C", "bias": "C"},
    without={name: name for name in ("layer_norm", "group_norm", "instance_norm")},
)


def starting_values(trial: Trial) -> None:
    module = trial.construct()
    for name in ("weight", "bias"):
        trial.see(name, module.get_parameter(name))


def starts_neutral(case: Case, yours: Values, expected: Values) -> Fault | None:
    wrong = [name for name in ("weight", "bias") if not yours[name].equal(expected[name])]
    text = "A new norm has a `weight` of ones and a `bias` of zeros. Yours starts with other values."
    return Fault(f"start of {' and '.join(wrong)}", text, wrong[0]) if wrong else None


def default_eps(case: Case, yours: Values, expected: Values) -> Fault | None:
    fault = close(case, yours, expected)
    text = "The output is wrong where the variance is tiny, and so the default `eps` of 1e-5 decides it."
    return fault and Fault("tiny variance", text, "out")


@norm.idea(
    "standardises each vector, then scales and shifts it",
    probe=leak_probe("other rows", "other tokens"),
    judge=LeakJudge(),
)
def standardises_then_scales(draw: Draw) -> Cases:
    yield call(x=3 * draw.normal(2, 3, 5) + 2).on(n_embd=5)


@norm.edge("takes any number of leading axes, none included")
def takes_leading_axes(draw: Draw) -> Cases:
    for shape in [(4, 4, 4), (3, 7), (6,), (2, 3, 4, 5), (1, 1, 6)]:
        yield call(x=3 * draw.normal(*shape)).on(n_embd=shape[-1])


@norm.edge("adds the `eps` that it is given to the variance, inside the root")
def adds_eps_inside_root(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5)).on(n_embd=5, eps=0.3)
    yield call(x=1e-4 * draw.normal(2, 3, 5)).on(n_embd=5, eps=1e-8)


@norm.edge("is right for tiny variances, with an `eps` of 1e-5 by default", judge=default_eps, random=True)
def handles_tiny_variances(draw: Draw) -> Cases:
    yield call(x=2e-3 * draw.normal(2, 3, 5)).on(n_embd=5)


@norm.edge("is right for huge entries, and for constant vectors")
def handles_huge_and_constant_vectors(draw: Draw) -> Cases:
    yield call(x=draw.uniform(-1, 1, 2, 3, 8) * torch.tensor([[1e4], [1], [1e2]])).on(n_embd=8)
    yield call(x=torch.tensor([[0.0], [0.5], [-2]]).repeat(2, 1, 8)).on(n_embd=8)


def without_cancelling(case: Case, yours: Values, expected: Values) -> Fault | None:
    """Near 1e4 a float32 mean is good to about 0.001, and a mean square only to about 10."""
    text = (
        "Your output is wrong for entries that are huge and close together. A variance taken as the mean "
        "square less the squared mean is lost in rounding there, and can be negative. Follow the statement's "
        "formula, which subtracts first."
    )
    return Close(1e-2, 1e-2)(case, yours, expected) and Fault("variance cancels", text, "out")


@norm.edge("is right for huge entries that are close together", judge=without_cancelling, random=True)
def handles_huge_close_entries(draw: Draw) -> Cases:
    steps = 0.5 * draw.permutation(8) + draw.uniform(0, 0.2, 2, 3, 8)
    yield call(x=steps + torch.tensor([[9990], [-7000], [8500]])).on(n_embd=8)


@norm.edge("starts with ones and zeros", probe=starting_values, judge=starts_neutral, random=True)
def starts_with_ones_and_zeros(draw: Draw) -> Cases:
    yield construct(n_embd=5)


@norm.care("has finite gradients on constant vectors")
def has_finite_gradients(draw: Draw) -> Cases:
    yield call(x=torch.zeros(2, 3, 8)).on(n_embd=8).with_gradients()


@module_housekeeping(norm)
def norm_housekeeping(draw: Draw) -> Cases:
    yield call(x=3 * draw.normal(2, 5, 7)).on(n_embd=7)


# The erf form is only 5e-4 away, so the tolerance is as fine as constants of five digits allow.
FIVE_DIGITS = (0, 3e-6, 4)
gelu = Checks("gelu", without={"gelu": "F.gelu"}, judge=Close(*FIVE_DIGITS))


@gelu.idea("is GPT-2's tanh form", judge=CloseWithExplainer(*FIVE_DIGITS, by=wrong_terms))
def is_tanh_form(draw: Draw) -> Cases:
    yield call(x=torch.tensor([-3, -2, -1, -0.5, 0, 0.5, 1.5, 2.5]))
    yield call(x=draw.uniform(-4, 4, 50))


@gelu.edge("takes any shape")
def takes_any_shape(draw: Draw) -> Cases:
    for shape in [(3, 4), (2, 1, 3, 4), ()]:
        yield call(x=draw.uniform(-3, 3, *shape))


FAR_OUT = "Far from 0, GELU is the entry itself, or 0 if that is negative. Yours is not: look for a clamp."


@gelu.edge("is right for huge entries", judge=CloseWithMessage(text=FAR_OUT))
def handles_huge_entries(draw: Draw) -> Cases:
    yield call(x=torch.tensor([6, 12, 50, 1e4]))
    yield call(x=torch.tensor([-6, -12, -50, -1e4]))


@gelu.care("has the true gradients at huge entries", judge=close)
def has_gradients_at_huge_entries(draw: Draw) -> Cases:
    yield call(x=torch.tensor([-1e4, -50, -12, 1, 12, 50, 1e4])).with_gradients()


@gelu.housekeeping(judge=close)
def gelu_housekeeping(draw: Draw) -> Cases:
    yield call(x=draw.uniform(-3, 3, 3, 4).where(torch.arange(4) > 0, 0))


# Fine enough to tell GELU's two forms apart behind a linear layer.
FINE = (2e-5, 2e-5)
feed = Checks("FeedForward", axes={"x": "... C", "out": "... C"})


@feed.idea(
    "applies `up`, the tanh form of GELU, and `down`",
    probe=leak_probe("other rows", "other tokens"),
    judge=LeakJudge(*FINE),
)
def applies_up_gelu_down(draw: Draw) -> Cases:
    yield call(x=2 * draw.normal(2, 3, 7)).on(n_embd=7)


@feed.edge("takes any width and any number of leading axes, none included")
def takes_any_width(draw: Draw) -> Cases:
    for shape in [(3, 5), (6,), (2, 1, 3, 4), (1, 1, 2)]:
        yield call(x=draw.uniform(-0.5, 0.5, *shape)).on(n_embd=shape[-1])


@feed.edge("is right for huge inputs")
def handles_huge_inputs(draw: Draw) -> Cases:
    yield call(x=draw.uniform(-1e4, 1e4, 2, 3, 7)).on(n_embd=7)


module_housekeeping(feed, has_dropout=True)(lambda draw: [call(x=draw.normal(2, 5, 7)).on(n_embd=7)])
dropout.dropout_checks(
    feed,
    "applies dropout once, after `down`",
    lambda trial: dropout.watch_feed_forward(trial, trial.build()),
    dropout.feed_forward_findings,
)
dropout.trainable(feed)

PARTS = ("attn", "ffn")


def mixes_draws(trial: Trial, block: nn.Module, part: nn.Module, x: Tensor) -> bool:
    """Whether the block runs `part` on one input more than once, and no single run explains its output."""
    forward = part.forward
    runs: list[tuple[Tensor, Tensor]] = []

    def recorded(x: Tensor, *rest: Any, **named: Any) -> Tensor:
        given, out = x.clone(), forward(x, *rest, **named)
        runs.append((given, out.clone()))
        return out

    part.forward = recorded
    out = trial.call(block, x.clone())
    mixed = len(runs) > 1 and all(given.equal(runs[0][0]) for given, _ in runs)
    for _, result in runs if mixed else ():
        part.forward = lambda *args, result=result, **named: result.clone()
        mixed = mixed and not trial.call(block, x.clone()).allclose(out, atol=1e-4)
    del part.forward
    return mixed


def watch_block(trial: Trial) -> None:
    """The whole block with at most one part in training mode, and then each part alone."""
    block, x = trial.build(), trial.args["x"][:8]
    hollow = [part for part in PARTS if type(block.get_submodule(part)).forward is nn.Module.forward]
    trial.see("parts that cannot be called", hollow)
    if hollow:
        return
    first = None
    for training in ("neither", "neither", *PARTS):
        for part in PARTS:
            block.get_submodule(part).train(part == training)
        out = trial.call(block, x.clone())
        first = out if first is None else first
        trial.see(f"random with {training} training", not out.allclose(first, atol=1e-4))
    for part in PARTS:
        block.eval()
        trial.see(f"{part} drawn twice", mixes_draws(trial, block, block.get_submodule(part).train(), x))
    dropout.watch_attention(trial, block.get_submodule("attn").train())
    dropout.watch_feed_forward(trial, block.get_submodule("ffn"))


def block_findings(yours: Values, p: float) -> dict[str, dropout.Finding | None]:
    if hollow := yours["parts that cannot be called"]:
        text = (
            f"`{hollow[0]}` only holds layers, and cannot be called. Use the class that the statement names."
        )
        return {hollow[0]: ("only holds layers", text)}
    findings = dropout.attention_findings(yours, p) | dropout.feed_forward_findings(yours, p)
    if yours["random with neither training"]:
        findings["block"] = "its own", "The block adds dropout of its own, outside `attn` and `ffn`."
    for part in PARTS:
        if not yours[f"random with {part} training"] and not any(findings.values()):
            findings[part] = "bypassed", f"The dropout in `{part}` never reaches the block's output."
        if yours[f"{part} drawn twice"] and not any(findings.values()):
            findings[part] = (
                "run twice",
                (
                    f"You run `{part}` twice on the same input and use both results. In training mode "
                    "each run drops other numbers, so they disagree. Run it once, and keep the result."
                ),
            )
    return findings


def a_block(name: str, idea: str, quiet: list[str]) -> Checks:
    """The checks that both kinds of block share."""
    ready_made = {
        call: shown for call, shown in ATTENTION.items() if not call.startswith("scaled_dot_product")
    }
    checks = Checks(name, axes={"x": "B T C", "out": "B T C"}, without=ready_made)

    @checks.idea(idea, probe=leak_probe("other rows", "later tokens"), judge=LeakJudge(*FINE))
    def joins_sublayers_and_norms(draw: Draw) -> Cases:
        yield call(x=2 * draw.normal(2, 4, 15)).on(n_embd=15, n_head=3, block_size=4)

    @checks.edge("works for any sizes, and any T from 1 to block_size")
    def takes_any_sizes(draw: Draw) -> Cases:
        for B, T, C, H, block_size in [(3, 5, 8, 2, 7), (1, 1, 6, 1, 3), (1, 35, 20, 4, 35)]:
            yield call(x=draw.normal(B, T, C)).on(n_embd=C, n_head=H, block_size=block_size)

    @checks.edge("gives its norms the default `eps`", probe=quiet_sublayers, judge=default_eps, random=True)
    def keeps_default_eps(draw: Draw) -> Cases:
        yield call(x=2e-3 * draw.normal(2, 3, 8)).on(n_embd=8, n_head=2, block_size=3).given(quiet=quiet)

    module_housekeeping(checks, has_dropout=True)(
        lambda draw: [call(x=draw.normal(3, 5, 8)).on(n_embd=8, n_head=2, block_size=7)]
    )
    claim = "hands `dropout` to `attn` and `ffn`, and adds none"
    dropout.dropout_checks(checks, claim, watch_block, block_findings, n_head=dropout.H, block_size=dropout.T)
    return checks


def quiet_sublayers(trial: Trial) -> None:
    """Layers that write to the stream are turned down, so that both norms meet a tiny variance."""
    block = trial.build()
    for name, parameter in block.named_parameters(remove_duplicate=False):
        if name.rpartition(".")[0] in trial.case.extra["quiet"]:
            parameter.detach().mul_(2e-3)
    trial.see("out", trial.call(block, trial.args["x"]))


pre_norm = a_block(
    "Block", "adds each sublayer's output to the stream, which it reads through its norm", ["attn.proj"]
)
post_norm = a_block(
    "PostNormBlock",
    "normalises each sum of the stream and a sublayer's output",
    ["attn.proj", "ln1", "ffn.down"],
)
