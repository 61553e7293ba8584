"""Known mistakes in `targets_line_up`."""

from solutions.mistakes import Entries, Mistake

BASE = """
from collections.abc import Callable


def targets_line_up(loader: Callable[[Tensor, int], list[tuple[Tensor, Tensor]]]) -> bool:
    data = 3 * torch.arange(100)
    for x, y in loader(data, 5):
        if not torch.equal(y, x + 3) or not torch.equal(x[:, 1:], y[:, :-1]):
            return False
    return True
"""

FOLLOWS, STRETCH = "not torch.equal(y, x + 3)", "not torch.equal(x[:, 1:], y[:, :-1])"

MISTAKES: Entries = [
    Mistake(
        "last-column-unchecked",
        "Your test misses a wrong target in the last column. Comparing `y` with `x` cannot catch it, because "
        "that target is not in `x`. Only the data can say what it should be.",
        {f"{FOLLOWS} or ": ""},
    ),
    Mistake(
        "counting-data",
        "Your test passes a loader that adds 1 to each id. If your data is 0, 1, 2 and so on, then the next "
        "id and the next token are the same thing, and the bug cannot show.",
        {"3 * torch": "torch", "x + 3": "x + 1"},
    ),
    Mistake(
        "rows-unchecked",
        "Your test checks each target against its input, but passes rows whose inputs did not stand next to "
        "each other in the data.",
        {f" or {STRETCH}": ""},
    ),
    Mistake(
        "first-batch-only",
        "Your test misses a fault in the last row of the last batch. Does it return before it has seen every "
        "row of every batch?",
        {"loader(data, 5)": "loader(data, 5)[:1]"},
    ),
]
