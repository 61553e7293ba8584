"""Lesson 1."""

from solutions.mistakes import Mistake, Mistakes
from solutions.mistakes.parts.softmax import SOFTMAX

SQUEEZED = (
    "An axis of size 1 is lost, as when `squeeze()` is called with no axis: it removes every such axis."
)
VIEWED = (
    "`view` only works where the numbers already lie in memory in the order wanted. "
    "Here they do not: the tensor is not contiguous."
)
FLOAT_SIZE = "A size that you work out is a float. In Python `/` gives one even when the division is exact."

MISTAKES: Mistakes = {}

MISTAKES["normalize_rows"] = [
    Mistake(
        "one-total",
        "Every entry is divided by the total of the whole tensor. Each row has a total of its own.",
        {"dim=-1, keepdim=True": ""},
    ),
    Mistake(
        "down-the-columns",
        "Your columns sum to 1, not your rows. The axis that you name in a sum is the one that is added up.",
        {"dim=-1": "dim=0"},
    ),
    Mistake(
        "axis-not-kept",
        "The totals have lost their last axis. Broadcasting pairs axes from the right, so they line up "
        "with the columns and not with the rows that they came from.",
        {", keepdim=True": ""},
    ),
    Mistake(
        "axis-from-the-left",
        "You add up axis 1, which is the last one only when there are exactly two.",
        {"dim=-1": "dim=1"},
    ),
    Mistake("mean", "You divide by each row's mean, so a row sums to N and not to 1.", {".sum(": ".mean("}),
    Mistake(
        "largest",
        "You divide by each row's largest entry, so that entry becomes 1 and the row sums to more.",
        {".sum(": ".amax("},
    ),
    Mistake(
        "softmax",
        "This is a softmax, which exponentiates first. Shares are in proportion to the counts themselves.",
        {"counts / totals": "counts.softmax(-1)"},
    ),
    Mistake(
        "length",
        "You divide by each row's Euclidean length, so its squares sum to 1, not its entries.",
        {".sum(": ".norm("},
    ),
    Mistake("upside-down", "You divide the totals by the counts.", {"counts / totals": "totals / counts"}),
    Mistake(
        "in-place",
        "You divide `counts` in place, as `/=` does, so the caller's counts are gone afterwards.",
        {"counts / totals": "counts.div_(totals)"},
    ),
]

PRODUCT, BIASED = "x @ weight.T", "out if bias is None else out + bias"
MISTAKES["linear"] = [
    Mistake(
        "weight-not-turned",
        "You use `weight` as if it were (I, O), as some libraries store it. Here it is (O, I): "
        "it has a row for each output, and its last axis must meet the last axis of `x`.",
        {PRODUCT: "x @ weight"},
    ),
    Mistake(
        "weight-on-the-left",
        "`weight` times `x` is right for one vector, but with leading axes the product runs over the "
        "wrong axis of `x`. It must use up the last one.",
        {PRODUCT: "weight @ x"},
    ),
    Mistake(
        "weight-reshaped",
        "You reshape `weight` to (I, O). "
        "That keeps its numbers in reading order, so rows do not become columns.",
        {"weight.T": "weight.reshape(weight.shape[1], -1)"},
    ),
    Mistake(
        "entry-by-entry",
        "You multiply entry by entry, as `*` does. Each output is a sum of such products, over the I axis.",
        {PRODUCT: "x * weight"},
    ),
    Mistake("bias-ignored", "The bias never reaches your result.", {BIASED: "out"}),
    Mistake("bias-subtracted", "The bias is subtracted, where it should be added.", {"+ bias": "- bias"}),
    Mistake("bias-multiplied", "You multiply by the bias, where it should be added.", {"+ bias": "* bias"}),
    Mistake(
        "bias-before-product",
        "The bias is added to `x`, before the product. It has an entry for each output, not for each input.",
        {BIASED: "out if bias is None else (x + bias) @ weight.T"},
    ),
    Mistake(
        "bias-inside-the-sum",
        "The bias is added I times, once with each term of the sum. Each output gets it once.",
        {"+ bias": "+ bias * x.shape[-1]"},
    ),
    Mistake(
        "bias-down-the-rows",
        "The bias runs down the rows of your result. It belongs to the last axis, an entry for each output.",
        {"+ bias": "+ bias[:, None]"},
    ),
    Mistake(
        "bias-required",
        "You add the bias even when it is `None`, which means no bias.",
        {BIASED: "out + bias"},
    ),
    Mistake(
        "bias-as-a-truth-value",
        "You ask whether `bias` is true, and a tensor of several numbers has no single truth value. "
        "The question is whether it is `None`.",
        {"bias is None": "not bias"},
    ),
    Mistake(
        "no-return-without-bias",
        "When there is no bias, your function ends without returning anything.",
        {"out if bias": "None if bias"},
    ),
    Mistake(
        "two-axes-only",
        "Your product works only when `x` has exactly two axes. There may be any number of leading ones.",
        {PRODUCT: "torch.mm(x, weight.T)"},
    ),
    Mistake(
        "x-turned",
        "You transpose `x`, and `.T` reverses all its axes, so this breaks when it has more than two.",
        {PRODUCT: "(weight @ x.T).T"},
    ),
    Mistake(
        "leading-axes-flattened",
        "The leading axes come back flattened into one. The result keeps them as they are in `x`.",
        {PRODUCT: "x.reshape(-1, x.shape[-1]) @ weight.T"},
    ),
    Mistake("viewed", VIEWED, {PRODUCT: "(x.view(-1, x.shape[-1]) @ weight.T).view(*x.shape[:-1], -1)"}),
    Mistake("squeezed", SQUEEZED, {PRODUCT: "(weight @ x[..., None]).squeeze()"}),
    Mistake(
        "turned-by-shape",
        "You are wrong only for a square weight, as when its shape decides whether to transpose it. "
        "It is always (O, I).",
        {"weight.T": "(weight if len(weight) == x.shape[-1] else weight.T)"},
    ),
    Mistake(
        "zero-bias-skipped",
        "No gradient reaches a bias of zeros, so it could never move from there. Add it whatever it "
        "holds, and keep it attached to autograd.",
        {"if bias is None": "if bias is None or not bias.any()"},
    ),
]

MISTAKES["softmax"] = SOFTMAX

ROUNDS, HANDS = "deck.reshape(B, N // n_player, n_player)", "rounds.transpose(1, 2)"
MISTAKES["deal_cards"] = [
    Mistake(
        "dealt-in-runs",
        "Each player gets a run of neighbouring cards. A reshape alone keeps the reading order, "
        "and here neighbouring cards go to different players.",
        {HANDS: "deck.reshape(B, n_player, -1)"},
    ),
    Mistake(
        "rounds-not-hands",
        "Each row of your result is one round of the table. It should be one player's hand.",
        {HANDS: "rounds"},
    ),
    Mistake(
        "cut-the-wrong-way",
        "You cut the deck into P runs and then swap the axes. "
        "The cards that lie together make a round, not a hand.",
        {"N // n_player, n_player": "n_player, N // n_player"},
    ),
    Mistake("batch-moved", "You swap the batch axis with another. It must stay first.", {"(1, 2)": "(0, 1)"}),
    Mistake(
        "players-first",
        "The players' axis comes before the batch axis, which must stay first.",
        {HANDS: "rounds.permute(2, 0, 1)"},
    ),
    Mistake("float-size", FLOAT_SIZE, {"N // n_player": "N / n_player"}),
    Mistake(
        "always-float",
        "The hands are float32 whatever the deck is. A new tensor is float32 unless it is told otherwise.",
        {HANDS: f"{HANDS}.float()"},
    ),
    Mistake("squeezed", SQUEEZED, {HANDS: f"{HANDS}.squeeze()"}),
]

CUT, TURN = "x.reshape(B, T, n_head, C // n_head)", "x.transpose(1, 2)"
MISTAKES["split_heads"] = [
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
    Mistake("squeezed", SQUEEZED, {TURN: f"{TURN}.squeeze()"}),
]

JOIN = "x.reshape(B, T, H * D)"
MISTAKES["merge_heads"] = [
    Mistake(
        "merge-by-reshape",
        "You merge the heads by reshaping straight to (B, T, C). A reshape keeps the reading order, so a "
        "token gets other tokens' channels from one head. H has to lie next to D before the two are joined.",
        {TURN: "x"},
    ),
    Mistake(
        "channels-interleaved",
        "The heads' channels are interleaved: channel 0 of every head, then channel 1, and so on. "
        "Each head's channels stay together, so the order of H and D matters when they are joined.",
        {TURN: "x.permute(0, 2, 3, 1)"},
    ),
    Mistake(
        "merge-swaps-time-and-size",
        "Before joining the heads you swap T with D. It is H that T must change places with.",
        {"(1, 2)": "(2, 3)"},
    ),
    Mistake(
        "merge-swaps-heads-and-size",
        "Before joining the heads you swap H with D. It is T that H must change places with.",
        {"(1, 2)": "(1, 3)"},
    ),
    Mistake(
        "merge-swaps-the-batch",
        "The heads are read back as if they came before the batch axis, so rows of the batch are mixed.",
        {"(1, 2)": "(0, 1)"},
    ),
    Mistake(
        "unfolded-in-the-other-order",
        "B and H are folded together in one order and unfolded in the other, so rows of the batch are mixed.",
        {TURN: "x.reshape(H, B, T, D).permute(1, 2, 0, 3)"},
    ),
    Mistake(
        "view-after-transpose",
        "After a transpose the numbers no longer lie in memory in the order of the axes, and `view` cannot "
        "join axes of such a tensor: it is not contiguous.",
        {"x.reshape": "x.view"},
    ),
    Mistake("not-joined", "Your axes are (B, T, H, D): H and D are never joined into C.", {JOIN: "x"}),
    Mistake(
        "joined-along-time",
        "The heads are joined along T, one after another, and not along the channels.",
        {JOIN: "x.transpose(1, 2).reshape(B, H * T, D)"},
    ),
    Mistake(
        "axes-misread",
        "You read the input as (B, T, H, D) and join its last two axes. It is (B, H, T, D).",
        {JOIN: "x.transpose(1, 2).flatten(2)"},
    ),
    Mistake(
        "sizes-misread",
        "The final reshape uses the size of H where T belongs, as if the sizes had been read in another "
        "order.",
        {"(B, T, H * D)": "(B, H, T * D)"},
    ),
    Mistake("channels-first", "Your result is (B, C, T). The channels come last.", {JOIN: f"{JOIN}.mT"}),
    Mistake(
        "heads-summed", "The heads are added together. They should lie side by side.", {JOIN: "x.sum(2)"}
    ),
    Mistake("heads-averaged", "The heads are averaged. They should lie side by side.", {JOIN: "x.mean(2)"}),
    Mistake("heads-reversed", "The heads are joined last to first.", {TURN: f"{TURN}.flip(2)"}),
    Mistake("squeezed", SQUEEZED, {JOIN: f"{JOIN}.squeeze()"}),
]
