# %% [markdown]
# # 4 · Multi-head attention
#
# **How can a token look for two things at once?**
#
# To guess the next letter of a name, it helps to know the last letter, the one before that, and how the name
# was spelt earlier. But a head has one row of weights for each token. If it splits them among three places,
# it gets back one blend of the three.
#
# So a GPT runs several small heads side by side. You will build that twice: first in the obvious way, as a
# list of your `CausalHead`s, and then in the way that real models do, with all the heads in one tensor. At
# the end, the trained model writes through your code.

# %% [markdown]
# ## One map a head
#
# Here are all four heads of the trained model's first layer of attention, reading the same text. Change
# `shown_layer` to 1 or 2 to see the other layers.

# %%
import labkit.demo
from labkit.inputs import whole_number
from labkit.plots.attention import head_maps

demo = labkit.demo.load()
story = labkit.demo.NAME_TEXT

# %%
shown_layer = 0
whole_number("shown_layer", shown_layer, 0, demo.n_layer - 1)
head_maps(demo.trace(story)[shown_layer].weights[0], story, title=f"layer {shown_layer}")

# %% [markdown]
# In layer 0, head 2 is a sharp stripe just below the diagonal: it reads the previous character. Head 0 reads
# a few characters further back, and heads 1 and 3 are smears that average over much of the text. A vertical
# bar is one key that many queries read. Nobody handed out these jobs: the heads started with different random
# weights, and training drove them apart.
#
# ## A list of heads
#
# With `H` heads, each has size `D = C / H`, so their outputs fill `C` channels when laid side by side. A last
# linear layer, the **projection**, then mixes those channels, so that what different heads found can be
# combined.
#
# Notice that each head reads **all** of `x`. It is the queries, keys and values that are narrow.

# %%
from labkit.plots.diagrams import multi_head_diagram

multi_head_diagram()

# %% [markdown]
# You need a module that holds several modules, and there are two traps on the way.
#
# **Predict.** `nn.Linear(4, 2)` has 10 numbers to train. Each line below gives a module "three" of them. How
# many numbers will training see in each case?

# %%
containers = {
    "a plain list": [nn.Linear(4, 2) for _ in range(3)],
    "nn.ModuleList of [layer] * 3": nn.ModuleList([nn.Linear(4, 2)] * 3),
    "nn.ModuleList of three layers": nn.ModuleList([nn.Linear(4, 2) for _ in range(3)]),
}
for description, container in containers.items():
    owner = nn.Module()
    owner.layers = container
    print(f"{description:<30}", sum(parameter.numel() for parameter in owner.parameters()))

# %% [markdown]
# A module does not look inside a plain list, so those layers would run but never learn. And `[layer] * 3` is
# one layer, three times over. Neither mistake raises an error.
#
# One more tool: `torch.cat(tensors, dim)` joins tensors end to end along an axis that they already have.

# %% [markdown] exercise="MultiHeadAttention"
# `MultiHeadAttention(n_embd, n_head, block_size)`, where `H = n_head` divides `C = n_embd`, has:
#
# | Name | Is |
# | --- | --- |
# | `heads` | `H` separate `CausalHead`s, each from `C` channels to `D = C / H` |
# | `proj` | a linear layer from `C` to `C`, with bias |
#
# So its parameters are `heads.0.query.weight`, `heads.0.key.weight` and so on, then `proj.weight` and
# `proj.bias`.
#
# `forward(x)` maps `(B, T, C)` to `(B, T, C)`, for any `T` up to `block_size`. Each head reads all of `x`.
# The result is `proj` of their outputs, joined in order:
#
# $$\text{joined}[b, \; t, \; h \cdot D + d] = \text{heads}[h](x)[b, t, d]$$
#
# For example, with `C = 6` and `H = 2`, head 0 fills channels 0 to 2, and head 1 fills channels 3 to 5.
# Without `scaled_dot_product_attention` or `nn.MultiheadAttention`.

# %% [markdown]
# **Predict.** Keep the width at 32. Do 8 heads have more parameters than 1 head, fewer, or the same?

# %%
for head_count in [1, 2, 8]:
    several = MultiHeadAttention(32, head_count, 24)
    parameter_count = sum(parameter.numel() for parameter in several.parameters())
    print(f"{head_count} × size {32 // head_count:<2}: {parameter_count} parameters")

# %% [markdown]
# The same. More heads cut the same budget into more pieces. We will soon measure whether that pays.
#
# ## One layer for all of them
#
# Your list makes `3H` small matrix products, one after another, and all of them read the same `x`. Hardware
# much prefers one large product.
#
# Recall that a linear layer's weight has one row for each output. So if you stack the rows of two weights,
# you get one layer whose output is both outputs, side by side.

# %%
torch.manual_seed(0)
one_token, first_weight, second_weight = torch.randn(5), torch.randn(2, 5), torch.randn(1, 5)
print("apart:  ", linear(one_token, first_weight), linear(one_token, second_weight))
print("stacked:", linear(one_token, torch.cat([first_weight, second_weight])))

# %% [markdown]
# In the same way, one layer called `qkv` can do the work of every query, key and value layer. We only have to
# agree on the order of its `3C` outputs. Ours is GPT-2's: **all of q, then all of k, then all of v**, and
# within each, the heads in order. Here it is for two heads of size 3, coloured by head:

# %%
from labkit.plots.tensors import tiles

tiles(
    {"the outputs of qkv": torch.arange(18)},
    symbols=[f"{part}{h}" for part in "qkv" for h in range(2) for _ in range(3)],
    colour=lambda channel: channel // 3 % 2,
)

# %% [markdown] exercise="fuse_qkv"
# `heads` is a sequence of `H` `CausalHead`s, each from `C` channels to `D = C / H`. Return the `(3C, C)`
# weight with which one linear layer, with a zero bias, computes all their queries, keys and values in the
# order above. For head `h` and `d` from 0 to `D - 1`:
#
# $$\begin{aligned}
# \text{out}[h \cdot D + d] &= \text{heads}[h].\text{query.weight}[d] \\
# \text{out}[C + h \cdot D + d] &= \text{heads}[h].\text{key.weight}[d] \\
# \text{out}[2C + h \cdot D + d] &= \text{heads}[h].\text{value.weight}[d]
# \end{aligned}$$
#
# For example, with `C = 6` and `H = 2`, the result is `(18, 6)`, and rows 9 to 11 are head 1's key weight.
# The result has the weights' dtype and device, and needs no gradient. Leave the heads unchanged.

# %% [markdown]
# ## Heads as an axis
#
# With the queries of all heads in one tensor, lesson 1 pays off. As `(B, H, T, D)`, the heads are just one
# more leading axis, which your attention functions already carry along. The scores become `(B, H, T, T)`.
#
# A causal mask, `(T, T)`, broadcasts over that as before. But what about a padding mask, `(B, 1, T)`?
#
# **Predict.** Take two texts, of lengths 5 and 2, and two heads. Line the shapes up from the right. How many
# keys will each head of each text be allowed?

# %%
real_keys = padding_mask(torch.tensor([5, 2]), 5)  # (B, 1, T)
for description, tried in [("as it is", real_keys), ("with an axis for the heads", real_keys[:, None])]:
    allowed_keys = tried.expand(2, 2, 5, 5)[:, :, 0].sum(dim=-1)  # (B, H)
    print(f"{description}, {tuple(tried.shape)}:")
    for text_number, by_head in enumerate(allowed_keys.tolist()):
        print(f"   text {text_number}: head 0 sees {by_head[0]} keys, head 1 sees {by_head[1]}")

# %% [markdown]
# As it is, the mask's batch axis lands on the **heads**: head 1 of every text gets text 1's padding. When `B`
# equals `H` there is no error to warn you. With several heads, a padding mask must be `(B, 1, 1, T)`. Your
# GPT will not pad, but the habit of lining shapes up from the right will save you elsewhere.
#
# ## Dropout
#
# One last ingredient. During training, **dropout** sets each number to zero with probability `p`, so that the
# model cannot lean on any single one. It multiplies the rest by `1 / (1 - p)`, which keeps the average as it
# was.
#
# Every module is in either training mode or eval mode. Calling `.train()` or `.eval()` switches it, along
# with all of its registered parts.

# %%
torch.manual_seed(0)
drop_most = nn.Dropout(0.6)
print("training:", drop_most.train()(torch.ones(6)))
print("again:   ", drop_most(torch.ones(6)))
print("eval:    ", drop_most.eval()(torch.ones(6)))

# %% [markdown]
# From here on, the rule is that dropout acts **only where a statement says, and only in training mode**. You
# may draw random numbers in any order.
#
# The next exercise is the heart of the GPT, and the longest so far. Write the shape beside every line as you
# go. To cut a tensor along an axis, `a.chunk(count, dim)` takes the number of pieces, and
# `a.split(size, dim)` takes the size of each.

# %% [markdown] exercise="CausalSelfAttention"
# Multi-head causal attention, with all the heads computed at once.
# `CausalSelfAttention(n_embd, n_head, block_size, dropout=0.0)` has two layers:
#
# | Name | Is |
# | --- | --- |
# | `qkv` | linear, from `C` to `3C`, with bias. Its outputs are all of q, then all of k, then all of v. |
# | `proj` | linear, from `C` to `C`, with bias |
#
# `forward(x)` maps `(B, T, C)` to `(B, T, C)`, for any `T` up to `block_size`. Head `h` owns channels `h*D`
# to `(h+1)*D - 1` of each of q, k and v, where `D = C / H`. It attends causally, with its scores divided by
# $\sqrt{D}$. With `weights` of shape `(B, H, T, T)`:
#
# $$\begin{aligned}
# &\text{joined}[b, \; t, \; h \cdot D + d] \\
# &\qquad = \sum_{j \le t} \text{dropout}(\text{weights})[b, h, t, j] \;\; v[b, \; j, \; h \cdot D + d]
# \end{aligned}$$
#
# $$\text{out} = \text{dropout}(\text{proj}(\text{joined}))$$
#
# - Dropout, at the rate `dropout`, acts in those **two** places, and only in training mode.
# - The constructor raises `ValueError` when `n_head` does not divide `n_embd`.
# - Like any module, it must still work after a move to another device, or to float64.
#
# For example, take a `MultiHeadAttention`. With `fuse_qkv` of its heads as `qkv.weight`, a zero `qkv.bias`,
# the same `proj` and no dropout, this module gives the same output. Without `scaled_dot_product_attention` or
# `nn.MultiheadAttention`.

# %% [markdown]
# Let us put that example to the test: three of your answers, and two very different routes to the same
# numbers.

# %%
torch.manual_seed(0)
one_by_one, all_at_once = MultiHeadAttention(12, 3, 8), CausalSelfAttention(12, 3, 8)
with torch.no_grad():
    all_at_once.qkv.weight.copy_(fuse_qkv(list(one_by_one.heads.children())))
    all_at_once.qkv.bias.zero_()
all_at_once.proj.load_state_dict(one_by_one.proj.state_dict())

some_tokens = torch.randn(2, 5, 12)
print("one by one: ", one_by_one(some_tokens)[0, -1, :5].detach())
print("all at once:", all_at_once(some_tokens)[0, -1, :5].detach())
print(f"largest difference: {(one_by_one(some_tokens) - all_at_once(some_tokens)).abs().max():.6f}")

# %% [markdown]
# ## How many heads?
#
# Heads are free in parameters, so why not have as many as there are channels? And what stops them from all
# learning the same thing? We train your module in the tiny model of lesson 3, at width 32, as anything from
# 16 heads of size 2 to one head of size 32.
#
# To say how alike two heads are, we measure their **overlap**: the share of their attention that falls on the
# same keys. It is 1 for identical maps, and 0 for heads that never look at the same place.
#
# **Predict.** Will training make the heads more alike, or less? And which size will reach the lowest loss?

# %%
from labkit.plots.charts import curves
from labkit.trials import head_overlap, train_attention


def try_heads(head_size):
    """The mean overlap of two different heads, before and after training, and the final loss."""
    torch.manual_seed(0)
    n_head = 32 // head_size
    untrained, trained = CausalSelfAttention(32, n_head, 24), CausalSelfAttention(32, n_head, 24)
    trial = train_attention(trained, n_embd=32, steps=500)
    pairs = ~torch.eye(n_head, dtype=torch.bool)
    before, after = (
        head_overlap(layer.qkv, trial.inputs, n_head)[pairs].mean() for layer in (untrained, trained)
    )
    loss = trial.losses[-100:].mean()
    print(f"{n_head:>2} × size {head_size:<2}  loss {loss:.3f}")
    return before, after, loss


head_sizes = [2, 4, 8, 16, 32]
overlap_before, overlap_after, final_losses = zip(*[try_heads(size) for size in head_sizes])
curves(
    head_sizes,
    {
        "Overlap between two heads": {"trained": overlap_after, "untrained": overlap_before},
        "Final loss": {"loss": final_losses},
    },
    xlabel="head size D (there are 32 / D heads)",
    log_x=True,
)

# %% [markdown]
# A lone head has nothing to overlap with, so the left chart stops at 16. Untrained heads overlap heavily,
# since they all spread their attention almost evenly. At every size, training pulls them apart: a head that
# repeats its neighbour does little to lower the loss.
#
# The loss is lowest between the extremes. A single head can fetch only one blend, while a head of size 2 has
# only two numbers to match on and two to bring back. These are short runs of a tiny model, so do not read
# much into the exact winner. Large models mostly settle on heads of size 64 to 256, and add heads as they
# grow wider.
#
# ## The trained model, through your attention
#
# Your module has the same parameters, under the same names, as the trained model's attention. So we can load
# its weights into your code, and swap your code in, in every layer.

# %%
from labkit.model_surgery import load_weights, with_attention


def your_layers():
    return [
        load_weights(
            CausalSelfAttention(demo.n_embd, demo.n_head, demo.block_size),
            demo.weights(),
            f"blocks.{i}.attn.",
        )
        for i in range(demo.n_layer)
    ]


print(with_attention(demo, your_layers()).write("One day, ", tokens=200, seed=2))

# %% [markdown]
# Now that the heads are yours, you can switch one off. Head `h` reaches the rest of the model only through
# its `D` columns of `proj.weight`, so we set those to zero.
#
# **Predict.** We silence each head in turn, and ask for the probability that the model finishes the name
# correctly. Will every head matter about equally?

# %%
hero = story.split()[-1]


def chance_of_name(layers):
    """The probability of the rest of the name, given its first two letters."""
    ids = torch.tensor(demo.encode(story))
    probs = softmax(with_attention(demo, layers)(ids[None, :-1])[0])  # (T, V)
    return probs[range(len(probs)), ids[1:]][2 - len(hero) :].prod().item()


def without_head(layer, head):
    layers, size = your_layers(), demo.n_embd // demo.n_head
    with torch.no_grad():
        layers[layer].proj.weight[:, head * size : (head + 1) * size] = 0
    return layers


print(f"{story.removesuffix(hero[2:])}[{hero[2:]}]   with every head: {chance_of_name(your_layers()):.0%}\n")
print("without", *[f"  head {h}" for h in range(demo.n_head)])
for layer_number in range(demo.n_layer):
    chances = [chance_of_name(without_head(layer_number, h)) for h in range(demo.n_head)]
    print(f"layer {layer_number}", *[f"{chance:>8.0%}" for chance in chances])
print("\nThe head that we watched copying is layer {}, head {}.".format(*labkit.demo.NAME_HEAD))

# %% [markdown]
# Most heads are hardly missed, but take away any one of three, and the name is lost. One is the copying head.
# The others are layer 0's heads 0 and 2, the two stripes at the top of this page, which only ever look a few
# characters back.
#
# They work as a team. The stripes tell each letter what came before it. The copying head can then ask for
# "the letter that came after `Quil`", and find the `u`. That takes one layer on top of another, and lesson 5
# builds the unit that stacks.

# %% [markdown] question="why_many_heads"
# At width 64, one head of size 64 and four heads of size 16 have the same number of parameters. What can the
# four do that the one cannot? Give an example from predicting text. Then say why 64 heads of size 1 would be
# a poor choice. Answer in three to five sentences.

# %%
progress()
