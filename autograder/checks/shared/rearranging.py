"""The judge for exercises that only move numbers about."""

import numpy as np

from autograder.checks.shared.probes import CloseWithExplainer
from autograder.kit.case import Values
from autograder.kit.compare import Fault


def lost_numbers(args: Values, out: np.ndarray, wanted: np.ndarray) -> Fault | None:
    """Says which numbers are lost, where the result is not even the right ones in another order."""
    blank = (out == 0) & (wanted != 0)
    lost = np.count_nonzero(~np.isin(wanted, out))
    if not lost or blank.all() or not np.isin(out[~blank], wanted).all():
        return None
    if blank.sum() > 1:
        text = (
            f"Parts of `out` are never filled, starting at {np.argwhere(blank)[0].tolist()}. "
            "Check where each loop ends, and where each slice that you write to starts."
        )
        return Fault("never filled", text, "out")
    text = (
        f"`out` holds some numbers more than once, and lacks {lost} others. The pieces that you take "
        "overlap: check how far apart they start."
    )
    return Fault("pieces overlap", text, "out")


moved = CloseWithExplainer(by=lost_numbers)
