# %% [markdown]
# # 2 · Single head
#
# **How can a model fetch something that was said a sentence ago?**
#
# A tale names its hero at the start and needs that name again later. The distance between the two is
# different every time, so no fixed rule such as "look 30 characters back" will do. The model has to *search*
# the text by content.
#
# That search is **attention**. In this lesson you write it as two short functions, find out why it needs a
# square root, and wrap it in a module with weights of its own: one **head**.

# %% [markdown]
# Here is the trained model, part of the way through a name. The three prompts end in the very same twenty
# characters. The bars show what it expects next.

# %%
import labkit.demo
from labkit.plots.charts import curves, likeliest, shaded_text

demo = labkit.demo.load()
prompts = [f"{name} was lonely. So Quil" for name in ["Quilump", "Quilbert", "Quiletta"]]
likeliest({text: demo(torch.tensor([demo.encode(text)]))[0, -1].softmax(-1) for text in prompts}, demo.chars)

# %% [markdown]
# It gets the spelling from the first mention. By the end of the lesson you will have found, with your own
# code, where it looked.
#
# ## A dictionary with soft edges
#
# A Python dictionary holds **keys** and **values**. You bring a **query**, it finds the one key that is
# equal, and you get that key's value. But "equal or not" gives learning nothing to work with: a small change
# to the query either does nothing or changes everything.
#
# Attention softens each step, so that a small change always has a small effect.
#
# | | A dictionary | Attention |
# | --- | --- | --- |
# | Compare the query with each key | equal or not | a **score**: how well do they match? |
# | Choose | exactly one key | **weights** that sum to 1 |
# | Return | that key's value | the weighted average of all the values |
#
# Queries and keys are vectors, and their score comes from their **dot product**: large when they point the
# same way, zero when they are at right angles, and negative when they are opposed. Let the two channels mean
# "is an animal" and "is a place".

# %%
toy_keys = {"fox": [3.0, 0.0], "owl": [2.5, 0.0], "river": [0.0, 3.0], "the": [-1.0, -1.0]}
toy_queries = {"who?": [2.0, 0.0], "where?": [0.0, 2.0], "anything": [0.0, 0.0]}

for word, vector in toy_keys.items():
    print(f"who? · {word:<5} = {torch.dot(torch.tensor(toy_queries['who?']), torch.tensor(vector)):4.1f}")

# %% [markdown]
# We want that number for every pair of a query and a key, as a table. It is also divided by $\sqrt{D}$, where
# `D` is the number of channels in a query or a key. Take that on trust for a few minutes, and then we will
# test it. PyTorch has attention built in, as `F.scaled_dot_product_attention` and `nn.MultiheadAttention`.
# Every attention exercise in the course is without those two.

# %% [markdown] exercise="attention_scores"
# Score every query against every key. `q` is `(..., Tq, D)`, `k` is `(..., Tk, D)`, and the result is
# `(..., Tq, Tk)`: a row for each query and a column for each key.
#
# $$\text{scores}[\ldots, i, j] = \frac{1}{\sqrt{D}} \sum_d q[\ldots, i, d] \; k[\ldots, j, d]$$
#
# ```
# q = [[1., 1., 1., 1.],      k = [[ 1., 1., 1., 1.],
#      [2., 0., 0., 0.]]           [ 0., 0., 0., 2.],
#                                  [-2., 0., 0., 0.]]
#
# scores = [[2., 1., -1.],
#           [1., 0., -2.]]
# ```
#
# `Tq` and `Tk` may differ. There may be any number of leading axes, or none: lesson 4 will bring two.
# Without `scaled_dot_product_attention` or `nn.MultiheadAttention`.

# %% [markdown]
# Now the other two steps. Each query has one unit of attention to spend, and shares it among the keys by
# their scores. Then it collects the values in those shares.

# %% [markdown] exercise="attention"
# Look up each query. `q` is `(..., Tq, D)`, `k` is `(..., Tk, D)` and `v` is `(..., Tk, Dv)`: one value for
# each key, with any number of channels. Return the pair `(out, weights)`, of shapes `(..., Tq, Dv)` and
# `(..., Tq, Tk)`. With the scores of the last exercise:
#
# $$\text{weights}[\ldots, i, j] = \frac{e^{\text{scores}[\ldots, i, j]}}{\sum_{m} e^{\text{scores}[\ldots, i, m]}}$$
#
# $$\text{out}[\ldots, i, d] = \sum_j \text{weights}[\ldots, i, j] \; v[\ldots, j, d]$$
#
# ```
# q = [[1.]]    k = [[0.],        v = [[100., 0., 4.],
#                    [1.0986]]         [  0., 8., 4.]]
#
# weights = [[0.25, 0.75]]
# out     = [[25., 6., 4.]]
# ```
#
# (The exponential of 1.0986 is 3.) Scores may be huge, and there may be any number of leading axes, or none.
# Your earlier exercises are in scope, and `torch.softmax` is allowed from here on.
# Without `scaled_dot_product_attention` or `nn.MultiheadAttention`.

# %% [markdown]
# **Predict.** Back to the toy words, with the values 100, 200, 300 and 400. The query "who?" matches two
# keys, and "anything" is all zeros. How will each of them spend its attention?

# %%
from labkit.plots.attention import attention_map

toy_values = torch.tensor([[100.0], [200.0], [300.0], [400.0]])
toy_out, toy_weights = attention(
    torch.tensor(list(toy_queries.values())), torch.tensor(list(toy_keys.values())), toy_values
)
for word, fetched in zip(toy_queries, toy_out):
    print(f"{word:<8} fetches {fetched.item():.0f}")
attention_map(toy_weights, list(toy_keys), queries=list(toy_queries))

# %% [markdown]
# This is an **attention map**, and you will see many. Read it a row at a time: each row sums to 1, and the
# columns need not. "where?" finds one key and fetches almost exactly its value, 300, as a dictionary would.
# "who?" gets a blend of the two animals. "anything" scores 0 everywhere, which does not mean "nothing": it
# gets the plain average.
#
# ## Why the square root?
#
# Before training, queries and keys are just random numbers. Let each have mean 0 and standard deviation 1.
#
# **Predict.** Give each query 8 random keys, and take the scale away. As `D` grows from 4 to 1,024, do the
# random terms of the dot product cancel, so that the weights even out towards 1/8? Or does something else
# happen?


# %%
def random_weights(head_size, scaled):
    """Attention weights (500, 8) of random queries, each with its own 8 random keys."""
    torch.manual_seed(0)
    q, k = torch.randn(500, 1, head_size), torch.randn(500, 8, head_size)
    if not scaled:
        q = q * math.sqrt(head_size)  # cancels your division
    return attention(q, k, k)[1][:, 0]


from labkit.plots.attention import head_maps

head_maps(
    torch.stack([random_weights(size, scaled)[:8] for scaled in (False, True) for size in (4, 64, 1024)]),
    "01234567",
    titles=[f"{name}, D = {size}" for name in ("no scale", "scaled") for size in (4, 64, 1024)],
    columns=3,
)

# %% [markdown]
# Without the scale, each query ends up staking nearly everything on one key, *chosen at random*. Softmax has
# **saturated**.
#
# The terms of a dot product do partly cancel, but like the steps of a random walk: `D` of them, each with
# variance 1, add up to a variance of `D`. So the scores spread out as $\sqrt{D}$, and lesson 1 showed what
# softmax does with wide gaps. Dividing by $\sqrt{D}$ brings the spread back to 1, whatever the size.
#
# A wrong first guess would not matter if the model could learn its way out. It learns by nudging scores and
# seeing how the weights respond, and a weight $w$ responds to its own score with slope $w(1 - w)$. Let us
# measure that too.

# %%
head_sizes = [4, 16, 64, 256, 1024]
favourites = {
    name: torch.stack([random_weights(size, scaled).amax(dim=-1) for size in head_sizes])  # (5, 500)
    for name, scaled in [("scaled", True), ("no scale", False)]
}
curves(
    head_sizes,
    {
        "The largest weight (median)": {name: w.median(dim=-1).values for name, w in favourites.items()},
        "Its slope (median)": {name: (w * (1 - w)).median(dim=-1).values for name, w in favourites.items()},
    },
    xlabel="head size D",
    log_x=True,
)

# %% [markdown]
# Without the scale, the slope falls towards zero. The typical query is sure of itself, for no reason, and
# almost deaf to correction. With the scale, both curves are flat.
#
# ## Modules: functions that own their weights
#
# So far we have made up the queries and keys. A model has to *learn* to make them, with linear layers, so it
# needs somewhere to keep those layers' weights. (The word has two meanings. A layer's weights are learned and
# kept, while attention weights are worked out afresh for each text.)
#
# In PyTorch, that place is an `nn.Module`. Here is a small one.


# %%
class Thermometer(nn.Module):
    def __init__(self, n_input):
        super().__init__()  # always first: it sets up the module's bookkeeping
        self.reading = nn.Linear(n_input, 1)  # a layer: made once, and kept on self

    def forward(self, x):  # runs on every call
        return self.reading(x).sigmoid()


thermometer = Thermometer(3)
print("output:", tuple(thermometer(torch.ones(2, 5, 3)).shape))  # call the module, not its forward
for parameter_name, parameter in thermometer.named_parameters():
    print(parameter_name, tuple(parameter.shape))

# %% [markdown]
# `nn.Linear(I, O)` is your `linear` from lesson 1, together with its own random `(O, I)` weight and its own
# bias (`bias=False` leaves that out). Assigning it to `self` **registers** it, so that its weight and bias
# are among the module's **parameters**: the numbers that training changes, and that get saved.
#
# Parameters are named after the attributes that hold them. This gives one more rule for every exercise: **a
# module has exactly the parameters that its statement names**. The checks load weights into it by those
# names, just as you would load a trained model.

# %% [markdown] exercise="Bottleneck"
# A first module, which squeezes each token's vector through a narrow gap and widens it again.
# `Bottleneck(n_embd, head_size)` has two linear layers:
#
# | Name | From | To | Bias |
# | --- | --- | --- | --- |
# | `down` | `n_embd` | `head_size` | no |
# | `up` | `head_size` | `n_embd` | yes |
#
# `forward(x)` maps `(..., C)` to `(..., C)`, where `C = n_embd`. The result is `up` of `down` of `x`, with
# nothing in between.
#
# For example, `Bottleneck(6, 2)` has exactly these parameters: `down.weight` `(2, 6)`, `up.weight` `(6, 2)`
# and `up.bias` `(6,)`.

# %% [markdown]
# A head, too, sees each token through a narrow gap. How much gets through? We take the trained model's vector
# for each character, and train your `Bottleneck` to give those vectors back. Then we read each output as the
# nearest character. Lesson 8 explains the training loop. For now: it nudges every registered parameter to
# shrink the error.

# %%
from labkit.progress import track  # shows a bar while a slow loop runs


def through_the_gap(text, head_size):
    torch.manual_seed(0)
    table = F.normalize(demo.weights()["token_emb.weight"], dim=-1)  # (V, C): a vector for each character
    gap = Bottleneck(demo.n_embd, head_size)
    optimizer = torch.optim.Adam(gap.parameters(), lr=0.02)
    for _ in range(150):
        optimizer.zero_grad()
        F.mse_loss(gap(table), table).backward()
        optimizer.step()
    return demo.decode(torch.cdist(gap(table[demo.encode(text)]), table).argmin(dim=-1).tolist())


for gap_size in track([1, 2, 4, 8, 16], "Training"):
    read_back = through_the_gap("the little fox ran to the river", gap_size)
    print(f"{gap_size:>2} of {demo.n_embd} channels: {read_back!r}")

# %% [markdown]
# A few channels lose the text, but a quarter of the width is enough to tell the characters apart. A
# narrow view can carry one kind of fact well, and training decides which.
#
# ## A head
#
# In **self-attention**, the queries, keys and values all come from the same tokens. Each token is seen
# through three separate narrow layers:
#
# - its **query** says what it is looking for;
# - its **key** says what it can be found by;
# - its **value** is what it hands over when it is found.
#
# Why three? What a token needs is seldom what it is: a verb looks for a noun, not for another verb. And what
# you search by is seldom what you want back: you look up a name to get a telephone number.

# %%
from labkit.plots.diagrams import head_diagram

head_diagram()

# %% [markdown] exercise="Head"
# One head of self-attention. `Head(n_embd, head_size)` has three separate linear layers, `query`, `key` and
# `value`, each from `n_embd` to `head_size`, with **no bias**.
#
# `forward(x)` maps `(B, T, C)` to `(B, T, head_size)`. It returns just the `out` of attention, not the
# weights, where the query, key and value of token `t` are what those three layers make of `x[b, t]`. So the
# scale is the square root of `head_size`. There is no mask yet: every token sees every token.
#
# For example, `Head(6, 4)` has three weights of shape `(4, 6)`, and maps `(2, 5, 6)` to `(2, 5, 4)`.
# Without `scaled_dot_product_attention` or `nn.MultiheadAttention`.

# %% [markdown]
# **Predict.** Feed a head five tokens, and then the same five in a different order. Does a token's output
# change when the others move around it?

# %%
torch.manual_seed(0)
fresh_head, five_tokens, new_order = Head(6, 4), torch.randn(1, 5, 6), [3, 0, 4, 2, 1]
print("token 3, in its place:", fresh_head(five_tokens)[0, 3].detach())
print("token 3, moved first: ", fresh_head(five_tokens[:, new_order])[0, 0].detach())

# %% [markdown]
# Not at all. Nothing in the formulas uses *where* a key is, so to a head, "fox bites owl" and "owl bites fox"
# are the same bag of tokens. If position is to matter, it must be written into each token's vector. Lesson 6
# does that.
#
# ## Program a head by hand
#
# We can try it now. Give each token two one-hot halves: *which character I am*, and *where I am*. Then set
# your head's weights by hand, so that
#
# - the key says "I am at position `t`";
# - the query says "I want position `source(t)`";
# - the value says "my character is this".


# %%
from labkit.inputs import require, whole_number


def rewire(text, source):
    """What a Head reads when it is wired to make position t look at position source(t)."""
    n = len(text)
    require(0 < n <= 1000, "Give a text of 1 to 1,000 characters.")
    sources = [source(t) for t in range(n)]
    for t in range(n):
        whole_number(f"source({t})", sources[t], 0, n - 1)
    eye, zeros = torch.eye(n), torch.zeros(n, n)
    what = eye[[text.index(char) for char in text]]  # a character's id is where it first appears
    x = torch.cat([what, eye], dim=-1)[None]  # (1, n, 2n): what, then where

    head = Head(2 * n, n)
    with torch.no_grad():
        head.key.weight.copy_(torch.cat([zeros, eye], dim=-1))
        head.query.weight.copy_(torch.cat([zeros, 100 * eye[sources].T], dim=-1))
        head.value.weight.copy_(torch.cat([eye, zeros], dim=-1))
    return "".join(text[i] for i in head(x)[0].argmax(dim=-1))


print("look at yourself:", rewire("stressed", lambda t: t))
print("look one back:   ", rewire("stressed", lambda t: max(t - 1, 0)))
print("look in a mirror:", rewire("stressed", lambda t: 7 - t))

# %% [markdown]
# One module, three behaviours, and only the query's weights differ. Try a `source` of your own. What happens
# if you lower the 100 to 1, and why?
#
# ## Where the trained model looked
#
# Nobody wired the trained model: it found its weights by guessing next characters. It runs attention three
# times over, in **layers** of four heads each, and `demo.trace` records their queries, keys and values. We
# take one head's, and give them to **your** `attention`: the query of the last character so far, against the
# keys of the whole text. The shading is the weight that each character gets.


# %%
def last_weights(text):
    """The weights (T,) that the last character of text gives to every character, in the name-copying head."""
    layer, head = labkit.demo.NAME_HEAD
    record = demo.trace(text)[layer]
    _, weights = attention(record.q[0, head, -1:], record.k[0, head], record.v[0, head])
    return weights[0]


story = labkit.demo.NAME_TEXT
shaded_text({f"still to write: {story[t:]}": (story[:t], last_weights(story[:t])) for t in range(-4, 0)})

# %% [markdown]
# The highlight moves along the first mention like a finger on a page, resting on the letter that must come
# *next*. A head that finds an earlier occurrence and reads what followed it is called an **induction head**,
# and large language models grow them too.
#
# We used only the last query, and for a reason. Any earlier one would have had keys from its own future to
# look at. Lesson 3 shows how much harm that does.

# %% [markdown] question="why_scale"
# Attention divides its scores by $\sqrt{D}$. Explain why it is the square root. What would happen to the
# weights of an untrained head with a large `D` if you did not divide at all, and why does that harm learning?
# What if you divided by `D` instead? Answer in three to five sentences.

# %%
progress()
