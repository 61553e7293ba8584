"""Lesson 3."""

from dataclasses import replace

from solutions.mistakes import Borrow, Mistake, Mistakes
from solutions.mistakes.single_head import (
    FUNCTION_SCORES,
    RETURNING,
    SCORES,
    SHIFTS,
    SOFTMAX,
    one_head,
    weighing,
)
from solutions.mistakes.tensor_shapes import SQUEEZED

MISTAKES: Mistakes = {}

OPPOSITE = (
    "Your mask is True where attention is hidden. Some sources use that convention, "
    "but in this course True means allowed."
)
NOT_BOOL = "Your mask has the right pattern, but holds the numbers 0 and 1. A mask here has the dtype bool."
MISTAKES["causal_mask"] = [
    Mistake("opposite", OPPOSITE, {".tril()": ".triu(1)"}),
    Mistake(
        "wrong-triangle",
        "Your mask is the other triangle: each position sees itself and the future, and not the past. "
        "A row is a query, and a column is a key.",
        {".tril()": ".triu()"},
    ),
    Mistake(
        "diagonal-hidden",
        "Your mask hides the diagonal, so no position sees itself, and position 0 sees nothing at all.",
        {".tril()": ".tril(-1)"},
    ),
    Mistake(
        "one-step-ahead",
        "Your mask is one step too generous: position i also sees i + 1, the very token that it must predict.",
        {".tril()": ".tril(1)"},
    ),
    Mistake(
        "only-itself",
        "Your mask lets each position see only itself, and none of its past.",
        {".tril()": ".tril().triu()"},
    ),
    Mistake(
        "all-allowed",
        "Your mask is True everywhere. Most tensor methods return a new tensor, and leave the old one as it was.",
        {".tril()": ""},
    ),
    Mistake("float-mask", NOT_BOOL, {"dtype=torch.bool, ": ""}),
    Mistake("int-mask", NOT_BOOL, {"torch.bool": "torch.long"}),
    Mistake("byte-mask", NOT_BOOL, {"torch.bool": "torch.uint8"}),
    Mistake(
        "additive-mask",
        "Yours is an additive mask, of 0 and -inf, as some libraries use. Here a mask is bool, and True means allowed.",
        {".tril()": ".tril().float().log()"},
    ),
    Mistake(
        "device-ignored",
        "The `device` argument does not reach the tensor that you return.",
        {", device=device": ""},
    ),
]

ALLOWED = "keys < lengths[:, None, None]"
MISTAKES["padding_mask"] = [
    Mistake("opposite", OPPOSITE, {"keys <": "keys >="}),
    Mistake(
        "one-key-too-many",
        "You allow one key too many. Positions count from 0, so the one numbered `lengths[b]` is already padding.",
        {"keys <": "keys <="},
    ),
    Mistake("one-key-too-few", "You hide the last real key of each text.", {"keys <": "keys + 1 <"}),
    Mistake(
        "opposite-and-off-by-one",
        "Your mask is True on the padding, apart from its first position. True means allowed, so it marks the real keys.",
        {"keys <": "keys >"},
    ),
    Mistake(
        "padded-on-the-left",
        "You allow the last keys of each row, as for texts padded on the left. Here the real tokens come first.",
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
        "Your mask is (B, 1, 1, n), the shape for several heads. This one fits one head's (B, Tq, Tk) scores.",
        {"None, None": "None, None, None"},
    ),
    Mistake(
        "a-row-for-each-query",
        "Your mask is (B, n, n). Its middle axis should have size 1, so that it broadcasts over any number of queries.",
        {ALLOWED: f"({ALLOWED}).expand(-1, n, -1)"},
    ),
    Mistake(
        "lengths-meet-keys",
        "`lengths` lines up with the keys' axis, as broadcasting pairs axes from the right. It needs an axis of its own.",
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
    Mistake("float-mask", NOT_BOOL, {ALLOWED: f"({ALLOWED}).float()"}),
    Mistake("int-mask", NOT_BOOL, {ALLOWED: f"({ALLOWED}).long()"}),
    Mistake("squeezed", SQUEEZED, {ALLOWED: f"({ALLOWED}).squeeze(0)"}),
    Mistake(
        "made-on-the-cpu",
        "A tensor that you make does not follow `lengths` to its device.",
        {", device=lengths.device": ""},
    ),
]

FINITE = (
    "Hidden keys are pushed down by a large finite number. Real scores can be lower still, and then the "
    "hidden keys take the weight. It takes a score that nothing finite can undercut."
)
AFTERWARDS = (
    "You hide keys after the softmax. By then they have taken their share of the weight, so a row no longer "
    "sums to 1, and what is hidden still changes the output."
)


def hiding(mask: str, finite: str) -> list[Mistake]:
    """Slips in hiding keys, in a reference that calls its mask so. Its checks undercut a fill of `finite`."""
    hide = f"scores.masked_fill(~{mask}, -math.inf)"
    return [
        Mistake(
            "not-masked",
            "Nothing is hidden: every query sees every key, later ones included. Either no mask is applied, or "
            "the result is thrown away: `masked_fill` returns a new tensor.",
            {hide: "scores"},
        ),
        Mistake(
            "not-masked-or-scaled",
            "Nothing is hidden: every query sees every key. Your scores are also not divided by √D.",
            {hide: "scores * math.sqrt(q.shape[-1])"},
        ),
        Mistake(
            "hides-the-allowed",
            "You hide the allowed keys and keep the hidden ones. In this course True means allowed, "
            "while `masked_fill` writes where it is given True.",
            {f"~{mask}": mask},
        ),
        Mistake(
            "hides-the-allowed-finitely",
            "You hide the allowed keys and keep the hidden ones. In this course True means allowed, "
            "while `masked_fill` writes where it is given True.",
            {hide: f"scores.masked_fill({mask}, -1e9)"},
        ),
        Mistake(
            "hidden-with-zero",
            "Hidden keys get a score of 0, or nearly 0, as from multiplying by the mask or from `-1e-9`. "
            "That is an ordinary score: its exponential is 1, so they keep their share of the weight.",
            {"-math.inf": "0"},
        ),
        Mistake(
            "hidden-with-minus-one",
            "Hidden keys get a score of -1. That is an ordinary score, so they keep a share of the weight.",
            {"-math.inf": "-1"},
        ),
        Mistake(
            "hidden-with-plus-infinity",
            "Every row with a hidden key is NaN, as when its score is made +inf, or is multiplied by an infinity. "
            "Check the sign that hidden scores end up with.",
            {"-math.inf": "math.inf"},
        ),
        Mistake(
            "zero-times-infinity",
            "Your result is NaN even where nothing is hidden, as when a mask of 0s and 1s is multiplied by an "
            "infinity: 0 times infinity is NaN, not 0.",
            {hide: f"scores + ~{mask} * -math.inf"},
        ),
        Mistake(
            "hidden-with-a-large-score",
            "Hidden keys get a large positive score, so they take all the weight. Check its sign.",
            {"-math.inf": "1e9"},
        ),
        Mistake("finite-fill", FINITE, {"-math.inf": finite}),
        Mistake("finite-penalty", FINITE, {hide: f"scores + ~{mask} * {finite}"}),
        Mistake(
            "mask-added",
            "You add the mask to the scores as the numbers 0 and 1. That favours the allowed keys a little, "
            "and hides nothing.",
            {hide: f"scores + {mask}"},
        ),
        Mistake("masked-after-softmax", AFTERWARDS, {hide: "scores", SOFTMAX: f"{SOFTMAX} * {mask}"}),
        Mistake(
            "infinity-after-softmax",
            "You write `-inf` into the weights, after the softmax. It is a score of `-inf` that becomes a weight of 0.",
            {hide: "scores", SOFTMAX: f"{SOFTMAX}.masked_fill(~{mask}, -math.inf)"},
        ),
        Mistake(
            "renormalised",
            "Hidden keys take part in your softmax, or in its shift, and are removed afterwards. When one has by "
            "far the highest score, the allowed keys' weights all round to 0. Hide them before anything else.",
            {hide: "scores", SOFTMAX: f"(kept := {SOFTMAX} * {mask}) / kept.sum(-1, keepdim=True)"},
        ),
        Mistake(
            "renormalised-with-epsilon",
            "Hidden keys take part in your softmax, or in its shift, and are removed afterwards. When one has by "
            "far the highest score, the allowed keys' weights all round to 0. Hide them before anything else.",
            {hide: "scores", SOFTMAX: f"F.normalize({SOFTMAX} * {mask}, p=1, dim=-1)"},
        ),
        Mistake(
            "mask-turned",
            "Your mask is transposed, so the wrong triangle or the wrong keys are hidden. "
            "Its rows are the queries, and its columns the keys.",
            {f"~{mask}": f"~{mask}.mT"},
        ),
    ]


FILL = "scores.masked_fill(~mask, -math.inf)"
MISTAKES["masked_attention"] = [
    *hiding("mask", "-1e9"),
    SCORES,
    FUNCTION_SCORES,
    SHIFTS,
    *(it for it in weighing() if it.id != "no-softmax"),
    *RETURNING,
    Mistake(
        "no-softmax",
        "The masked scores are used as weights, with no softmax to turn `-inf` into 0.",
        {SOFTMAX: "scores"},
    ),
    Mistake(
        "always-causal",
        "You hide later keys, whatever `mask` says. The mask that you are given may have any pattern.",
        {"~mask": "~torch.ones_like(scores, dtype=torch.bool).tril()"},
    ),
    Mistake(
        "causal-as-well",
        "You hide later keys as well as those that `mask` hides. Only the mask decides.",
        {"~mask": "~(mask & torch.ones_like(scores, dtype=torch.bool).tril())"},
    ),
    Mistake(
        "mask-as-an-index",
        "You index the scores with the mask. Indexing does not broadcast, so this works only when the two have "
        "the same shape.",
        {f"scores = {FILL}": "scores[~mask] = -math.inf"},
    ),
    Mistake(
        "axis-added-to-the-mask",
        "You insert an axis into the mask, which moves its other axes out of line. It broadcasts as it comes.",
        {"~mask": "~mask.unsqueeze(1)"},
    ),
    Mistake(
        "unmasked-weights-returned",
        "Your output uses the mask, but the weights that you return are from before it.",
        {"@ v, weights": "@ v, softmax(attention_scores(q, k))"},
    ),
    Mistake(
        "mask-changed",
        "You flip `mask` in place, so the caller's mask means the opposite afterwards.",
        {"~mask": "mask.logical_not_()"},
    ),
]

STORED = 'self.register_buffer("mask", causal_mask(block_size), persistent=False)'
CUT = "self.mask[:T, :T]"
# Slips in a module that keeps a causal mask.
KEEPING: list[Mistake | Borrow] = [
    Mistake(
        "mask-not-cut",
        "Your code fits only an input of exactly block_size tokens, as when a stored mask is not cut down along both its axes. T may be shorter.",
        {CUT: "self.mask"},
    ),
    Mistake(
        "mask-cut-for-good",
        "A short input leaves a short mask behind, and a longer input afterwards meets that one. "
        "`forward` should not keep anything that depends on T.",
        {"T = x.shape[1]": "T = x.shape[1]\n        self.mask = self.mask[:T, :T]"},
    ),
    Mistake(
        "mask-from-the-last-rows",
        "You take the last T rows of the stored mask with its first T columns, so a short input can see its future.",
        {CUT: "self.mask[-T:, :T]"},
    ),
    Mistake(
        "mask-stays-behind",
        "Your mask does not move with the module.",
        {STORED: "self.mask = causal_mask(block_size)"},
    ),
    Mistake(
        "mask-is-a-parameter",
        "Your mask is a parameter, so it is counted and saved among the weights. It is never trained: "
        "a module has another place for such tensors.",
        {STORED: "self.mask = nn.Parameter(causal_mask(block_size), requires_grad=False)"},
    ),
    Mistake(
        "mask-is-trained",
        "Your mask is a parameter, so an optimizer would change it. A module has another place for tensors "
        "that are never trained.",
        {STORED: "self.mask = nn.Parameter(causal_mask(block_size).float())"},
    ),
    Mistake(
        "mask-not-bool",
        "Your mask holds the numbers 0 and 1, and is used where a bool mask is needed.",
        {"causal_mask(block_size)": "causal_mask(block_size).float()"},
    ),
    Borrow("causal_mask", ["diagonal-hidden", "one-step-ahead"]),
]

MISTAKES["CausalHead"] = [
    *(replace(it, inside="masked_attention") for it in hiding("mask", "-1e4")),
    *KEEPING,
    SCORES,
    SHIFTS,
    Borrow("masked_attention", [it.id for it in weighing()]),
    *one_head(),
]
