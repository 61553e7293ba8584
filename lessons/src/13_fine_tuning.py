# %% [markdown]
# # 13 · Fine-tuning
#
# **A model that has only ever guessed the next character of a tale: what else is it good for?**
#
# Hardly anybody trains a language model from nothing. They take one that is **pretrained**, and train it a
# little more on the job that they care about. That is **fine-tuning**. You will give one small model four
# new jobs, in a few seconds each, and every time you will change something else:
#
# | The job | What changes |
# | --- | --- |
# | Complete Python code | the data, and so the vocabulary |
# | Tell a happy ending from a sad one | the output layer |
# | Speak a dialect | which weights may move: LoRA |
# | Answer questions in a conversation | which targets count |
#
# Each job is scored before and after, on text that the model was not trained on. Nothing is downloaded.

# %% [markdown]
# The pretrained model is the storyteller from lesson 1. Ask it to finish a line of Python.

# %%
import random

import labkit.corpora
import labkit.demo
from labkit.inputs import check_characters, require
from labkit.model_surgery import TrainablePart, detach_kept, use_lora_everywhere
from labkit.plots.charts import shaded_text
from labkit.plots.live import LiveLoss
from labkit.plots.tuning import before_and_after, low_rank
from labkit.progress import track, working
from labkit.tales import make_tales

demo = labkit.demo.load()
print(demo.write("import sys\nfrom os imp", 70))

python_source = labkit.corpora.load("python")[:1_000_000]
print("\nIt has never seen:", *sorted(set(python_source) - set(demo.chars) - {"\t", "\f"}))

# %% [markdown]
# ## New data: code completion
#
# It would rather tell a story, and it cannot so much as read `x = f(1)`. So the vocabulary has to grow, and
# that has a catch. Your `CharTokenizer` numbers the characters in sorted order, so new ones push the old ones
# along.

# %%
code_chars = sorted(set(python_source) | set(demo.chars))
for char in "\n Aaz":
    print(f"{char!r:>4} had id {demo.chars.index(char):>2}, and now has id {code_chars.index(char):>2}")

# %% [markdown]
# Only one tensor in a GPT knows about ids: the embedding table, which is also the output layer. Each old row
# has to move to its token's new id.
#
# And the new rows? A new row is also a new logit. A random row could outbid every real token, and so could a
# row of zeros, wherever the real logits are all negative. The *mean* row is safe: its logit is the mean of
# the old logits, so it is never above the largest.

# %% [markdown] exercise="transfer_embeddings"
# `table` is `(V, C)`, and its row `j` belongs to `old_tokens[j]`. Return a table of shape
# `(len(new_tokens), C)`:
#
# $$\text{out}[i, c] = \begin{cases} \text{table}[j, c] & \text{if new\_tokens}[i] = \text{old\_tokens}[j] \\
# \frac{1}{V} \sum_j \text{table}[j, c] & \text{if it is none of the old tokens} \end{cases}$$
#
# ```
# table = [[1., 10.],      old_tokens = "bdf"
#          [2., 20.],      new_tokens = "afb"
#          [6., 60.]]
#
# out = [[3., 30.],      a is new
#        [6., 60.],      f
#        [1., 10.]]      b
# ```
#
# Each of the two is a string of characters or a list of tokens: not empty, in any order, with no repeats.
# The mean is over all the old rows, even those of tokens that are no longer wanted.

# %% [markdown]
# Now we can pour the storyteller's weights into **your** `GPT`, over any vocabulary. Fine-tuning itself needs
# nothing new: it is your training loop from lesson 8, started from those weights.


# %%
def pretrained(chars):
    """Your GPT with the storyteller's weights, over these characters in the order given."""
    torch.manual_seed(0)
    model = GPT(len(chars), demo.block_size, demo.n_embd, demo.n_head, demo.n_layer)
    weights = demo.weights()
    table = transfer_embeddings(weights["token_emb.weight"], demo.chars, chars)
    # Not strict, because any masks that your GPT keeps are its own.
    model.load_state_dict(weights | {"token_emb.weight": table, "lm_head.weight": table}, strict=False)
    return model


def fine_tune(model, next_batch, steps, lr):
    torch.manual_seed(0)
    random.seed(0)
    learner = TrainablePart(model)  # your `train_step` expects no frozen parameters, and LoRA will bring some
    optimizer = make_optimizer(learner, lr, 0.0)  # no weight decay
    with LiveLoss(steps) as live:
        train_loop(
            learner,
            optimizer,
            next_batch,
            lambda step: lr_at(step, lr, lr / 10, min(10, steps // 10), steps),
            steps,
            live.update,
        )
    detach_kept(model)
    return model.eval()


def held_out_batches(ids):
    """The same windows every time."""
    windows = ids.unfold(0, 65, len(ids) // 48)
    return [(windows[:, :-1], windows[:, 1:])]


code_tokenizer = CharTokenizer("".join(code_chars))
code_ids = torch.tensor(code_tokenizer.encode(python_source))
code_train, code_test = code_ids.tensor_split([len(code_ids) * 9 // 10])
unseen_tales = "\n\n".join(tale.text for tale in make_tales(100, seed=2))

# %% [markdown]
# **Predict.** Guessing evenly among these characters costs about 4.6 nats. Before fine-tuning, does the
# storyteller do better than that on code, or worse? And afterwards, what will have become of its tales?

# %%
coder = fine_tune(pretrained(code_chars), lambda: get_batch(code_train, 10, 64), steps=180, lr=3e-3)

# %%
before_and_after(
    {
        name: [estimate_loss(model, held_out_batches(ids)) for model in (pretrained(code_chars), coder)]
        for name, ids in [("Python", code_test), ("tales", torch.tensor(code_tokenizer.encode(unseen_tales)))]
    },
    "held-out loss (nats): lower is better",
)

# %% [markdown]
# It began far *worse* than guessing, because it was sure of itself and wrong. It got over that quickly. But
# look at the price: the tales are gone. Nothing in the new loss asked it to keep them. This is **catastrophic
# forgetting**, and the usual remedies are a lower rate, fewer steps, or some old text among the new.
#
# Here is what an editor could offer as you type. The shading is the probability that the model gave to each
# character, before seeing it.


# %%
@torch.no_grad()
def foresight(model, line):
    check_characters(line, "".join(code_chars))
    require(0 < len(line) <= model.block_size, f"Give a line of 1 to {model.block_size} characters.")
    ids = torch.tensor([code_tokenizer.encode("\n" + line)])
    return model(ids[:, :-1])[0].softmax(-1).gather(1, ids[0, 1:, None])[:, 0]


typed_line = "        return self._items[name] is not None"
shaded_text(
    {
        "before": (typed_line, foresight(pretrained(code_chars), typed_line)),
        "after": (typed_line, foresight(coder, typed_line)),
    }
)

# %% [markdown]
# It has picked up indentation and the endings of common words, which is what a few seconds buy. A real code
# assistant starts from this same recipe, with a far larger model and far more code.
#
# ## A new head: classification
#
# To guess how a sentence goes on, a model has to keep track of what it says. That knowledge is in the vectors
# that reach `lm_head`. So we can read them with another layer, a new **head**, which gives one logit for each
# *class* in place of one for each token.

# %% [markdown] exercise="final_states"
# Run a `GPT` of lesson 6, but stop just before `lm_head`. `idx` is `(B, T)`, with `T` up to `block_size`, and
# the result is `(B, T, C)`, such that
#
# $$\text{gpt.lm\_head}(\text{final\_states}(\text{gpt}, \text{idx})) = \text{gpt}(\text{idx})$$
#
# For example, a GPT of width 6 turns `(2, 5)` ids into `(2, 5, 6)` states. Gradients flow back into the GPT.
# It runs in the mode that it is in, and is left as it was: its weights, its layers and their modes, with no
# hook added. Dropout on the embeddings is optional. `blocks.children()` gives the blocks in order, whatever
# holds them.

# %% [markdown]
# Our examples are the endings of tales, each labelled by how things went for the hero. A few are only a
# closing remark that gives no clue, so nobody could score 100%.
#
# **To use your own data**, put the path of a CSV file in `my_csv`, and the headings of its two columns beside
# it. For the usual file of IMDb reviews, they are `review` and `sentiment`. Try it once the lesson works, and
# expect less: this model knows only tales, and is given only the last 80 characters of each text.

# %%
from collections import Counter
from pathlib import Path

from labkit.labelled import Example, ending, hold_out, read_csv

my_csv, text_column, label_column = None, "text", "label"

examples = read_csv(my_csv, text_column, label_column) if my_csv else make_tales(2000, seed=1)
data_name = Path(my_csv).name if my_csv else "the tales"
train_examples, test_examples = hold_out([Example(ending(it.text, 80), it.label) for it in examples])
label_counts = Counter(it.label for it in train_examples + test_examples)
class_names = sorted(label_counts)
class_chars = sorted({char for it in train_examples + test_examples for char in it.text})
class_tokenizer = CharTokenizer("".join(class_chars))


def labelled_batch(chosen):
    """Ids (B, T), padded on the right with id 0, then lengths (B,) and classes (B,)."""
    rows = [torch.tensor(class_tokenizer.encode(it.text)) for it in chosen]
    idx = nn.utils.rnn.pad_sequence(rows, batch_first=True)
    classes = [class_names.index(it.label) for it in chosen]
    return idx, torch.tensor([len(row) for row in rows]), torch.tensor(classes)


print(f"{data_name}: {len(train_examples):,} texts to train on, and {len(test_examples)} held out")
print("labels:", dict(label_counts.most_common(10)))
known_chars = set(demo.chars)
is_new = [char not in known_chars for it in test_examples for char in it.text]
if any(is_new):
    print(f"{sum(is_new) / len(is_new):.0%} of the characters are new to the storyteller.")
by_class = [[it for it in train_examples if it.label == name] for name in class_names[:2]]
shaded_text(
    {
        f"{it.label}, length {len(it.text)}": (it.text.ljust(80, "·"), torch.eye(80)[len(it.text) - 1])
        for it in by_class[0][-2:] + by_class[1][-2:]
    }
)

# %% [markdown]
# A text has a state at every position, and we want one answer. Under the causal mask, only the *last* real
# token has seen the whole text, so that is the one to read. It is shaded above, and it is in another column
# in each row.
#
# The padding comes after it, so the mask already hides the padding too. No `padding_mask` is needed.

# %% [markdown] exercise="TextClassifier"
# `TextClassifier(gpt, n_class)` keeps the very GPT that it is given, unchanged and trainable, as `gpt`. Its
# only other parameters are those of `head`: linear, with bias, from the GPT's width to `n_class`. Lesson 6
# promised no attribute for that width, only the GPT's layers.
#
# `forward(idx, lengths)` takes ids `(B, T)` and long `lengths` `(B,)`, each from 1 to `T`. The first
# `lengths[b]` ids of row `b` are real, and the padding after them may be any ids. It returns logits
# `(B, n_class)`. With the GPT's final states:
#
# $$\text{logits}[b] = \text{head}(\text{states}[b, \; \text{lengths}[b] - 1])$$
#
# For example, with `T = 5` and `lengths = [4, 2]`, it reads row 0 at position 3, and row 1 at position 1.

# %% [markdown]
# **Predict.** The storyteller was never told what "happy" means. So is its pretraining any use here? We train
# two classifiers in just the same way: one on the storyteller, and one on a GPT with fresh random weights.


# %%
@working("Marking")
@torch.no_grad()
def accuracy(classifier):
    idx, lengths, classes = labelled_batch(test_examples)
    return (classifier.eval()(idx, lengths).argmax(dim=-1) == classes).float().mean().item()


def train_classifier(classifier, steps=100, lr=1.5e-3):
    """Returns the held-out accuracy before and after."""
    random.seed(0)
    before = accuracy(classifier)
    optimizer = make_optimizer(classifier.train(), lr, 0.0)
    shares = [count / label_counts.total() for count in label_counts.values()]
    with LiveLoss(steps, {"without reading": -sum(share * math.log(share) for share in shares)}) as live:
        for step in range(steps):
            for group in optimizer.param_groups:
                group["lr"] = lr_at(step, lr, 0.0, steps // 10, steps)
            idx, lengths, classes = labelled_batch(random.choices(train_examples, k=12))
            loss = F.cross_entropy(classifier(idx, lengths), classes)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(classifier.parameters(), 1.0)
            optimizer.step()
            live.update(step, loss.item())
    return before, accuracy(classifier)


critic = TextClassifier(pretrained(class_chars), len(class_names))
critic_scores = train_classifier(critic)

# %%
novice = TextClassifier(pretrained(class_chars), len(class_names))
init_weights(novice)  # wipes out the pretraining
novice_scores = train_classifier(novice)

# %% [markdown]
# An accuracy means little alone. If nine texts in ten have one label, a classifier can score 90% without
# reading any. So the score to beat is that of **always guessing the commonest label**. The scores from before
# training come from a random head, and are pure luck.

# %%
from labkit.plots.style import can_draw

held_out = len(test_examples)
commonest, commonest_count = Counter(it.label for it in test_examples).most_common(1)[0]
to_beat = commonest_count / held_out
luck = 1 / math.sqrt(held_out)  # luck moves a share of this many texts by more, at most about 1 time in 20
class_scores = {"pretrained": critic_scores, "from scratch": novice_scores}

print(f"On {held_out} held-out texts from {data_name}:")
print(f"always guessing {commonest!r} scores {to_beat:.0%}")
for entrant, (_, after) in class_scores.items():
    is_better = after > to_beat + luck
    print(f"{entrant} scores {after:.0%}, which is {'' if is_better else 'not '}clearly better")
before_and_after(
    class_scores,
    f"accuracy on {held_out} held-out texts from {data_name if can_draw(data_name) else 'your file'}",
    percent=True,
    baselines={f"always the commonest label: {to_beat:.0%}": to_beat},
)

# %% [markdown]
# On the tales, the novice is little better than that guess. It has to find out that characters form words,
# from one bit of feedback a text. The storyteller learnt that already, from feedback at *every character*,
# and nobody had to label any of it. That is the whole case for pretraining.
#
# Do not overrate it, though. The held-out endings have new names and objects, but come from the same
# templates. A score says little about text of another kind.
#
# ## Fewer weights: LoRA
#
# So far, every job has cost a whole copy of the model. It has also cost a gradient and two Adam averages for
# every weight, which for a large model is more memory than most people have.
#
# **LoRA**, low-rank adaptation, freezes a layer's weight and learns only a *change* to it. The change is a
# product of two thin matrices, like your `Bottleneck` from lesson 2. Their shared size `R` is the **rank**.

# %%
torch.manual_seed(0)
low_rank(
    demo.weights()["blocks.0.attn.proj.weight"], torch.randn(demo.n_embd, 4), torch.randn(4, demo.n_embd)
)

# %% [markdown]
# Here that is 512 numbers in place of 4,096. For a layer 4,096 wide, the same rank needs 0.2% of the numbers.

# %% [markdown] exercise="LoRALinear"
# `LoRALinear(base, rank, alpha)` wraps a linear layer from `I` to `O`, with or without a bias. It has:
#
# | Name | What | Starts as | Learns |
# | --- | --- | --- | --- |
# | `base` | the layer that it is given | it is | no: freeze all its parameters |
# | `lora_a` | a parameter, `(rank, I)` | normal, with mean 0 and standard deviation $1 / \sqrt{I}$ | yes |
# | `lora_b` | a parameter, `(O, rank)` | zeros | yes |
#
# A parameter is **frozen** when its `requires_grad` is `False`. The two new ones have the dtype and device of
# `base.weight`. `forward(x)` maps `(..., I)` to `(..., O)`:
#
# $$\begin{aligned}
# \text{out}[\ldots, o] = {} &\text{base}(x)[\ldots, o] \\
# &+ \frac{\text{alpha}}{\text{rank}} \sum_r \text{lora\_b}[o, r] \sum_i \text{lora\_a}[r, i] \; x[\ldots, i]
# \end{aligned}$$
#
# The whole thing is still a linear layer. The properties `weight` `(O, I)` and `bias` (`(O,)` or `None`) are
# those of the plain layer that computes the same *now*, with gradients flowing through them. Reading them
# changes nothing. So it can stand in even where your code reads a layer's `.weight`. (If PyTorch says that
# there is no attribute `weight` or `bias`, look for a wrong name *inside* that property: a module hides the
# real error.)
#
# ```
# base.weight = [[1., 0.]]   lora_a = [[1., 2.]]   rank = 1
# base.bias   = None         lora_b = [[3.]]       alpha = 2
#
# x = [1., 1.]  ->  out = [19.]        weight = [[7., 12.]]
# ```

# %% [markdown]
# Now to put these inside a model that is already built. Modules form a tree: `named_children()` gives one
# module's direct parts with their own names, and `modules()` gives every module, at any depth.

# %%
for path, layer in pretrained(demo.chars).get_submodule("blocks.0").named_modules():
    if path.count(".") == 1 and hasattr(layer, "weight"):
        print(f"blocks.0.{path:<10} own name: {path.split('.')[-1]:<5} weight: {tuple(layer.weight.shape)}")

# %% [markdown] exercise="attach_lora"
# Change `model`, which is any module, in place. Every layer whose **own name** is in `targets`, at any depth,
# is replaced by a `LoRALinear` around that same layer, with this `rank` and `alpha`. Afterwards, the new
# `lora_a` and `lora_b` are the only parameters in the model that are not frozen.
#
# A layer's own name is the part of its path after the last dot. For example, `targets = ["proj"]` replaces
# `blocks.0.attn.proj` and `blocks.1.attn.proj`, but not a layer called `out_proj`.
#
# The layers so named are all linear, and the model has no LoRA in it yet. A target that names no layer is
# passed over. You need not return anything.

# %% [markdown]
# The job this time is a manner of speaking.
#
# **Predict.** We give rank 2 to every linear layer in the blocks, and freeze all else. Is that enough to
# learn the dialect? How much of the way back to its usual loss, about 0.5, will it get?

# %%
from labkit.retellings import in_dialect

dialect_train = in_dialect("\n\n".join(tale.text for tale in make_tales(500, seed=1)))
dialect_ids = torch.tensor(demo.encode(dialect_train))
print(dialect_train.partition("\n")[0], "\n")

recruit = pretrained(demo.chars)
all_numbers = count_parameters(recruit)
attach_lora(recruit, ["qkv", "proj", "up", "down"], 2, 4)  # rank 2, alpha 4
use_lora_everywhere(recruit)  # in case your GPT also keeps those layers in a list
print(f"{count_parameters(recruit):,} numbers can learn, where {all_numbers:,} could before.")
pirate = fine_tune(recruit, lambda: get_batch(dialect_ids, 8, 64), steps=120, lr=1e-2)

# %%
dialect_test = held_out_batches(torch.tensor(demo.encode(in_dialect(unseen_tales))))
before_and_after(
    {"dialect": [estimate_loss(model, dialect_test) for model in (pretrained(demo.chars), pirate)]},
    "held-out loss (nats): lower is better",
)

# %% [markdown]
# Most of the way, with about 4% of the numbers. And the old weights are still there, untouched, so the
# dialect has a volume knob. Below, we fold some fraction of each update into an ordinary GPT, by way of your
# `weight` property. That is called **merging**, and a merged model runs no slower than the original.


# %%
@torch.no_grad()
def merged(strength):
    model = pretrained(demo.chars)
    for path, layer in pirate.named_modules():
        if hasattr(layer, "lora_a"):
            model.get_submodule(path).weight.lerp_(layer.weight, strength)
    return model


for strength in track([0.0, 0.5, 1.0, 2.0], "Merging and writing"):
    blend = merged(strength)
    torch.manual_seed(0)
    told = generate(blend, torch.tensor([demo.encode("One rainy day, ")]), 60, temperature=0.5)
    print(f"strength {strength:.1f}, dialect loss {estimate_loss(blend, dialect_test):.2f}")
    print(repr(demo.decode(told[0].tolist())), end="\n\n")

# %% [markdown]
# At 0 it is exactly the storyteller again, so this time nothing is lost for good. One server can hold one
# large model, and swap in a small update for each customer. At 2 the update is stronger than it was ever
# trained to be, and the text suffers.
#
# ## Fewer targets: dialogue
#
# A chat model has no special machinery. A conversation is written out as one text, with **markers** to show
# whose turn it is, and the model continues that text. We add two new tokens: `▶` opens the model's reply, and
# `■` ends something that was said.

# %%
from labkit.retellings import AGAIN, END, REPLY, make_chats

train_chats, test_chats = make_chats(3000, seed=1), make_chats(200, seed=2)
for chat in sorted(train_chats[:20], key=lambda chat: len(chat.text))[:5]:
    print(chat.text)

# %% [markdown]
# The model needs to *read* all of this, but will only ever have to *write* the replies. So we ignore the other
# targets, just as lesson 9 ignored the padding. Otherwise it would spend much of its effort on guessing what
# the user will say, and would learn the user's errors and bad manners along with the replies.
#
# Mind the shift. The position that *holds* `▶` is the one that must predict the reply's first character. And
# the closing `■` has to be predicted too, or the model never learns to stop.

# %% [markdown] exercise="reply_targets"
# `x` and `y` are long tensors `(B, T)` of inputs and targets, as `pad_and_shift` makes them. Return new
# targets, of the same shape. Take the latest marker (`reply_id` or `end_id`) among `x[b, 0]` to `x[b, t]`,
# that one included:
#
# $$\text{out}[b, t] = \begin{cases} y[b, t] & \text{if that marker is reply\_id} \\
# \text{ignore\_index} & \text{if it is end\_id, or there is none yet} \end{cases}$$
#
# ```
# x      W  h  o  ?  ▶  A  l  ■  O  h  ▶  H
# y      h  o  ?  ▶  A  l  ■  O  h  ▶  H  m
# out    ·  ·  ·  ·  A  l  ■  ·  ·  ·  H  m
#
# · is ignore_index
# ```
#
# A row may hold any number of replies, and the last may be cut off. The markers need not alternate: an end
# marker also closes a tale's opening. Loops are fine.

# %%
chat_chars = sorted(demo.chars + REPLY + END)
chat_tokenizer = CharTokenizer("".join(chat_chars))
reply_id, end_id = chat_tokenizer.encode(REPLY + END)


def chat_batch(texts):
    x, y = pad_and_shift([chat_tokenizer.encode(text) for text in texts], demo.block_size, end_id)
    return x, reply_targets(x, y, reply_id, end_id)


shown_chat = "Mira the owl lost a key.■Who lost it?▶Mira■Pardon?▶Mira■"
shaded_text(
    {"the targets that count": (shown_chat, F.pad(chat_batch([shown_chat])[1][0] >= 0, (1, 0)).float())}
)

# %%
assistant = fine_tune(
    pretrained(chat_chars),
    lambda: chat_batch([chat.text for chat in random.sample(train_chats, 8)]),
    steps=200,
    lr=3e-3,
)

# %% [markdown]
# We mark it strictly: a reply is right only if every character is the model's first choice, up to and
# including the `■`.
#
# **Predict.** A model can score by habit alone: many answers begin with "the". To find out whether it really
# reads the conversation, we also test it with each opening replaced by another tale's. What will that score?


# %%
@torch.no_grad()
def right_replies(model, texts):
    """The share of last replies that the model would write exactly."""
    x, y = chat_batch(texts)
    turn = (x == reply_id).cumsum(dim=1)
    counted = (y >= 0) & (turn == turn[:, -1:])
    return ((model(x).argmax(dim=-1) == y) | ~counted).all(dim=1).float().mean().item()


def first_exchange(opening, chat):
    asked, answer = chat.exchanges[0]
    return opening + END + asked + REPLY + answer + END


chat_tests = {
    "first question": [first_exchange(chat.opening, chat) for chat in test_chats],
    f'"{AGAIN}"': [chat.text for chat in test_chats if AGAIN in chat.text],
    "with the wrong opening": [first_exchange(a.opening, b) for a, b in zip(test_chats, test_chats[1:])],
}
before_and_after(
    {
        name: [right_replies(model, texts) for model in (pretrained(chat_chars), assistant)]
        for name, texts in track(chat_tests.items(), "Marking")
    },
    "held-out replies that are exactly right",
    percent=True,
)

# %% [markdown]
# With the wrong opening, next to nothing: so the right answers do come from the context. The model remembers
# nothing between calls. All that it knows of a conversation is the text that we send it, *again*, on every
# turn.
#
# That text grows, and the block does not. Left alone, `generate` would keep the last 128 characters, and the
# first thing to go would be the opening, which holds the answers. In a real assistant, the opening is the
# **system prompt**, with all its instructions. We should choose what to forget.

# %% [markdown] exercise="fit_history"
# `opening` and `question` are lists of ids, and `exchanges` is a list of such lists, the oldest first. Return
# one flat list of at most `limit` ids: the opening, then the **latest** exchanges, then the question.
#
# Keep as many exchanges as fit, each whole and in the order spoken. Leave no gap: if one is dropped, so are
# all the older ones. There may be none to begin with.
#
# ```
# opening = [1, 2]
# exchanges = [[3], [4, 5, 6], [7, 8]]
# question = [9]
#
# limit = 8  ->  [1, 2, 4, 5, 6, 7, 8, 9]
# limit = 7  ->  [1, 2, 7, 8, 9]
# ```
#
# Raise `ValueError` if the opening and the question alone are over the limit.

# %% [markdown]
# Now talk to it. Each reply is written by your GPT, through your `generate`, from the history that your
# `fit_history` kept.


# %%
def converse(opening, questions, longest_reply=16):
    require(not isinstance(questions, str), 'Give the questions as a list, as in ["Who lost it?"].')
    for text in [opening, *questions]:
        check_characters(text, demo.chars)
    room = demo.block_size - longest_reply - 2  # the two markers
    needed = len(opening) + max(map(len, questions), default=0)
    require(needed <= room, f"The opening and a question have {needed} characters. Shorten them to {room}.")
    print(opening)
    opening_ids, exchanges = chat_tokenizer.encode(opening + END), []
    for asked in questions:
        question = chat_tokenizer.encode(asked + REPLY)
        context = fit_history(opening_ids, exchanges, question, demo.block_size - longest_reply)
        written = generate(assistant, torch.tensor([context]), longest_reply, temperature=0)
        reply = chat_tokenizer.decode(written[0, len(context) :].tolist()).partition(END)[0]
        remembered = context.count(reply_id) - 1
        print(f"  {asked:<25} {reply:<16} (saw {remembered} of {len(exchanges)} exchanges)")
        exchanges.append(question + chat_tokenizer.encode(reply + END))


converse(
    "One rainy day, Zelbert the otter lost a red kite at the mill.",
    ["Who lost the kite?", AGAIN, "Where was it lost?", "What animal was Zelbert?", "Who found the kite?"],
)

# %% [markdown]
# Try an opening and questions of your own. It will get some wrong, and look at the last one: the tale does
# not say, yet it answers. No reply in its training was ever "I do not know", so it has learnt that every
# question gets something that *looks* like an answer. That is one of the reasons why much larger models make
# things up.

# %% [markdown] question="why_lora_starts_at_zero"
# LoRA starts `lora_b` at zero and `lora_a` at random. What would the model compute at the first step if both
# started at random? What would happen in training if both started at zero, and why? With the start that we
# used, which of the two gets a gradient at the first step? Answer in three to five sentences.

# %%
progress()
