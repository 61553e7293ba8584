"""Lesson 12."""

from solutions.mistakes import Borrow, Mistake, Mistakes

ADJUST = "q, k = self.adjust(q), self.adjust(k)"
SPLIT = "split_heads(part, self.n_head)"
SPEEDS = "-torch.arange(0, D, 2, device=x.device) / D"
TURNED = "[first * cos - second * sin, first * sin + second * cos]"
MEAN_SQUARE = "(x * x).mean(dim=-1, keepdim=True)"
HIDDEN = "F.relu(self.up(x)).square()"
ZERO_DOWN = "nn.init.zeros_(self.down.weight)"
PAD = "F.pad(borrowed, (0, 0, 1, -1))"
SCALED = "matrix / (matrix.norm() + 1e-7)"
VELOCITY = 'group["momentum"] * state.get("velocity", 0) + weight.grad'
AHEAD = 'weight.grad + group["momentum"] * state["velocity"]'

MISTAKES: Mistakes = {}

MISTAKES["FusedAttention"] = [
    Mistake(
        "not-causal",
        "Every position attends to the whole text, later tokens included. "
        "The kernel masks nothing unless asked.",
        {", is_causal=True": ""},
    ),
    Mistake(
        "mask-reversed",
        "Each position attends to itself and to later tokens. It should see itself and earlier ones.",
        {"is_causal=True": "attn_mask=x.new_ones(x.shape[1], x.shape[1]).bool().triu()"},
    ),
    Mistake(
        "mask-inverted",
        "Each position attends only to later tokens. "
        "In the kernel's mask, as in this course, True means allowed.",
        {"is_causal=True": "attn_mask=x.new_ones(x.shape[1], x.shape[1]).bool().triu(1)"},
    ),
    Mistake(
        "mask-of-numbers",
        "Your mask holds ones and zeros as floats, which the kernel adds to the scores, so later tokens "
        "are still seen. Only a bool mask hides them.",
        {"is_causal=True": "attn_mask=x.new_ones(x.shape[1], x.shape[1]).tril()"},
    ),
    Mistake(
        "scaled-twice",
        "Your scores are divided by D, which is √D twice over. The kernel does the scaling by itself.",
        {"is_causal=True": "is_causal=True, scale=1 / q.shape[-1]"},
    ),
    Mistake(
        "no-scale",
        "Your scores are not divided by √D, so the weights come out too sharp.",
        {"is_causal=True": "is_causal=True, scale=1.0"},
    ),
    Mistake(
        "scale-by-width",
        "Your scores are divided by √C, the model's width. Each dot product has only D terms.",
        {"is_causal=True": "is_causal=True, scale=x.shape[-1] ** -0.5"},
    ),
    Mistake(
        "heads-not-split",
        "All C channels attend together as one head, whatever n_head is. "
        "The kernel does not split them for you.",
        {SPLIT: "split_heads(part, 1)"},
    ),
    Mistake(
        "heads-after-time",
        "The kernel gets (B, T, H, D), so the heads of one token attend to each other. "
        "It treats the second axis from the end as time.",
        {SPLIT: f"{SPLIT}.transpose(1, 2)", "merge_heads(out)": "out.flatten(2)"},
    ),
    Mistake(
        "split-by-reshape",
        "Your heads are cut by a reshape straight to (B, H, T, D), which mixes up positions and heads.",
        {SPLIT: "part.reshape(x.shape[0], self.n_head, x.shape[1], -1)"},
    ),
    Mistake(
        "merge-by-reshape",
        "Your heads are joined by a reshape straight from (B, H, T, D), which mixes up positions and heads.",
        {"merge_heads(out)": "out.reshape(x.shape)"},
    ),
    Mistake(
        "qkv-by-head",
        "You read `qkv`'s output as q, k and v for head 0, then for head 1, as some models do. "
        "Here all the queries come first, then all the keys, then all the values.",
        {SPLIT: "part", "self.qkv(x).chunk": "split_heads(self.qkv(x), self.n_head).chunk"},
    ),
    Mistake(
        "queries-and-keys-swapped",
        "Your queries and keys have changed places. The first third of `qkv`'s output is the queries.",
        {"attention(q, k, v": "attention(k, q, v"},
    ),
    Mistake(
        "no-proj",
        "The joined heads are returned as they are. They never pass through `proj`.",
        {"self.proj(merge_heads(out))": "merge_heads(out)"},
    ),
    Mistake(
        "adjust-unused",
        "`adjust` has no effect on your result. It returns a new tensor, which must replace the old one.",
        {ADJUST: "pass"},
    ),
    Mistake(
        "adjust-queries-only",
        "Only the queries pass through `adjust`. The keys must too.",
        {ADJUST: "q = self.adjust(q)"},
    ),
    Mistake(
        "adjust-keys-only",
        "Only the keys pass through `adjust`. The queries must too.",
        {ADJUST: "k = self.adjust(k)"},
    ),
    Mistake(
        "adjust-values",
        "The values pass through `adjust` as well. "
        "It is meant to change where heads look, not what they carry.",
        {ADJUST: "q, k, v = map(self.adjust, (q, k, v))"},
    ),
    Mistake(
        "adjust-before-split",
        "`adjust` gets all C channels at once, before the heads are split. It works on (B, H, T, D).",
        {ADJUST: "q, k = (split_heads(self.adjust(merge_heads(it)), self.n_head) for it in (q, k))"},
    ),
    Mistake(
        "adjust-always-called",
        "You call `adjust` even when it is None, which means that there is nothing to adjust.",
        {"self.adjust is not None": "True"},
    ),
]

MISTAKES["rotate_by_position"] = [
    Mistake(
        "neighbouring-pairs",
        "You pair neighbouring channels, 2i with 2i + 1. That is the convention of the first paper on rotary "
        "positions. Here channel i goes with channel i + D/2.",
        {
            "x.chunk(2, dim=-1)": "x[..., 0::2], x[..., 1::2]",
            f"torch.cat({TURNED}, dim=-1)": f"torch.stack({TURNED}, dim=-1).flatten(-2)",
        },
    ),
    Mistake(
        "halves-interleaved",
        "The turned values are right, but they alternate. "
        "All of the first half comes first, then the second.",
        {f"torch.cat({TURNED}, dim=-1)": f"torch.stack({TURNED}, dim=-1).flatten(-2)"},
    ),
    Mistake(
        "turns-backwards",
        "Each pair turns by the right angle in the opposite direction. Look at the signs of the two sines.",
        {TURNED: "[first * cos + second * sin, second * cos - first * sin]"},
    ),
    Mistake(
        "no-minus",
        "Both sine terms are added, which stretches a pair where it should turn it. One has a minus sign.",
        {"cos - second": "cos + second"},
    ),
    Mistake(
        "sine-and-cosine-swapped",
        "Sine and cosine have changed places. At position 0 the angle is 0, and nothing should move.",
        {"cos, sin = ": "sin, cos = "},
    ),
    Mistake(
        "first-half-overwritten",
        "Your second half is worked out from the first half after that has been turned. "
        "Both need the original.",
        {"first * sin + second": "(first * cos - second * sin) * sin + second"},
    ),
    Mistake(
        "exponent-halved",
        "Your exponent is -i/D where it should be -2i/D, so all pairs but the first turn too fast.",
        {SPEEDS: f"{SPEEDS} / 2"},
    ),
    Mistake(
        "exponent-doubled",
        "Your exponent is -4i/D, so all pairs but the first turn too slowly. "
        "Counting 0, 2, 4 gives 2i already.",
        {SPEEDS: f"{SPEEDS} * 2"},
    ),
    Mistake(
        "exponent-positive",
        "Your exponent has lost its minus sign, so later pairs turn faster where they should turn "
        "more slowly.",
        {"-torch.arange": "torch.arange"},
    ),
    Mistake(
        "positions-from-one",
        "Your positions count from 1. The first is position 0, which does not turn.",
        {"torch.arange(T, ": "torch.arange(1, T + 1, "},
    ),
    Mistake("base-ignored", "Your angles always use 10000, whatever `base` is.", {"base ** ": "10000.0 ** "}),
]

MISTAKES["rms_normalize"] = [
    Mistake(
        "centred",
        "You subtract the mean first, as layer norm does. RMS norm only divides.",
        {"mean_square = ": "x = x - x.mean(dim=-1, keepdim=True)\n    mean_square = "},
    ),
    Mistake(
        "variance",
        "You divide by the spread around the mean. The root mean square is measured from zero.",
        {MEAN_SQUARE: "x.var(dim=-1, keepdim=True, correction=0)"},
    ),
    Mistake(
        "sample-variance",
        "You divide by the sample standard deviation, which is measured from the mean and counts C - 1. "
        "The root mean square is measured from zero.",
        {MEAN_SQUARE: "x.var(dim=-1, keepdim=True)"},
    ),
    Mistake(
        "sum-of-squares",
        "You divide by the vector's length, so the entries come out √C times too small. "
        "It is a mean of squares.",
        {").mean(": ").sum("},
    ),
    Mistake(
        "square-of-mean",
        "You square the mean. It should be the mean of the squares.",
        {MEAN_SQUARE: "x.mean(dim=-1, keepdim=True) ** 2"},
    ),
    Mistake(
        "no-root",
        "You divide by the mean square itself, without its root.",
        {"torch.rsqrt(": "torch.reciprocal("},
    ),
    Mistake(
        "multiplies",
        "You multiply by the root mean square where you should divide. `rsqrt` is already one over the root.",
        {"torch.rsqrt(": "torch.sqrt("},
    ),
    Mistake(
        "one-mean",
        "The whole tensor is divided by one number. Each vector along the last axis needs its own.",
        {"mean(dim=-1, keepdim=True)": "mean()"},
    ),
    Mistake(
        "first-axis",
        "Your mean runs down the first axis, across different vectors. It belongs on the last.",
        {"dim=-1": "dim=0"},
    ),
    Mistake(
        "axis-dropped",
        "Your mean loses its axis, so it no longer lines up with the vector that it came from.",
        {", keepdim=True": ""},
    ),
    Mistake("no-eps", "`eps` is never added, so a vector of zeros gives NaN.", {" + eps": ""}),
    Mistake(
        "eps-outside-root",
        "You add `eps` after taking the root. It goes under the root, which matters for small vectors.",
        {"* torch.rsqrt(mean_square + eps)": "/ (mean_square.sqrt() + eps)"},
    ),
    Mistake("eps-ignored", "You always add 1e-6, whatever `eps` is.", {"+ eps": "+ 1e-6"}),
]

MISTAKES["SquaredReluFeedForward"] = [
    Mistake("no-square", "What the ReLU lets through is not squared.", {".square()": ""}),
    Mistake(
        "square-first",
        "Negative hidden values come through as their squares. They must be cut off before any squaring.",
        {HIDDEN: "self.up(x).square()"},
    ),
    Mistake(
        "square-after-down",
        "You square the output of `down`. The square belongs on the hidden values, before it.",
        {".square()": "", "self.down(hidden)": "self.down(hidden).square()"},
    ),
    Mistake(
        "gelu", "Your gate is lesson 5's GELU. This one is a squared ReLU.", {HIDDEN: "F.gelu(self.up(x))"}
    ),
    Mistake(
        "adds-input",
        "You add the input to the result. The block makes the residual sum, so it would be added twice.",
        {"self.down(hidden)": "x + self.down(hidden)"},
    ),
    Mistake(
        "random-start",
        "`down` starts random, so a new block adds noise to the residual stream. "
        "Its own weight must be zeroed.",
        {ZERO_DOWN: "pass"},
    ),
    Mistake(
        "both-zero",
        "`up` starts at zero as well as `down`. Such a module never learns: `up` must stay random.",
        {ZERO_DOWN: f"{ZERO_DOWN}, nn.init.zeros_(self.up.weight)"},
    ),
    Mistake(
        "up-zero",
        "`up` starts at zero and `down` random. It should be the other way round.",
        {ZERO_DOWN: "nn.init.zeros_(self.up.weight)"},
    ),
    Mistake(
        "zeroed-under-autograd",
        "Autograd refuses an in-place change to a parameter while it is watching. A starting value "
        "is set without gradients, as the functions in `nn.init` do.",
        {ZERO_DOWN: "self.down.weight.zero_()"},
    ),
]

MISTAKES["token_shift"] = [
    Mistake(
        "wraps-round",
        "Position 0 receives the channels of the last position, so the model can read ahead. "
        "It should get zeros.",
        {PAD: "borrowed.roll(1, dims=1)"},
    ),
    Mistake(
        "from-the-future",
        "Each position receives the channels of the next one, which gives the answer away. "
        "Take the one before.",
        {"(0, 0, 1, -1)": "(0, 0, -1, 1)"},
    ),
    Mistake(
        "first-position-kept",
        "Position 0 keeps its own second half. There is no position before it, so it should get zeros.",
        {PAD: "torch.cat([borrowed[:, :1], borrowed[:, :-1]], dim=1)"},
    ),
    Mistake(
        "first-position-blanked",
        "Position 0 gets its zeros, but no later position receives anything from the one before it.",
        {PAD: "F.pad(borrowed[:, 1:], (0, 0, 1, 0))"},
    ),
    Mistake(
        "shifts-channels",
        "Your shift moves values along the channels, not along time. Padding lists the last axis first.",
        {"(0, 0, 1, -1)": "(1, -1)"},
    ),
    Mistake(
        "shifts-batch",
        "Your shift moves values along the batch, from one text into the next. Time is axis 1.",
        {"(0, 0, 1, -1)": "(0, 0, 0, 0, 1, -1)"},
    ),
    Mistake(
        "all-shifted",
        "Every channel is shifted, so a token no longer sees itself. The first half stays where it is.",
        {"[own, ": "[F.pad(own, (0, 0, 1, -1)), "},
    ),
    Mistake(
        "other-half",
        "You shift the first half of the channels, as some models do. Here the second half moves.",
        {PAD: "borrowed", "[own, ": "[F.pad(own, (0, 0, 1, -1)), "},
    ),
    Mistake(
        "odd-rounded-up",
        "With an odd C, your middle channel stays where it is. "
        "The shifted part starts at C // 2, rounded down.",
        {"[C // 2, C - C // 2]": "[C - C // 2, C // 2]"},
    ),
    Mistake(
        "first-position-smeared",
        "Every later position receives the channels of position 0. Are you writing into the tensor "
        "that you read from? Then each copy overwrites the next one's source.",
        {PAD: "F.pad(borrowed[:, :1].expand_as(borrowed), (0, 0, 1, -1))"},
    ),
]

MISTAKES["newton_schulz"] = [
    Mistake(
        "not-scaled",
        "The matrix is not scaled first. The polynomial sends singular values well above 1 off to infinity.",
        {SCALED: "matrix"},
    ),
    Mistake(
        "norm-without-root",
        "You divide by the sum of the squares, without its root.",
        {"matrix.norm()": "matrix.square().sum()"},
    ),
    Mistake(
        "spectral-norm",
        "You divide by the largest singular value, which is slow to find. "
        "Use the root of the sum of squares.",
        {"matrix.norm()": "torch.linalg.matrix_norm(matrix, 2)"},
    ),
    Mistake(
        "norm-by-row",
        "Each row is scaled on its own, which changes the directions. One number scales the whole matrix.",
        {"M > N": "False", "matrix.norm()": "matrix.norm(dim=-1, keepdim=True)"},
    ),
    Mistake(
        "no-eps", "A matrix of zeros gives NaN, because nothing is added to the divisor.", {" + 1e-7": ""}
    ),
    Mistake(
        "eps-under-root",
        "Your 1e-7 is under the root, where it outweighs a small gradient. It is added after the root.",
        {"matrix.norm() + 1e-7": "(matrix.square().sum() + 1e-7).sqrt()"},
    ),
    Mistake(
        "scaled-every-round",
        "You scale the matrix again in every round, which undoes the growth. Scale it once, at the start.",
        {"gram = x @": "x = x / (x.norm() + 1e-7)\n        gram = x @"},
    ),
    Mistake(
        "entrywise-square",
        "You square X Xᵀ entry by entry. Its square here is a matrix product.",
        {"torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)": "-4.775 * gram + 2.0315 * gram**2"},
    ),
    Mistake("middle-term-added", "Your middle term is added. It has a minus sign.", {"-4.775": "4.775"}),
    Mistake(
        "product-not-renewed",
        "X Xᵀ is worked out once, from the starting matrix. Each round needs that of the current X.",
        {"for _ in": "gram = x @ x.T\n    for _ in", "gram = x @ x.T  #": "#"},
    ),
    Mistake(
        "one-round",
        "Your result is that of a single round. Each of the `steps` rounds starts from the one before.",
        {"range(steps)": "range(min(steps, 1))"},
    ),
    Mistake(
        "steps-ignored", "You always make five rounds, whatever `steps` is.", {"range(steps)": "range(5)"}
    ),
    Mistake("round-short", "You make one round fewer than `steps`.", {"range(steps)": "range(steps - 1)"}),
    Mistake("round-over", "You make one round more than `steps`.", {"range(steps)": "range(steps + 1)"}),
    Mistake(
        "left-transposed",
        "A tall matrix comes back transposed. The result has the shape of the input.",
        {"steps).T": "steps)"},
    ),
]

MISTAKES["Muon"] = [
    Mistake(
        "uphill",
        "Your step goes along the gradient, which raises the loss. It should go against it.",
        {"weight.sub_": "weight.add_"},
    ),
    Mistake(
        "weight-not-changed",
        "`step()` leaves the weights as they were. "
        "Giving a name to a new tensor does not change the old one.",
        {"weight.sub_": "weight.sub"},
    ),
    Mistake(
        "tracked-update",
        "Autograd refuses your change to the weight, because it is watching. "
        "An update is made without gradients.",
        {"    @torch.no_grad()\n": ""},
    ),
    Mistake(
        "not-orthogonalised",
        "Your update never passes through `newton_schulz`, so this is plain momentum.",
        {"newton_schulz(ahead)": "ahead"},
    ),
    Mistake(
        "orthogonalised-first",
        "You pass the gradient through `newton_schulz` and add the momentum afterwards. It comes last.",
        {
            VELOCITY: VELOCITY.replace("weight.grad", "newton_schulz(weight.grad)"),
            AHEAD: AHEAD.replace("weight.grad", "newton_schulz(weight.grad)"),
            "newton_schulz(ahead)": "ahead",
        },
    ),
    Mistake(
        "no-memory",
        "Every step behaves like a first step. The velocity must be stored, and used again by the next one.",
        {"self.state[weight]": "{}"},
    ),
    Mistake(
        "no-look-ahead",
        "You step along the new velocity itself, which is ordinary momentum. "
        "Looking ahead from the old velocity comes to the same. Muon looks ahead from the new one.",
        {AHEAD: 'state["velocity"]'},
    ),
    Mistake(
        "averaged-velocity",
        "Your velocity takes only 1 - momentum of each gradient, as Adam's does. Here it takes all of it.",
        {"0) + weight.grad": '0) + (1 - group["momentum"]) * weight.grad'},
    ),
    Mistake(
        "velocity-never-fades",
        "Your velocity is the plain sum of all gradients so far. "
        "The old velocity is multiplied by the momentum.",
        {'group["momentum"] * state.get': "state.get"},
    ),
    Mistake(
        "velocity-is-grad",
        "Your first velocity is the `grad` tensor itself, so it changes when the next gradient is "
        "written there.",
        {VELOCITY: f'{VELOCITY} if "velocity" in state else weight.grad'},
    ),
    Mistake(
        "grad-overwritten",
        "Your look-ahead is written into `grad` itself. `step()` must leave the gradients as they are.",
        {AHEAD: 'weight.grad.add_(group["momentum"] * state["velocity"])'},
    ),
    Mistake(
        "no-size-factor",
        "Your update lacks the factor 0.2 √max(M, N).",
        {"0.2 * math.sqrt(max(weight.shape))": "1"},
    ),
    Mistake("no-fifth", "Your update is five times too large: the factor 0.2 is missing.", {"0.2 * ": ""}),
    Mistake("no-root", "Your update grows with max(M, N) itself, not with its root.", {"math.sqrt(": "("}),
    Mistake(
        "smaller-side", "Your factor uses the smaller of M and N. It takes the larger.", {"max(": "min("}
    ),
    Mistake(
        "rate-fixed",
        "You keep using the rate given to the constructor, so a schedule would do nothing. "
        "Each group holds its own.",
        {'group["lr"] *': 'self.defaults["lr"] *'},
    ),
    Mistake(
        "momentum-fixed",
        "You keep using the momentum given to the constructor. Each group holds its own.",
        {
            VELOCITY: VELOCITY.replace("group", "self.defaults"),
            AHEAD: AHEAD.replace("group", "self.defaults"),
        },
    ),
    Mistake(
        "settings-fixed",
        "You keep using the rate and momentum given to the constructor, so a schedule would do nothing. "
        "Each group holds its own.",
        {"state = self.state[weight]": "state, group = self.state[weight], self.defaults"},
    ),
    Mistake(
        "first-group-only",
        "Only the first of `param_groups` is updated.",
        {"in self.param_groups": "in self.param_groups[:1]"},
    ),
    Mistake(
        "stops-at-none",
        "A weight with no `grad` ends your loop, so the weights after it are not updated.",
        {"continue": "break"},
    ),
    Mistake(
        "none-not-skipped",
        "You compute with a `grad` that is None. "
        "A weight that took no part in the loss has none, and is skipped.",
        {"weight.grad is None": "False"},
    ),
    Borrow("newton_schulz", ["not-scaled", "entrywise-square"]),
]
