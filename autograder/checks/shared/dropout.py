"""Judging dropout by distribution.

The probes choose weights with which the factor that dropout gave each number can be read off the output.
A check makes under twenty tests of counts, so it raises a false alarm less than once in a million.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from autograder.checks.shared.probes import call_twice, deterministic
from autograder.kit.case import Case, Cases, Draw, Values, call
from autograder.kit.chance import surprising_counts
from autograder.kit.compare import Fault, array
from autograder.kit.observation import REQUIRES_GRAD
from autograder.kit.spec import Checks
from autograder.kit.trial import Trial

Finding = tuple[str, str]
"""What was seen: a short tag, and the sentence for the student."""

CALLS, B, T, H = 2, 64, 3, 2
C = H * T * 2
"""In the attention probe, each head has two channels for each key."""
OUTPUT_AXES = ("calls", "rows of the batch", "positions", "channels")


def near(values: np.ndarray, target: float) -> np.ndarray:
    return np.abs(values - target) <= 2e-3


def shared_axes(dropped: np.ndarray, known: np.ndarray, p: float, axes: Sequence[str]) -> Iterator[str]:
    """The axes along which neighbours are not dropped independently. The pairs do not overlap."""
    for axis, name in enumerate(axes):
        gone, seen = (np.moveaxis(it, axis, 0)[: it.shape[axis] // 2 * 2] for it in (dropped, known))
        both = seen[::2] & seen[1::2]
        if surprising_counts((gone[::2] != gone[1::2])[both].sum(), both.sum(), 2 * p * (1 - p)):
            yield name


def dropout_finding(
    factors: np.ndarray, p: float, place: str, axes: Sequence[str], known: np.ndarray | None = None
) -> Finding | None:
    """What keeps `factors`, where they are `known`, from being those of one dropout at the rate `p`."""
    known = np.ones(factors.shape, bool) if known is None else known
    dropped = near(factors, 0)
    kept = factors[known & ~dropped]
    count, total = int(dropped[known].sum()), int(known.sum())
    if not kept.size:
        return "all dropped", f"In training mode, every number is dropped {place}."
    scale = float(kept[0])
    if not near(kept, scale).all():
        if near(kept, 1).all() or count < total * p / 4:
            return "too early", f"Nothing is dropped {place}, but something random happens before that point."
        return "also earlier", (
            f"The numbers that survive dropout {place} are not all multiplied by the same factor. "
            "Something random happens before that point too, or they are normalised again after it."
        )
    if not count:
        return "missing", f"In training mode, nothing is dropped {place}."
    if near(kept, (1 - p) ** -2).all():
        return "twice", f"Dropout acts twice {place}, or once there and once more at an earlier step."
    scaled = near(kept, 1 / (1 - p)).all()
    rate = f"With `dropout={p}`, about {count / total:.0%} of the numbers are dropped {place}."
    if not scaled and scale > 1 and not surprising_counts(count, total, 1 - 1 / scale):
        return "another rate", rate
    if not scaled:
        return "wrongly scaled", (
            f"The numbers that survive dropout {place} are multiplied by {scale:.3g}, "
            f"where 1 / (1 - p) = {1 / (1 - p):.3g} is wanted."
        )
    # Sharing comes first, as it leaves too few separate draws to judge the rate by.
    alike = [
        name
        for axis, name in enumerate(axes)
        if not ((known & dropped).any(axis) & (known & ~dropped).any(axis)).any()
    ]
    if not alike and surprising_counts(count, total, p):
        return "another rate", rate
    if shared := " or ".join(alike or shared_axes(dropped, known, p, axes)):
        return f"shared by {shared}", (
            f"Dropout {place} is not independent between {shared}. Every number needs a draw of its own."
        )
    return None


def as_fault(findings: dict[str, Finding | None]) -> Fault | None:
    """One fault for all that was found, by place."""
    found = {place: it for place, it in findings.items() if it}
    kind = ", ".join(f"{place}: {tag}" for place, (tag, _) in found.items())
    text = " ".join(text for _, text in found.values())
    has_nan = any(tag == "NaN" for tag, _ in found.values())
    return Fault(f"dropout ({kind})", text, symptom="nan" if has_nan else "") if found else None


def repeated(trial: Trial, module: nn.Module, x: Tensor) -> Tensor:
    return torch.stack([trial.call(module, x.clone()) for _ in range(CALLS)])


def watch_attention(trial: Trial, attn: nn.Module) -> None:
    """All scores are equal, key j's value marks two channels of each head, and `proj` only adds 1.

    So an output is 0 if it was dropped after `proj`, and otherwise shows one attention weight.
    """
    marks = torch.eye(T, C).repeat_interleave(2, dim=0).repeat(H, 1)
    chosen = {
        "qkv.weight": torch.cat([torch.zeros(2 * C, C), marks]),
        "qkv.bias": torch.cat([torch.full((2 * C,), 0.7), torch.zeros(C)]),
        "proj.weight": torch.eye(C),
        "proj.bias": torch.ones(C),
    }
    for name, value in chosen.items():
        attn.get_parameter(name).detach().copy_(value)
    trial.see("attention in training mode", repeated(trial, attn, torch.eye(T, C).expand(B, T, C)))


def attention_findings(yours: Values, p: float) -> dict[str, Finding | None]:
    out = array(yours["attention in training mode"])
    if not np.isfinite(out).all():
        text = "In training mode the output holds NaN or infinity, as when dropout meets masked scores."
        return {"attention": ("NaN", text)}
    # The first query sees only the first key, and the second two: other channels hold only proj's bias.
    key, query = np.arange(C) // 2 % T, np.arange(T)[:, None]
    hidden = np.broadcast_to(key > query, out.shape)
    after = dropout_finding(out, p, "after `proj`", OUTPUT_AXES, hidden)
    survivors = out[hidden & (out != 0)]
    if not survivors.size or not near(survivors, survivors[0]).all():
        return {"after proj": after}
    pairs = ((out / survivors[0] - 1) * (query + 1)).reshape(CALLS, B, T, H, T, 2)
    shown = (~hidden & (out != 0)).reshape(pairs.shape)
    axes = ("calls", "rows of the batch", "queries", "heads", "keys")
    on = dropout_finding(pairs[..., 0], p, "on the attention weights", axes, shown[..., 0])
    if not near(pairs[..., 0] - pairs[..., 1], 0)[shown.all(-1)].all():
        too = bool(on and on[0] == "twice")
        on = (
            "on values too" if too else "on values",
            f"Dropout acts on the values or on the heads' outputs before `proj`, "
            f"{'as well as' if too else 'which is not the same as'} on the attention weights.",
        )
    return {"weights": on, "after proj": after}


def watch_feed_forward(trial: Trial, ffn: nn.Module) -> None:
    """A large bias keeps the outputs away from 0, so each can be divided by its twin in eval mode."""
    ffn.get_parameter("down.bias").detach().fill_(8)
    x = trial.args["x"]
    plain = trial.call(ffn.eval(), x.clone())
    trial.see("training mode over eval mode", repeated(trial, ffn.train(), x) / plain)


def feed_forward_findings(yours: Values, p: float) -> dict[str, Finding | None]:
    factors = array(yours["training mode over eval mode"])
    return {"after down": dropout_finding(factors, p, "after `down`", OUTPUT_AXES)}


def judge_trainable(case: Case, yours: Values, expected: Values) -> Fault | None:
    """Judge only that the result can be worked out and trained through, since its values are random."""
    is_alike = yours.get(REQUIRES_GRAD) == expected.get(REQUIRES_GRAD)
    return None if is_alike else Fault("values", name=REQUIRES_GRAD)


def dropout_checks(
    checks: Checks,
    claim: str,
    watch: Callable[[Trial], None],
    findings: Callable[[Values, float], dict[str, Finding | None]],
    **init: int,
) -> None:
    """Check when and where dropout acts, in a module that is made with `init`, `dropout` and a width of C."""

    def case(draw: Draw, rows: int, **rate: float) -> Case:
        return call(x=draw.normal(rows, T, C)).on(n_embd=C, **init, **rate)

    def judge(case: Case, yours: Values, expected: Values) -> Fault | None:
        return as_fault(findings(yours, (case.init or {})["dropout"]))

    follows_mode = deterministic("Dropout is on in eval mode, so it does not follow the module's mode.")
    follows_rate = deterministic("The rate should be 0 here, so a fixed one, or another default, is in use.")

    @checks.edge("drops nothing in eval mode", probe=call_twice, judge=follows_mode, random=True)
    def drops_nothing_in_eval(draw: Draw) -> Cases:
        yield case(draw, 4, dropout=0.4)

    @checks.edge(
        "drops nothing at the default rate of 0",
        probe=call_twice,
        judge=follows_rate,
        random=True,
    )
    def drops_nothing_by_default(draw: Draw) -> Cases:
        yield case(draw, 8).in_training_mode()

    @checks.edge(claim, probe=watch, judge=judge, random=True)
    def applies_dropout(draw: Draw) -> Cases:
        yield case(draw, B, dropout=draw.number(0.36, 0.39)).in_training_mode().under_no_grad()


def trainable(checks: Checks, **init: int) -> None:
    """Check that a module, which may write its dropout by hand, can be trained on any device."""

    @checks.care("can be trained with dropout on, on any device", judge=judge_trainable, random=True)
    def trains_with_dropout(draw: Draw) -> Cases:
        training = call(x=draw.normal(4, T, C)).on(n_embd=C, **init, dropout=0.4).in_training_mode()
        yield from (replace(training, variant=it) for it in ("gradients", "device"))
