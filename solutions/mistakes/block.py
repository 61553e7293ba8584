"""Lesson 5."""

from solutions.mistakes import Borrow, Mistake, Mistakes
from solutions.mistakes.dropout import misdropping

MISTAKES: Mistakes = {}

MEAN, VARIANCE = "x.mean(dim=-1, keepdim=True)", "centred.square().mean(dim=-1, keepdim=True)"
SCALE = "* torch.rsqrt(variance + self.eps)"
UNBIASED = (
    "Your variance divides by C - 1, as `var` and `std` do by default. Layer norm uses the biased one, "
    "which divides by C."
)
OUTSIDE = "`eps` is added outside the root, to the standard deviation. It belongs inside, with the variance."
UNREGISTERED = (
    "`weight` and `bias` are not parameters of your module. A plain tensor or a buffer is never trained, "
    "and neither is the result of an operation on a parameter."
)


def over(axes: str) -> dict[str, str]:
    return {MEAN: f"x.mean({axes}, keepdim=True)", VARIANCE: f"centred.square().mean({axes}, keepdim=True)"}


MISTAKES["LayerNorm"] = [
    Mistake("unbiased-variance", UNBIASED, {VARIANCE: "x.var(-1, keepdim=True)"}),
    Mistake("eps-outside-the-root", OUTSIDE, {SCALE: "/ (variance.sqrt() + self.eps)"}),
    Mistake(
        "unbiased-and-eps-outside",
        f"{UNBIASED} Also, {OUTSIDE}",
        {SCALE: "/ (x.std(-1, keepdim=True) + self.eps)"},
    ),
    Mistake(
        "no-eps",
        "`eps` has no effect on the variance, so a constant vector is divided by zero.",
        {"variance + self.eps": "variance"},
    ),
    Mistake(
        "eps-fixed",
        "You use a fixed `eps`, not the one that the constructor is given.",
        {"self.eps = eps": "self.eps = 1e-5"},
    ),
    Mistake(
        "another-eps-fixed",
        "You use a fixed `eps`, not the one that the constructor is given.",
        {"self.eps = eps": "self.eps = 1e-6"},
    ),
    Mistake("another-default-eps", "Your default `eps` is not 1e-5.", {"1e-5": "1e-6"}),
    Mistake(
        "eps-subtracted",
        "`eps` is subtracted from the variance, which can make it negative.",
        {"+ self.eps": "- self.eps"},
    ),
    Mistake(
        "eps-as-a-floor",
        "You use `eps` as a lower limit for the variance. It is always added to it.",
        {"variance + self.eps": "variance.clamp(min=self.eps)"},
    ),
    Mistake("eps-squared", "You add the square of `eps` to the variance.", {"+ self.eps": "+ self.eps**2"}),
    Mistake(
        "eps-after-dividing",
        "`eps` is added to the quotient, after the division. It belongs inside the root: check your brackets.",
        {f"centred {SCALE}": "(centred * torch.rsqrt(variance) + self.eps)"},
    ),
    Mistake(
        "no-root", "You divide by the variance, not by its square root.", {SCALE: "/ (variance + self.eps)"}
    ),
    Mistake(
        "root-twice",
        "You take the root of the standard deviation, which is already the root of the variance.",
        {"variance + self.eps": "variance.sqrt() + self.eps"},
    ),
    Mistake(
        "root-twice-and-unbiased",
        f"You take the root of the standard deviation, which is already a root. {UNBIASED}",
        {VARIANCE: "x.std(-1, keepdim=True)"},
    ),
    Mistake(
        "times-the-spread",
        "You multiply by the standard deviation, where you should divide.",
        {"rsqrt": "sqrt"},
    ),
    Mistake(
        "not-scaled", "You subtract the mean, but never divide by the standard deviation.", {f" {SCALE}": ""}
    ),
    Mistake(
        "variance-summed",
        "Your variance is the sum of the squares, not their mean.",
        {"square().mean": "square().sum"},
    ),
    Mistake(
        "rms-norm",
        "The mean is never subtracted. That makes this RMS norm, which Llama uses. GPT-2's layer norm centres first.",
        {f" - {MEAN}": ""},
    ),
    Mistake(
        "mean-left-in",
        "Your variance is right, but the mean is not subtracted from the output.",
        {"return centred": "return x"},
    ),
    Mistake(
        "variance-about-zero",
        "Your variance is the mean square of `x` itself. It should measure distance from the mean.",
        {"centred.square()": "x.square()"},
    ),
    Mistake(
        "brackets-missing",
        "Only the mean is divided by the standard deviation: division binds more tightly than subtraction.",
        {f"centred {SCALE}": f"(x - {MEAN} {SCALE})"},
    ),
    Mistake(
        "over-the-batch",
        "You standardise along the first axis, across the batch, as batch norm does. Layer norm works within each vector.",
        over("0"),
    ),
    Mistake(
        "over-axis-1",
        "You standardise along axis 1. In (B, T, C) that runs across the tokens, and lets the future in. "
        "Each vector along the last axis is treated on its own.",
        over("1"),
    ),
    Mistake(
        "over-time",
        "You standardise across the tokens, which lets the future in. Each vector along the last axis is treated on its own.",
        over("-2"),
    ),
    Mistake(
        "over-axis-1-and-unbiased",
        f"You standardise along axis 1, which in (B, T, C) runs across the tokens, not within one. {UNBIASED}",
        {MEAN: "x.mean(1, keepdim=True)", VARIANCE: "x.var(1, keepdim=True)"},
    ),
    Mistake(
        "over-batch-and-time",
        "You standardise each channel across all the tokens of the batch, as batch norm does. "
        "Layer norm works within each vector.",
        over("tuple(range(x.dim() - 1))"),
    ),
    Mistake(
        "over-time-and-channels",
        "You standardise over the last two axes together, so the tokens share one mean. Each has its own.",
        over("(-2, -1)"),
    ),
    Mistake(
        "over-everything",
        "You use one mean and one variance for the whole tensor. Each vector has its own.",
        over("None"),
    ),
    Mistake(
        "one-mean",
        "You subtract one mean, that of the whole tensor. Each vector has its own.",
        {MEAN: "x.mean()", VARIANCE: "x.var(-1, False, True)"},
    ),
    Mistake(
        "one-variance",
        "You use one variance, that of the whole tensor. Each vector has its own.",
        {VARIANCE: "x.var(unbiased=False)"},
    ),
    Mistake(
        "over-axis-2",
        "You standardise along axis 2, which is the last one only when there are exactly three.",
        over("2"),
    ),
    Mistake(
        "axis-not-kept",
        "The mean or the variance has lost its last axis. Broadcasting pairs axes from the right, so it no "
        "longer lines up with the vectors that it came from.",
        {MEAN: "x.mean(-1)", VARIANCE: "x.var(-1, False)"},
    ),
    Mistake("weight-unused", "`weight` never reaches the output.", {" * self.weight": ""}),
    Mistake("bias-unused", "`bias` never reaches the output.", {" + self.bias": ""}),
    Mistake(
        "neither-used",
        "You standardise, but never apply `weight` and `bias`.",
        {" * self.weight + self.bias": ""},
    ),
    Mistake(
        "bias-before-weight",
        "The bias is added before the weight is applied, so it is scaled too. It comes last.",
        {"+ self.bias": "+ self.bias * self.weight"},
    ),
    Mistake(
        "weight-and-bias-swapped",
        "You multiply by `bias` and add `weight`.",
        {"self.weight + self.bias": "self.bias + self.weight"},
    ),
    Mistake(
        "unregistered",
        UNREGISTERED,
        {
            "nn.Parameter(torch.ones(n_embd))": "torch.ones(n_embd)",
            "nn.Parameter(torch.zeros(n_embd))": "torch.zeros(n_embd)",
        },
    ),
    Mistake(
        "gamma-and-beta",
        "Your parameters are named `gamma` and `beta`, as in the paper. Weights are loaded by name, "
        "so here they must be `weight` and `bias`.",
        {"self.weight =": "self.gamma =", "self.bias =": "self.beta ="},
    ),
    Mistake(
        "weight-starts-wrong",
        "`weight` does not start at ones. A new norm should pass on the standardised vector as it is.",
        {"torch.ones": "torch.zeros"},
    ),
    Mistake(
        "bias-starts-wrong",
        "`bias` does not start at zeros. A new norm should pass on the standardised vector as it is.",
        {"torch.zeros": "torch.ones"},
    ),
    Mistake(
        "statistics-detached",
        "The values are right, but the mean and the variance are cut off from autograd. They depend on `x` too, "
        "so the gradient is wrong without them.",
        {MEAN: f"{MEAN}.detach()", VARIANCE: f"{VARIANCE}.detach()"},
    ),
    Mistake(
        "centres-in-place",
        "You subtract the mean in place, as `-=` does, so the caller's tensor is different afterwards.",
        {f"x - {MEAN}": f"x.sub_({MEAN})"},
    ),
]

GATED, FACTOR = "0.5 * x * (1 + torch.tanh(inner))", "math.sqrt(2 / math.pi)"
CONSTANT = "The constant in front of x³ is mistyped. Compare it with the statement, digit by digit."
MISTAKES["gelu"] = [
    Mistake(
        "erf-form",
        "This is the exact GELU, defined with `erf`, which is also PyTorch's default. GPT-2 was trained with "
        "the tanh form, which differs from it by up to 0.0005.",
        {"torch.tanh(inner)": "torch.erf(x / math.sqrt(2))"},
    ),
    Mistake(
        "sigmoid-form",
        "This is another approximation of GELU, x times the sigmoid of 1.702x. GPT-2 uses the tanh form.",
        {GATED: "x * torch.sigmoid(1.702 * x)"},
    ),
    Mistake(
        "relu",
        "The activation is ReLU, which is 0 for every negative input. GELU dips below 0 there.",
        {GATED: "x.relu()"},
    ),
    Mistake(
        "silu",
        "The activation is SiLU, x times the sigmoid of x, which Llama uses. GPT-2 uses GELU.",
        {GATED: "F.silu(x)"},
    ),
    Mistake(
        "no-half", "Your GELU is twice what it should be: the factor of a half is missing.", {"0.5 * ": ""}
    ),
    Mistake(
        "gate-only",
        "You return the gate, which runs from 0 to 1, without multiplying it by x.",
        {"0.5 * x *": "0.5 *"},
    ),
    Mistake(
        "no-one",
        "The 1 that is added to the tanh is missing, so the gate runs from -1 to 1.",
        {"1 + torch": "torch"},
    ),
    Mistake(
        "tanh-subtracted",
        "The tanh is subtracted from 1, so the gate is open for negative inputs.",
        {"1 + torch": "1 - torch"},
    ),
    Mistake(
        "tanh-outside-the-bracket",
        "The tanh is added after the multiplication by x / 2. Check the brackets round 1 + tanh.",
        {GATED: "0.5 * x + torch.tanh(inner)"},
    ),
    Mistake(
        "sigmoid-for-tanh", "You use a sigmoid where the formula has tanh.", {"torch.tanh": "torch.sigmoid"}
    ),
    Mistake("no-cube", "The term in x³ is missing.", {" + 0.044715 * x**3": ""}),
    Mistake("square-for-cube", "The small term has x², where the formula has x³.", {"x**3": "x**2"}),
    Mistake(
        "times-three", "The small term has 3x, where the formula has x³. A power is `**`.", {"x**3": "x * 3"}
    ),
    Mistake(
        "cube-subtracted",
        "The term in x³ is subtracted, where it should be added.",
        {"+ 0.044715": "- 0.044715"},
    ),
    Mistake(
        "constant-cubed",
        "The constant is cubed along with x. Only x is.",
        {"0.044715 * x**3": "(0.044715 * x) ** 3"},
    ),
    Mistake("constant-ten-times", CONSTANT, {"0.044715": "0.44715"}),
    Mistake("constant-a-tenth", CONSTANT, {"0.044715": "0.0044715"}),
    Mistake("constant-short-of-a-4", CONSTANT, {"0.044715": "0.04715"}),
    Mistake("constant-jumbled", CONSTANT, {"0.044715": "0.044175"}),
    Mistake(
        "factor-on-x-alone",
        "√(2/π) multiplies only x. It multiplies the term in x³ too: check your brackets.",
        {"(x + 0.044715 * x**3)": "x + 0.044715 * x**3"},
    ),
    Mistake(
        "factor-without-root",
        "Inside the tanh you multiply by 2/π. Its square root is wanted.",
        {FACTOR: "2 / math.pi"},
    ),
    Mistake(
        "factor-upside-down",
        "Inside the tanh you multiply by √(π/2), where the formula has √(2/π).",
        {"2 / math.pi": "math.pi / 2"},
    ),
    Mistake(
        "root-of-two-alone",
        "Your root covers only the 2. It covers all of 2/π.",
        {FACTOR: "math.sqrt(2) / math.pi"},
    ),
    Mistake(
        "root-of-pi-alone",
        "Your root covers only π. It covers all of 2/π.",
        {FACTOR: "2 / math.sqrt(math.pi)"},
    ),
    Mistake(
        "factor-of-two-pi",
        "Inside the tanh you multiply by √(2π), where the formula has √(2/π).",
        {"2 / math.pi": "2 * math.pi"},
    ),
    Mistake("no-factor", "The factor √(2/π) inside the tanh is missing.", {f"{FACTOR} * ": ""}),
    Mistake(
        "root-of-a-float",
        "`torch.sqrt` takes only tensors, and 2/π is a plain Python number.",
        {"math.sqrt": "torch.sqrt"},
    ),
    Mistake(
        "tanh-of-a-number",
        "A function from `math` takes one number, and you give it a whole tensor.",
        {"torch.tanh": "math.tanh"},
    ),
    Mistake(
        "tanh-overflows",
        "Your tanh is built from exponentials, which overflow on large inputs: infinity over infinity is NaN.",
        {"torch.tanh(inner)": "((2 * inner).exp() - 1) / ((2 * inner).exp() + 1)"},
    ),
]

HIDDEN, OUTPUT = "gelu(self.up(x))", "self.dropout(self.down(hidden))"
MISTAKES["FeedForward"] = [
    Borrow(
        "gelu",
        ["erf-form", "sigmoid-form", "relu", "silu", "no-half", "square-for-cube", "constant-ten-times"],
    ),
    Mistake(
        "no-activation",
        "Nothing acts between `up` and `down`. Two linear layers in a row are just one linear layer.",
        {HIDDEN: "self.up(x)"},
    ),
    Mistake(
        "gelu-first",
        "GELU acts on the input, before `up`. It belongs between the two layers.",
        {HIDDEN: "self.up(gelu(x))"},
    ),
    Mistake(
        "gelu-last",
        "GELU acts after `down`. It belongs between the two layers.",
        {HIDDEN: "self.up(x)", "self.down(hidden)": "gelu(self.down(hidden))"},
    ),
    Mistake(
        "gelu-twice",
        "GELU acts after `down` as well. It belongs only between the two layers.",
        {"self.down(hidden)": "gelu(self.down(hidden))"},
    ),
    Mistake(
        "tanh",
        "The activation is a plain tanh. GELU's tanh form only uses one, inside its gate.",
        {HIDDEN: "self.up(x).tanh()"},
    ),
    Mistake(
        "residual",
        "You add `x` to the result. The residual belongs to the block, which would then add it twice.",
        {OUTPUT: f"x + {OUTPUT}"},
    ),
    Mistake(
        "not-widened",
        "Your hidden layer is C wide. It should be 4C.",
        {"(n_embd, 4 * n_embd)": "(n_embd, n_embd)", "(4 * n_embd, n_embd)": "(n_embd, n_embd)"},
    ),
    Mistake(
        "no-biases",
        "`up` and `down` have no bias. Unlike a head's layers, both should have one.",
        {"4 * n_embd)": "4 * n_embd, False)", "(4 * n_embd, n_embd)": "(4 * n_embd, n_embd, False)"},
    ),
    *misdropping(),
    Mistake(
        "dropout-too-early",
        "Your dropout acts before `down`, and not after it. Some models drop the hidden layer; here it comes last.",
        {OUTPUT: "self.down(self.dropout(hidden))"},
    ),
    Mistake(
        "dropout-earlier-too",
        "Dropout acts before `down` as well as after it. Here it acts once, at the end.",
        {"down(hidden)": "down(self.dropout(hidden))"},
    ),
    Mistake("dropout-twice", "Dropout is applied twice to the output.", {OUTPUT: f"self.dropout({OUTPUT})"}),
    Mistake(
        "dropout-by-token",
        "Your dropout removes whole tokens, as `Dropout1d` and `Dropout2d` do. Every number needs a draw of its own.",
        {OUTPUT: "self.down(hidden) * self.dropout(torch.ones_like(x[..., :1]))"},
    ),
]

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
        "Your norms do not have the default `eps`. Check what you pass them besides the width.",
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
        "size-for-count",
        "`attn` is given a head's size where it takes the number of heads.",
        {"(n_embd, n_head, block_size, dropout)": "(n_embd, n_embd // n_head, block_size, dropout)"},
    ),
    Mistake(
        "heads-one-by-one",
        "`attn` is a `MultiHeadAttention`. The block uses `CausalSelfAttention`, whose weights have other names.",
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
                "You add to `x` in place, as `+=` does. That changes the caller's tensor, which the backward pass still needs.",
                "x.add_(A(N1(x)))",
                PRE_2,
            ),
        },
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
                "This is the pre-norm `Block`: each norm comes before its sublayer. Here it comes after the residual sum.",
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
                "Each norm acts on its sublayer's output alone, before the sum. It is the sum that is normalised.",
                "x + N1(A(x))",
                "y + N2(F(y))",
            ),
            "normalised-before-the-sum": (
                "The stream is normalised before each sublayer and its sum. Here the norm comes after the sum.",
                "N1(x) + A(N1(x))",
                "N2(y) + F(N2(y))",
            ),
            "stream-normalised-alone": (
                "Each norm acts on the stream alone, and the sublayer's output is added afterwards. It is the sum that is normalised.",
                "N1(x) + A(x)",
                "N2(y) + F(y)",
            ),
            "norms-on-both-sides": (
                "Each norm is applied twice, before the sublayer and after the sum. Here a sublayer reads the stream directly.",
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
                "The second residual carries the sum from before `ln1`. The normalised sum is the new stream.",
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
                "You add to `x` in place, as `+=` does. That changes the caller's tensor, which the backward pass still needs.",
                "N1(x.add_(A(x)))",
                POST_2,
            ),
        },
    ),
]
