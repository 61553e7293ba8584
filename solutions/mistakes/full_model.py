"""Lesson 6."""

from solutions.mistakes import Mistake, Mistakes

MISTAKES: Mistakes = {}

CHARS = "sorted(set(text))"
IDS = "{char: i for i, char in enumerate(self.chars)}"
ENCODED = "[self.ids[char] for char in text]"
DECODED = '"".join(self.chars[i] for i in ids)'
UNCHECKED = {"if unknown:": "if False:"}
FROM_ONE = (
    "Your ids start at 1, as if one were kept back for padding or unknown characters. Here they start at 0."
)
DUPLICATES = "Your vocabulary keeps a character once for every time that it occurs, so the ids have gaps."
LOST_SPACE = (
    "Some whitespace is missing from your vocabulary. A space or a line end is a character like any other."
)

MISTAKES["CharTokenizer"] = [
    Mistake(
        "first-seen-order",
        "Your ids follow the order in which the characters first appear, not sorted order.",
        {CHARS: "list(dict.fromkeys(text))"},
    ),
    Mistake(
        "by-frequency",
        "Your ids go by how common each character is. Some tokenizers do that, but here they follow sorted "
        "order.",
        {CHARS: "sorted(dict.fromkeys(text), key=text.count, reverse=True)"},
    ),
    Mistake(
        "reversed",
        "Your characters are sorted from the last to the first.",
        {CHARS: "sorted(set(text), reverse=True)"},
    ),
    Mistake("duplicates", DUPLICATES, {CHARS: "sorted(text)"}),
    Mistake(
        "duplicates-first",
        DUPLICATES,
        {CHARS: "sorted(text)", IDS: "{char: self.chars.index(char) for char in text}"},
    ),
    Mistake(
        "places-in-text",
        "Your ids are places in the text itself. They should number its distinct characters, in sorted "
        "order.",
        {CHARS: "list(text)"},
    ),
    Mistake(
        "from-one",
        FROM_ONE,
        {"enumerate(self.chars)": "enumerate(self.chars, 1)", "self.chars[i]": "self.chars[i - 1]"},
    ),
    Mistake(
        "code-points",
        "Your ids are the characters' own codes (code points or bytes). They should run from 0, with no "
        "gaps, over the characters of `text`.",
        {"self.ids[char] for": "ord(char) for", "self.chars[i]": "chr(i)"},
    ),
    Mistake(
        "bytes",
        "Your vocabulary is made of bytes, so a character outside ASCII becomes several ids. Here a "
        "character is one code point.",
        {
            CHARS: "sorted(set(text.encode()))",
            "set(text) - self": "set(text.encode()) - self",
            "for char in text]": "for char in text.encode()]",
            DECODED: 'bytes(self.chars[i] for i in ids).decode(errors="replace")',
        },
    ),
    Mistake(
        "utf-16",
        "Your vocabulary is ordered or split as UTF-16 is. Python's strings go by code point.",
        {CHARS: 'sorted(set(text), key=lambda c: c.encode("utf-16-be"))'},
    ),
    Mistake(
        "normalised",
        "You normalise the text, which joins a letter and its accent into one character. Here each code "
        "point stays as it is.",
        {
            CHARS: 'sorted(set(__import__("unicodedata").normalize("NFC", text)))',
            "unknown = ": 'text = __import__("unicodedata").normalize("NFC", text)\n        unknown = ',
        },
    ),
    Mistake(
        "lower-case",
        "Capitals become small letters in your tokenizer, so decoding cannot give the text back.",
        {CHARS: "sorted(set(text.lower()))", "unknown = ": "text = text.lower()\n        unknown = "},
    ),
    Mistake(
        "dictionary-order",
        "You sort without regard to case. Python's own order, by code point, puts all capitals before the "
        "small letters.",
        {CHARS: "sorted(sorted(set(text)), key=str.lower)"},
    ),
    Mistake("stripped", LOST_SPACE, {CHARS: "sorted(set(text.strip()))"}),
    Mistake("no-whitespace", LOST_SPACE, {CHARS: "sorted(char for char in set(text) if not char.isspace())"}),
    Mistake("no-line-ends", LOST_SPACE, {CHARS: 'sorted(set("".join(text.splitlines())))'}),
    Mistake(
        "words",
        "Your vocabulary is made of words, where single characters are wanted.",
        {
            CHARS: "sorted(set(text.split()))",
            "set(text) - self": "set(text.split()) - self",
            "for char in text]": "for char in text.split()]",
        },
    ),
    Mistake(
        "size-of-text",
        "Your `vocab_size` is the length of the text, repeats and all.",
        {"len(self.chars)": "len(text)"},
    ),
    Mistake(
        "size-one-over",
        "Your `vocab_size` is one too many. There is no extra id here, for padding or for unknown "
        "characters.",
        {"len(self.chars)": "len(self.chars) + 1"},
    ),
    Mistake(
        "size-one-short",
        "Your `vocab_size` is the largest id. Ids start at 0, so that is one too few.",
        {"len(self.chars)": "len(self.chars) - 1"},
    ),
    Mistake(
        "size-is-a-method",
        "Your `vocab_size` is a method. It is read as an attribute, with no brackets.",
        {
            "        self.vocab_size = len(self.chars)": (
                "\n    def vocab_size(self):\n        return len(self.chars)"
            )
        },
    ),
    Mistake(
        "unknown-let-through",
        "An unknown character raises nothing, so the caller never learns that the text could not be "
        "encoded. Raise `ValueError`.",
        UNCHECKED | {ENCODED: "[self.ids[char] for char in text if char in self.ids]"},
    ),
    Mistake(
        "id-zero-as-unknown",
        "The character with id 0 is refused as unknown, as if 0 meant not found. It is an id like any other.",
        {"set(text) - self.ids.keys()": "{char for char in text if not self.ids.get(char)}"},
    ),
    Mistake(
        "key-error",
        "An unknown character raises `KeyError`, as a failed dictionary look-up does. Callers expect "
        "`ValueError`.",
        UNCHECKED,
    ),
    Mistake(
        "asserted",
        "An unknown character fails an `assert`, which raises `AssertionError`. Callers expect `ValueError`.",
        {"raise ValueError": "raise AssertionError"},
    ),
    Mistake(
        "encodes-to-tensor",
        "`encode` returns a tensor, where a plain `list` of `int` is wanted.",
        {ENCODED: f"torch.tensor({ENCODED}, dtype=torch.long)"},
    ),
    Mistake(
        "decodes-to-list",
        "`decode` returns a list of characters. They still have to become one string.",
        {DECODED: "[self.chars[i] for i in ids]"},
    ),
    Mistake("joined-with-spaces", "`decode` puts spaces between the characters.", {'"".join': '" ".join'}),
    Mistake(
        "decode-strips",
        "`decode` strips whitespace from the ends of the text.",
        {DECODED: f"{DECODED}.strip()"},
    ),
    Mistake(
        "decodes-with-wrong-table",
        "`decode` looks ids up in a table that goes from characters to ids.",
        {"self.chars[i]": "self.ids[i]"},
    ),
    Mistake(
        "ids-pile-up",
        "A second call of `encode` returns the first call's ids too: a list is kept between calls.",
        {
            "self.vocab_size =": "self.out = []\n        self.vocab_size =",
            f"return {ENCODED}": f"self.out += {ENCODED}\n        return self.out",
        },
    ),
    Mistake(
        "unknown-in-range",
        "An unknown character is refused only if it sorts after all the known ones. A binary search "
        "finds where it would go, whether or not it is there.",
        {
            "if unknown:": "if max(text, default='') > self.chars[-1]:",
            "self.ids[char] for": "sum(it < char for it in self.chars) for",
        },
    ),
]

EXPONENT = "-torch.arange(0, n_embd, 2) / n_embd"
PAIRS = "torch.stack([angles.sin(), angles.cos()], dim=-1)"
TABLE = "pairs.reshape(n, n_embd)"
HALVES = (
    "All your sines come first, and then all the cosines. Some libraries do that, but here they alternate."
)
OWN_FREQUENCY = "Each cosine has a frequency of its own. It should share its angle with the sine beside it."

MISTAKES["sinusoidal_positions"] = [
    Mistake(
        "exponent-doubled",
        "Your exponent is twice too big, so the waves slow down too quickly. In the formula `i` counts "
        "pairs, and `2i` is already the column.",
        {EXPONENT: f"2 * {EXPONENT}"},
    ),
    Mistake(
        "exponent-halved",
        "Your exponent is `i / n_embd`, half of what it should be, or else your base is 100. Either way "
        "the last waves are too fast.",
        {EXPONENT: f"{EXPONENT} / 2"},
    ),
    Mistake(
        "exponent-not-divided",
        "Your exponent is not divided by `n_embd`, so all but the first pair hardly move.",
        {EXPONENT: "-torch.arange(0.0, n_embd, 2)"},
    ),
    Mistake(
        "exponent-floored",
        "Your exponent is rounded down to 0, as `//` would, so every pair has the same frequency.",
        {EXPONENT: "torch.zeros(n_embd // 2)"},
    ),
    Mistake(
        "exponent-over-n",
        "Your exponent is divided by the number of positions, where the width belongs.",
        {"2) / n_embd": "2) / n"},
    ),
    Mistake(
        "exponent-reaches-one",
        "Your exponents run from 0 all the way to 1, as in some libraries. Here the last is `(n_embd - 2) "
        "/ n_embd`.",
        {EXPONENT: "-torch.linspace(0, 1, n_embd // 2)"},
    ),
    Mistake(
        "pairs-from-one",
        "You count the pairs from 1. The first has `i = 0`, and so the angle `t` itself.",
        {"arange(0, n_embd, 2)": "arange(2, n_embd + 2, 2)"},
    ),
    Mistake(
        "frequencies-grow",
        "You multiply by the power of 10000 where the formula divides, so the waves get faster, not slower.",
        {"(-torch": "(torch"},
    ),
    Mistake(
        "power-before-division",
        "The division by `n_embd` is outside the exponent. `**` binds more tightly than `/`.",
        {f"10000 ** ({EXPONENT})": "1 / (10000 ** torch.arange(0.0, n_embd, 2).double() / n_embd).float()"},
    ),
    Mistake("base-1000", "Your base is 1,000, where the formula has 10,000.", {"10000 **": "1000 **"}),
    Mistake(
        "base-100000",
        "Your base is 100,000, where the formula has 10,000. Note that `10e4` is 100,000.",
        {"10000 **": "100000 **"},
    ),
    Mistake(
        "base-ten-logarithm",
        "Your frequencies come from `exp` of a base-10 logarithm. Only the natural logarithm undoes `exp`.",
        {"10000 **": "math.exp(4) **"},
    ),
    Mistake(
        "positions-from-one",
        "Your positions start at 1. Row 0 is for `t = 0`.",
        {"arange(n)": "arange(1, n + 1)"},
    ),
    Mistake(
        "cosine-first",
        "Your sines and cosines have changed places: the sine belongs in the even column.",
        {"angles.sin(), angles.cos()": "angles.cos(), angles.sin()"},
    ),
    Mistake(
        "only-sines",
        "Your odd columns hold sines too, where cosines belong.",
        {"angles.cos()": "angles.sin()"},
    ),
    Mistake(
        "no-cosines", "Your odd columns are never filled: they are all zero.", {"angles.cos()": "0 * angles"}
    ),
    Mistake("two-halves", HALVES, {PAIRS: "torch.cat([angles.sin(), angles.cos()], dim=-1)"}),
    Mistake(
        "stacked-first",
        "Your sines and cosines are stacked along the first axis and then reshaped, which mixes up the rows.",
        {"dim=-1": "dim=0"},
    ),
    Mistake("cosine-frequency", OWN_FREQUENCY, {"angles.cos()": "(angles * 10000 ** (-1 / n_embd)).cos()"}),
    Mistake(
        "column-for-pair",
        "You use the column's number as `i`, where the formula counts pairs. That doubles the exponent. "
        f"{OWN_FREQUENCY}",
        {EXPONENT: f"2 * {EXPONENT}", "angles.cos()": "(angles * 10000 ** (-2 / n_embd)).cos()"},
    ),
    Mistake(
        "rows-alternate",
        "Your sines and cosines alternate down the rows. They should alternate along the columns.",
        {
            TABLE: (
                "torch.where(torch.arange(n)[:, None] % 2 == 0, angles.sin(), "
                "angles.cos()).repeat_interleave(2, 1)"
            )
        },
    ),
    Mistake(
        "batch-axis",
        "Your table has a batch axis in front, as in some tutorials. Here it is just `(n, n_embd)`.",
        {TABLE: f"{TABLE}[None]"},
    ),
    Mistake(
        "whole-numbers",
        "Your table holds whole numbers, so every wave is cut to 0 or 1. It should be float32.",
        {TABLE: f"{TABLE}.long()"},
    ),
    Mistake(
        "float64",
        "Your table is float64, as NumPy's numbers are. The statement asks for float32.",
        {TABLE: f"{TABLE}.double()"},
    ),
    Mistake(
        "row-zero-blank",
        "Row 0 is all zeros. It is a position like any other, and the cosine of 0 is 1.",
        {"pairs.reshape(n, n_embd)": "pairs.reshape(n, n_embd) * (torch.arange(n) > 0)[:, None]"},
    ),
]

TIE = "self.lm_head.weight = self.token_emb.weight"
BLOCK = "Block(n_embd, n_head, block_size, dropout)"
BLOCKS = f"nn.ModuleList([{BLOCK} for _ in range(n_layer)])"
SUM = "self.token_emb(idx) + self.pos_emb(positions)"
LOGITS = "self.lm_head(self.ln_f(x))"
LIMIT = "if self.block_size < T:"
ROWS_LIMITED = "Your length check looks at B, the number of rows, as `len` does. `block_size` limits only T."
KEPT = "self.block_size = block_size"
WITH_DROP = {KEPT: f"{KEPT}\n        self.rate = dropout"}
POSITIONS = "torch.arange(T, device=idx.device)"
ALL_POSITIONS = (
    "You add all `block_size` position vectors, which fits only an input of the full length. Take the "
    "first `T`."
)

MISTAKES["GPT"] = [
    Mistake(
        "untied",
        "`lm_head` and `token_emb` have two separate weights. Equal values, a copy or shared `.data` only "
        "look tied: both layers must hold the very same parameter.",
        {TIE: "pass"},
    ),
    Mistake(
        "head-bias",
        "`lm_head` has a bias, which `nn.Linear` adds unless it is told not to.",
        {", bias=False": ""},
    ),
    Mistake(
        "untied-with-bias",
        "`lm_head` has a bias, which it should not, and its weight is not the same parameter as "
        "`token_emb`'s.",
        {", bias=False": "", TIE: "pass"},
    ),
    Mistake(
        "plain-list",
        "Your model has no parameters under `blocks`. A plain list hides its layers from the module, so "
        "they would never be trained, saved or moved.",
        {BLOCKS: f"[{BLOCK} for _ in range(n_layer)]"},
    ),
    Mistake(
        "one-block-repeated",
        "Your `blocks` holds one block several times over, so all layers share their weights. Each needs a "
        "`Block` of its own.",
        {BLOCKS: f"nn.ModuleList([{BLOCK}] * n_layer)"},
    ),
    Mistake(
        "layers-by-heads",
        "You make `n_head` blocks, where `n_layer` are wanted.",
        {"range(n_layer)": "range(n_head)"},
    ),
    Mistake(
        "built-in-layers",
        "Your blocks are PyTorch's `nn.TransformerEncoderLayer`s, where your own `Block`s are wanted.",
        {BLOCK: "nn.TransformerEncoderLayer(n_embd, n_head, 4 * n_embd, dropout, batch_first=True)"},
    ),
    Mistake(
        "no-position-table",
        "Your model has no learnt `pos_emb`. This GPT is told where each token is by an `nn.Embedding` of "
        "positions, not by the sinusoids.",
        {
            "self.pos_emb = nn.Embedding(block_size, n_embd)": (
                "self.pos_emb = lambda t: sinusoidal_positions(block_size, n_embd)[t]"
            )
        },
    ),
    Mistake(
        "position-table-by-vocabulary",
        "`pos_emb` has a row for each token id. It needs one for each position, up to `block_size`.",
        {"nn.Embedding(block_size": "nn.Embedding(vocab_size"},
    ),
    Mistake(
        "no-positions",
        "The position embeddings never reach the blocks, so the model is not told where each token is.",
        {SUM: "self.token_emb(idx)"},
    ),
    Mistake(
        "one-position",
        "Every token gets the embedding of position 0.",
        {"pos_emb(positions)": "pos_emb(positions * 0)"},
    ),
    Mistake(
        "last-positions",
        "A short input gets the last `T` positions. They count from 0.",
        {"pos_emb(positions)": "pos_emb(positions + self.block_size - T)"},
    ),
    Mistake(
        "positions-from-one",
        "Your positions start at 1. They count from 0.",
        {"pos_emb(positions)": "pos_emb(positions + 1)"},
    ),
    Mistake(
        "positions-by-id",
        "You look `pos_emb` up with the token ids. It is indexed by place in the sequence.",
        {"pos_emb(positions)": "pos_emb(idx)"},
    ),
    Mistake("all-positions", ALL_POSITIONS, {POSITIONS: "torch.arange(self.block_size, device=idx.device)"}),
    Mistake(
        "positions-by-batch",
        "You count positions along the batch axis. `idx` is `(B, T)`.",
        {POSITIONS: "torch.arange(idx.shape[0], device=idx.device)"},
    ),
    Mistake(
        "sinusoids-added",
        "You add the sinusoids. This GPT uses only its learnt `pos_emb`.",
        {"self.pos_emb(positions)": "sinusoidal_positions(T, self.ln_f.weight.shape[0])"},
    ),
    Mistake(
        "embeddings-multiplied",
        "You multiply the token and position embeddings, where they should be added.",
        {"(idx) + self": "(idx) * self"},
    ),
    Mistake(
        "embeddings-scaled",
        "Your token embeddings are scaled by √C, as in the original transformer. A GPT adds them as they "
        "are.",
        {"self.token_emb(idx)": "self.token_emb(idx) * self.token_emb.embedding_dim**0.5"},
    ),
    Mistake(
        "blocks-skipped",
        "The blocks have no effect on your logits. Is their result dropped?",
        {"x = block(x)": "block(x)"},
    ),
    Mistake(
        "blocks-not-chained",
        "Only the last block counts: it reads the embeddings, and not the result of the block before it.",
        {"in self.blocks:": "in self.blocks[-1:]:"},
    ),
    Mistake(
        "first-block-only",
        "Only the first block runs. Is the `return` inside the loop?",
        {"in self.blocks:": "in self.blocks[:1]:"},
    ),
    Mistake(
        "blocks-backwards",
        "Your blocks run from the last to the first.",
        {"in self.blocks:": "in self.blocks[::-1]:"},
    ),
    Mistake(
        "list-called",
        "You call the `nn.ModuleList` itself. It only holds its layers, and has no `forward`.",
        {"x = block(x)": "x = self.blocks(x)"},
    ),
    Mistake(
        "second-residual",
        "You add a residual around each block. `Block` has its own, so the stream is counted twice.",
        {"x = block(x)": "x = x + block(x)"},
    ),
    Mistake(
        "positions-at-every-block",
        "You add the positions before every block. They go in once, at the start.",
        {SUM: "self.token_emb(idx)", "block(x)": "block(x + self.pos_emb(positions))"},
    ),
    Mistake(
        "post-norm",
        "Your blocks behave like `PostNormBlock`. This model is built from `Block`.",
        {BLOCK: f"PostNorm{BLOCK}"},
    ),
    Mistake(
        "one-head",
        "Your blocks do not get `n_head`: they work with a single head.",
        {BLOCK: "Block(n_embd, 1, block_size, dropout)"},
    ),
    Mistake(
        "heads-by-layers",
        "Your blocks get `n_layer` as their number of heads.",
        {BLOCK: "Block(n_embd, n_layer, block_size, dropout)"},
    ),
    Mistake(
        "no-final-norm",
        "`ln_f` is not applied, so `lm_head` reads the raw residual stream.",
        {LOGITS: "self.lm_head(x)"},
    ),
    Mistake(
        "norm-first",
        "`ln_f` acts before the blocks. It is the final norm, just before `lm_head`.",
        {SUM: f"self.ln_f({SUM})", LOGITS: "self.lm_head(x)"},
    ),
    Mistake(
        "norm-in-the-loop",
        "`ln_f` acts after every block. It should act once, after the last.",
        {"x = block(x)": "x = self.ln_f(block(x))", LOGITS: "self.lm_head(x)"},
    ),
    Mistake(
        "no-head", "You return the `(B, T, C)` stream: `lm_head` is never applied.", {LOGITS: "self.ln_f(x)"}
    ),
    Mistake(
        "probabilities",
        "You return probabilities. The loss and the sampler both expect logits, and apply the softmax "
        "themselves.",
        {LOGITS: f"{LOGITS}.softmax(-1)"},
    ),
    Mistake(
        "log-probabilities",
        "You return log-probabilities, where the raw logits are wanted.",
        {LOGITS: f"{LOGITS}.log_softmax(-1)"},
    ),
    Mistake(
        "last-position-only",
        "You return the logits of the last position alone. Training needs those of every position.",
        {LOGITS: f"{LOGITS}[:, -1]"},
    ),
    Mistake(
        "last-position-kept",
        "You return the logits of the last position alone, as nanoGPT does when it generates. Here every "
        "position is wanted.",
        {LOGITS: f"{LOGITS}[:, -1:]"},
    ),
    Mistake(
        "logits-and-loss",
        "You return a pair, as nanoGPT does with its loss. Here `forward` returns just the logits.",
        {LOGITS: f"{LOGITS}, None"},
    ),
    Mistake(
        "full-block-refused",
        "An input of exactly `block_size` tokens is refused, but it fits. The length check is off by one.",
        {LIMIT: "if self.block_size <= T:"},
    ),
    Mistake(
        "no-length-check",
        "An input one token too long reaches the layers and fails there. The length check is missing, "
        "comes too late or is off by one: raise `ValueError` first.",
        {LIMIT: "if False:"},
    ),
    Mistake(
        "no-length-check-sliced",
        "An input one token too long raises `RuntimeError`, not `ValueError`. The length check is missing, "
        "late, off by one, or raises the wrong kind.",
        {LIMIT: "if False:", "self.pos_emb(positions)": "self.pos_emb.weight[:T]"},
    ),
    Mistake(
        "length-asserted",
        "Too long an input fails an `assert`, which raises `AssertionError`. Callers expect `ValueError`.",
        {"raise ValueError": "raise AssertionError"},
    ),
    Mistake(
        "cropped",
        "Too long an input is silently cropped. That is the caller's choice to make: raise `ValueError`.",
        {"T = idx.shape[1]": "idx = idx[:, -self.block_size :]\n        T = idx.shape[1]"},
    ),
    Mistake(
        "block-size-not-kept",
        "Your model has no attribute `block_size`. `generate` will read it to know how many tokens fit.",
        {KEPT: "self.limit = block_size", LIMIT: "if self.limit < T:"},
    ),
    Mistake(
        "dropout-not-passed",
        "Your blocks do not get `dropout`, so in training mode they drop nothing.",
        {BLOCK: "Block(n_embd, n_head, block_size)"},
    ),
    Mistake(
        "dropout-fixed",
        "Your blocks drop at a rate of their own, not at the rate `dropout`.",
        {BLOCK: "Block(n_embd, n_head, block_size, 0.3)"},
    ),
    Mistake(
        "dropout-after-blocks",
        "You apply dropout after a block or on the way to the logits. Outside the blocks it may act only "
        "on the summed embeddings.",
        WITH_DROP | {"self.ln_f(x)": "F.dropout(self.ln_f(x), self.rate, self.training)"},
    ),
    Mistake(
        "dropout-on-one-embedding",
        "Your dropout before the blocks is not one dropout, at the rate `dropout`, on the sum of both "
        "embeddings. Make it that, or leave it out.",
        WITH_DROP | {"self.token_emb(idx)": "F.dropout(self.token_emb(idx), self.rate, self.training)"},
    ),
    Mistake(
        "dropout-in-eval-mode",
        "Your model drops numbers in eval mode too. `F.dropout`, or an `nn.Dropout` made inside `forward`, "
        "does not follow the model's mode.",
        WITH_DROP | {SUM: f"F.dropout({SUM}, self.rate)"},
    ),
    Mistake(
        "head-detached",
        "The logits are right, but no gradient reaches the shared weight through `lm_head`.",
        {LOGITS: "self.ln_f(x) @ self.lm_head.weight.detach().T"},
    ),
    Mistake(
        "padding-id",
        "Token 0's embedding gets no gradient, as with `padding_idx=0`. Here it is a token like any other.",
        {"(vocab_size, n_embd)": "(vocab_size, n_embd, padding_idx=0)"},
    ),
    Mistake(
        "positions-on-the-cpu",
        "Your positions are made on the CPU, wherever `idx` is.",
        {", device=idx.device": ""},
    ),
    Mistake(
        "rows-limited",
        "A batch of more than `block_size` rows is refused. The limit is on T alone.",
        {"if self.block_size < T:": "if self.block_size < max(idx.shape):"},
    ),
    Mistake(
        "residual-round-the-stack",
        "You add the embeddings to the last block's output. The blocks have their own residuals, so the "
        "stream already holds them.",
        {SUM: f"embedded = {SUM}", LOGITS: "self.lm_head(self.ln_f(x + embedded))"},
    ),
    Mistake(
        "limit-on-the-whole-batch",
        "Your length check counts the tokens of the whole batch. `block_size` limits only T.",
        {LIMIT: "if self.block_size < idx.numel():"},
    ),
    Mistake(
        "limit-on-rows",
        ROWS_LIMITED,
        {LIMIT: "if self.block_size < len(idx):"},
    ),
    Mistake(
        "limit-on-rows-sliced",
        ROWS_LIMITED,
        {LIMIT: "if self.block_size < len(idx):", "self.pos_emb(positions)": "self.pos_emb.weight[:T]"},
    ),
]

WEIGHTED = "isinstance(module, nn.Linear | nn.Embedding)"
NORMAL = "nn.init.normal_(module.weight, mean=0.0, std=0.02)"
BIASED = "isinstance(module, nn.Linear) and module.bias is not None"
ZEROS = "nn.init.zeros_(module.bias)"
WALK = "for module in model.modules():"

MISTAKES["init_weights"] = [
    Mistake(
        "nothing-changes",
        "The model's weights stay as they were. Is a new tensor made and then dropped, or does your test "
        "of a layer's type never hold?",
        {NORMAL: "weight = torch.randn_like(module.weight) * 0.02"},
    ),
    Mistake(
        "embeddings-missed",
        "The embeddings keep their old weights: only linear layers are set.",
        {WEIGHTED: "isinstance(module, nn.Linear)"},
    ),
    Mistake(
        "linears-missed",
        "The linear layers keep their old weights: only embeddings are set.",
        {WEIGHTED: "isinstance(module, nn.Embedding)"},
    ),
    Mistake(
        "nested-missed",
        "Layers inside the blocks keep their old weights. You reach only the model's direct children.",
        {"model.modules()": "model.children()"},
    ),
    Mistake(
        "model-itself-missed",
        "When `model` is itself a linear layer, it is left as it was. You visit only what is inside it.",
        {"model.modules()": "list(model.modules())[1:]"},
    ),
    Mistake(
        "standard-normal",
        "Your weights have a standard deviation of 1, the default, which is 50 times too wide. Is 0.02 "
        "left out, or passed as the mean?",
        {", std=0.02)\n": ")\n"},
    ),
    Mistake(
        "variance",
        "Your weights have a variance of 0.02. It is the standard deviation that should be 0.02.",
        {"std=0.02)\n": "std=0.02**0.5)\n"},
    ),
    Mistake(
        "std-squared",
        "Your weights have a standard deviation of 0.02 squared. PyTorch takes the standard deviation "
        "itself, not the variance.",
        {"std=0.02)\n": "std=0.02**2)\n"},
    ),
    Mistake(
        "too-wide",
        "Your weights are spread too widely. The standard deviation is 0.02 for every layer, whatever its "
        "size, unlike in Xavier or Kaiming initialisation.",
        {"std=0.02)\n": "std=0.2)\n"},
    ),
    Mistake(
        "too-narrow",
        "Your weights are spread too narrowly. They should be normal with a standard deviation of 0.02, "
        "which is not the same as lying within ±0.02.",
        {NORMAL: "nn.init.uniform_(module.weight, -0.02, 0.02)"},
    ),
    Mistake(
        "off-centre",
        "Your weights are not centred on 0. Is 0.02 passed as the mean, are they drawn with the uniform "
        "`rand`, or are the old ones only rescaled?",
        {NORMAL: "nn.init.normal_(module.weight, 0.02, 0.02)"},
    ),
    Mistake(
        "constant",
        "Every entry of a weight is the same number. Each needs a random draw of its own.",
        {NORMAL: "nn.init.constant_(module.weight, 0.02)"},
    ),
    Mistake(
        "no-tails",
        "Your weights have about the right spread but no tails: they are uniform, truncated or clamped. A "
        "plain normal is wanted.",
        {NORMAL: "nn.init.trunc_normal_(module.weight, std=0.02, a=-0.04, b=0.04)"},
    ),
    Mistake(
        "residual-scaled",
        "The layers that write to the residual stream start narrower. GPT-2 does that, but here every "
        "layer gets 0.02.",
        {
            WALK: "for name, module in model.named_modules():",
            "std=0.02)\n": 'std=0.01 if name.endswith(("proj", "down")) else 0.02)\n',
        },
    ),
    Mistake(
        "embeddings-wider",
        "Your embeddings have a standard deviation of 1. They get 0.02, as the linear layers do.",
        {"std=0.02)\n": "std=0.02 if isinstance(module, nn.Linear) else 1)\n"},
    ),
    Mistake(
        "seeded-per-layer",
        "Different layers get the very same numbers, as if the generator were seeded again for each.",
        {"std=0.02)\n": "std=0.02, generator=torch.Generator().manual_seed(0))\n"},
    ),
    Mistake(
        "biases-left",
        "The linear layers' biases keep their old values, where they should become zero.",
        {ZEROS: "pass"},
    ),
    Mistake(
        "biases-filled",
        "The linear layers' biases are filled with something other than zeros.",
        {ZEROS: "nn.init.normal_(module.bias, std=0.02)"},
    ),
    Mistake(
        "absent-bias",
        "You zero the bias of a layer that has none. A linear layer made without one has a `bias` of `None`.",
        {" and module.bias is not None": ""},
    ),
    Mistake(
        "embedding-bias",
        "You ask an embedding for its `bias`, and it has no such attribute.",
        {BIASED: f"{WEIGHTED} and module.bias is not None"},
    ),
    Mistake(
        "bias-as-a-truth-value",
        "You use the bias itself as a condition. A tensor of several numbers is neither true nor false: "
        "ask whether it is `None`.",
        {"module.bias is not None": "module.bias"},
    ),
    Mistake(
        "norm-weights-changed",
        "You change the layer norms' weights too. Only linear and embedding weights are drawn afresh.",
        {WEIGHTED: 'hasattr(module, "weight")'},
    ),
    Mistake(
        "norm-biases-zeroed",
        "You zero the layer norms' biases too. Only those of linear layers are set.",
        {BIASED: 'getattr(module, "bias", None) is not None'},
    ),
    Mistake(
        "norms-reset",
        "You change the layer norms' weights and biases. They must keep whatever they had.",
        {
            WALK: (
                f"{WALK}\n        if isinstance(module, nn.LayerNorm):\n            module.reset_parameters()"
            )
        },
    ),
    Mistake(
        "by-axes",
        "You change parameters that belong to neither a linear layer nor an embedding. Choose by the type "
        "of the layer, not by a name or a number of axes.",
        {WEIGHTED: 'hasattr(module, "weight") and module.weight.dim() > 1'},
    ),
    Mistake(
        "tie-broken",
        "You give each layer a new parameter, so a shared weight becomes two. Fill the ones that are there.",
        {NORMAL: "module.weight = nn.Parameter(torch.randn_like(module.weight) * 0.02)"},
    ),
    Mistake(
        "tracked",
        "You fill a parameter in place while autograd is tracking it, which PyTorch refuses. Setting "
        "starting values is no step to differentiate.",
        {NORMAL: "module.weight.normal_(0, 0.02)"},
    ),
    Mistake(
        "tensor-assigned",
        "You assign a plain tensor where a parameter is. Fill the one that is there.",
        {NORMAL: "module.weight = torch.randn_like(module.weight) * 0.02"},
    ),
    Mistake(
        "always-float32",
        "Your new weights are float32, whatever the model's were. Fill the tensors that are there.",
        {NORMAL: "module.weight.data = torch.randn(module.weight.shape) * 0.02"},
    ),
    Mistake(
        "frozen-skipped",
        "Frozen layers keep their old weights. Every linear and embedding weight is drawn anew, trainable"
        " or not.",
        {WEIGHTED: f"{WEIGHTED} and module.weight.requires_grad"},
    ),
]

COUNT = "sum(p.numel() for p in model.parameters() if p.requires_grad)"
EVERY_NAME = "[p for _, p in model.named_parameters(remove_duplicate=False)]"
LAYERS = "[p for m in model.modules() for p in m.parameters(recurse=False)]"
TENSORS = "You count the parameter tensors, not the numbers in them."
TWICE = "A weight that two layers share is counted once for each. It is one set of numbers."

MISTAKES["count_parameters"] = [
    Mistake("tensors", TENSORS, {"p.numel()": "1"}),
    Mistake("all-tensors", TENSORS, {COUNT: "len(list(model.parameters()))"}),
    Mistake(
        "first-axis",
        "You count only each parameter's first axis, as `len` does.",
        {"p.numel()": "len(p) if p.dim() else 1"},
    ),
    Mistake(
        "sizes-added",
        "You add up each parameter's sizes. The count of its numbers is their product.",
        {"p.numel()": "sum(p.shape)"},
    ),
    Mistake("bytes", "You count bytes, not numbers.", {"p.numel()": "p.numel() * p.element_size()"}),
    Mistake(
        "no-vectors",
        "Parameters with one axis, the biases and the norms' weights, are left out.",
        {"if p.requires_grad": "if p.requires_grad and p.dim() > 1"},
    ),
    Mistake(
        "no-biases",
        "The biases are left out.",
        {"p in model.parameters() if": 'name, p in model.named_parameters() if "bias" not in name and'},
    ),
    Mistake(
        "no-positions",
        "The position embeddings are left out, as in nanoGPT's report. Here they count.",
        {"p in model.parameters() if": 'name, p in model.named_parameters() if "pos_emb" not in name and'},
    ),
    Mistake(
        "no-embeddings",
        "The embeddings are left out, as some papers do. Here they count.",
        {"p in model.parameters() if": 'name, p in model.named_parameters() if "_emb" not in name and'},
    ),
    Mistake(
        "head-taken-off",
        "You leave out `lm_head`'s weight, whether or not it is shared. Every parameter counts once, and "
        "`parameters()` already lists a shared one only once.",
        {COUNT: f'{COUNT} - (model.lm_head.weight.numel() if hasattr(model, "lm_head") else 0)'},
    ),
    Mistake(
        "head-taken-off-always",
        "You take off the shared weight, but `parameters()` already lists it only once, so it is not "
        "counted at all. And `model` may be any module.",
        {COUNT: f"{COUNT} - model.lm_head.weight.numel()"},
    ),
    Mistake(
        "shared-not-at-all",
        "A shared weight is not counted at all. `parameters()` already lists it only once, so there is "
        "nothing to take off.",
        {COUNT: f"2 * {COUNT} - sum(p.numel() for p in {LAYERS} if p.requires_grad)"},
    ),
    Mistake(
        "top-level-only",
        "You count only the model's own parameters, and not those of the layers inside it.",
        {"model.parameters()": "model.parameters(recurse=False)"},
    ),
    Mistake(
        "children-one-by-one",
        "You count the model's children one by one, which misses its own parameters and counts a weight "
        "that two of them share twice.",
        {"model.parameters()": "[p for m in model.children() for p in m.parameters()]"},
    ),
    Mistake(
        "only-frozen",
        "You count the frozen parameters, and leave out the trainable ones.",
        {"if p.requires_grad": "if not p.requires_grad"},
    ),
    Mistake(
        "once-a-level",
        "A nested parameter is counted again for every module that contains it.",
        {"model.parameters()": "[p for m in model.modules() for p in m.parameters()]"},
    ),
    Mistake("shared-twice", TWICE, {"model.parameters()": LAYERS}),
    Mistake("every-name", TWICE, {"model.parameters()": EVERY_NAME}),
    Mistake(
        "state-dict",
        "You count everything that is stored with the model, buffers and frozen parameters too. Only "
        "trainable parameters count, and a shared one only once.",
        {COUNT: "sum(t.numel() for t in model.state_dict().values())"},
    ),
    Mistake(
        "frozen-counted",
        "Frozen parameters are counted too. Only those with `requires_grad` are trainable.",
        {" if p.requires_grad": ""},
    ),
    Mistake(
        "buffers-counted",
        "Buffers are counted too. They are stored with the model, but never trained.",
        {COUNT: f"{COUNT} + sum(b.numel() for b in model.buffers())"},
    ),
    Mistake(
        "one-of-each-shape",
        "Parameters that only have the same shape are counted as one. Shared means the very same tensor.",
        {"model.parameters()": "{p.shape: p for p in model.parameters()}.values()"},
    ),
    Mistake(
        "tensor-count",
        "You return a tensor, where a Python `int` is wanted.",
        {COUNT: f"torch.tensor({COUNT})"},
    ),
    Mistake(
        "millions",
        "You return the count in millions. The whole number is wanted, as an `int`.",
        {COUNT: f"{COUNT} / 1e6"},
    ),
    Mistake(
        "one-of-each-size",
        "Parameters that only have the same size are counted as one, as in a set of sizes. Shared "
        "means the very same tensor.",
        {COUNT: "sum({p.numel() for p in model.parameters() if p.requires_grad})"},
    ),
    Mistake(
        "zeros-not-counted",
        "Numbers that are 0 at the moment are left out. They are trained like any other.",
        {"p.numel()": "int(p.count_nonzero())"},
    ),
]
