"""Lesson 4."""

from solutions.mistakes import Borrow, Mistake, Mistakes
from solutions.mistakes.parts.attending import SCORES, SHIFTS, SOFTMAX, STRAY_DROPOUT, weighing
from solutions.mistakes.parts.dropout import misdropping
from solutions.mistakes.parts.hiding import KEEPING, hiding_the_future
from solutions.mistakes.tensor_shapes import FLOAT_SIZE

MISTAKES: Mistakes = {}

HEADS = "[CausalHead(n_embd, head_size, block_size) for _ in range(n_head)]"
JOINED = "torch.cat(outs, dim=-1)"
NO_PROJECTION = "The joined heads never go through `proj`, so nothing mixes what the heads found."
NO_BIAS = Mistake(
    "proj-without-bias",
    "`proj` has no bias, and should have one.",
    {"(n_embd, n_embd)": "(n_embd, n_embd, False)"},
)
MISTAKES["MultiHeadAttention"] = [
    Mistake(
        "heads-given-slices",
        "Each head is given a slice of `x`. "
        "Every head reads all C channels; it is only its output that is narrow.",
        {"head(x)": "head(x.chunk(len(self.heads), -1)[0])"},
    ),
    Mistake(
        "proj-first",
        "`proj` acts on the input, before the heads. It belongs after them, on their joined outputs.",
        {"head(x)": "head(self.proj(x))", f"self.proj({JOINED})": JOINED},
    ),
    Mistake(
        "plain-list",
        "Your heads are not registered, as when they are kept in a plain list. The module then does not know "
        "their weights, so they would never be trained, saved or moved.",
        {f"nn.ModuleList({HEADS})": HEADS},
    ),
    Mistake(
        "one-head-repeated",
        "All your heads are one and the same module. "
        "Multiplying a list repeats what is in it, and makes nothing new.",
        {HEADS: "[CausalHead(n_embd, head_size, block_size)] * n_head"},
    ),
    Mistake(
        "heads-read-slices",
        "Each head takes only D channels, as if it were given a slice of `x`. Every head reads all C "
        "channels; it is only its output that is narrow.",
        {"CausalHead(n_embd,": "CausalHead(head_size,"},
    ),
    Mistake(
        "heads-too-wide",
        "Each head gives C channels. Together they should give C.",
        {"n_embd // n_head": "n_embd"},
    ),
    Mistake(
        "heads-too-wide-and-proj-to-match",
        "Each head gives C channels, so `proj` has to take H times as many. "
        "Together the heads should give C.",
        {"n_embd // n_head": "n_embd", "(n_embd, n_embd)": "(n_embd * n_head, n_embd)"},
    ),
    Mistake(
        "count-for-size",
        "Each head's size is n_head. That is how many there are, and they share C.",
        {"n_embd // n_head": "n_head"},
    ),
    Mistake(
        "arguments-swapped",
        "Your heads are block_size channels wide. Check the order of `CausalHead`'s arguments.",
        {"head_size, block_size) for": "block_size, head_size) for"},
    ),
    Mistake("float-size", FLOAT_SIZE, {"//": "/"}),
    NO_BIAS,
    Mistake(
        "no-proj",
        "Your module has no `proj`, the layer that mixes what the heads found.",
        {"self.proj = nn.Linear(n_embd, n_embd)": "self.proj = nn.Identity()"},
    ),
    Mistake("proj-skipped", NO_PROJECTION, {f"self.proj({JOINED})": JOINED}),
    Mistake("proj-twice", "`proj` is applied twice.", {JOINED: f"self.proj({JOINED})"}),
    Mistake(
        "joined-along-another-axis",
        "What reaches `proj` is only D wide. The heads' outputs are stacked or joined along "
        "another axis, where they should lie side by side along the channels.",
        {"dim=-1": "dim=1"},
    ),
    Mistake(
        "heads-summed",
        "What reaches `proj` is only D wide, as when the heads' outputs are added up or averaged. "
        "They should lie side by side along the channels.",
        {JOINED: "sum(outs)"},
    ),
    Mistake("stray-dropout", STRAY_DROPOUT, {JOINED: f"F.dropout({JOINED}, 0.2, self.training)"}),
    Mistake(
        "joined-along-time-and-reshaped",
        "The heads are laid one after another and then reshaped to (B, T, C). A reshape keeps the reading "
        "order, so a token gets other tokens' channels, later ones included.",
        {JOINED: "torch.cat(outs, dim=1).reshape(x.shape)"},
    ),
    Mistake(
        "joined-along-the-batch-and-reshaped",
        "The heads are piled up in front of the batch axis and then reshaped to (B, T, C). A reshape keeps "
        "the reading order, so tokens and rows of the batch are mixed.",
        {JOINED: "torch.cat(outs).reshape(x.shape)"},
    ),
    Mistake(
        "channels-interleaved",
        "The heads' channels are interleaved: channel 0 of every head, then channel 1, and so on. "
        "Each head's channels stay together.",
        {JOINED: "torch.stack(outs, dim=-1).flatten(2)"},
    ),
    Mistake("heads-reversed", "The heads are joined last to first.", {"cat(outs": "cat(outs[::-1]"}),
    Mistake(
        "first-head-only",
        "Every part of the output comes from head 0. The others are never used.",
        {"[head(x)": "[self.heads[0](x)"},
    ),
    Mistake(
        "heads-not-causal",
        "Your heads see later tokens, as a `Head` does. Each should be a `CausalHead`.",
        {"CausalHead(n_embd, head_size, block_size) for": "Head(n_embd, head_size) for"},
    ),
    Mistake(
        "residual",
        "You add `x` to the result. That comes in lesson 5, and belongs to the block, not to attention.",
        {"return self.proj": "return x + self.proj"},
    ),
    Mistake(
        "activation",
        "There is a ReLU after `proj`. Nothing follows it here.",
        {f"{JOINED})": f"{JOINED}).relu()"},
    ),
    Mistake(
        "outputs-kept",
        "The heads' outputs from one call are still there in the next. "
        "Collect them in a local variable, not on `self`.",
        {"outs = [": "outs = self.outs = getattr(self, 'outs', []) + ["},
    ),
    Borrow(
        "CausalHead", ["scale-by-width", "no-scale", "biases-left-on", "mask-not-cut", "softmax-over-queries"]
    ),
]

STACKED = "torch.cat(queries + keys + values)"
IN_ORDER = "The layer's outputs are read as all the queries, then all the keys, then all the values."
MISTAKES["fuse_qkv"] = [
    Mistake(
        "head-by-head",
        f"Your rows go head by head: the query, key and value of head 0, then those of head 1. {IN_ORDER}",
        {"queries + keys + values": "[it for three in zip(queries, keys, values) for it in three]"},
    ),
    Mistake(
        "keys-first",
        f"Your keys' rows come before the queries'. {IN_ORDER}",
        {"queries + keys +": "keys + queries +"},
    ),
    Mistake(
        "values-before-keys",
        f"Your values' rows come before the keys'. {IN_ORDER}",
        {"keys + values": "values + keys"},
    ),
    Mistake(
        "values-first",
        f"Your values' rows come first, and the queries' last. {IN_ORDER}",
        {"queries + keys + values": "values + keys + queries"},
    ),
    Mistake(
        "queries-scaled",
        "Your queries' rows are divided by √D. "
        "Attention applies that scale itself, so the weights go in as they are.",
        {"head.query.weight": "head.query.weight / math.sqrt(len(head.key.weight))"},
    ),
    Mistake("queries-twice", "The keys' rows are copies of the queries'.", {"head.key": "head.query"}),
    Mistake("keys-twice", "The values' rows are copies of the keys'.", {"head.value": "head.key"}),
    Mistake(
        "transposed",
        "Your weight is (C, 3C), as GPT-2's files store it. `nn.Linear` has a row for each output.",
        {STACKED: f"{STACKED}.T"},
    ),
    Mistake(
        "parts-transposed",
        "Each of your three (C, C) parts is transposed. A head's weight already has a row for each output.",
        {STACKED: f"{STACKED}.unflatten(0, (3, -1)).mT.flatten(0, 1)"},
    ),
    Mistake(
        "side-by-side",
        "The query, key and value parts lie side by side, as columns. "
        "Each output is a row, so they go one below another.",
        {STACKED: "torch.cat([torch.cat(it) for it in (queries, keys, values)], dim=1)"},
    ),
    Mistake(
        "heads-side-by-side",
        "The heads' weights lie side by side, as columns. "
        "Each output is a row, so they go one below another.",
        {STACKED: "torch.cat([torch.cat(it, dim=1) for it in (queries, keys, values)])"},
    ),
    Mistake(
        "rows-interleaved",
        "The heads' rows are interleaved: row 0 of every head, then row 1, and so on. "
        "Each head's rows stay together.",
        {STACKED: "torch.cat([torch.stack(it, dim=1).flatten(0, 1) for it in (queries, keys, values)])"},
    ),
    Mistake(
        "stacked",
        "Your three parts lie along a new axis, as `stack` puts them. The weight has just two axes.",
        {STACKED: f"{STACKED}.unflatten(0, (3, -1))"},
    ),
    Mistake(
        "heads-reversed",
        "The heads' rows come last to first.",
        {"queries + keys + values": "queries[::-1] + keys[::-1] + values[::-1]"},
    ),
    Mistake(
        "first-head-only",
        "Only head 0's weights are in your result. Every head has its rows.",
        {"queries + keys + values": "queries[:1] + keys[:1] + values[:1]"},
    ),
    Mistake(
        "layers-for-weights",
        "You join the layers themselves. It is their `weight` tensors that are wanted.",
        {"head.query.weight": "head.query"},
    ),
    Mistake(
        "always-float32",
        "The result is float32 whatever the heads are. A new tensor is float32 unless it is told otherwise.",
        {STACKED: f"{STACKED}.float()"},
    ),
]

CHUNKS = "self.qkv(x).chunk(3, dim=-1)"
SPLIT, MERGE = "split_heads(part, self.n_head)", "merge_heads(weights @ v)"
NOT_MOVED = (
    "Your q, k and v stay (B, T, H, D), so the scores compare heads with heads, not tokens with tokens."
)
LAYOUT = "The outputs of `qkv` are all of q, then all of k, then all of v."
ON_WEIGHTS, ON_OUTPUT = f"self.dropout({SOFTMAX})", "self.dropout(self.proj(out))"
RAISE = 'raise ValueError(f"{n_head} heads cannot share {n_embd} channels equally")'
MISTAKES["CausalSelfAttention"] = [
    *hiding_the_future("self.mask[:T, :T]"),
    *KEEPING,
    SCORES,
    SHIFTS,
    *weighing(),
    Borrow(
        "split_heads",
        [
            "split-by-reshape",
            "channels-dealt",
            "size-for-count",
            "folded-into-the-batch",
            "turned-then-reshaped",
            "float-size",
        ],
    ),
    Borrow(
        "merge_heads",
        [
            "merge-by-reshape",
            "channels-interleaved",
            "view-after-transpose",
            "merge-swaps-time-and-size",
            "merge-swaps-the-batch",
            "unfolded-in-the-other-order",
        ],
    ),
    Mistake(
        "split-and-merge-by-reshape",
        "You split and merge the heads with reshapes alone. A reshape keeps the reading order, so tokens "
        "are mixed into each other's heads, later ones included. T and H have to change places, both ways.",
        {
            SPLIT: "part.reshape(len(x), self.n_head, T, -1)",
            MERGE: "(weights @ v).reshape(x.shape)",
        },
    ),
    Mistake(
        "dealt-and-gathered",
        "The channels are dealt out to the heads in turn, so head h gets h, h + H, h + 2H and so on. "
        "Each head owns a run of neighbouring channels.",
        {
            SPLIT: "part.unflatten(2, (-1, self.n_head)).permute(0, 3, 1, 2)",
            MERGE: "(weights @ v).permute(0, 2, 3, 1).flatten(2)",
        },
    ),
    Mistake("heads-not-moved", NOT_MOVED, {SPLIT: "part.unflatten(2, (self.n_head, -1))"}),
    Mistake(
        "heads-never-moved",
        NOT_MOVED,
        {SPLIT: "part.unflatten(2, (self.n_head, -1))", MERGE: "(weights @ v).flatten(2)"},
    ),
    Mistake(
        "one-wide-head",
        "You attend with one head that is C wide. The channels are never split among the heads.",
        {"part, self.n_head": "part, 1"},
    ),
    Mistake(
        "scale-by-width",
        "Your scores are divided by √C, the model's width. Each dot product here has only D = C / H terms, "
        "so the weights come out flatter than they should.",
        {"attention_scores(q, k)": "q @ k.mT / math.sqrt(x.shape[-1])"},
    ),
    Mistake(
        "scale-by-head-count",
        "Your scores are divided by √H, the root of the number of heads. "
        "The scale comes from a head's size, D = C / H.",
        {"attention_scores(q, k)": "q @ k.mT / math.sqrt(self.n_head)"},
    ),
    Mistake(
        "softmax-over-heads",
        "Your softmax runs over axis 1, which now holds the heads. "
        "Each query shares out its weight over the keys.",
        {SOFTMAX: "softmax(scores, dim=1)"},
    ),
    Mistake(
        "qkv-head-by-head",
        "You read the outputs of `qkv` head by head, as some models store them: q, k and v of head 0 "
        f"first. {LAYOUT}",
        {CHUNKS: "self.qkv(x).unflatten(2, (self.n_head, 3, -1)).movedim(3, 0).flatten(3)"},
    ),
    Mistake(
        "qkv-interleaved",
        f"You take every third output of `qkv` for q, for k and for v. {LAYOUT}",
        {CHUNKS: "self.qkv(x).unflatten(2, (-1, 3)).unbind(3)"},
    ),
    Mistake(
        "keys-and-values-swapped",
        f"Keys and values have changed roles. {LAYOUT}",
        {"q, k, v = self.qkv": "q, v, k = self.qkv"},
    ),
    Mistake(
        "queries-and-values-swapped",
        f"Queries and values have changed roles. {LAYOUT}",
        {"q, k, v = self.qkv": "v, k, q = self.qkv"},
    ),
    Mistake(
        "pieces-of-three",
        "You cut the outputs of `qkv` into more than three pieces. "
        "`split` takes a piece's size, and `chunk` their number.",
        {".chunk(3": ".split(3"},
    ),
    Mistake(
        "qkv-without-bias",
        "`qkv` has no bias. Unlike a single head's layers, it should have one.",
        {"3 * n_embd": "3 * n_embd, False"},
    ),
    NO_BIAS,
    Mistake("proj-skipped", NO_PROJECTION, {"self.proj(out)": "out"}),
    Mistake(
        "residual",
        "You add `x` to the result. That comes in lesson 5, and belongs to the block, not to attention.",
        {f"return {ON_OUTPUT}": f"return x + {ON_OUTPUT}"},
    ),
    Mistake(
        "no-size-check",
        "Your constructor accepts an n_head that does not divide n_embd. It must raise `ValueError` there "
        "and then, not leave it to `forward`.",
        {RAISE: "pass"},
    ),
    Mistake(
        "size-asserted",
        "Your constructor raises `AssertionError`, where `ValueError` is wanted. An `assert` is for a "
        "programmer's own assumptions, and Python can be told to skip it.",
        {RAISE: "assert False"},
    ),
    Mistake(
        "size-check-backwards",
        "Your constructor raises `ValueError` for sizes that are fine. It is n_head that must divide n_embd, "
        "leaving no remainder.",
        {"n_embd % n_head": "n_head % n_embd"},
    ),
    *misdropping(),
    Mistake(
        "qkv-bias-unused",
        "`qkv` has a bias, but it never reaches q, k and v.",
        {"self.qkv(x)": "F.linear(x, self.qkv.weight)"},
    ),
    Mistake(
        "no-dropout-on-weights",
        "Dropout acts after `proj`, but not on the attention weights that mix the values. It has two places.",
        {ON_WEIGHTS: SOFTMAX},
    ),
    Mistake(
        "no-dropout-after-proj",
        "Dropout acts on the attention weights, but not after `proj`. It has two places.",
        {ON_OUTPUT: "self.proj(out)"},
    ),
    Mistake(
        "dropout-before-proj",
        "Your second dropout acts before `proj`, on the joined heads. It belongs after it.",
        {ON_OUTPUT: "self.proj(self.dropout(out))"},
    ),
    Mistake(
        "dropout-on-values",
        "Dropout acts on the values or on the heads' outputs, and not on the attention weights. "
        "Dropping a weight hides one key from one query, in all of a head's channels at once.",
        {ON_WEIGHTS: SOFTMAX, "weights @ v": "self.dropout(weights @ v)"},
    ),
    Mistake(
        "dropout-on-scores",
        "Dropout acts before the softmax, and not on the weights. "
        "A score of 0 does not hide a key, as a weight of 0 does.",
        {ON_WEIGHTS: SOFTMAX, "attention_scores(q, k)": "self.dropout(attention_scores(q, k))"},
    ),
    Mistake(
        "dropout-on-masked-scores",
        "In training mode your output is NaN, as when dropout acts on the masked scores: 0 times `-inf` is "
        "NaN. It belongs after the softmax.",
        {ON_WEIGHTS: "softmax(self.dropout(scores), dim=-1)"},
    ),
    Mistake(
        "dropout-in-three-places",
        "There is a third dropout, on the values or on the heads' outputs before `proj`. "
        "Only two places get one.",
        {"self.proj(out)": "self.proj(self.dropout(out))"},
    ),
    Mistake(
        "dropout-shared-by-heads",
        "All the heads drop the same attention weights. Every weight needs a draw of its own.",
        {ON_WEIGHTS: f"{SOFTMAX} * self.dropout(torch.ones_like(scores[:, :1]))"},
    ),
    Mistake(
        "dropout-in-place",
        "An in-place step in training mode, such as dropout with `inplace=True`, overwrites a tensor that "
        "the backward pass still needs.",
        {ON_WEIGHTS: "F.dropout(scores.softmax(-1), self.dropout.p, self.training, inplace=True)"},
    ),
    Mistake(
        "divides-3c",
        "Your constructor lets through some head counts that divide 3C but not C. The heads share out the"
        " C channels of each of q, k and v.",
        {"if n_embd % n_head": "if 3 * n_embd % n_head"},
    ),
]
