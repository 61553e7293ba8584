# %% [markdown]
# # 1 · Tensor shapes
#
# **What happens between a prompt going in and a story coming out?**
#
# Less than you might expect. A GPT multiplies tables of numbers, rearranges them, and turns the result into
# probabilities for what comes next. Over eight lessons you will write every one of those steps, and then
# train a model made of your own code.
#
# The arithmetic is the easy part. What trips people up is *which axis is which*, because a wrong axis often
# runs without complaint. So this lesson is about shapes. You will write six short functions, among them the
# `softmax`, `split_heads` and `merge_heads` that your GPT will run on, and build a first, very forgetful
# language model.
#
# Click on the cell below and press **Shift+Enter** to run it. Carry on down the page in the same way.

# %% [markdown]
# ## Where we are going
#
# This small GPT comes with the course. It has the design that you are about to build, and it learned mostly
# from short tales, one character at a time. The first cell loads it, and the second makes it write. Change
# the prompt or the seed, and run that one again.

# %%
import labkit.demo

demo = labkit.demo.load()

# %%
print(demo.write("One sunny morning, ", tokens=300, seed=0))

# %% [markdown]
# ## How to work
#
# An exercise is a statement, a cell with a blank in it, and a cell that checks your answer. Fill in the
# blank, **run that cell**, then run the check. It judges the code that you last ran.
#
# | Run | To |
# | --- | --- |
# | `check("softmax")` | Test an answer. A failure says what went wrong, and on what input. Try as often as you like. |
# | `hint("softmax")` | Get a nudge. Ask again for a stronger one. |
# | `progress()` | See what you have passed, and how much of the GPT is yours. |
#
# **Save** with Ctrl+S (⌘S on a Mac). Your answers live in this notebook, and later lessons read them from the
# saved file. Add cells and experiment freely. A cell that needs an unfinished exercise says "to do": come
# back to it. If the kernel restarts, it forgets every cell, so choose Run > Run All Above Selected Cell.
#
# When you meet **Predict**, commit to a guess before you run the next cell. A wrong guess is the quickest way
# to find out what you really believed.
#
# ### Rules for every exercise
#
# Skim these for now. Ordinary tensor code keeps most of them, and a check tells you when yours breaks one.
#
# - **Only behaviour counts.** `@`, `einsum`, loops, helper functions and extra optional arguments are all
#   fine. You can use `torch`, `nn`, `F`, `math`, `Tensor` and every earlier exercise.
# - **Keep the blank's `def` line.** Later cells call your function in the way that it shows.
# - **"Without" names the built-ins that would do the exercise for you**, under any spelling: function, method
#   or module. Any other built-in is fine.
# - **Leave things as you found them.** Do not change your inputs (`x -= 1` does, `x = x - 1` does not), or
#   leave PyTorch's gradient mode switched.
# - **Follow your input.** A result is on its input's **device** (the CPU or a GPU), and a floating-point
#   result has its **dtype** (kind of number), float32 or float64. Gradients, which training follows, must
#   flow through it, so stay in tensor operations: `.item()` and NumPy cut the thread.
# - **Any input may be non-contiguous.** This lesson shows what that means.
# - **Rounding is never your fault**, but overflow is. "Huge" means up to 10,000, and a result must be finite
#   wherever the true one is.
#
# ## Reading a shape
#
# The model does not see letters. Each character is a **token** with a number, its id. For every position in
# the text, the model returns one score for each character that might come next. These scores are called
# **logits**.

# %%
prompt_ids = torch.tensor([demo.encode("a red fox"), demo.encode("the river")])
print(prompt_ids)
print("ids:   ", tuple(prompt_ids.shape))
print("inside:", tuple(demo.trace("a red fox")[0].x.shape), "for one text")
print("logits:", tuple(demo(prompt_ids).shape))

# %% [markdown]
# Read a shape aloud, from the outside in: *2 texts, of 9 positions each, with a score for every character at
# each position.* Inside the model, each position is a vector of numbers called **channels**. The whole course
# uses six letters:
#
# | Letter | Stands for | Counts |
# | --- | --- | --- |
# | `B` | batch | texts handled side by side |
# | `T` | time | positions in a text |
# | `C` | channels (`n_embd`) | numbers in each token's vector: the model's width |
# | `V` | vocabulary | different tokens |
# | `H` | heads (`n_head`) | groups that the channels are shared among |
# | `D` | head size | channels in each group |
#
# So ids are `(B, T)`, the inside is `(B, T, C)` and logits are `(B, T, V)`. Axes count from 0, or backwards
# from -1. A shape such as `(..., C)` means "any number of axes, even none, and then `C`".
#
# ## Broadcasting
#
# What does it mean to add tensors of different shapes? PyTorch lines the shapes up **from the right**. Where
# one has size 1, or has run out of axes, it is repeated to fit the other. Any other mismatch is an error.
#
# ```
# (2, 3)         (2, 3)         (2, 3)
#    (3,)        (2, 1)            (2,)
# ------         ------         ------
# (2, 3)         (2, 3)          error
# ```
#
# Indexing with `None` inserts an axis of size 1, which is how you choose the direction of the repeat.

# %%
from labkit.plots.tensors import tiles

tens, units = torch.tensor([10, 20]), torch.tensor([1, 2, 3])
tiles(
    {"tens[:, None]": tens[:, None], "units": units, "their sum": tens[:, None] + units},
    colour=lambda number: number // 10,
)

# %% [markdown]
# A reduction such as `sum`, `mean` or `amax` goes the other way: it removes the axis that you name.
#
# **Predict.** Three students have three marks each, a row for each student. The next cell tries to subtract
# each student's own mean from their row, which should leave `-1, 0, 1` every time. Will it work, fail with an
# error, or do something else?

# %%
marks = torch.tensor([[1.0, 2, 3], [11, 12, 13], [21, 22, 23]])
print("the means:", marks.mean(dim=-1))
print(marks - marks.mean(dim=-1))

# %% [markdown]
# No error, and the wrong answer. The means have shape `(3,)`, which lines up with the *last* axis, so the
# first student's mean came off everybody's first mark. With four marks each, the same line would have raised
# an error. Hence a habit worth keeping: **test with a different size on every axis**.
#
# A reduction can leave a 1 in place of the axis that it removes:

# %%
print("without keepdim:", tuple(marks.mean(dim=-1).shape))
print("with keepdim:   ", tuple(marks.mean(dim=-1, keepdim=True).shape))

# %% [markdown] exercise="normalize_rows"
# Turn counts into shares. `counts` is a floating-point tensor of positive numbers, of shape `(..., N)`. The
# result has the same shape, and each row along the last axis sums to 1:
#
# $$\text{out}[\ldots, i] = \frac{\text{counts}[\ldots, i]}{\sum_j \text{counts}[\ldots, j]}$$
#
# ```
# counts = [[1., 1., 2.],      out = [[0.25, 0.25, 0.50],
#           [6., 3., 1.]]             [0.60, 0.30, 0.10]]
# ```
#
# There may be any number of leading axes, or none. Leave `counts` itself unchanged.

# %% [markdown]
# That is enough for a language model. Count how often each character follows each other character in the
# tales, and your function turns each row into the probabilities of what comes next. This is a **bigram**
# model.

# %%
import labkit.corpora
from labkit.plots.charts import likeliest

tale_ids = torch.tensor(demo.encode(labkit.corpora.load("tales")[:200_000]))
pair_counts = torch.full((demo.vocab_size, demo.vocab_size), 0.01)  # a little for pairs never seen
pair_counts.index_put_((tale_ids[:-1], tale_ids[1:]), torch.tensor(1.0), accumulate=True)

bigram = normalize_rows(pair_counts)  # (V, V): this character, the next character
likeliest({f"after {char!r}": bigram[demo.encode(char)[0]] for char in "th."}, demo.chars)

# %% [markdown]
# The mark `␣` is a space and `↵` is a new line. We will let this model write at the end of the lesson.
#
# ## The matrix product
#
# Nearly all of a GPT's arithmetic is the matrix product, `a @ b`. Each entry of the result is the dot product
# of a row of `a` with a column of `b`, so the two inner sizes must agree, and they vanish: `(T, I) @ (I, O)`
# is `(T, O)`.
#
# Only the last two axes take part. Any axes before them are carried along, and broadcast.

# %%
for left_shape, right_shape in [((5, 3), (3, 4)), ((2, 5, 3), (3, 4)), ((2, 6, 5, 3), (2, 6, 3, 4))]:
    product_shape = tuple((torch.ones(left_shape) @ torch.ones(right_shape)).shape)
    print(f"{left_shape!s:>12} @ {right_shape!s:<12} -> {product_shape}")

# %% [markdown]
# A **linear layer** uses this to turn each token's vector of `I` inputs into a new vector of `O` outputs.
# Each output is a weighted sum of the inputs, plus a constant called the bias. Every token gets the same
# treatment, and no token sees another. When we say that a model "learns", we mostly mean that these weights
# change.
#
# You will also want `a.transpose(i, j)`, which swaps two axes. For a matrix, and only for a matrix, `a.T` is
# short for it.

# %% [markdown] exercise="linear"
# Apply a linear layer. `x` is `(..., I)`, `weight` is `(O, I)`, and `bias` is `(O,)` or `None`, which means
# no bias. The result is `(..., O)`:
#
# $$\text{out}[\ldots, o] = \sum_i x[\ldots, i] \; \text{weight}[o, i] + \text{bias}[o]$$
#
# As in PyTorch, the weight has **one row for each output**.
#
# ```
# x = [1., 2., 3.]        weight = [[1., 0., 0.],
# bias = [10., 20.]                 [0., 1., 1.]]
#
# out = [11., 25.]
# ```
#
# There may be any number of leading axes, or none. Without `F.linear`, or the `nn.Linear` that calls it.

# %% [markdown]
# ## From scores to probabilities
#
# A linear layer's outputs can be any numbers at all, but probabilities must be positive and sum to 1.
# **Softmax** bridges the gap: it takes the exponential of each score, which makes it positive, and then takes
# shares.
#
# **Predict.** Here is PyTorch's own softmax on `[3, 2, 1]`, on the same scores plus 100, and on the same
# scores times 3. Which of the three will agree?

# %%
three_scores = torch.tensor([3.0, 2.0, 1.0])
likeliest(
    {
        "scores 3, 2, 1": three_scores.softmax(-1),
        "plus 100": (three_scores + 100).softmax(-1),
        "times 3": (three_scores * 3).softmax(-1),
    },
    ["1st", "2nd", "3rd"],
)

# %% [markdown]
# Adding a constant changes nothing: it multiplies every exponential by the same factor, which cancels. Only
# the **gaps** between scores matter. Multiplying widens the gaps, and the favourite takes nearly everything.
# Lesson 2 has to guard against that, and lesson 7 puts it to use.
#
# The middle panel is more surprising than it looks. See what float32 makes of the exponentials:

# %%
for exponent in [3.0, 88.0, 103.0, -110.0, -math.inf]:
    print(f"exp({exponent:>6}) = {torch.tensor(exponent).exp().item():.3g}")

# %% [markdown]
# Both `inf / inf` and `0 / 0` are `nan`, "not a number", and one `nan` spreads through a whole model. Yet
# PyTorch got `[103, 102, 101]` right. Your version has to as well.

# %% [markdown] exercise="softmax"
# Turn each slice of `x` along axis `dim` into probabilities. The shape stays the same. With `i` and `j`
# running along `dim`, and the other indices held fixed:
#
# $$\text{out}[\ldots, i, \ldots] = \frac{e^{x[\ldots, i, \ldots]}}{\sum_j e^{x[\ldots, j, \ldots]}}$$
#
# ```
# x = [[    0.,     0.,      0.],
#      [ 1000.,  1001.,    -inf],
#      [-5000., -5000.,  -5001.],
#      [    1.,     2.,      3.]]
#
# softmax(x) = [[0.333, 0.333, 0.333],
#               [0.269, 0.731, 0.   ],
#               [0.422, 0.422, 0.155],
#               [0.090, 0.245, 0.665]]
# ```
#
# - `dim` may be any axis, counted from either end.
# - Entries may be huge or very negative (up to ±10,000), and one slice may be far from the next.
# - Some entries of a slice may be `-inf`, though never all. They get probability 0. Lesson 3 depends on this.
#
# Leave `x` unchanged. Without `softmax`, `log_softmax` or `softmin`.

# %% [markdown]
# Now you can read the trained model's mind. Each prompt below ends in the same character, so the bigram would
# give the same answer to all three.

# %%
likeliest(
    {
        f"after {prompt!r}": softmax(demo(torch.tensor([demo.encode(prompt)]))[0, -1])
        for prompt in ["Mira ran t", "Mira lost a but", "Mira the rabbit"]
    },
    demo.chars,
)

# %% [markdown]
# The GPT tells them apart, because it looks further back than one character. How it does so is lesson 2.
#
# ## Reshape or transpose?
#
# A tensor's elements have a **reading order**, like words on a page: the last axis runs fastest. Two
# operations change a shape, and they are easily confused.
#
# **Predict.** `torch.arange(6)` counts from 0 to 5. Lay that out as `[[0, 1, 2], [3, 4, 5]]`. Both
# `reshape(3, 2)` and `transpose(0, 1)` give three rows of two. What is the first row of each?

# %%
six = torch.arange(6).reshape(2, 3)
tiles(
    {"six": six, "six.reshape(3, 2)": six.reshape(3, 2), "six.transpose(0, 1)": six.transpose(0, 1)},
    colour=lambda number: number // 3,
)

# %% [markdown]
# Follow the colours, which mark the original rows.
#
# - **`reshape` keeps the reading order** and only moves the line breaks. Use it to cut one axis into two, or
#   to join two *neighbouring* axes into one.
# - **`transpose` keeps each axis's meaning** and changes the reading order. Use it to move an axis somewhere
#   else.
#
# In memory, a tensor is one flat row of numbers, with a **stride** for each axis: how far to jump for one
# step along it. A transpose moves no numbers. It just swaps the strides, so that memory is no longer in
# reading order, and the tensor is called **non-contiguous**.

# %%
print("strides:", six.stride(), "and, transposed,", six.T.stride())
print("reshape:", six.T.reshape(6))
try:
    six.T.view(6)
except RuntimeError as error:
    print("view:   ", error)

# %% [markdown]
# `view` is a `reshape` that refuses to copy. When in doubt, use `reshape`.
#
# To get at the sizes, unpack the shape, as in `rows, columns = six.shape`. A size must be an `int`, so divide
# with `//`. You may write one size as `-1`, and `reshape` works it out.
#
# Many rearrangements need both a cut and a move. Here is one that you know from the card table.

# %% [markdown] exercise="deal_cards"
# Deal each deck round the table, one card at a time: the first card to player 0, the second to player 1, and
# so on round again. `deck` is `(B, N)`, of any dtype, and `P = n_player` divides `N`. The result has the same
# dtype, and the shape `(B, P, N / P)`. Player `p` holds their cards in the order of the rounds `r`:
#
# $$\text{out}[b, p, r] = \text{deck}[b, \; r \cdot P + p]$$
#
# ```
# deck = [[0, 1, 2, 3, 4, 5]]      n_player = 2
#
# out = [[[0, 2, 4],      player 0
#         [1, 3, 5]]]     player 1
# ```
#
# `deck` may be non-contiguous, like any input.

# %%
twelve_cards = torch.arange(12)[None]
tiles(
    {
        "one deck": twelve_cards[0],
        "dealt to 3": deal_cards(twelve_cards, 3)[0],
        "only reshaped": twelve_cards.reshape(3, 4),
    },
    colour=lambda card: card % 3,
)

# %% [markdown]
# Each colour should end up in one player's row. The plain reshape has the right shape and the wrong cards.
#
# ## Dealing channels to heads
#
# A GPT deals too, though it hands out whole runs of channels at a time. In lesson 4, several **heads** of
# attention work side by side, each on its own share of the channels. Every head must get **every token**, but
# only `D = C / H` of that token's channels.
#
# Here is the target for one text, with `T = 4` tokens, `C = 6` channels and `H = 2` heads. The number 25
# stands for token 2, channel 5.

# %%
numbered = 10 * torch.arange(4)[:, None] + torch.arange(6)  # (T, C)
wanted = torch.tensor(
    [
        [[0, 1, 2], [10, 11, 12], [20, 21, 22], [30, 31, 32]],
        [[3, 4, 5], [13, 14, 15], [23, 24, 25], [33, 34, 35]],
    ]
)
tiles(
    {"tokens (T, C)": numbered, "wanted (H, T, D)": wanted, "only reshaped": numbered.reshape(2, 4, 3)},
    colour=lambda number: number % 10 // 3,
)

# %% [markdown] exercise="split_heads"
# Share the channels among `n_head` heads. `x` is `(B, T, C)`, `H = n_head` divides `C`, and `D = C / H`. The
# result is `(B, H, T, D)`. Head `h` holds channels `h*D` to `(h+1)*D - 1` of every token:
#
# $$\text{out}[b, h, t, d] = x[b, \; t, \; h \cdot D + d]$$
#
# The picture above is a worked example, without its batch axis. `x` may be non-contiguous.

# %% [markdown] exercise="merge_heads"
# Undo `split_heads`. `x` is `(B, H, T, D)`, and the result is `(B, T, C)`, where `C = H * D`. Each token gets
# its channels back from every head, in the heads' order:
#
# $$\text{out}[b, \; t, \; h \cdot D + d] = x[b, h, t, d]$$
#
# In the picture above, this takes "wanted" back to "tokens". It must work whether or not `x` is contiguous.

# %% [markdown]
# ## Your functions, on text
#
# To see what is at stake, let a token be a six-letter word and a channel be a letter. Two heads each take
# half of every word. Then we put the words together again, once with your `merge_heads` and once with a plain
# reshape.

# %%
words = torch.arange(24.0).reshape(1, 4, 6)  # each number is drawn as a letter, in its word's colour
halves = split_heads(words, 2)
tiles(
    {"split_heads": halves[0], "merge_heads": merge_heads(halves)[0], "only reshaped": halves.reshape(4, 6)},
    symbols="littlerabbitchasedapples",
    colour=lambda number: number // 6,
)

# %% [markdown]
# In a real model the channels are unreadable numbers, so nobody would notice "litrab". The model would run,
# and even train, with pieces of different tokens stuck together.
#
# Finally, the bigram as a neural network. A character goes in as a **one-hot** vector: all zeros, but for a 1
# at its id. Your `linear` turns that into logits, and your `softmax` turns those into probabilities. We draw
# a character, feed it back in, and repeat. A GPT writes by the very same loop.


# %%
from labkit.inputs import encode_prompt


def write_with_bigram(text, tokens):
    encode_prompt(demo, text)  # refuses what the model cannot read
    torch.manual_seed(0)
    weight = bigram.log().T  # a row for each output
    for _ in range(tokens):
        one_hot = torch.eye(demo.vocab_size)[demo.encode(text[-1])[0]]  # (V,)
        probs = softmax(linear(one_hot, weight))  # (V,)
        text += demo.decode(torch.multinomial(probs, 1).tolist())
    return text


print("YOUR BIGRAM", write_with_bigram("One day, ", 200), sep="\n", end="\n\n")
print("THE GPT", demo.write("One day, ", tokens=200, seed=1), sep="\n")

# %% [markdown]
# Any two neighbouring letters look like English, but the bigram has forgotten the start of a word by the time
# it reaches the end. The rest of the course closes the gap between these two texts.

# %% [markdown] question="reshape_or_transpose"
# A friend writes `split_heads` as `x.reshape(B, H, T, D)` and `merge_heads` as `x.reshape(B, T, C)`. They
# test that the shapes are right, and that merging undoes splitting. Both tests pass.
#
# With `T = 4`, `C = 6` and `H = 2`, what does their head 0 really hold? Why can neither test catch the bug,
# and what test would? Answer in three to five sentences.

# %%
progress()
