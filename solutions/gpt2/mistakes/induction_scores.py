"""Known mistakes in `induction_scores`."""

from solutions.mistakes import Entries, Mistake

BASE = """
def induction_scores(patterns: Tensor, period: int) -> Tensor:
    queries = torch.arange(period, patterns.shape[-1], device=patterns.device)
    weights = patterns[..., queries, queries - period + 1]
    return weights.mean(dim=(1, 3))
"""

KEYS = "queries - period + 1"

MISTAKES: Entries = [
    Mistake(
        "reads-the-copy",
        "You take the weight on the earlier copy itself, which finds duplicate-token heads. An induction "
        "head reads the token after it.",
        {KEYS: "queries - period"},
    ),
    Mistake(
        "reads-before-the-copy",
        "You take the weight on the token before the earlier copy. An induction head reads the one after.",
        {KEYS: "(queries - period - 1).clamp(min=0)"},
    ),
    Mistake(
        "one-query-too-many",
        "Your mean takes in query period - 1, which has no earlier copy. The whole diagonal is one entry "
        "too long.",
        {"torch.arange(period,": "torch.arange(period - 1,"},
    ),
    Mistake(
        "first-query-missed",
        "Your mean leaves out query `period`, the first one with an earlier copy.",
        {"torch.arange(period,": "torch.arange(period + 1,"},
    ),
    Mistake(
        "query-key-swapped",
        "You read above the diagonal, where a causal head has only zeros. The query's axis comes first.",
        {f"queries, {KEYS}": f"{KEYS}, queries"},
    ),
    Mistake(
        "two-repeats-assumed",
        "You take the text to be exactly two repeats. It can be longer or shorter: the queries run to T - 1.",
        {"patterns.shape[-1], device": "2 * period, device"},
    ),
    Mistake(
        "first-row-only",
        "Only the batch's first row counts. The mean is over all of them.",
        {"weights.mean": "weights[:, :1].mean"},
    ),
    Mistake(
        "whole-square",
        "You average a whole block of queries and keys. Each query has just one key that counts.",
        {f"patterns[..., queries, {KEYS}]": f"patterns[..., queries, :][..., {KEYS}].flatten(3)"},
    ),
    Mistake(
        "summed-over-queries",
        "You add up the queries' weights. The score is their mean, from 0 to 1.",
        {"weights.mean(dim=(1, 3))": "weights.sum(dim=3).mean(dim=1)"},
    ),
    Mistake(
        "heads-averaged",
        "You average over the heads and keep the batch. Axis 1 is the batch.",
        {"dim=(1, 3)": "dim=(2, 3)"},
    ),
    Mistake(
        "summed-over-batch",
        "You add up the rows of the batch. The score is their mean, from 0 to 1.",
        {"weights.mean(dim=(1, 3))": "weights.mean(dim=3).sum(dim=1)"},
    ),
    Mistake(
        "divided-by-period",
        "You divide by `period`, or by half of T. The queries with an earlier copy are that many only when "
        "the text is exactly two repeats.",
        {"weights.mean(dim=(1, 3))": "weights.sum(dim=3).mean(dim=1) / period"},
    ),
    Mistake(
        "divided-by-length",
        "You divide by all T queries. Only those from `period` on have an earlier copy, and count.",
        {"weights.mean(dim=(1, 3))": "weights.sum(dim=3).mean(dim=1) / patterns.shape[-1]"},
    ),
]
