"""Known mistakes in `get_batch`."""

from solutions.mistakes import Entries, Mistake

BASE = """
def get_batch(data: Tensor, batch_size: int, block_size: int) -> tuple[Tensor, Tensor]:
    starts = torch.randint(len(data) - block_size, (batch_size, 1), device=data.device)
    positions = starts + torch.arange(block_size, device=data.device)
    return data[positions], data[positions + 1]
"""

RANGE = "len(data) - block_size"
STARTS = f"torch.randint({RANGE}, (batch_size, 1), device=data.device)"
TARGETS = "data[positions + 1]"
BOTH = f"data[positions], {TARGETS}"
ROOMY = f"max({RANGE} - 1, 1)"

MISTAKES: Entries = [
    Mistake(
        "not-shifted",
        "`y` is the same as `x`, so the model would learn to copy its input. Each target is the token that "
        "comes next.",
        {TARGETS: "data[positions]"},
    ),
    Mistake(
        "shifted-back", "`y` is one step behind `x`. Are they swapped?", {BOTH: f"{TARGETS}, data[positions]"}
    ),
    Mistake(
        "next-window",
        "`y` is the whole next window. It should overlap `x`, just one step ahead.",
        {RANGE: f"max({RANGE} * 2, 1)", TARGETS: "data[positions + block_size]"},
    ),
    Mistake(
        "one-added-to-ids",
        "`y` holds numbers that are not in the data. Do you add 1 to the ids, where it belongs on the "
        "positions?",
        {TARGETS: "data[positions] + 1"},
    ),
    Mistake(
        "rolled",
        "Each row's last target does not come from the data after the row, as when `x` is rolled or "
        "padded. It is the token that follows the window.",
        {TARGETS: "data[positions].roll(-1, 1)"},
    ),
    Mistake(
        "targets-elsewhere",
        "`y` does not come from the same places as `x`. One start serves both a row and its targets.",
        {TARGETS: f"data[positions - starts + 1 + {STARTS}]"},
    ),
    Mistake(
        "one-target",
        "Each row has a single target. Every position has one: the token after it.",
        {TARGETS: f"{TARGETS}[:, -1]"},
    ),
    Mistake(
        "positions-returned",
        "`x` holds numbers that are not in the data. Do you return the positions, and not the tokens at "
        "them?",
        {BOTH: "positions, positions + 1"},
    ),
    Mistake(
        "scattered",
        "A row's tokens are not neighbours in the data. Each row has one start, and runs on from there.",
        {"(batch_size, 1)": "(batch_size, block_size)"},
    ),
    Mistake(
        "time-first",
        "Your batch is `(block_size, batch_size)`. The rows come first.",
        {BOTH: f"data[positions].T, {TARGETS}.T"},
    ),
    Mistake(
        "rows-joined",
        "Your rows are joined end to end. They need an axis of their own.",
        {BOTH: f"data[positions].flatten(), {TARGETS}.flatten()"},
    ),
    Mistake(
        "window-one-short",
        "Your rows are one token too short or too long. `x` and `y` together span `block_size + 1` tokens.",
        {"arange(block_size": "arange(block_size - 1"},
    ),
    Mistake(
        "floats",
        "Your batch has another dtype than the data. Ids must stay long, or an embedding cannot look them "
        "up.",
        {BOTH: f"data[positions].float(), {TARGETS}.float()"},
    ),
    Mistake(
        "last-start-missed",
        "The last valid start never comes up, so the final token is never a target. Your range is one too "
        "short: check whether its upper end is included.",
        {RANGE: f"{RANGE} - 1"},
    ),
    Mistake(
        "last-start-missed-guarded",
        "The last valid start never comes up. Your range is one too short: check whether its upper end is "
        "included.",
        {RANGE: ROOMY},
    ),
    Mistake(
        "first-start-missed",
        "No row ever starts at 0, which is a valid start.",
        {f"randint({RANGE}": f"randint(1, {RANGE}"},
    ),
    Mistake(
        "wraps-round",
        "Some rows start so late that they run off the end of the data, and are wrapped round or padded. "
        "Only starts that fit may come up.",
        {RANGE: "len(data)", BOTH: "data[positions % len(data)], data[(positions + 1) % len(data)]"},
    ),
    Mistake(
        "whole-blocks",
        "Your rows start only at multiples of `block_size`. Every valid place should come up.",
        {STARTS: f"{STARTS} // block_size * block_size"},
    ),
    Mistake(
        "uneven",
        "Some starts come up more often than others, as when a wider range is clamped, wrapped or rounded "
        "to fit.",
        {STARTS: f"torch.randint(len(data), (batch_size, 1), device=data.device).clamp(max={RANGE} - 1)"},
    ),
    Mistake(
        "one-start",
        "All the rows of a batch start at the same place. Each needs a random start of its own.",
        {"(batch_size, 1), device=data.device)": "(1, 1), device=data.device).expand(batch_size, 1)"},
    ),
    Mistake(
        "without-replacement",
        "You draw the starts without replacement, so they run out when there are more rows than places. "
        "They are independent, and may repeat.",
        {STARTS: f"torch.randperm({RANGE}, device=data.device)[:batch_size, None]"},
    ),
    Mistake(
        "sorted-starts",
        "Your rows' starts are in order, so they are not independent of each other.",
        {STARTS: f"{STARTS}.sort(0).values"},
    ),
    Mistake(
        "same-seed",
        "Every call returns the same batch. A seed is set inside your function, or a new generator starts "
        "from its default seed.",
        {"1), device": "1), generator=torch.Generator(), device"},
    ),
]
