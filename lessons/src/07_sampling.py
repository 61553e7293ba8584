# %% [markdown]
# # 7 · Sampling
#
# **The model gives a probability for every character. Which one should you write down?**
#
# "The likeliest" sounds unbeatable, and makes the model a bore. "Any, by its probability" sounds fair, and
# lets in nonsense. The same weights can write well or badly, depending on a few lines of code that come
# *after* the model.
#
# In this lesson you write those lines: three controls that most sampling libraries offer, **temperature**,
# **top-k** and **top-p**, and the loop that turns them into text.

# %%
import labkit.corpora
import labkit.demo
from labkit.inputs import check_controls, check_seed, encode_prompt, whole_number
from labkit.plots.charts import curves, likeliest
from labkit.plots.sampling import along_text, reshaped
from labkit.progress import track, working

demo = labkit.demo.load()


def logits_after(text):
    """The trained model's logits (1, V) for the character that follows the text."""
    return demo(encode_prompt(demo, text))[:, -1].detach()


openings = ["Mira the fox lost a red ki", "Mira the fox lost a ", "A giant called "]
likeliest({repr(text): logits_after(text)[0].softmax(-1) for text in openings}, demo.chars)

# %% [markdown]
# The charts show only the eight likeliest. Sometimes there is one right answer, sometimes a handful, and
# sometimes the whole alphabet. A good rule has to cope with all three.
#
# ## The trouble with the tail
#
# To **sample** is to draw a character at random, each with its own probability. Softmax gives every finite
# logit a share, so beyond the sensible choices lies a **tail** of absurd ones, each with a tiny share.
#
# **Predict.** Suppose that the tail holds just 1% in all. What is the chance of writing 300 characters
# without once drawing from it?

# %%
for tail in [0.001, 0.01, 0.03]:
    print(f"a tail of {tail:.1%}: {(1 - tail) ** 300:.2%} of texts escape it")

# %% [markdown]
# One in twenty. And a slip does not stay a slip: the model reads its own output, so it must now carry on from
# a text unlike any that it was trained on.
#
# The direct cure is to cut the tail off. You did this in lesson 3: a logit of `-inf` gets a probability of
# exactly 0, and softmax shares the rest out in the old proportions. All that is left to decide is where to
# cut.
#
# ## Top-k: keep a fixed number
#
# The simplest rule keeps the `k` likeliest. Ranking is a built-in: `topk` and `sort` each return the values,
# and the **indices** that they came from.

# %%
toy_scores = torch.tensor([[20, 40, 10, 30], [7, 5, 8, 6]])
toy_scores.topk(3, dim=-1)

# %% [markdown] exercise="top_k_filter"
# `logits` is `(B, V)`, and so is the result. In each row, the `k` largest logits stay as they are, where they
# are. The rest become `-inf`.
#
# $$\text{out}[b, v] = \begin{cases} \text{logits}[b, v] & \text{if it is among the } k \text{ largest of row } b \\ -\infty & \text{otherwise} \end{cases}$$
#
# ```
# logits = [[ 1.,  4.,  2.,  3.],      k = 2
#           [-1., -5., -2., -7.]]
#
# out = [[-inf,   4., -inf,   3.],
#        [ -1., -inf,  -2., -inf]]
# ```
#
# `k` is at least 1, and may exceed `V`, in which case everything stays. Logits may be huge, or already
# `-inf`. If several logits tie at the cut, you may keep any or all of them, as long as at least `min(k, V)`
# logits stay. As always, leave the input unchanged, and let gradients flow through the logits that stay.

# %% [markdown]
# **Predict.** Is there one `k` that suits all three prompts?


# %%
def share_kept(text, k):
    logits = logits_after(text)
    return logits.softmax(-1)[top_k_filter(logits, k).isfinite()].sum()


print(f"{'probability kept':<30}  k = 1    k = 5   k = 25")
for opening in openings:
    print(f"{opening!r:<30}", "   ".join(f"{share_kept(opening, k):6.1%}" for k in (1, 5, 25)))

# %% [markdown]
# No. Five is far too few for the start of a name, where it throws away most of the good choices. Yet in the
# middle of "kite" it is four too many, and keeps just the sort of accident that we set out to prevent.
#
# ## Top-p: keep a fixed share
#
# So fix the *probability* to be kept, and let the number follow. Take tokens from the likeliest down, and
# stop as soon as you have enough. This is also called **nucleus sampling**.
#
# Three more tools may help. `cumsum` gives running totals. `gather` *reads* each row at the places that an
# index tensor names, and `scatter` *writes* to them. Here the places are those of the scores from the largest
# down, and `scatter` hands out 1st to 4th prize.

# %%
toy_places = torch.tensor([[1, 3, 0, 2], [2, 0, 3, 1]])
print("scores ", toy_scores.tolist())
print("places ", toy_places.tolist())
print("cumsum ", toy_scores.cumsum(-1).tolist())
print("gather ", toy_scores.gather(-1, toy_places).tolist())  # out[b, i] = scores[b, places[b, i]]
prizes = torch.tensor([[1, 2, 3, 4], [1, 2, 3, 4]])
print("scatter", toy_scores.scatter(-1, toy_places, prizes).tolist())  # out[b, places[b, i]] = prizes[b, i]

# %% [markdown] exercise="top_p_filter"
# `logits` is `(B, V)`, and so is the result. Each row keeps the **smallest** set of its likeliest tokens
# whose probabilities sum to **at least** `p`. Their logits stay as they are, where they are. The rest become
# `-inf`.
#
# If a row's probabilities (the softmax of its logits), from the largest down, are $q_1 \ge q_2 \ge \ldots$,
# it keeps the first $n$, where
#
# $$q_1 + \cdots + q_{n-1} < p \le q_1 + \cdots + q_n$$
#
# | | token 0 | token 1 | token 2 | token 3 | kept in all |
# | --- | --- | --- | --- | --- | --- |
# | probability | 0.15 | 0.5 | 0.05 | 0.3 | |
# | `p = 0.4` | | stays | | | 0.5 |
# | `p = 0.6` | | stays | | stays | 0.8 |
# | `p = 0.9` | stays | stays | | stays | 0.95 |
#
# `0 < p <= 1`, so at least one token always stays. Rows may keep different numbers of tokens, and may hold
# huge logits or some `-inf` already. Among equally likely tokens you may keep any, but no more than are
# needed. A sum within rounding of `p` may go either way. Leave the input unchanged, and let gradients flow
# through the logits that stay.

# %% [markdown]
# The model gives logits at every position of a text, and each position can be a row for your filters. So we
# can watch both rules along a whole sentence.
#
# **Predict.** Where in the sentence will top-p keep the most characters? Where will it keep only one?

# %%
sentence = "One rainy day, Mira the fox lost a red kite at the mill."
sentence_ids = torch.tensor([demo.encode("\n" + sentence[:-1])])
sentence_logits = demo(sentence_ids)[0].detach()  # (T, V): row t is the choice of sentence[t]
survivors = {
    "top-p, p = 0.9": top_p_filter(sentence_logits, 0.9).isfinite(),
    "top-k, k = 5": top_k_filter(sentence_logits, 5).isfinite(),
}
along_text(
    sentence,
    {
        "Characters kept, when choosing this one": {rule: kept.sum(-1) for rule, kept in survivors.items()},
        "Probability kept": {
            rule: (sentence_logits.softmax(-1) * kept).sum(-1) for rule, kept in survivors.items()
        },
    },
)

# %% [markdown]
# Top-p opens wide where the tale could go many ways: a new name, an animal, a place. It closes to a single
# character once a word is settled. Top-k holds the count steady, and so lets the probability swing.
#
# ## Temperature
#
# The third control cuts nothing. It divides every logit by a number $\tau$, the **temperature**, before the
# softmax. You have met the effect already: it is the scale of lesson 2. Dividing by a small number widens the
# gaps and saturates the softmax, and dividing by a large one narrows them.
#
# In terms of odds, a character that was 9 times as likely as another becomes $9^{1/\tau}$ times as likely: 81
# times at $\tau = 0.5$, and 3 times at $\tau = 2$. The ranking never changes. As $\tau$ falls to 0, the
# favourite takes everything, which is called **greedy** decoding.

# %% [markdown] exercise="next_token_probs"
# Turn `logits` `(B, V)` into the **probabilities** `(B, V)` from which the next token will be drawn.
# Temperature acts first, then top-k, then top-p, each on what the one before has left. With $\tau$ for
# `temperature`:
#
# $$\text{probs}[b, v] \;\propto\; \begin{cases} e^{\text{logits}[b, v] / \tau} & \text{if token } v \text{ survives the filters} \\ 0 & \text{otherwise} \end{cases}$$
#
# The sign $\propto$ means "is proportional to": each row is scaled to sum to 1. A filter whose argument is
# `None` is not applied. For logits whose softmax is `[0.1, 0.6, 0.3]`:
#
# | Arguments | Result |
# | --- | --- |
# | none | `[0.1, 0.6, 0.3]` |
# | `temperature=0.5` | `[0.022, 0.783, 0.196]` |
# | `top_k=2` | `[0, 0.667, 0.333]` |
# | `top_k=2, top_p=0.65` | `[0, 1, 0]`, because 0.667 is enough |
# | `temperature=0` | `[0, 1, 0]` |
#
# `temperature` is never negative. At 0, all the probability goes to the row's largest logit: share it as you
# like among ties, and no gradient is needed. Logits may be huge or `-inf`, and a temperature may be tiny.
# Leave the input unchanged.

# %%
open_logits = logits_after("Mira the fox lost a ")
settings = {
    "temperature 0": {"temperature": 0},
    "temperature 0.4": {"temperature": 0.4},
    "temperature 4": {"temperature": 4},
    "top-k 3": {"top_k": 3},
    "top-p 0.8": {"top_p": 0.8},
    "temperature 4, top-k 5": {"temperature": 4, "top_k": 5},
}
reshaped(
    next_token_probs(open_logits)[0],
    {title: next_token_probs(open_logits, **arguments)[0] for title, arguments in settings.items()},
    demo.chars,
)

# %% [markdown]
# This is one distribution, after "Mira the fox lost a ", under six settings. The grey outline is the model's
# own. Temperature reshapes every bar, and when it is high it lifts characters that had no visible chance. The
# filters remove bars, and the survivors all grow by the same factor.
#
# **Predict.** After "red ki" the model is all but certain, so `top_p=0.9` keeps one character. Does that
# still protect you if you turn the temperature up? Does `top_k=5`?

# %%
sure_logits = logits_after(openings[0])
for heat in [1, 3, 5, 8]:
    by_p = next_token_probs(sure_logits, temperature=heat, top_p=0.9).count_nonzero()
    by_k = next_token_probs(sure_logits, temperature=heat, top_k=5).count_nonzero()
    print(f"temperature {heat}: top-p keeps {by_p:>2}, top-k keeps {by_k}")

# %% [markdown]
# Top-p measures the distribution *after* the temperature has flattened it, so heat widens its net. Top-k
# looks only at the ranking, which temperature cannot change. This is why the order is part of the contract,
# and why the two filters are often used together, with top-k as a ceiling.
#
# ## The loop
#
# A GPT predicts one token. To get a tale, draw that token, put it on the end of the text, and ask again.
# Three things need care.
#
# - **The text outgrows the model.** Your position table has `block_size` rows, so the model can be shown only
#   the most recent `block_size` tokens. What came before is gone.
# - **Dropout is for training.** A module is in training mode or in eval mode: `model.train()` and
#   `model.eval()` switch it, and `model.training` says which. People often sample in the middle of training,
#   so a function that switches the mode must put it back.
# - **Nothing here will be differentiated.** Unless told otherwise, PyTorch records every operation for a
#   backward pass. Inside `with torch.no_grad():` it does not, which saves time and memory.
#
# The draw itself is a built-in. `torch.multinomial` takes rows of probabilities, and returns ids.

# %%
torch.manual_seed(0)
torch.multinomial(torch.tensor([[0.1, 0.6, 0.3], [0.5, 0.0, 0.5]]), num_samples=12, replacement=True)

# %% [markdown] exercise="generate"
# Extend each row of `idx` `(B, T)` by `max_new_tokens` sampled tokens. Return ids `(B, T + max_new_tokens)`,
# of `idx`'s dtype, that begin with the whole prompt.
#
# `model` is any module from ids `(B, T)` to logits `(B, T, V)` that has a `block_size` attribute. Each new
# token is drawn from `next_token_probs`, with the given `temperature`, `top_k` and `top_p`, of the logits
# that the model gives at the last position when it sees the last `block_size` tokens so far (or all of them,
# while there are fewer). For example, with a `block_size` of 3:
#
# ```
# the row so far     the model sees     say that we draw
# [7, 2]             [7, 2]             5
# [7, 2, 5]          [7, 2, 5]          1
# [7, 2, 5, 1]       [2, 5, 1]          4
#
# the result is [7, 2, 5, 1, 4]
# ```
#
# - Each row is sampled independently, and so is each call. Any way of drawing that has the right distribution
#   is right.
# - The prompt has at least one token, and may already be longer than `block_size`. `max_new_tokens` may be 0.
# - The model runs in eval mode and without gradients (`inference_mode` is fine too). Afterwards the model is
#   in the mode that it came in, and so is PyTorch's gradient mode.

# %% [markdown]
# Now everything between the prompt and the text can be yours. We put the trained weights into your `GPT`, as
# in lesson 6.
#
# **Predict.** Three rows get the same prompt, at temperature 0. How will they differ? And what happens when
# the first tale ends?

# %%
tales = labkit.corpora.load("tales")
tokenizer = CharTokenizer(tales)
storyteller = GPT(demo.vocab_size, demo.block_size, demo.n_embd, demo.n_head, demo.n_layer)
storyteller.load_state_dict(demo.weights(), strict=False)


@working("Writing")
def tell(prompt, tokens, rows=1, seed=0, **arguments):
    """`rows` continuations of the prompt, written side by side in one batch."""
    whole_number("tokens", tokens, 0)
    whole_number("rows", rows, 1, 1000)
    check_seed(seed)
    check_controls(**arguments)
    torch.manual_seed(seed)
    ids = generate(storyteller, encode_prompt(tokenizer, prompt).repeat(rows, 1), tokens, **arguments)
    return [tokenizer.decode(row) for row in ids.tolist()]


print(*tell("One ", 70, rows=3, temperature=0), sep="\n")
print("\n--- and going on ---\n")
print(tell("One ", 800, temperature=0)[0])

# %% [markdown]
# They do not differ: greedy decoding has exactly one thing to say. Worse, its next character depends only on
# the last `block_size` characters, so once those come round a second time it is in a loop for ever. The
# likeliest character at every step does not add up to a typical text, just as the likeliest result of each
# toss of a slightly bent coin gives you nothing but heads.
#
# ## Sense against variety
#
# So cold text is dull, and we expect hot text to be wrong. Let us measure both, over a batch of samples: the
# share of words that occur somewhere in the tales, and the share of pairs of neighbouring words that are
# different from all the others.
#
# **Predict.** Is there a temperature that scores well on both? Which of the two will `top_p=0.9` help, and
# which will it cost?

# %%
import re

known_words = set(re.findall(r"[A-Za-z]+", tales))


def score(texts):
    """The share of words that are real, and the share of word pairs that are distinct."""
    rows = [re.findall(r"[A-Za-z]+", text)[:-1] for text in texts]  # the last word may be cut short
    words = [word for row in rows for word in row]
    pairs = [pair for row in rows for pair in zip(row, row[1:])]
    return sum(word in known_words for word in words) / len(words), len(set(pairs)) / len(pairs)


heats = [0, 0.5, 1, 1.5, 2, 3]
real, varied = {}, {}
for rule, nucleus in [("no filter", None), ("top-p 0.9", 0.9)]:
    batches = [tell("\n\n", 64, rows=12, temperature=heat, top_p=nucleus) for heat in track(heats, rule)]
    real[rule], varied[rule] = zip(*map(score, batches))
    if nucleus is None:
        for heat, texts in zip(heats, batches):
            print(f"temperature {heat:<3}  {texts[0].strip()[:50]!r}")
curves(heats, {"Words that are real": real, "Word pairs that are distinct": varied}, xlabel="temperature")

# %% [markdown]
# Variety comes quickly as the temperature leaves 0, and spelling holds up until about 1, so there is a
# stretch that has most of both. Beyond it, the extra "variety" is misspelling. Top-p keeps the words real at
# temperatures where the unfiltered text has begun to fall apart, at the price of a little variety, but it
# cannot rescue a distribution that is mostly tail.
#
# No setting is right for everything. For a sum or a line of code there is one answer, and you want it cold.
# For a story you do not.
#
# ## Your turn to tell one
#
# Put in a hero of your own, in plain letters, and try the controls. No tale has a Juniper in it, so if the
# name comes back, attention copied it.

# %%
my_prompt = "One rainy day, Juniper the otter "
for tale in tell(my_prompt, 200, rows=3, temperature=0.8, top_p=0.95):
    print(my_prompt + tale[len(my_prompt) :].split("\n")[0], end="\n\n")  # up to the end of the first tale

# %% [markdown]
# So small a model may bend a strange name towards the ones that it knows, or lose the thread of a plot. No
# sampler can mend that.
#
# The tokenizer, the model and the sampler are now yours. Only the weights are borrowed, and the next lesson
# puts that right.

# %% [markdown] question="top_k_or_top_p"
# At one step the model gives 0.98 to a single character. At another it spreads its probability evenly over
# 25. Say what `top_k=5` and `top_p=0.9` each keep at these two steps, and what goes wrong with top-k in each.
# Then explain why raising the temperature changes the set that one of these filters keeps, but not the
# other's. Answer in four to six sentences.

# %%
progress()
