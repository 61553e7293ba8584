# %% [markdown]
# # 6 · The full model
#
# **Your block takes vectors and returns vectors. How does a stack of them read and write text?**
#
# It needs a way in and a way out, and both are small. On the way in, characters become ids and ids become
# vectors. On the way out, vectors become a score for each character. There is also one debt to pay: attention
# has no idea what order the tokens are in.
#
# In this lesson you write the tokenizer, give the model a sense of position, and assemble the **GPT**. Then
# you load trained weights into it, and it writes.

# %%
import labkit.corpora
import labkit.demo
from labkit.inputs import encode_prompt
from labkit.plots.charts import curves, likeliest
from labkit.plots.diagrams import gpt_diagram
from labkit.plots.model import parameter_shares, token_map
from labkit.plots.positions import position_tables
from labkit.progress import track, working

demo = labkit.demo.load()
tales = labkit.corpora.load("tales")
gpt_diagram()

# %% [markdown]
# We will build it from left to right.
#
# ## From text to ids
#
# A **tokenizer** cuts text into tokens and gives each a number. Ours is the simplest that works: one token
# for each character. Its **vocabulary** is whatever characters the training text happens to use.

# %% [markdown] exercise="CharTokenizer"
# `CharTokenizer(text)` numbers the distinct characters of `text` from 0, in sorted order: Python's own order
# for strings, which is by code point. It has:
#
# | Member | Is |
# | --- | --- |
# | `vocab_size` | an attribute: how many distinct characters there are |
# | `encode(text)` | the id of each character of a string, as a `list` of `int` |
# | `decode(ids)` | the string that a list of ids stands for |
#
# ```
# tokenizer = CharTokenizer("banana!")
# # "!" is 0, "a" is 1, "b" is 2, "n" is 3
#
# tokenizer.vocab_size              # 4
# tokenizer.encode("nab")           # [3, 1, 2]
# tokenizer.decode([2, 1, 1, 0])    # "baa!"
# ```
#
# A character is one code point, as in a Python string: `"猫"` is one, and so are a space and a newline.
# Capitals differ from small letters. The empty string and the empty list stand for each other. `encode`
# raises `ValueError` if it meets a character that is not in the vocabulary.

# %%
tokenizer = CharTokenizer(tales)
print("your ids:           ", tokenizer.encode("the red fox"))
print("the trained model's:", demo.encode("the red fox"), end="\n\n")

for corpus_name in ["tales", "python", "chinese"]:
    corpus = labkit.corpora.load(corpus_name)
    print(f"{corpus_name:<8} {len(corpus):>10,} characters, {CharTokenizer(corpus).vocab_size:>4} different")

# %% [markdown]
# Sorting is what makes your ids agree with the trained model's: the same text always gives the same
# numbering.
#
# **Predict.** Someone adds a single `#` to the tales and builds the tokenizer again. What does the new
# tokenizer make of the old one's ids? Does it raise an error, get one character wrong, or worse?

# %%
CharTokenizer(tales + "#").decode(tokenizer.encode("Mira the fox lost a red kite."))

# %% [markdown]
# Every character that sorts after `#` has had its id moved up by one, so the old ids point at the wrong
# characters, and nothing complains. An id means nothing without the vocabulary that made it, which is why a
# saved model must be kept together with its tokenizer.
#
# ## From ids to vectors
#
# An id is a label, not an amount: character 40 is not twice character 20. So the model gives each id a vector
# of its own, in a `(V, C)` table that it learns. `nn.Embedding(V, C)` is that table. Called on a tensor of
# ids, of any shape, it replaces each id by its row.

# %%
torch.manual_seed(0)
toy_embedding = nn.Embedding(5, 2)
print(toy_embedding.weight.detach(), toy_embedding(torch.tensor([[4, 0, 4]])).detach(), sep="\n\n")

# %% [markdown]
# The rows start as noise. Here is how they compare after training, in the model that you have been using. Red
# means that two characters' vectors point the same way.

# %%
token_map(demo.weights()["token_emb.weight"], demo.chars)

# %% [markdown]
# Three blocks stand out along the diagonal: punctuation, capitals and small letters. Nobody told the model
# what a capital is. Characters that play the same part in the text have drifted together, because that lets
# one rule serve them all.
#
# ## Where am I?
#
# **Predict.** We embed two sentences with the same characters in a different order, and pass them through
# your `Block`. Both end in a full stop. Will the block's output at that full stop tell them apart?


# %%
def difference_at_the_end(positions):
    """How far apart a Block leaves the last tokens of two sentences, when `positions` (T, 24) is added to both."""
    torch.manual_seed(0)
    embedding, block = nn.Embedding(tokenizer.vocab_size, 24), Block(24, 3, 14)
    ids = torch.tensor([tokenizer.encode("fox bites owl."), tokenizer.encode("owl bites fox.")])
    out = block(embedding(ids) + positions)  # (2, 14, 24)
    return (out[0, -1] - out[1, -1]).norm().item()


print(f"difference: {difference_at_the_end(torch.zeros(14, 24)):.4f}")

# %% [markdown]
# No difference at all, and training could not make one. The full stop takes a weighted sum over the same
# tokens with the same weights, and a sum does not care about order. It matters rather a lot to the owl.
#
# The cure is to give each *position* a vector too, and add it to the token's. Then "an `f` at position 0" and
# "an `f` at position 10" are different inputs. (Does adding not muddle the two? With dozens of channels there
# is room for them to lie in different directions, and a linear layer can read either one.)
#
# Which vectors? The first transformer used fixed waves. Think of a clock: the second hand tells near moments
# apart, the hour hand tells distant ones apart, and together they name every moment of the day. Each pair of
# channels is one hand, given by its sine and cosine, and each hand turns more slowly than the last.

# %% [markdown] exercise="sinusoidal_positions"
# Return a float32 table of shape `(n, n_embd)`, with a row for each position `t` from 0 to `n - 1`. `n_embd`
# is even. For each pair of channels $i = 0, 1, \ldots, C/2 - 1$, where $C$ is `n_embd`:
#
# $$\text{table}[t, 2i] = \sin\frac{t}{10000^{2i/C}}$$
#
# $$\text{table}[t, 2i + 1] = \cos\frac{t}{10000^{2i/C}}$$
#
# ```
# sinusoidal_positions(3, 4) =
#     [[0.0000,  1.0000, 0.0000, 1.0000],
#      [0.8415,  0.5403, 0.0100, 1.0000],
#      [0.9093, -0.4161, 0.0200, 0.9998]]
# ```
#
# Sines and cosines alternate, and the two in a pair share one angle. (Some libraries put all the sines first.
# That works as well in a model, but it is a different table.)

# %%
print(f"difference, with positions: {difference_at_the_end(sinusoidal_positions(14, 24)):.4f}")
position_tables({"sinusoidal_positions(100, 64)": sinusoidal_positions(100, 64)})

# %% [markdown]
# Now the block can tell the sentences apart. On the left, the fast hands are in the first channels and the
# slow ones in the last. On the right, the stripes run parallel to the diagonal: how alike two rows are
# depends only on the *distance* between them, so "three back" looks the same everywhere in the text.
#
# GPT-2 does something lazier. It keeps a second `nn.Embedding`, with a row for each position, and lets
# training fill it in. Your GPT will do the same, and then we will race the two.
#
# ## From vectors to logits
#
# Pre-norm blocks only ever add to the residual stream, so nothing has normalised it by the time it leaves the
# last one. A final `LayerNorm` does. Then a linear layer, the **language-model head** (no relation to
# attention's heads), turns each position's `C` channels into `V` logits.
#
# That layer's weight is `(V, C)`: a row for each character. So is the token embedding. GPT-2 uses *the same
# table* for both, which is called **weight tying**. A character's logit is then the dot product of the stream
# with that character's own embedding: to predict an `e`, the blocks must push the stream towards `e`.

# %% [markdown] exercise="GPT"
# `GPT(vocab_size, block_size, n_embd, n_head, n_layer, dropout=0.0)` has exactly these parts:
#
# | Name | Is |
# | --- | --- |
# | `token_emb` | an `nn.Embedding` with `vocab_size` rows of `n_embd` channels |
# | `pos_emb` | an `nn.Embedding` with `block_size` rows of `n_embd` channels |
# | `blocks` | `n_layer` separate `Block`s, each given `dropout`, whose parameters are named `blocks.0.…`, `blocks.1.…` and so on |
# | `ln_f` | a layer norm over `n_embd` channels |
# | `lm_head` | a linear layer from `n_embd` to `vocab_size`, with **no bias**. Its weight *is* `token_emb`'s: one parameter, not a copy |
#
# It also keeps `block_size` as an attribute. `forward(idx)` maps ids `(B, T)` to logits `(B, T, V)`:
#
# $$\begin{aligned}
# x_0[b, t] &= \text{token\_emb}\big(\text{idx}[b, t]\big) + \text{pos\_emb}(t) \\
# x_{l+1} &= \text{blocks}[l](x_l) \\
# \text{logits} &= \text{lm\_head}\big(\text{ln\_f}(x_{\text{n\_layer}})\big)
# \end{aligned}$$
#
# For example, `GPT(11, 8, 12, 3, 2)` maps ids `(4, 5)` to logits `(4, 5, 11)`: logits, not probabilities, for
# every position.
#
# Positions count from 0. `T` may be anything from 1 to `block_size`, and `forward` raises `ValueError` if it
# is more. Any tensor that you make must be on `idx`'s device. Dropout on $x_0$, in training mode only, is
# optional. You need not set the starting weights: the caller does that, with the next exercise. Without
# `nn.Transformer` and its relatives, `nn.MultiheadAttention` or `scaled_dot_product_attention`.

# %% [markdown]
# That is the whole architecture. The trained model is built from PyTorch's own layers, and shares no code
# with yours. If you have written the same *function*, its weights will work in your GPT, and give the same
# logits.


# %%
def trained_gpt():
    """Your GPT, holding the trained model's weights."""
    model = GPT(demo.vocab_size, demo.block_size, demo.n_embd, demo.n_head, demo.n_layer)
    model.load_state_dict(demo.weights(), strict=False)  # not strict: any masks that you keep are your own
    return model.eval()


prompt = "Mira the fox lost a red "
prompt_ids = encode_prompt(tokenizer, prompt, longest=demo.block_size)
your_logits, demo_logits = trained_gpt()(prompt_ids), demo(prompt_ids)
print(f"largest difference in a logit: {(your_logits - demo_logits).abs().max():.6f}")
print(f"after {prompt!r}:")
likeliest(
    {"your GPT": your_logits[0, -1].softmax(-1), "the trained model": demo_logits[0, -1].softmax(-1)},
    demo.chars,
)

# %% [markdown]
# ## Where training starts
#
# A model that has learned nothing should have no opinions: each of the `V` characters should get about
# `1 / V`. We can score that. The **surprise** at a character is $-\ln p$, where $p$ is the probability that
# the model gave it, and the **loss** is the mean surprise. A model with no opinions has a loss of $\ln V$.
#
# **Predict.** Will a brand-new `GPT`, with `nn.Embedding`'s default random numbers in its shared table, be
# near $\ln V$?


# %%
def report_first_loss(model):
    ids = torch.tensor(tokenizer.encode(tales[:65]))
    logits = model(ids[None, :-1])[0]  # (T, V)
    print(f"loss {F.cross_entropy(logits, ids[1:]):.2f}, against ln V = {math.log(tokenizer.vocab_size):.2f}")
    print("reads:", repr(tokenizer.decode(ids[:-1].tolist())))
    print("guess:", repr(tokenizer.decode(logits.argmax(dim=-1).tolist())))


torch.manual_seed(0)
default_gpt = GPT(tokenizer.vocab_size, 64, 96, 4, 2)  # block_size, n_embd, n_head, n_layer
default_gpt.token_emb.reset_parameters()  # the embedding's default, whichever way round you tied the two
report_first_loss(default_gpt)

# %% [markdown]
# Nowhere near. It is certain that every character will be followed by *itself*.
#
# This is the price of tying. `nn.Embedding` starts with entries of size about 1. A token's embedding rides
# the residual stream all the way to the head, where it meets itself in a dot product of `C` positive terms,
# and that one logit swamps the rest. Training would have to spend its first steps undoing this. GPT-2 starts
# with small weights instead.
#
# To set them, you need to reach every layer. A model is a tree of modules, and PyTorch can walk it for you.
# The functions in `nn.init`, such as `constant_` and `normal_`, then change a parameter's numbers in place.

# %%
toy_tree = nn.Sequential(nn.Linear(2, 3), nn.Sequential(nn.ReLU(), nn.LayerNorm(3)))
print("children():", [type(part).__name__ for part in toy_tree.children()])
print("modules(): ", [type(part).__name__ for part in toy_tree.modules()])
print(nn.init.constant_(toy_tree[0].bias, 7))

# %% [markdown] exercise="init_weights"
# Set the starting weights of `model`, which may be any module, **in place**. In every `nn.Linear` and
# `nn.Embedding` that it holds, however deeply nested, and in `model` itself if it is one:
#
# - each entry of `weight` is drawn afresh from a normal distribution with mean 0 and standard deviation 0.02;
# - `bias`, if there is one, becomes all zeros.
#
# Everything else stays as it is: layer norms, for example, keep whatever weight and bias they had. Each
# parameter keeps its dtype. Weights that were shared are still shared afterwards, and trainable ones are
# still trainable. Nothing need be returned.

# %%
torch.manual_seed(0)
fresh_gpt = GPT(tokenizer.vocab_size, 64, 96, 4, 2)  # block_size, n_embd, n_head, n_layer
init_weights(fresh_gpt)
report_first_loss(fresh_gpt)

# %% [markdown]
# It still leans towards repeating itself, but only just: the logits are all small, and the loss is close to
# $\ln V$. Check this whenever you build a model: it takes one line, and a first loss far from $\ln V$ means
# that something is wrong.
#
# ## A race between positions
#
# You can now make a GPT that is ready to train, so let us try the two kinds of position. The task is one
# where order is everything: read eight random letters and a colon, then write the letters backwards. Three
# one-block GPTs try it. One has its position table frozen at zero, one has it frozen at your waves, and one
# learns its own.
#
# **Predict.** Which will learn the task? Can the one with no positions do any better than guessing among 26
# letters, which is a loss of 3.26?

# %%
letters = CharTokenizer(":abcdefghijklmnopqrstuvwxyz")  # the colon sorts first, so it is id 0


def learn_to_reverse(frozen_table):
    torch.manual_seed(0)
    model = GPT(letters.vocab_size, 16, 48, 2, 1)  # block_size, n_embd, n_head, n_layer
    init_weights(model)
    if frozen_table is not None:
        model.pos_emb.weight.requires_grad_(False).copy_(frozen_table)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    losses = []
    for _ in range(500):
        word = torch.randint(1, 27, (24, 8))
        ids = torch.cat([word, 0 * word[:, :1], word.flip(1)], dim=1)  # like "stressed:desserts"
        logits = model(ids[:, :-1])[:, 8:]  # only the second half can be predicted
        loss = F.cross_entropy(logits.flatten(0, 1), ids[:, 9:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return model.eval(), losses


@working("Writing")
def most_likely(model, vocabulary, text, count):
    """The text, and then the model's first choice `count` times over."""
    for _ in range(count):
        ids = encode_prompt(vocabulary, text)[:, -model.block_size :]
        text += vocabulary.decode([model(ids)[0, -1].argmax().item()])
    return text


# The waves are scaled down, or they would drown out token embeddings that start at 0.02.
entrants = {"none": torch.zeros(16, 48), "sinusoidal": 0.1 * sinusoidal_positions(16, 48), "learned": None}
race = {entrant: learn_to_reverse(table) for entrant, table in track(entrants.items(), "Training")}
for entrant, (reverser, _) in race.items():
    attempts = [most_likely(reverser, letters, word, 8) for word in ["stressed:", "lanterns:"]]
    print(f"{entrant:<11}", *attempts, sep="   ")
race_losses = {entrant: losses for entrant, (_, losses) in race.items()}
curves(range(500), {"Loss on the reversed half": race_losses}, xlabel="step")

# %% [markdown]
# With no positions, the model beats blind guessing a little, since it can see *which* letters there are. It
# can never know which was last. Both kinds of position solve the task, and here the learned table gets there
# first. Did it rediscover the waves?

# %%
position_tables({name: race[name][0].pos_emb.weight for name in ["sinusoidal", "learned"]})

# %% [markdown]
# No. The waves say "neighbours are alike", which is no help in reversing, and the learned table has no such
# broad band along its diagonal. It was free to become whatever *this* task needed. The price of that freedom
# is that it has a last row: there is no position `block_size`, which is why your `forward` refuses a longer
# text.
#
# ## How big is it?

# %% [markdown] exercise="count_parameters"
# Return, as an `int`, how many trainable numbers there are in `model`, which may be any module.
#
# For example, `nn.Linear(3, 5)` has 20: 15 in its weight and 5 in its bias. A parameter that is shared counts
# once. Frozen parameters (those with `requires_grad` false) and buffers do not count, so the answer may be 0.

# %% [markdown]
# The smallest GPT-2 is your class with bigger arguments: `GPT(50257, 1024, 768, 12, 12)`. We can count it
# from its parts, without finding room for the whole.
#
# **Predict.** Attention is the famous part. Does it hold most of the parameters?


# %%
def parameters_by_part(vocab_size, block_size, n_embd, n_head, n_layer):
    block = Block(n_embd, n_head, 1)  # a block's parameters do not depend on block_size
    return {
        "tokens": vocab_size * n_embd,
        "positions": block_size * n_embd,
        "attention": n_layer * count_parameters(block.attn),
        "feed-forward": n_layer * count_parameters(block.ffn),
        "norms": (2 * n_layer + 1) * count_parameters(block.ln1),
    }


print(f"your GPT, counted whole: {count_parameters(trained_gpt()):,}")
parameter_shares(
    {
        "your GPT": parameters_by_part(
            demo.vocab_size, demo.block_size, demo.n_embd, demo.n_head, demo.n_layer
        ),
        "GPT-2": parameters_by_part(50257, 1024, 768, 12, 12),
    }
)

# %% [markdown]
# The feed-forward layers hold twice as many: $8C^2$ a block, against attention's $4C^2$. That makes $12C^2$ a
# block, which is enough to size any GPT in your head. And GPT-2's token table is nearly a third of the model,
# so tying saves it 39 million numbers.
#
# ## Your GPT writes
#
# Text goes in through your tokenizer, through your embeddings, blocks and head, and back out as text. For now
# it always takes its first choice.
#
# **Predict.** The second line has the same weights, but with the rows of the position table shuffled. Every
# position still has a vector of its own. How much harm can that do?

# %%
opening = "Zelbert the owl lost a "
print("as trained:", most_likely(trained_gpt(), tokenizer, opening, 100), end="\n\n")

torch.manual_seed(0)
muddled_gpt = trained_gpt()
with torch.no_grad():
    muddled_gpt.pos_emb.weight.copy_(muddled_gpt.pos_emb.weight[torch.randperm(demo.block_size)])
print("shuffled:  ", most_likely(muddled_gpt, tokenizer, opening, 100))

# %% [markdown]
# It cannot even spell, because spelling means knowing which letter came just before. The table was the
# model's only ruler.
#
# You have built a GPT. Two things are left: a better way to choose from its logits, and weights of your own.

# %% [markdown] question="why_positions"
# With no position embeddings, one `Block` gave exactly the same output at the end of "fox bites owl." and
# "owl bites fox.". Explain why, and why the causal mask does not prevent it. How does adding a vector for
# each position help? Give one thing that a learned table can do and the fixed waves cannot, or the other way
# round. Answer in three to five sentences.

# %%
progress()
