"""Judges for the filters of lesson 7, where ties and rounding make several results right."""

from collections.abc import Callable

import numpy as np

from autograder.kit.case import Case, Values
from autograder.kit.compare import Fault, Judge, array, close

ROUNDING = 2e-5
RowJudge = Callable[[np.ndarray, np.ndarray, Values], Fault | None]
"""From one row's logits, which of them stay, and the call's arguments."""


def filled_with_minus_infinity(case: Case, yours: Values, expected: Values) -> Fault | None:
    """The usual judge, which also knows a large negative number, of whatever size, in place of -inf."""
    out, wanted = array(yours["out"]), array(expected["out"])
    dropped = wanted == -np.inf
    fills = out[dropped & np.isfinite(out)]
    if fills.size and (fills < -50).all() and close.agree(out[~dropped], wanted[~dropped]).all():
        return Fault(
            "finite fill",
            "The dropped logits become a large negative number, which a real logit can undercut. "
            "They should be `-inf`.",
            "out",
        )
    same_tokens = dropped.any() and ((out == -np.inf) == dropped).all()
    same_logits = close.agree(np.sort(out), np.sort(wanted)).all()
    if same_tokens and same_logits and not close.agree(out, wanted).all():
        text = "The right tokens stay, but with each other's logits. Each logit stays at its own token."
        return Fault("logits exchanged", text, "out")
    return close(case, yours, expected)


def each_row(judge_row: RowJudge) -> Judge:
    """What both filters share: a logit stays as it is or becomes -inf, and no smaller one outlives it."""

    def judge(case: Case, yours: Values, expected: Values) -> Fault | None:
        args = case.args or {}
        logits, out = array(args["logits"]), array(yours["out"])
        stays = out != -np.inf
        if not close.agree(out, np.where(stays, logits, -np.inf)).all():
            return Fault("values", name="out")
        for row, kept in zip(logits, stays):
            if row[kept].min(initial=np.inf) < row[~kept].max(initial=-np.inf):
                return Fault("values", name="out")
            if fault := judge_row(row, kept, args):
                return fault
        return None

    return judge


@each_row
def k_stay(row: np.ndarray, kept: np.ndarray, args: Values) -> Fault | None:
    if kept.sum() < args["k"]:
        return Fault("too few", f"Only {kept.sum()} logits of a row stay, where k is {args['k']}.", "out")
    if (row > row[kept].min()).sum() >= args["k"]:
        return Fault("too many", "A logit stays that is smaller than all of its row's k largest.", "out")
    return None


@each_row
def just_enough_stay(row: np.ndarray, kept: np.ndarray, args: Values) -> Fault | None:
    total = np.logaddexp.reduce(row)
    held = float(np.exp(np.logaddexp.reduce(row[kept]) - total))
    if held < args["p"] - ROUNDING:
        return Fault(
            "too few", f"The tokens that stay in a row hold {held:.4g}, which is less than p.", "out"
        )
    if held - np.exp(row[kept].min() - total) > args["p"] + ROUNDING:
        return Fault(
            "too many",
            "A row keeps more tokens than it needs to reach p. A cut-off value lets all of a tie through.",
            "out",
        )
    return None


def all_on_largest(case: Case, yours: Values, expected: Values) -> Fault | None:
    out, allowed = array(yours["out"]), array(expected["out"]) > 0
    if not (out >= 0).all() or (out[~allowed] > ROUNDING).any():
        return Fault("values", name="out")
    if not np.allclose(out.sum(-1), 1, atol=1e-4):
        return Fault("sum", "Where the largest logits are tied, a row does not sum to 1.", "out")
    return None
