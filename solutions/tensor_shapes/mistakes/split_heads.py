"""Known mistakes in `split_heads`."""

from solutions.mistakes import Entries, Mistake
from solutions.mistakes.shapes import FLOAT_SIZE, SQUEEZED, STRIDES_ASSUMED, VIEWED

BASE = """
def split_heads(x: Tensor, n_head: int) -> Tensor:
    B, T, C = x.shape
    x = x.reshape(B, T, n_head, C // n_head)
    return x.transpose(1, 2)
"""

CUT, TURN = "x.reshape(B, T, n_head, C // n_head)", "x.transpose(1, 2)"

MISTAKES: Entries = [
    Mistake(
        "split-by-reshape",
        "You split the heads by reshaping straight to (B, H, T, D). A reshape keeps the reading order, so "
        "a head gets all the channels of a few tokens, not a few channels of every token. T and H have to "
        "change places.",
        {TURN: "x.reshape(B, n_head, T, -1)"},
    ),
    Mistake(
        "heads-not-moved",
        "After the split your axes are (B, T, H, D): the heads' axis is never moved in front of T.",
        {TURN: "x"},
    ),
    Mistake(
        "channels-dealt",
        "The channels are dealt out in turn, so head h gets h, h + H, h + 2H and so on. Each head owns a run "
        "of neighbouring channels: when C is cut in two, the order of H and D matters.",
        {CUT: "x.reshape(B, T, -1, n_head).transpose(2, 3)"},
    ),
    Mistake(
        "size-for-count",
        "H and D have changed roles: you make C / n_head heads of n_head channels each.",
        {"n_head, C // n_head": "C // n_head, n_head"},
    ),
    Mistake(
        "reshaped-then-turned",
        "You reshape to (B, H, T, D) and then swap T and H. A reshape can only cut C where it lies, after T.",
        {"B, T, n_head,": "B, n_head, T,"},
    ),
    Mistake(
        "last-axes-swapped",
        "You swap H with D, which gives (B, T, D, H). It is T that H must pass.",
        {"(1, 2)": "(2, 3)"},
    ),
    Mistake("batch-swapped", "You swap the batch axis with T. It must stay first.", {"(1, 2)": "(0, 1)"}),
    Mistake(
        "time-last", "Your axes end up as (B, H, D, T). D must stay last.", {TURN: "x.permute(0, 2, 3, 1)"}
    ),
    Mistake("time-and-size-swapped", "You swap T with D, which gives (B, D, H, T).", {"(1, 2)": "(1, 3)"}),
    Mistake(
        "heads-first",
        "The heads' axis comes before the batch axis, which must stay first.",
        {TURN: "x.permute(2, 0, 1, 3)"},
    ),
    Mistake(
        "folded-into-the-batch",
        "The heads are piled up head by head and then read back as if row by row, so rows of the batch "
        "end up in each other's heads. (H, B) and (B, H) are different orders.",
        {TURN: "x.permute(2, 0, 1, 3).reshape(B, n_head, T, -1)"},
    ),
    Mistake(
        "left-in-the-batch",
        "The heads are folded into the batch axis, as some sources do. Here they get an axis of their own.",
        {TURN: f"{TURN}.flatten(0, 1)"},
    ),
    Mistake(
        "turned-then-reshaped",
        "You swap T and C first, and then reshape to (B, H, T, D). That reads the numbers channel by "
        "channel, so T and D are jumbled.",
        {TURN: "x.permute(0, 2, 3, 1).reshape(B, n_head, T, -1)"},
    ),
    Mistake(
        "same-channels",
        "Every head gets the first D channels. Head h starts at channel h * D.",
        {TURN: f"{TURN}[:, [0] * n_head]"},
    ),
    Mistake(
        "overlapping-channels",
        "Head h starts at channel h, so the heads overlap. It starts at channel h * D.",
        {TURN: "x.flatten(2).unfold(2, C // n_head, 1)[:, :, :n_head].transpose(1, 2)"},
    ),
    Mistake("float-size", FLOAT_SIZE, {"C // n_head": "C / n_head"}),
    Mistake("viewed", VIEWED, {CUT: "x.view(B * T, n_head, -1).view(B, T, n_head, -1)"}),
    Mistake("strides-assumed", STRIDES_ASSUMED, {"x.reshape": "x.as_strided((x.numel(),), (1,)).reshape"}),
    Mistake("squeezed", SQUEEZED, {TURN: f"{TURN}.squeeze()"}),
]
