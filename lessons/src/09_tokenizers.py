# %% [markdown]
# # 9 · Tokenizers
#
# **Why would a model that can write an essay miscount the r's in "strawberry"?**
#
# Your GPT reads one character at a time, so it spends most of its effort on spelling, and one unfamiliar character
# stops it dead. Real models read **tokens**: pieces of text, chosen by counting, that can be as long as a word or as
# short as a part of one character.
#
# In this lesson you build GPT-2's kind of tokenizer and BERT's. Given their published vocabularies, your code produces
# their exact ids. Then you pack texts of different lengths into one batch, and train your GPT to write in words.
#
# A few cells download the two vocabularies (under 2 MB, once). Offline, those cells say so, and every exercise can
# still be done.

# %% [markdown]
# ## Three ways to cut a text
#
# A tokenizer has three wishes: **short sequences**, since the context is limited and every position costs time; a
# **small vocabulary**, since every token needs a row of `token_emb`; and **nothing unknown**. Here are the three
# obvious choices, on a text that wanders from English.

# %%
from labkit.plots.tokens import batch_chips, spell, token_chips

greeting = "The fox says 你好 🦊"
token_chips(
    {
        "words": greeting.split(),
        "characters": list(greeting),
        "bytes": [bytes([byte]) for byte in greeting.encode("utf-8")],
    }
)

# %% [markdown]
# Words are short to read, but there is no end to them: some name or typo is always missing from the list. Unicode has
# over 100,000 characters, most of which would hardly ever be seen in training. Bytes grant two wishes of the three.
# UTF-8 writes every character as one to four of them, so **256 tokens can spell anything**. But the sequence is the
# longest of all.
#
# **Byte-pair encoding** (BPE) starts from bytes and buys shortness with vocabulary: find the commonest pair of
# neighbours, make it a new token, and repeat.
#
# In this lesson a token is a Python `bytes` object, which has one trap: its items are ints, and not `bytes`.

# %%
print("text to bytes:       ", "né".encode())
print("its items are ints:  ", list("né".encode()))
print("an int to a token:   ", bytes([110]), "but bytes(3) is", bytes(3))
print("tokens join with +:  ", b"th" + b"e")
print("and sort like text:  ", sorted([b"th", b"t", b" t", b"a"]))

# %% [markdown] exercise="merge_pair"
# `tokens` is a list of `bytes`, perhaps empty, and `pair` is a tuple of two. Return a **new** list in which, wherever
# the token `pair[0]` is directly followed by the token `pair[1]`, the two have become the one token
# `pair[0] + pair[1]`. Where occurrences overlap, the one on the left wins. Leave `tokens` as it is.
#
# ```
# tokens = [b"b", b"a", b"n", b"a", b"n"]
# pair = (b"a", b"n")   ->  [b"b", b"an", b"an"]
#
# tokens = [b"z", b"z", b"z"]
# pair = (b"z", b"z")   ->  [b"zz", b"z"]
#
# tokens = [b"ba", b"n"]
# pair = (b"a", b"n")   ->  [b"ba", b"n"]  whole tokens only
# ```

# %%
stages = {"bytes": [bytes([byte]) for byte in b"banana bandana"]}
for left, right in [(b"a", b"n"), (b"b", b"an"), (b"an", b"a")]:
    stages[f"{spell(left)} + {spell(right)}"] = merge_pair(list(stages.values())[-1], (left, right))
token_chips(stages)

# %% [markdown]
# Three more entries in the vocabulary, and 14 tokens have become 6. Notice that later merges are built from earlier
# ones.
#
# ## Learning the merges
#
# Left to itself, BPE would waste entries on `dog.`, `dog!` and `dog?`. So GPT-2 first cuts text into **words** by a
# fixed rule, and no merge ever crosses a cut. A word keeps the space *before* it, so nothing is lost.

# %%
from labkit import corpora
from labkit.progress import track, working
from labkit.vocabularies import byte_pairs, gpt2_words

token_chips({"gpt2_words": gpt2_words("The dog's bowl cost 12 coins... Good dog!")})

# %% [markdown] exercise="train_bpe"
# `words` is a list of strings, with repeats. Each starts out as its UTF-8 bytes, one token a byte. Return the list of
# the first `n_merges` merges (`n_merges` may be 0), in order, each a tuple of two `bytes`.
#
# - The next merge is the **commonest pair** of neighbouring tokens, in the words as all earlier merges have left them.
# - A pair counts once for **every place** where it stands: in every repeat of a word, and overlaps included, so
#   `z z z` holds `(z, z)` twice. No pair reaches from one word into the next.
# - Of equally common pairs, take the **smallest**, as Python compares tuples. (Libraries differ on this.)
# - Once no word has two tokens left, there are no more merges, and the list is shorter.
#
# ```
# words = ["low", "low", "slow", "so"]
#
# so far  l·o·w  l·o·w  s·l·o·w  s·o
# counts  l·o 3, o·w 3, s·l 1, s·o 1    merge (b"l", b"o")
#
# so far  lo·w   lo·w   s·lo·w   s·o
# counts  lo·w 3, s·lo 1, s·o 1         merge (b"lo", b"w")
#
# so far  low    low    s·low    s·o
# counts  s·low 1, s·o 1                merge (b"s", b"low")
# ```
#
# The first and last are ties, settled by `b"l" < b"o"` and by `b"low" < b"o"`.

# %% [markdown]
# **Predict.** You are about to train on the tales. What will the first merge be? And the first whole word?

# %%
tales_text = corpora.load("tales")
with working("Learning the merges"):
    merges = train_bpe(gpt2_words(tales_text[:20_000]), 300)
token_chips(
    {
        f"merges {start} to {start + 11}": [a + b for a, b in merges[start : start + 12]]
        for start in [0, 100, 288]
    }
)

# %% [markdown]
# Nobody told it about English. It finds common pairs of letters, then short words, then the words of these tales in
# particular. The list of merges *is* the tokenizer: training is over, and involved no gradient.
#
# ## Encoding and decoding
#
# New text must be cut the way that the training text was, or the model will meet familiar words in unfamiliar pieces.
# So the encoder replays the merges, earliest first. `byte_pairs` makes the three tables that you will need.

# %%
tale_bpe = byte_pairs(merges)
print("ranks, from a merge to its place:", list(tale_bpe.ranks.items())[:2])
print("vocab, from a token to its id:   ", list(tale_bpe.vocab.items())[256:258])
print("tokens, from an id to its token: ", tale_bpe.tokens[256:258])

# %% [markdown] exercise="bpe_encode"
# Return one flat `list[int]`: the ids of the first word's tokens, then the second's, and so on. `words` may be empty.
#
# A word starts as its UTF-8 bytes. For as long as any pair of neighbours in it is a key of `ranks`, the pair with the
# **lowest rank** is merged, as by `merge_pair`. Ranks count from 0, and the dict may list them in any order.
# `vocab[token]` is the id of every byte and every merged token. Ids follow no pattern: in GPT-2, `b"a"` is not 97.
#
# ```
# ranks = {(b"b", b"c"): 0,
#          (b"a", b"b"): 1,
#          (b"bc", b"d"): 2}
#
# "abcd":  a b c d  ->  a bc d  ->  a bcd
#          so  [vocab[b"a"], vocab[b"bcd"]]
# ```
#
# `ab` is in the vocabulary and is further left, but it loses, because `bc` was learnt first.


# %%
def cut(text, bpe):
    """The tokens, as bytes, that a vocabulary cuts the text into."""
    return [bpe.tokens[i] for i in bpe_encode(gpt2_words(text), bpe.ranks, bpe.vocab)]


token_chips(
    {f"{n} merges": cut("The little fox found a telescope.", byte_pairs(merges[:n])) for n in [0, 30, 300]}
)

# %% [markdown]
# **Predict.** With more merges, each token covers more bytes. How well will the merges that you learnt from tales
# serve other tales? Python code? Chinese?

# %%
from labkit.plots.charts import curves

unseen = {
    "other tales": tales_text[-3000:],
    "Python": corpora.load("python")[-3000:],
    "Chinese": corpora.load("chinese")[:1000],
}
merge_counts = [0, 25, 50, 100, 200, 300]
bytes_a_token = {
    name: [len(text.encode("utf-8")) / len(cut(text, byte_pairs(merges[:n]))) for n in merge_counts]
    for name, text in track(unseen.items(), "Encoding")
}
curves(merge_counts, {"Bytes a token, on unseen text": bytes_a_token}, xlabel="merges learnt from tales")

# %% [markdown]
# Everything can be encoded, but only text like the training text gets much shorter. Each Chinese character still costs
# three tokens. A tokenizer has a native language, and everyone else gets less context and a larger bill.
#
# The way back looks trivial. But a token may be *part* of a character, and a model may write tokens in an order that
# spells no character at all.

# %% [markdown] exercise="bpe_decode"
# Id `i` stands for the bytes `tokens[i]`. Return the `str` that the bytes of all the `ids`, in order, spell in UTF-8.
# Add nothing and remove nothing. Bytes that are not valid UTF-8 raise no error: they become `�` (U+FFFD), as with
# Python's `errors="replace"`.
#
# ```
# tokens = [b" caf", b"\xc3", b"\xa9"]    é is b"\xc3\xa9"
#
# ids = [0, 1, 2]  ->  " café"
# ids = [0, 1]     ->  " caf�"
# ids = []         ->  ""
# ```

# %%
greeting_ids = bpe_encode(gpt2_words(greeting), tale_bpe.ranks, tale_bpe.vocab)
for end in range(len(greeting_ids) - 11, len(greeting_ids) + 1):
    print(f"the first {end:>2} tokens: {bpe_decode(greeting_ids[:end], tale_bpe.tokens)}")

# %% [markdown]
# The round trip is exact, even for characters that training never saw. The flickering `�` is why a chat program holds
# back the last few bytes until they make a whole character.
#
# ## GPT-2's own vocabulary
#
# OpenAI ran this algorithm for 50,000 merges on text from the web. With the 256 bytes and one token that marks the end
# of a document, that makes 50,257. Your functions need no change.

# %%
from labkit.vocabularies import gpt2_vocabulary

gpt2_bpe = gpt2_vocabulary()
print("yours:  ", bpe_encode(gpt2_words("Hello world, 你好 🦊"), gpt2_bpe.ranks, gpt2_bpe.vocab))
print("GPT-2's:", [15496, 995, 11, 220, 19526, 254, 25001, 121, 12520, 99, 232])

# %% [markdown]
# **Predict.** How many tokens is `" strawberry"`, with its space? Without it? In capitals?

# %%
oddities = [" strawberry", "strawberry", " STRAWBERRY", " 2019 2091 12345 123456", "        return x"]
token_chips({spell(text): cut(text, gpt2_bpe) for text in oddities})

# %% [markdown]
# Several famous weaknesses of language models are in this table.
#
# - **Spelling.** In the middle of a sentence, `␣strawberry` is one id. Nothing in that number says how many r's it has.
# - **Fragility.** Drop the space, and the same word is three unrelated ids. A prompt that *ends* in a space is a trap
#   for the same reason: the space belonged to the next word.
# - **Arithmetic.** Numbers are cut by how common they are, and not by place value.
# - **Code.** GPT-2 pays a token for nearly every space of an indent. Later vocabularies have tokens for runs of them.
#
# ## WordPiece
#
# BERT reads text and never writes it, so it can afford to lose things. Its uncased version throws away capitals,
# accents and spacing first. Then it needs no merges, only a vocabulary, in which `##` marks a piece that continues a
# word: `ing` can start one, and `##ing` can only follow.

# %%
from labkit.vocabularies import bert_vocabulary, bert_words

token_chips({"bert_words": bert_words("The Café's   tokenizers say 你好 🦊!")})

# %% [markdown] exercise="wordpiece_encode"
# `words` is a list, perhaps empty, of strings that are not. `vocab` maps pieces to ids, and holds `"[UNK]"`. Return
# one flat `list[int]`, the ids of each word's pieces in turn.
#
# - A word's first piece is the **longest** start of it that is in `vocab`.
# - Each later piece is the longest start of what remains that is in `vocab` **with `"##"` before it**.
# - A choice is never undone. If something remains and no piece fits, the **whole word** is the one id
#   `vocab["[UNK]"]`, and the pieces found for it so far are dropped.
#
# ```
# vocab holds:  [UNK]  un  undo  do  ##do  ##ing  ##s  ##one
#
# "undoing"  ->  undo ##ing   and not un ##do ##ing
# "dos"      ->  do ##s
# "sing"     ->  [UNK]        ##s cannot start a word
# "undone"   ->  [UNK]        undo leaves "ne", and there
#                             is no going back to try un
# ```

# %%
bert_vocab = bert_vocabulary()
bert_pieces = list(bert_vocab)
print("yours: ", wordpiece_encode(bert_words("Hello world, tokenizers 🦊"), bert_vocab))
print("BERT's:", [7592, 2088, 1010, 19204, 17629, 2015, 100])

contested = "Zelbert's café is UNBEATABLE 🦊"
token_chips(
    {
        "GPT-2": cut(contested, gpt2_bpe),
        "BERT": [bert_pieces[i] for i in wordpiece_encode(bert_words(contested), bert_vocab)],
    }
)

# %% [markdown]
# GPT-2's tokens give the text back exactly. From BERT's you cannot recover the capitals, the accent or the fox.
#
# **A model and its tokenizer are a pair.** Id 995 is `␣world` to one and something unrelated to the other, and mixing
# them up raises no error. It just produces nonsense.
#
# ## Texts of different lengths
#
# Lesson 8 cut equal windows from one long stream. Reviews, chats and tales come as separate texts, and a batch must be
# a rectangle. So long texts are **truncated** and short ones are **padded**.
#
# Padding on the right needs no mask: as lesson 3 showed, causal attention never looks there. But the model must not be
# *scored* on it, which is what the `ignore_index` of your `cross_entropy` is for.

# %% [markdown] exercise="pad_and_shift"
# `sequences` holds `B >= 1` lists of at least two ids each. Return `(x, y)`: two `torch.long` tensors of shape
# `(B, T)`, with the rows in the order given. Leave the lists as they are.
#
# A sequence `s` of `n` ids holds `n - 1` questions. `T` is the most that any of them holds, but at most `block_size`.
#
# $$x[b, t],\; y[b, t] = \begin{cases} s_b[t],\; s_b[t + 1] & \text{if } t < n_b - 1 \\ \texttt{pad\_id},\; \texttt{ignore\_index} & \text{otherwise} \end{cases}$$
#
# ```
# sequences = [[5, 6, 7],               block_size = 4
#              [1, 2, 3, 4, 8, 9]]      pad_id = 0
#
# x = [[5, 6, 0, 0],      y = [[6, 7, -100, -100],
#      [1, 2, 3, 4]]           [2, 3,    4,    8]]
# ```
#
# `pad_id` may also occur as a real token, and is then a real target. GPT-2 has no padding token, so people pad with its
# end-of-text token, which the model still has to learn to write.

# %% [markdown]
# BERT's vocabulary has `[CLS]` and `[SEP]`, which we borrow to mark where a text starts and ends. Follow a token from a
# row of `y` to the row of `x` above it: it is one place further right.


# %%
def marked_ids(text, vocab):
    return [vocab["[CLS]"], *wordpiece_encode(bert_words(text), vocab), vocab["[SEP]"]]


short_texts = ["Owls hoot.", "Run!", "The fox ran to the river and hid there."]
batch_chips(
    *pad_and_shift([marked_ids(text, bert_vocab) for text in short_texts], 8, bert_vocab["[PAD]"]),
    bert_pieces,
    bert_vocab["[PAD]"],
)

# %% [markdown]
# The last text was truncated, and rightly has no `[SEP]`: it did not end there.
#
# ## Your GPT, in words
#
# Now train on whole tales, one a row. They use few of BERT's 30,522 pieces, so we keep only those and number them
# afresh, which makes the output layer far cheaper.

# %%
from labkit.tales import make_tales

tale_texts = [tale.text for tale in make_tales(1000, seed=9)]
tale_words = sorted({word for text in tale_texts for word in bert_words(text)})
used_ids = sorted(set(wordpiece_encode(tale_words, bert_vocab)))
tale_pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"] + [bert_pieces[i] for i in used_ids]
tale_vocab = {piece: i for i, piece in enumerate(tale_pieces)}
tale_ids = [marked_ids(text, tale_vocab) for text in track(tale_texts, "Encoding")]
tale_lengths = [len(ids) for ids in tale_ids]
print(f"{len(tale_pieces)} pieces. A tale has {min(tale_lengths)} to {max(tale_lengths)} tokens,")
print(f"and a token covers {sum(map(len, tale_texts)) / sum(tale_lengths):.1f} characters on average.")

# %%
import random

from labkit.plots.live import LiveLoss


def train_on_tales(steps):
    torch.manual_seed(0)
    picker = random.Random(0)
    model = GPT(len(tale_pieces), 64, 48, 3, 2)  # block_size, n_embd, n_head, n_layer
    init_weights(model)
    with LiveLoss(steps, baselines={"guessing evenly": math.log(len(tale_pieces))}) as live:
        train_loop(
            model,
            make_optimizer(model, 1e-2, 0.1),
            lambda: pad_and_shift(picker.sample(tale_ids, 12), model.block_size, tale_vocab["[PAD]"]),
            lambda step: lr_at(step, 1e-2, 1e-3, 20, steps),
            steps,
            live.update,
        )
    return model


word_gpt = train_on_tales(400)

# %% [markdown]
# Do not compare this loss with lesson 8's. It is in nats a *token*, and each token is several characters' worth of
# guessing. To compare two tokenizers, divide each loss by its characters a token.
#
# The model starts from `[CLS]`, and we stop reading at its first `[SEP]`.

# %%
torch.manual_seed(0)
openers = torch.full((3, 1), tale_vocab["[CLS]"])
for written_ids in generate(word_gpt, openers, 70, temperature=0.7).tolist():
    written = " ".join(tale_pieces[i] for i in written_ids[1:])
    print(written.partition("[SEP]")[0].replace(" ##", ""), end="\n\n")

# %% [markdown]
# A few seconds of training, and it writes in words, because it no longer has to learn to spell. Keeping track of who
# is who would take longer. The lower case and the stray spaces are the price of what BERT's tokenizer threw away, which
# is why models that write use a lossless one, like your BPE.

# %% [markdown] question="vocabulary_size"
# A friend says: "More merges always make the sequences shorter, so I will train a vocabulary of five million tokens for
# my 768-wide GPT." Give two costs of doing so, one of them with a number. Then say what goes wrong at the other extreme,
# with no merges at all.

# %%
progress()
