# %% [markdown]
# # 12 · Speedrun
#
# **Same text, same size of model, same number of steps. How much lower can the loss go?**
#
# Your GPT is built as GPT-2 was in 2019. Since then people have raced each other to train such models in less
# time, with tricks borrowed from newer large models and some of their own. In this lesson you write the
# parts, fit them into your own GPT one at a time, and measure what each one buys. Then the track is yours.

# %% [markdown]
# ## The track
#
# The tales are too easy for a race, so we train on the source code of Python's own library. The `Track` keeps
# the last tenth of it back. An **entry** is a function that gets the other nine tenths and returns a trained
# model. The track times it, and works out its loss on the held-out text.

# %%
from labkit import challenge, corpora
from labkit.inputs import require, whole_number
from labkit.model_surgery import replace_parts
from labkit.progress import working

python_source = corpora.load("python")
track = challenge.Track(python_source)
print(f"{len(track.chars)} distinct characters, so a blind guess costs {math.log(len(track.chars)):.2f} nats")

# %% [markdown]
# Every lap trains your `GPT` with your `train_loop`, for 150 steps at one learning rate. An **upgrade** is a
# function that changes the model first, by replacing some of its parts.


# %%
def adamw_for(model, lr):
    return make_optimizer(model, lr, 0.1)  # a weight decay of 0.1


def entry_with(upgrades, optimizer_for=adamw_for, lr=2.5e-3, steps=150, batch_size=8, n_embd=64):
    def entry(data, vocab_size):
        for name, size in {"steps": steps, "batch_size": batch_size, "n_embd": n_embd}.items():
            whole_number(name, size, 1)
        require(n_embd % 4 == 0, "Make `n_embd` a multiple of 4: two heads, each of an even size.")
        require(lr >= 0, "The learning rate cannot be negative.")
        model = GPT(vocab_size, 64, n_embd, 2, 2)  # block_size, n_embd, n_head, n_layer
        init_weights(model)
        for upgrade in upgrades:
            upgrade(model)
        train_loop(
            model,
            optimizer_for(model, lr),
            lambda: get_batch(data, batch_size, 64),
            lambda step: lr_at(step, lr, lr / 10, min(30, steps // 5), steps),
            steps,
            track.on_step,
        )
        return model

    return entry


track.race("lesson 8", entry_with([]))
track.race("lesson 8, another seed", entry_with([]), seed=1)

# %% [markdown]
# The two laps differ only by luck. Remember the gap between them: a gain of that size proves nothing. The
# first lap may also be slower, since it pays for warming PyTorch up.
#
# **Predict.** Six upgrades are coming: fused attention, rotary positions, new norms, a new feed-forward that
# starts at zero, a token shift, and a new optimiser. Which will lower the loss most? Will any fail to?
#
# ## Fused attention
#
# Your attention makes the `(B, H, T, T)` scores, then a scaled copy, a masked copy, and several more inside
# the softmax. A **fused** kernel does all of that to one small tile at a time, while the tile is in the
# processor's fastest memory, and never stores the square. PyTorch's is `F.scaled_dot_product_attention`. You
# have earned it: from here on it is allowed.

# %% [markdown] exercise="FusedAttention"
# `FusedAttention(n_embd, n_head, adjust=None)` has two linear layers, both **without bias**: `qkv`, from `C` to
# `3C`, and `proj`, from `C` to `C`. `n_head` divides `n_embd`. `forward(x)` maps `(B, T, C)` to `(B, T, C)`, for any `T`.
#
# It computes what lesson 4's `CausalSelfAttention` does without dropout: `qkv` gives all of the queries, then
# the keys, then the values; head `h` holds channels `h*D` to `(h+1)*D - 1` of each; and attention is causal.
#
# One thing is new. `adjust`, if given, is a function from `(B, H, T, D)` to `(B, H, T, D)`. The queries and the keys,
# but not the values, each pass through it once before they are compared. For $j \le i$:
#
# $$\text{scores}[b, h, i, j] = \frac{1}{\sqrt{D}} \sum_d \text{adjust}(q)[b, h, i, d] \cdot \text{adjust}(k)[b, h, j, d]$$
#
# The check judges only the result. For the speed, use `F.scaled_dot_product_attention`, and read its
# documentation to see which steps it does for you.


# %%
def fused(adjust=None):
    def upgrade(model):
        for block in model.blocks.children():
            replace_parts(block, {"attn": FusedAttention(model.token_emb.embedding_dim, 2, adjust)})
            init_weights(block.attn)

    return upgrade


track.race("+ fused attention", entry_with([fused()]))

# %% [markdown]
# Apart from the biases, this is the same mathematics, so any change in the loss is mostly luck. What fusing buys
# is time and memory: a little at `T = 64`, and more as the square grows.
#
# ## Rotary positions
#
# `pos_emb` tells each token where it stands. But a head mostly cares how far *apart* two tokens are, and it has
# to learn "one step back" separately for position 5, position 6, and every other.
#
# Here is a way to get that free. Treat two channels of a query as a point in a plane, and turn it by an angle
# that is proportional to its position. Do the same to the keys. A dot product depends only on the lengths and
# the angle *between* two vectors, so it now sees the difference of the positions and nothing else about them.

# %% [markdown] exercise="rotate_by_position"
# `x` has shape `(..., T, D)`, with any number of leading axes or none, and `D` is even. The result has the same
# shape. Channel `i` of the first half is paired with channel `i + D/2` of the second. For positions `t` from 0,
# and for `i` from 0 to `D/2 - 1`:
#
# $$\text{angle}[t, i] = t \cdot \text{base}^{-2i/D}$$
#
# $$\text{out}[t, i] = x[t, i] \cos(\text{angle}[t, i]) - x[t, i + D/2] \sin(\text{angle}[t, i])$$
#
# $$\text{out}[t, i + D/2] = x[t, i] \sin(\text{angle}[t, i]) + x[t, i + D/2] \cos(\text{angle}[t, i])$$
#
# ```
# With base = 100, the first pair turns by 1 radian
# a position, and the second by 0.1:
#
# x = [[1., 2., 0., 0.],
#      [1., 2., 0., 0.],
#      [1., 2., 0., 0.]]
#
# out = [[ 1.,    2.,    0.,    0.   ],
#        [ 0.540, 1.990, 0.841, 0.200],
#        [-0.416, 1.960, 0.909, 0.397]]
# ```
#
# Some sources pair neighbouring channels instead. That works as well, but it is another convention.

# %% [markdown]
# **Predict.** Put one and the same query at every position, and one key likewise, and rotate them. How will the
# query at position 20 score the keys before it, compared with the query at position 50?

# %%
from labkit.plots.charts import curves

one_query, one_key = torch.randn(2, 16, generator=torch.Generator().manual_seed(3))
turned_scores = rotate_by_position(one_query.repeat(64, 1)) @ rotate_by_position(one_key.repeat(64, 1)).T
for place in (20, 50):
    print(
        f"query at {place}, keys 0, 1 and 2 steps back:",
        *(f"{turned_scores[place, place - back]:.3f}" for back in range(3)),
    )
curves(
    range(64),
    {"Dot product": {f"query at {place}": turned_scores[place] for place in (20, 50)}},
    xlabel="position of the key",
)

# %% [markdown]
# It is one curve, moved along by 30: the solid line's hump at 16 is the dashed line's at 46, and both are four
# steps back from their query. Whatever a head learns about "one step back" now holds at every position, and
# `pos_emb` can go.


# %%
def no_position_table(model):
    zeros = torch.zeros_like(model.pos_emb.weight)
    del model.pos_emb.weight
    model.pos_emb.register_buffer("weight", zeros)  # no longer a parameter, so it stays at zero


track.race("+ rotary positions", entry_with([fused(rotate_by_position), no_position_table]))

# %% [markdown]
# ## RMS norm and QK norm
#
# Layer norm subtracts a mean, divides by a spread, and applies a weight and a bias. The mean and the bias
# turn out to matter little. **RMS norm** drops them. It usually keeps the weight, but ours is just the
# division.

# %% [markdown] exercise="rms_normalize"
# `x` has shape `(..., C)`, and so has the result. Each vector along the last axis is treated on its own:
#
# $$\text{out}[c] = \frac{x[c]}{\sqrt{\text{eps} + \frac{1}{C} \sum_j x[j]^2}}$$
#
# ```
# x = [[ 1.,  2., 2.],      out = [[0.577, 1.155, 1.155],
#      [ 0.,  0., 0.]]             [0.,    0.,    0.   ]]
# ```
#
# Without `F.rms_norm` and `nn.RMSNorm`.

# %% [markdown]
# It has a second use. Nothing stops training from making queries and keys ever longer, until the softmax puts all
# its weight on one key and passes back almost no gradient. **QK norm** normalises both first. Here is how sharp
# attention gets as they grow, with and without it.


# %%
def top_weight(queries_and_keys):
    return f"{attention_scores(*queries_and_keys).softmax(dim=-1).amax(dim=-1).mean():.0%}"


random_pairs = torch.randn(2, 200, 32, generator=torch.Generator().manual_seed(0))
for growth in (1, 3, 10):
    print(
        f"{growth:>2} times as long: the top key of 200 gets {top_weight(growth * random_pairs)} of the weight,",
        end=" ",
    )
    print(f"or {top_weight(rms_normalize(growth * random_pairs))} with QK norm")

# %% [markdown]
# Fit both in: RMS norm for the blocks' layer norms, and QK norm before the rotation.


# %%
class Apply(nn.Module):
    """Functions, one after another, as a layer."""

    def __init__(self, *functions):
        super().__init__()
        self.functions = functions

    def forward(self, x):
        for function in self.functions:
            x = function(x)
        return x


def rms_norms(model):
    for block in model.blocks.children():
        replace_parts(block, {"ln1": Apply(rms_normalize), "ln2": Apply(rms_normalize)})


normed_upgrades = [fused(Apply(rms_normalize, rotate_by_position)), no_position_table, rms_norms]
track.race("+ RMS and QK norm", entry_with(normed_upgrades))

# %% [markdown]
# Expect little from this step, in either direction. QK norm is insurance against a failure of long runs at high
# learning rates, and this run is short. Advice from large models always needs measuring on yours.
#
# ## A better feed-forward, and a better start
#
# GELU takes a cube and a tanh of every hidden number. A **squared ReLU** is cheaper, and has trained faster
# in published tests.
#
# The start matters too. With random output layers, every sublayer begins by adding noise to the residual stream,
# and the first steps go on undoing it. If they start at **zero**, each block begins as the identity, and adds only
# what it has learned.

# %% [markdown] exercise="SquaredReluFeedForward"
# `SquaredReluFeedForward(n_embd)` has two linear layers, both **without bias**: `up`, from `C` to `4C`, and `down`,
# from `4C` to `C`. In a new module, `down`'s weight is all zeros and trainable, and `up`'s is random, as `nn.Linear`
# makes it. `forward(x)` maps `(..., C)` to `(..., C)`:
#
# $$\text{hidden}[j] = \max\big(0, \text{up}(x)[j]\big)^2 \qquad\qquad \text{out} = \text{down}(\text{hidden})$$
#
# Where `up(x)` is `[-2., 0.5, 3., 0.]`, `hidden` is `[0., 0.25, 9., 0.]`.


# %%
def quiet_start(model):
    for block in model.blocks.children():
        replace_parts(block, {"ffn": SquaredReluFeedForward(model.token_emb.embedding_dim)})
        nn.init.zeros_(block.attn.proj.weight)


track.race("+ squared ReLU, zero start", entry_with([*normed_upgrades, quiet_start]))

# %% [markdown] question="why_zero_one_layer"
# `down` starts at zero, and the model learns. If `up` started at zero as well, the feed-forward would never learn
# anything. Explain both, in terms of the gradient that each of the two weights gets in the first steps. If only
# `down` is zero, on which step does `up` first get a gradient that is not zero?

# %% [markdown]
# ## Token shift
#
# The best clues to the next character are this one and the one before. A transformer can reach the one before only
# through a head that has first learned to look there, and that takes many of our 150 steps. So hand it over: let the
# feed-forward read half of its channels from the previous position. It costs no parameters.

# %% [markdown] exercise="token_shift"
# `x` has shape `(B, T, C)`, and so has the result. `C` may be odd.
#
# $$\text{out}[b, t, c] = \begin{cases} x[b, t, c] & \text{if } c < \lfloor C/2 \rfloor \\ x[b, t - 1, c] & \text{if } c \ge \lfloor C/2 \rfloor \text{ and } t > 0 \\ 0 & \text{otherwise} \end{cases}$$
#
# ```
# x = [[[1.,  2.,  3.,  4.],    out = [[[1.,  2., 0., 0.],
#       [5.,  6.,  7.,  8.],            [5.,  6., 3., 4.],
#       [9., 10., 11., 12.]]]           [9., 10., 7., 8.]]]
# ```


# %%
def shifted_input(model):
    for block in model.blocks.children():
        replace_parts(block, {"ln2": Apply(rms_normalize, token_shift)})


all_upgrades = [*normed_upgrades, quiet_start, shifted_input]
track.race("+ token shift", entry_with(all_upgrades))

# %% [markdown]
# ## Muon
#
# AdamW treats a weight matrix as a bag of unrelated numbers. But a matrix is a map, and so is its gradient. Any
# matrix can be written as $U \, \text{diag}(s) \, V^\top$: a set of perpendicular directions going in, a set coming out, and
# a **singular value** $s_i$ for how strongly each pair is linked. In a gradient, a few of these dwarf the rest. A
# step small enough for those few hardly moves the weights in any other direction.
#
# **Muon** keeps the directions and sets every strength to about 1. Finding $U$ and $V$ would be slow, and
# there is no need: $X X^\top X$ has the same directions as $X$, with each $s$ cubed. So a sum of such odd
# powers acts on each singular value alone. Here is one that lifts small values quickly and keeps large ones
# near 1, applied again and again.

# %%
strengths = torch.linspace(0, 1, 500)
lifted, after_rounds = strengths, {}
for round_number in range(1, 6):
    lifted = 3.4445 * lifted - 4.775 * lifted**3 + 2.0315 * lifted**5
    after_rounds[f"after {round_number}"] = lifted
shown_rounds = {name: after_rounds[name] for name in ("after 1", "after 2", "after 5")}
curves(strengths, {"Singular value after some rounds": shown_rounds}, xlabel="singular value at the start")

# %% [markdown]
# After five rounds, nearly every start between 0 and 1 has landed between about 0.7 and 1.2. That is rough, but it
# is good enough, and it takes nothing but matrix products.

# %% [markdown] exercise="newton_schulz"
# `matrix` has shape `(M, N)`, tall, wide or square, and so has the result, $X_\text{steps}$. `steps` is 0 or more.
# The first line brings every singular value down to 1 or less:
#
# $$X_0 = \frac{\text{matrix}}{10^{-7} + \sqrt{\sum_{i, j} \text{matrix}[i, j]^2}}$$
#
# $$X_{n+1} = 3.4445 \, X_n - 4.775 \, (X_n X_n^\top) \, X_n + 2.0315 \, (X_n X_n^\top)^2 \, X_n$$
#
# Products and powers of matrices are matrix products. Work in the dtype of `matrix`.
#
# ```
# matrix = [[3., 0., 0.],
#           [0., 4., 0.]]
#
# steps = 1:  [[1.193, 0.,    0.],
#              [0.,    0.976, 0.]]
#
# steps = 5:  [[0.723, 0.,    0.],
#              [0.,    1.119, 0.]]
# ```

# %% [markdown]
# Try it on a real gradient: that of a feed-forward's `up`, in the model from the last lap.

# %%
lap_model = track.laps["+ token shift"].model
some_code = track.encode(python_source[50_000:50_520]).view(8, 65)
code_loss = cross_entropy(lap_model(some_code[:, :-1]), some_code[:, 1:])
(up_gradient,) = torch.autograd.grad(
    code_loss, lap_model.get_parameter("blocks.0.ffn.up.weight")
)  # (256, 64)
spectra = {
    "the gradient, scaled": torch.linalg.svdvals(newton_schulz(up_gradient, 0)),
    "after newton_schulz": torch.linalg.svdvals(newton_schulz(up_gradient)),
}
for spectrum_name, spectrum in spectra.items():
    print(f"{spectrum_name}: the largest is {spectrum[0] / spectrum.median():.1f} times the median")
curves(range(1, 65), {"Singular value": spectra}, xlabel="direction, strongest first")

# %% [markdown]
# Now every direction gets a fair share of the step. What is left is to wrap this in an optimiser. Here is a
# very simple one, to show the frame. It moves every number by `lr`, against its gradient.


# %%
class SignDescent(torch.optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})  # makes self.param_groups, each with these settings

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for weight in group["params"]:
                memory = self.state[weight]  # a dict for this weight, empty at first, and kept between steps
                memory["steps"] = memory.get("steps", 0) + 1
                weight -= group["lr"] * weight.grad.sign()


toy_weight = nn.Parameter(torch.tensor([1.0, -2.0]))
toy_weight.square().sum().backward()
SignDescent([toy_weight], lr=0.25).step()
toy_weight.data

# %% [markdown] exercise="Muon"
# `Muon(params, lr, momentum=0.9)` is a `torch.optim.Optimizer` for matrices. Each of its `param_groups` holds
# its own `"lr"` and `"momentum"`, and `step()` uses the values that are there when it is called, since a schedule
# changes them.
#
# Each weight `(M, N)` has its own velocity, which starts at zero. `step()` changes the weight in place:
#
# $$\text{velocity} \leftarrow \text{momentum} \cdot \text{velocity} + \text{grad}$$
#
# $$\text{direction} = \text{newton\_schulz}(\text{grad} + \text{momentum} \cdot \text{velocity})$$
#
# $$\text{weight} \leftarrow \text{weight} - \text{lr} \cdot 0.2 \sqrt{\max(M, N)} \cdot \text{direction}$$
#
# The second line uses the new velocity, and looks one step further along it, which is called *Nesterov* momentum.
# The factor $0.2 \sqrt{\max(M, N)}$ makes the update about as large as AdamW's, so the two can share a learning rate.
#
# ```
# weight = [[0., 0., 0.],     grad = [[3., 0., 0.],
#           [0., 0., 0.]]             [0., 4., 0.]]
#
# After a first step with lr = 1:
#
# weight = [[-0.250,  0.,    0.],
#           [ 0.,    -0.388, 0.]]
# ```
#
# A weight whose `grad` is `None` is skipped, and its velocity stays as it is. `step()` leaves every `grad` unchanged.
# Without `torch.optim.Muon`.

# %% [markdown]
# Muon is for the matrices inside the blocks. The embedding, whose rows belong to separate tokens, stays with
# AdamW, as Muon's author advises. So does the last norm.


# %%
class Together(torch.optim.Optimizer):
    """Several optimisers that step as one."""

    def __init__(self, *parts):
        super().__init__([group for part in parts for group in part.param_groups], {})
        self.parts = parts

    def step(self, closure=None):
        loss = closure() if closure else None  # PyTorch's other way to hand over the gradients
        for part in self.parts:
            part.step()
        return loss


def muon_for(model, lr):
    inner = {weight for weight in model.blocks.parameters() if weight.dim() == 2}
    matrices = [weight for weight in model.parameters() if weight in inner]
    others = [weight for weight in model.parameters() if weight not in inner]
    return Together(Muon(matrices, lr), torch.optim.AdamW(others, lr))


track.race("+ Muon", entry_with(all_upgrades, muon_for))

# %% [markdown]
# ## The result
#
# Each lap with a `+` keeps all the upgrades above it.

# %%
from labkit.plots.speedrun import lap_chart

lap_chart(track.laps.values())

# %% [markdown]
# Compare it with your prediction, and each step with the gap between the two seeds. The order matters too: an upgrade
# gets credit only for what the earlier ones left undone. And these are the gains in a very short run. Some, such as
# the token shift, are mostly a head start, and may shrink with longer training. Look at the seconds as well:
# every lap has the same steps, but a step of Muon costs more, and in so small a model that can show.
#
# Here is what the difference looks like, after the same 150 steps.


# %%
@working("Writing")
def write_code(lap_name, prompt="    def __init__(self"):
    torch.manual_seed(0)
    written = generate(track.laps[lap_name].model, track.encode(prompt)[None], 200, temperature=0.7)
    print(f"----- {lap_name}\n{track.decode(written[0])}")


write_code("lesson 8")
write_code("+ Muon")

# %% [markdown]
# ## The challenge
#
# This part is open, and earns no points. **How low can you get the held-out loss in 10 seconds of training?**
#
# An entry may return any module that maps ids `(B, 64)` to logits `(B, 64, V)`. The track never takes a model's word
# for its loss, and it does not trust a low one either, because the easiest way to predict a character is to look at it.
# This model needs no training at all:

# %%
from labkit.errors import CourseError


def peeking_entry(data, vocab_size):
    return Apply(lambda idx: 20.0 * F.one_hot(idx.roll(-1, dims=1), vocab_size))


try:
    track.race("too good to be true", peeking_entry)
except CourseError as refusal:
    print(refusal)

# %% [markdown]
# Before it scores a model, the track changes later tokens, and other rows of the batch, and makes sure that no
# prediction moves. Real leaks are seldom so plain as this one, so the probe is your friend.
#
# The cell below is a start. Change it, or write an entry from nothing. Some things to try, roughly from easy to hard:
#
# - **Tune.** Every lap shared a rate that suits lesson 8's model. The modern one can take more. Then try the batch
#   size, the steps, the width (`n_embd`), and a schedule that stays high and falls in a straight line to zero.
# - **Untie the head** from the embedding, start it at zero, and give the embedding a much higher rate of its own.
# - **Embed pairs and triples** of characters as well as single ones, by hashing each to a row of a table.
# - **Multiply in bfloat16**, with `torch.autocast`. It is faster where the hardware supports it, and far slower where not.
#
# If you try many ideas, the best loss will owe something to luck, so confirm it with another `seed`.

# %%
track.race("my entry", entry_with(all_upgrades, muon_for, lr=1e-2, steps=150, batch_size=12))
write_code("my entry")

# %% [markdown]
# The course's own trainer does all four. To run it, paste what this cell prints into a terminal.

# %%
from labkit.terminal import IS_WHOLE, course_command

print(course_command("train", "--corpus", "python") if IS_WHOLE else "A class's assignment has no trainer.")

# %%
progress()
