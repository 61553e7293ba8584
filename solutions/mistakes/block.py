"""Lesson 5."""

from solutions.mistakes import Borrow, Mistake, Mistakes
from solutions.mistakes.parts.feed_forward import FEED_FORWARD, GELU
from solutions.mistakes.parts.layer_norm import LAYER_NORM

MISTAKES: Mistakes = {"LayerNorm": LAYER_NORM, "gelu": GELU, "FeedForward": FEED_FORWARD}

ATTN, FFN = "CausalSelfAttention(n_embd, n_head, block_size, dropout)", "FeedForward(n_embd, dropout)"
NO_ATTN_RATE, NO_FFN_RATE = {ATTN: ATTN.replace(", dropout", "")}, {FFN: "FeedForward(n_embd)"}
PARTS = [
    Mistake(
        "attn-gets-no-dropout",
        "`attn` drops nothing in training mode: the rate is not handed down to it.",
        NO_ATTN_RATE,
    ),
    Mistake(
        "ffn-gets-no-dropout",
        "`ffn` drops nothing in training mode: the rate is not handed down to it.",
        NO_FFN_RATE,
    ),
    Mistake(
        "neither-gets-dropout",
        "Nothing is dropped in training mode: the rate is handed down to neither `attn` nor `ffn`.",
        NO_ATTN_RATE | NO_FFN_RATE,
    ),
    Mistake(
        "dropout-rate-fixed",
        "Your sublayers get a dropout rate that is fixed in the code. They must get the `dropout` argument.",
        {"self.ln1 =": "dropout = 0.1\n        self.ln1 ="},
    ),
    Mistake(
        "dropout-by-default",
        "Your block drops numbers when it is given no rate. The default is 0.",
        {"float = 0.0": "float = 0.1"},
    ),
    Mistake(
        "one-norm-shared",
        "`ln1` and `ln2` are one and the same module. Each sublayer needs a norm with weights of its own.",
        {"self.ln2 = LayerNorm(n_embd)": "self.ln2 = self.ln1"},
    ),
    Mistake(
        "another-eps",
        "Your norms do not have the default `eps` of 1e-5, which shows where the variance is tiny.",
        {"ln1 = LayerNorm(n_embd": "ln1 = LayerNorm(n_embd, 1e-6"},
    ),
    Mistake(
        "dropout-as-eps",
        "Your norms are given `dropout`, which they take as their `eps`. Only `attn` and `ffn` get the rate.",
        {
            "ln1 = LayerNorm(n_embd": "ln1 = LayerNorm(n_embd, dropout",
            "ln2 = LayerNorm(n_embd": "ln2 = LayerNorm(n_embd, dropout",
        },
    ),
    Mistake(
        "heads-and-block-size-swapped",
        "`attn` gets block_size as its number of heads. Check the order of its arguments.",
        {"(n_embd, n_head, block_size, dropout)": "(n_embd, block_size, n_head, dropout)"},
    ),
    Mistake(
        "block-size-fixed",
        "`attn` is made for a fixed length, so a longer input outgrows its mask. Hand `block_size` down.",
        {"(n_embd, n_head, block_size, dropout)": "(n_embd, n_head, 32, dropout)"},
    ),
    Mistake(
        "size-for-count",
        "`attn` is given a head's size where it takes the number of heads.",
        {"(n_embd, n_head, block_size, dropout)": "(n_embd, n_embd // n_head, block_size, dropout)"},
    ),
    Mistake(
        "heads-one-by-one",
        "`attn` is a `MultiHeadAttention`. "
        "The block uses `CausalSelfAttention`, whose weights have other names.",
        {ATTN: "MultiHeadAttention(n_embd, n_head, block_size)"},
    ),
]
INLINE = [
    Borrow("gelu", ["erf-form", "relu"]),
    Borrow("LayerNorm", ["unbiased-variance"]),
    Borrow("CausalSelfAttention", ["not-masked", "scale-by-width"]),
]
REPLACED = "its output replaces the stream, where it should be added to it."
OWN_DROPOUT = "The block applies dropout of its own. `attn` and `ffn` already end in theirs."
DROP = "F.dropout({}, self.ffn.dropout.p, self.training)"


def wiring(first: str, second: str, variants: dict[str, tuple[str, str, str]]) -> list[Mistake]:
    """Other forward passes, by id: the message, the stream `y` after attention, and the result.

    A, F, N1 and N2 stand for the block's parts.
    """
    parts = {"A(": "self.attn(", "F(": "self.ffn(", "N1(": "self.ln1(", "N2(": "self.ln2("}
    mistakes = []
    for id, (message, middle, end) in variants.items():
        code = f"y = {middle}\n        return {end}"
        for short, part in parts.items():
            code = code.replace(short, part)
        mistakes.append(Mistake(id, message, {f"x = {first}\n        return {second}": code}))
    return mistakes


CARRIED = (
    "carries the normalised tensor, as after `x = ln(x)`. The norm is only for what a sublayer reads: "
    "the stream itself is never normalised."
)
OLD_STREAM = (
    "The second residual starts from the block's input, so what attention added is lost from the stream. "
    "It starts from the stream as it then stands."
)
PRE_1, PRE_2 = "x + A(N1(x))", "y + F(N2(y))"
MISTAKES["Block"] = [
    Mistake(
        "dropout-instead",
        "The block applies dropout itself, in place of handing the rate down to `attn` and `ffn`, "
        "so the attention weights get none.",
        {ATTN: NO_ATTN_RATE[ATTN], FFN: "FeedForward(n_embd)\n        self.drop = nn.Dropout(dropout)"}
        | {"self.attn(self.ln1(x))": "self.drop(self.attn(self.ln1(x)))"},
    ),
    *PARTS,
    *INLINE,
    *wiring(
        "x + self.attn(self.ln1(x))",
        "x + self.ffn(self.ln2(x))",
        {
            "no-residuals": (
                f"Neither sublayer has a residual: for each, {REPLACED}",
                "A(N1(x))",
                "F(N2(y))",
            ),
            "no-attn-residual": (f"`attn` has no residual: {REPLACED}", "A(N1(x))", PRE_2),
            "side-by-side-with-one-norm": (
                "Both sublayers read `ln1` of the block's input, side by side, as in GPT-J. Here `ffn` "
                "reads the stream after attention, through `ln2`.",
                PRE_1,
                "y + F(N1(x))",
            ),
            "attn-post-norm": (
                "`ln1` comes after the residual sum. "
                "Here it comes before `attn`, and the stream is never normalised.",
                "N1(x + A(x))",
                PRE_2,
            ),
            "ffn-post-norm": (
                "`ln2` comes after the residual sum. "
                "Here it comes before `ffn`, and the stream is never normalised.",
                PRE_1,
                "N2(y + F(y))",
            ),
            "no-ffn-residual": (f"`ffn` has no residual: {REPLACED}", PRE_1, "F(N2(y))"),
            "one-residual-round-both": (
                "One residual goes round both sublayers together. Each has its own.",
                "A(N1(x))",
                "x + F(N2(y))",
            ),
            "residuals-normalised": (f"Each residual {CARRIED}", "N1(x) + A(N1(x))", "N2(y) + F(N2(y))"),
            "attn-residual-normalised": (f"The residual round `attn` {CARRIED}", "N1(x) + A(N1(x))", PRE_2),
            "ffn-residual-normalised": (f"The residual round `ffn` {CARRIED}", PRE_1, "N2(y) + F(N2(y))"),
            "old-residual": (OLD_STREAM, PRE_1, "x + F(N2(y))"),
            "side-by-side": (
                "`ffn` reads the block's input, side by side with `attn`, as in GPT-J. "
                "Here it reads the stream after attention has added to it.",
                PRE_1,
                "y + F(N2(x))",
            ),
            "ffn-reads-attn-alone": (
                "`ffn` reads only what `attn` returned. It should read the stream, with that added to it.",
                "A(N1(x))",
                "x + y + F(N2(y))",
            ),
            "input-added-twice": (
                "The block's input is added again at the end. The stream already holds it.",
                PRE_1,
                f"x + {PRE_2}",
            ),
            "post-norm": (
                "Each norm comes after its residual sum, as in the first transformer and the next exercise. "
                "Here it comes before the sublayer, and the stream is never normalised.",
                "N1(x + A(x))",
                "N2(y + F(y))",
            ),
            "outputs-normalised": (
                "Each norm acts on its sublayer's output. It belongs on what the sublayer reads.",
                "x + N1(A(x))",
                "y + N2(F(y))",
            ),
            "ln1-twice": ("`ln1` serves both sublayers, so `ln2` is never used.", PRE_1, "y + F(N1(y))"),
            "ln2-twice": ("`ln2` serves both sublayers, so `ln1` is never used.", "x + A(N2(x))", PRE_2),
            "norms-swapped": (
                "`ln1` and `ln2` have changed places. `ln1` goes with `attn`.",
                "x + A(N2(x))",
                "y + F(N1(y))",
            ),
            "no-norms": (
                "Neither norm is applied: the sublayers read the stream directly.",
                "x + A(x)",
                "y + F(y)",
            ),
            "no-ln1": ("`attn` reads the stream directly. `ln1` is never applied.", "x + A(x)", PRE_2),
            "no-ln2": ("`ffn` reads the stream directly. `ln2` is never applied.", PRE_1, "y + F(y)"),
            "extra-norm": (
                "The block's output is normalised too. The stream itself never is.",
                PRE_1,
                f"N2({PRE_2})",
            ),
            "ffn-first": (
                "`ffn` comes before `attn`. The stream meets attention first.",
                "x + F(N2(x))",
                "y + A(N1(y))",
            ),
            "ffn-first-with-ln1": (
                "`ffn` comes before `attn`. The stream meets attention first.",
                "x + F(N1(x))",
                "y + A(N2(y))",
            ),
            "no-ffn": ("Nothing from `ffn` reaches the output.", PRE_1, "y"),
            "no-attn": (
                "Nothing from `attn` reaches the output, so no token hears from another.",
                "x",
                PRE_2,
            ),
            "attn-twice": ("`attn` is used in both places, and `ffn` never.", PRE_1, "y + A(N2(y))"),
            "own-dropout": (OWN_DROPOUT, "x + " + DROP.format("A(N1(x))"), PRE_2),
            "adds-in-place": (
                "You add to `x` in place, as `+=` does. "
                "That changes the caller's tensor, which the backward pass still needs.",
                "x.add_(A(N1(x)))",
                PRE_2,
            ),
        },
    ),
    Mistake(
        "first-row-of-attn",
        "Every row gets what attention found for row 0, as when its result is indexed with `[0]`. "
        "`attn` returns one tensor, not a pair.",
        {"self.attn(self.ln1(x))": "self.attn(self.ln1(x))[0]"},
    ),
    Mistake(
        "residual-detached",
        "The values are right, but the residual is cut off from autograd. Carrying the gradient round"
        " the sublayer is what it is for.",
        {"x + self.attn": "x.detach() + self.attn"},
    ),
]

POST_1, POST_2 = "N1(x + A(x))", "N2(y + F(y))"
MISTAKES["PostNormBlock"] = [
    Borrow("Block", [it.id for it in PARTS]),
    *INLINE,
    *wiring(
        "self.ln1(x + self.attn(x))",
        "self.ln2(x + self.ffn(x))",
        {
            "pre-norm": (
                "This is the pre-norm `Block`: each norm comes before its sublayer. "
                "Here it comes after the residual sum.",
                PRE_1,
                PRE_2,
            ),
            "attn-pre-norm": (
                "`ln1` comes before `attn`, as in `Block`. Here it comes after the residual sum.",
                PRE_1,
                POST_2,
            ),
            "ffn-pre-norm": (
                "`ln2` comes before `ffn`, as in `Block`. Here it comes after the residual sum.",
                POST_1,
                PRE_2,
            ),
            "outputs-normalised": (
                "Each norm acts on its sublayer's output alone, before the sum. "
                "It is the sum that is normalised.",
                "x + N1(A(x))",
                "y + N2(F(y))",
            ),
            "attn-output-normalised": (
                "`ln1` acts on the output of `attn` alone. It is the sum that is normalised.",
                "x + N1(A(x))",
                POST_2,
            ),
            "ffn-output-normalised": (
                "`ln2` acts on the output of `ffn` alone. It is the sum that is normalised.",
                POST_1,
                "y + N2(F(y))",
            ),
            "normalised-before-the-sum": (
                "The stream is normalised before each sublayer and its sum. "
                "Here the norm comes after the sum.",
                "N1(x) + A(N1(x))",
                "N2(y) + F(N2(y))",
            ),
            "stream-normalised-alone": (
                "Each norm acts on the stream alone, and the sublayer's output is added afterwards. "
                "It is the sum that is normalised.",
                "N1(x) + A(x)",
                "N2(y) + F(y)",
            ),
            "norms-on-both-sides": (
                "Each norm is applied twice, before the sublayer and after the sum. "
                "Here a sublayer reads the stream directly.",
                f"N1({PRE_1})",
                f"N2({PRE_2})",
            ),
            "no-residuals": (
                f"Neither sublayer has a residual: for each, {REPLACED}",
                "N1(A(x))",
                "N2(F(y))",
            ),
            "no-attn-residual": (f"`attn` has no residual: {REPLACED}", "N1(A(x))", POST_2),
            "no-ffn-residual": (f"`ffn` has no residual: {REPLACED}", POST_1, "N2(F(y))"),
            "old-residual": (OLD_STREAM, POST_1, "N2(x + F(y))"),
            "residual-skips-ln1": (
                "The second residual carries the sum from before `ln1`. "
                "The normalised sum is the new stream.",
                "x + A(x)",
                "N2(y + F(N1(y)))",
            ),
            "ffn-reads-the-input": (
                "`ffn` reads the block's input. It should read the stream as it stands after `ln1`.",
                POST_1,
                "N2(y + F(x))",
            ),
            "ln1-twice": ("`ln1` serves after both sums, so `ln2` is never used.", POST_1, "N1(y + F(y))"),
            "ln2-twice": ("`ln2` serves after both sums, so `ln1` is never used.", "N2(x + A(x))", POST_2),
            "norms-swapped": (
                "`ln1` and `ln2` have changed places. `ln1` goes with `attn`.",
                "N2(x + A(x))",
                "N1(y + F(y))",
            ),
            "no-norms": ("Neither sum is normalised.", "x + A(x)", "y + F(y)"),
            "no-ln1": ("The sum after `attn` is not normalised: `ln1` is never applied.", "x + A(x)", POST_2),
            "ffn-reads-the-raw-sum": (
                "`ffn` reads the sum from before `ln1`. The normalised sum is the new stream.",
                "x + A(x)",
                "N2(N1(y) + F(y))",
            ),
            "both-norms-last": (
                "Both norms come at the end. `ln1` belongs after the first sum, before `ffn` reads it.",
                "x + A(x)",
                "N2(N1(y + F(y)))",
            ),
            "no-ln2": ("The sum after `ffn` is not normalised: `ln2` is never applied.", POST_1, "y + F(y)"),
            "ffn-first": (
                "`ffn` comes before `attn`. The stream meets attention first.",
                "N2(x + F(x))",
                "N1(y + A(y))",
            ),
            "ffn-first-with-ln1": (
                "`ffn` comes before `attn`. The stream meets attention first.",
                "N1(x + F(x))",
                "N2(y + A(y))",
            ),
            "no-ffn": ("Nothing from `ffn` reaches the output.", POST_1, "N2(y)"),
            "no-attn": (
                "Nothing from `attn` reaches the output, so no token hears from another.",
                "x",
                "N2(x + F(x))",
            ),
            "own-dropout": (OWN_DROPOUT, "N1(x + " + DROP.format("A(x)") + ")", POST_2),
            "adds-in-place": (
                "You add to `x` in place, as `+=` does. "
                "That changes the caller's tensor, which the backward pass still needs.",
                "N1(x.add_(A(x)))",
                POST_2,
            ),
        },
    ),
]
