"""Known mistakes in `padding_mask`."""

from solutions.mistakes import Entries, Mistake
from solutions.mistakes.masks import NOT_BOOL, OPPOSITE
from solutions.mistakes.shapes import SQUEEZED

BASE = """
def padding_mask(lengths: Tensor, n: int) -> Tensor:
    keys = torch.arange(n, device=lengths.device)
    return keys < lengths[:, None, None]
"""

ONE_ROW_FOR_ALL = (
    "Every row gets the mask of the {} text, as when each text's slice is written into all the rows. Each "
    "row has its own length."
)
ALLOWED = "keys < lengths[:, None, None]"

MISTAKES: Entries = [
    Mistake("opposite", OPPOSITE, {"keys <": "keys >="}),
    Mistake(
        "one-key-too-many",
        "You allow one key too many. "
        "Positions count from 0, so the one numbered `lengths[b]` is already padding.",
        {"keys <": "keys <="},
    ),
    Mistake("one-key-too-few", "You hide the last real key of each text.", {"keys <": "keys + 1 <"}),
    Mistake(
        "opposite-and-off-by-one",
        "Your mask is True on the padding, apart from its first position. "
        "True means allowed, so it marks the real keys.",
        {"keys <": "keys >"},
    ),
    Mistake(
        "padded-on-the-left",
        "You allow the last keys of each row, as for texts padded on the left. "
        "Here the real tokens come first.",
        {"keys <": "keys.flip(0) <"},
    ),
    Mistake(
        "no-query-axis",
        "Your mask is (B, n). Against (B, Tq, Tk) scores its B axis would line up with the queries, "
        "so it needs an axis of size 1 in their place.",
        {"None, None": "None"},
    ),
    Mistake(
        "hides-queries",
        "Your mask is (B, n, 1), so it would hide queries. The keys are the last axis.",
        {ALLOWED: f"({ALLOWED}).mT"},
    ),
    Mistake(
        "batch-in-the-middle",
        "Your mask is (1, B, n), so the texts would line up with the queries. The batch axis comes first.",
        {":, None, None": "None, :, None"},
    ),
    Mistake(
        "head-axis-too",
        "Your mask is (B, 1, 1, n), the shape for several heads. "
        "This one fits one head's (B, Tq, Tk) scores.",
        {"None, None": "None, None, None"},
    ),
    Mistake(
        "a-row-for-each-query",
        "Your mask is (B, n, n). "
        "Its middle axis should have size 1, so that it broadcasts over any number of queries.",
        {ALLOWED: f"({ALLOWED}).expand(-1, n, -1)"},
    ),
    Mistake(
        "lengths-meet-keys",
        "`lengths` lines up with the keys' axis, as broadcasting pairs axes from the right. "
        "It needs an axis of its own.",
        {ALLOWED: "(keys < lengths)[:, None]"},
    ),
    Mistake(
        "as-wide-as-the-longest",
        "Your mask is as wide as the longest text. It must be `n` wide, even when every text is shorter.",
        {"arange(n,": "arange(int(lengths.max()),"},
    ),
    Mistake(
        "one-length-for-all",
        "Every row uses the first text's length. Each has its own.",
        {"lengths[:, None, None]": "lengths[:1].expand_as(lengths)[:, None, None]"},
    ),
    Mistake(
        "shortest-for-all",
        ONE_ROW_FOR_ALL.format("shortest"),
        {"lengths[:, None, None]": "lengths.min().expand(len(lengths), 1, 1)"},
    ),
    Mistake(
        "longest-for-all",
        ONE_ROW_FOR_ALL.format("longest"),
        {"lengths[:, None, None]": "lengths.max().expand(len(lengths), 1, 1)"},
    ),
    Mistake("float-mask", NOT_BOOL, {ALLOWED: f"({ALLOWED}).float()"}),
    Mistake("int-mask", NOT_BOOL, {ALLOWED: f"({ALLOWED}).long()"}, variant_of="float-mask"),
    Mistake("squeezed", SQUEEZED, {ALLOWED: f"({ALLOWED}).squeeze(0)"}),
    Mistake(
        "made-on-the-cpu",
        "A tensor that you make does not follow `lengths` to its device.",
        {", device=lengths.device": ""},
    ),
    Mistake(
        "full-row-hidden",
        "A text that fills all n places is hidden altogether. A slice that starts at `-0` starts at "
        "0, and so takes the whole row.",
        {ALLOWED: "keys < lengths[:, None, None] % n"},
    ),
]
