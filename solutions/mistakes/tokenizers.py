"""Lesson 9."""

from solutions.mistakes import Mistake, Mistakes

IS_PAIR = "tuple(tokens[i : i + 2]) == pair"
BYTES = '[bytes([byte]) for byte in word.encode("utf-8")]'
BEST = "min(counts, key=lambda pair: (-counts[pair], pair))"
RESPELL = "spellings = {word: merge_pair(tokens, best) for word, tokens in spellings.items()}"
EARLIEST = "min(known, key=lambda pair: ranks[pair])"
DECODED = 'b"".join(tokens[i] for i in ids).decode("utf-8", errors="replace")'
NO_PIECE = 'pieces = ["[UNK]"]\n                break'
PAD_X = "ids[:-1] + [pad_id] * (T + 1 - len(ids))"
PAD_Y = "ids[1:] + [ignore_index] * (T + 1 - len(ids))"
WIDTH = "max(len(ids) for ids in kept) - 1"

STARTS_FROM_CHARACTERS = Mistake(
    "characters-not-bytes",
    "Your first tokens are whole characters. Beyond ASCII a character is several bytes, and each of "
    "those starts as a token of its own.",
    {BYTES: '[char.encode("utf-8") for char in word]'},
)
ZERO_BYTES = Mistake(
    "bytes-of-an-int",
    "Your tokens are runs of zero bytes. Given an int n, `bytes` makes n zeros, and not the byte n.",
    {"bytes([byte])": "bytes(byte)"},
)
CODE_POINTS = Mistake(
    "code-points",
    "You take each character's code point for a byte. That agrees with UTF-8 only for ASCII.",
    {BYTES: "[bytes([ord(char)]) for char in word]"},
)

MISTAKES: Mistakes = {
    "merge_pair": [
        Mistake(
            "second-token-kept",
            "After a merge, the pair's second token turns up again. Both tokens are used up by the merge.",
            {"i += 2": "i += 1"},
        ),
        Mistake(
            "last-token-lost",
            "The last token is lost unless it is part of a merge. It starts no pair, but it is still a "
            "token.",
            {"i < len(tokens)": "i < len(tokens) - 1"},
        ),
        Mistake(
            "last-token-repeated",
            "When the list ends in the pair, its last token appears twice: merged, and again by itself.",
            {
                "i < len(tokens)": "i < len(tokens) - 1",
                "return merged": "return merged + tokens[-1:]",
            },
        ),
        Mistake(
            "reads-past-the-end",
            "You look for a token after the last one. The last token has no right-hand neighbour.",
            {IS_PAIR: "tokens[i] == pair[0] and tokens[i + 1] == pair[1]"},
        ),
        Mistake(
            "first-occurrence-only",
            "Only the first occurrence of the pair is merged. Every one should be.",
            {"i += 2": "return merged + tokens[i + 2 :]"},
        ),
        Mistake(
            "never-matches",
            "Nothing is ever merged. Are you comparing a list with a tuple? They are never equal.",
            {IS_PAIR: "tokens[i : i + 2] == pair"},
        ),
        Mistake(
            "matches-joined-bytes",
            "You merge any two tokens that together spell the same bytes as the pair. Each of the two must "
            "match its own half.",
            {IS_PAIR: 'i + 1 < len(tokens) and b"".join(tokens[i : i + 2]) == b"".join(pair)'},
        ),
        Mistake(
            "merges-from-the-right",
            "Where two occurrences overlap, you merge the right one. The left one wins.",
            {
                "merged = []": "merged, tokens = [], tokens[::-1]",
                "== pair": "== pair[::-1]",
                "return merged": "return merged[::-1]",
            },
        ),
        Mistake(
            "pair-not-joined",
            "You put the tuple itself into the list. The new token is one `bytes`, made of both halves.",
            {"pair[0] + pair[1]": "pair"},
        ),
    ],
    "train_bpe": [
        Mistake(
            "repeats-ignored",
            "Each distinct word counts once, however often it occurs. Common words are the ones worth "
            "shortening, so every repeat counts.",
            {"+= repeats[word]": "+= 1"},
        ),
        Mistake(
            "once-a-word",
            "A pair counts once in a word, however often it stands there. Every place counts.",
            {"in pairwise(tokens)": "in set(pairwise(tokens))"},
        ),
        Mistake(
            "rarest-pair",
            "You merge the rarest pair. The commonest one is what shortens the text most.",
            {"-counts[pair]": "counts[pair]"},
        ),
        Mistake(
            "tie-first-seen",
            "Of equally common pairs you take the one that you met first, as `max` and `most_common` do. "
            "The statement asks for the smallest, so that the order of the words cannot matter.",
            {BEST: "max(counts, key=counts.get)"},
        ),
        Mistake(
            "tie-largest",
            "Of equally common pairs you take the largest. Some libraries do, but here it is the smallest.",
            {BEST: "max(counts, key=lambda pair: (counts[pair], pair))"},
        ),
        Mistake(
            "tie-joined",
            "You break ties by the joined bytes. Compare the pairs as tuples: first token, then second.",
            {"(-counts[pair], pair)": "(-counts[pair], pair[0] + pair[1])"},
        ),
        Mistake(
            "merge-not-applied",
            "You find the same pair again and again, because the words never change. `merge_pair` returns a "
            "new list: is its result kept?",
            {RESPELL: "pass"},
        ),
        Mistake(
            "counted-once",
            "You list the commonest pairs of the original bytes. Each merge changes the words, so the pairs "
            "must be counted again, and new tokens can then be merged too.",
            {
                RESPELL: "pass",
                "counts[pair] += repeats[word]": "if pair not in merges: counts[pair] += repeats[word]",
            },
        ),
        Mistake(
            "across-words",
            "You count pairs that reach from one word into the next. Each word is spelt by itself.",
            {"Counter(words)": 'Counter(["".join(words)])'},
        ),
        Mistake(
            "no-pairs-left",
            "You ask for the commonest pair when there is none. Once every word is one token, training "
            "stops.",
            {"if not counts:": "if False:"},
        ),
        Mistake(
            "stops-at-rare-pairs",
            "You stop when no pair occurs twice. Some libraries do, but here a pair that occurs once is "
            "still merged.",
            {"if not counts:": "if max(counts.values(), default=0) < 2:"},
        ),
        Mistake(
            "returns-tokens",
            "You return the merged tokens. A merge is the pair, since the encoder must know where the "
            "join is.",
            {"merges.append(best)": "merges.append(best[0] + best[1])"},
        ),
        Mistake(
            "ints-not-bytes",
            "Your tokens are ints, so merging adds them up. Iterating over `bytes` gives ints: each must be "
            "made into a `bytes` of length 1.",
            {"bytes([byte])": "byte"},
        ),
        STARTS_FROM_CHARACTERS,
        ZERO_BYTES,
        CODE_POINTS,
        Mistake(
            "merges-not-tuples",
            "Your merges hold the right tokens, but are not tuples. Each is going to be a key of a "
            "dict, which a list cannot be.",
            {"merges.append(best)": "merges.append(list(best))"},
        ),
    ],
    "bpe_encode": [
        Mistake(
            "leftmost-pair",
            "You merge the leftmost pair that you know. Training merged by rank, wherever a pair stood, and "
            "encoding must cut words the same way.",
            {EARLIEST: "known[0]"},
        ),
        Mistake(
            "highest-rank",
            "You merge the pair of highest rank first. Rank 0 was learnt first, so it goes first.",
            {EARLIEST: "max(known, key=ranks.get)"},
        ),
        Mistake(
            "smallest-pair",
            "You merge the pair that is first in the alphabet. The order is that of the ranks.",
            {EARLIEST: "min(known)"},
        ),
        Mistake(
            "dict-order",
            "You take the merges in the order in which the dict lists them. Go by the ranks that it holds.",
            {EARLIEST: "min(known, key=list(ranks).index)"},
        ),
        Mistake(
            "one-merge",
            "You merge one pair in each word and stop. A merge can make new pairs, so go on until none "
            "is known.",
            {"while known :=": "if known :="},
        ),
        Mistake(
            "rank-zero-skipped",
            "The merge of rank 0 is not treated as the first. Is a rank being tested for truth? 0 is false.",
            {"if pair in ranks": "if ranks.get(pair)"},
        ),
        Mistake(
            "longest-match",
            "You take the longest token that the vocabulary has, as WordPiece does. BPE replays its merges, "
            "which can cut a word differently.",
            {
                "while known := [pair for pair in pairwise(tokens) if pair in ranks]:": (
                    "rest, tokens = word.encode(), []\n        while rest:"
                ),
                f"earliest = {EARLIEST}": "tokens.append(max(filter(rest.startswith, vocab), key=len))",
                "tokens = merge_pair(tokens, earliest)": "rest = rest[len(tokens[-1]) :]",
            },
        ),
        Mistake(
            "across-words",
            "You merge across the gap between two words. Each word is encoded by itself.",
            {"for word in words": 'for word in ["".join(words)]'},
        ),
        Mistake(
            "list-a-word",
            "You return a list for each word. The model wants one flat list of ids.",
            {"ids += [vocab[token] for token in tokens]": "ids.append([vocab[token] for token in tokens])"},
        ),
        Mistake(
            "tokens-not-ids",
            "You return the tokens themselves. The model wants their ids.",
            {"[vocab[token] for token in tokens]": "tokens"},
        ),
        Mistake(
            "byte-as-id",
            "You use a byte's value as its id. Ids follow no pattern: single bytes are in `vocab` too.",
            {"[vocab[token] for": "[vocab[token] if len(token) > 1 else token[0] for"},
        ),
        STARTS_FROM_CHARACTERS,
        CODE_POINTS,
    ],
    "bpe_decode": [
        Mistake(
            "token-by-token",
            "You read each token as text by itself. A character can lie across several tokens, and its "
            "parts mean nothing apart.",
            {DECODED: '"".join(tokens[i].decode(errors="replace") for i in ids)'},
        ),
        Mistake(
            "token-by-token-strict",
            "You read each token as text by itself, which fails on a token that is only part of a character.",
            {DECODED: '"".join(tokens[i].decode() for i in ids)'},
        ),
        Mistake(
            "strict-decoding",
            "Bytes that are not UTF-8 raise an error. A model can write such bytes, and they should "
            "become �.",
            {', errors="replace"': ""},
        ),
        Mistake(
            "bad-bytes-dropped",
            "Bytes that are not UTF-8 vanish. They should show, as �.",
            {'"replace"': '"ignore"'},
        ),
        Mistake(
            "spaces-added",
            "You put spaces between the tokens. A token that follows a space already holds it.",
            {'b"".join': 'b" ".join'},
        ),
        Mistake(
            "stripped",
            "You strip blanks from the ends. They are part of the text.",
            {'"replace")': '"replace").strip()'},
        ),
        Mistake(
            "returns-bytes",
            "You return bytes. They have still to be read as UTF-8 text.",
            {'.decode("utf-8", errors="replace")': ""},
        ),
        Mistake(
            "one-byte-a-character",
            "You read each byte as a character. In UTF-8 a character may be up to four bytes.",
            {'"utf-8"': '"latin-1"'},
        ),
    ],
    "wordpiece_encode": [
        Mistake(
            "shortest-match",
            "You take the shortest piece that fits. WordPiece takes the longest.",
            {"max(matches)": "min(matches)"},
        ),
        Mistake(
            "stops-at-first-miss",
            "You grow a piece until the vocabulary lacks it, and stop. A longer piece can be there even when "
            "a shorter one is not.",
            {"max(matches)": "next(n for n in matches if n + 1 not in matches)"},
        ),
        Mistake(
            "no-continuation-mark",
            "You look up a word's later pieces without `##`, so they get the ids of pieces that start a "
            "word.",
            {'rest[longest:], "##"': 'rest[longest:], ""'},
        ),
        Mistake(
            "first-piece-marked",
            "You look up a word's first piece with `##`, which is only for pieces that continue a word.",
            {'word, ""': 'word, "##"'},
        ),
        Mistake(
            "mark-carries-over",
            "From the second word on, even the first piece is looked up with `##`. Each word starts afresh.",
            {'word, ""': 'word, "##" if ids else ""'},
        ),
        Mistake(
            "whole-rest-not-tried",
            "You never try all that remains of the word as one piece. Check the end of your range.",
            {"len(rest) + 1": "max(len(rest), 2)"},
        ),
        Mistake(
            "pieces-kept-before-unknown",
            "When a word cannot be finished, you keep its first pieces and add [UNK]. The whole word is "
            "one [UNK].",
            {'pieces = ["[UNK]"]': 'pieces.append("[UNK]")'},
        ),
        Mistake(
            "unknown-a-character",
            "You give an [UNK] for each character that does not fit, and go on. The whole word is one [UNK].",
            {NO_PIECE: 'pieces.append("[UNK]"); rest, prefix = rest[1:], "##"; continue'},
        ),
        Mistake(
            "unknown-dropped",
            "A word that cannot be finished vanishes. It should leave one [UNK].",
            {'pieces = ["[UNK]"]': "pieces = []"},
        ),
        Mistake(
            "stops-at-unknown",
            "You stop at the first unknown word, so the words after it are lost.",
            {NO_PIECE: 'return [*ids, vocab["[UNK]"]]'},
        ),
        Mistake(
            "pieces-not-ids",
            "You return the pieces themselves. The model wants their ids.",
            {"[vocab[piece] for piece in pieces]": "pieces"},
        ),
        Mistake(
            "list-a-word",
            "You return a list for each word. The model wants one flat list of ids.",
            {"ids += [vocab[piece] for piece in pieces]": "ids.append([vocab[piece] for piece in pieces])"},
        ),
        Mistake(
            "no-single-characters",
            "You never try a piece of just one character. Check where your range stops.",
            {"range(1, ": "range(2, "},
        ),
    ],
    "pad_and_shift": [
        Mistake(
            "targets-not-shifted",
            "Your targets equal your inputs, so the model would learn to copy. Each target is the next "
            "token.",
            {"ids[1:] +": "ids[:-1] +"},
        ),
        Mistake(
            "padding-scored",
            "y is padded with pad_id, so the model would be scored on predicting padding, and its loss would "
            "look better than it is.",
            {"[ignore_index] *": "[pad_id] *"},
        ),
        Mistake(
            "inputs-padded-with-ignore",
            "x is padded with ignore_index, which is no token, so the embedding could not look it up.",
            {"[pad_id] *": "[ignore_index] *"},
        ),
        Mistake(
            "padded-before-shifting",
            "A short row of x ends in the sequence's last token. Some code leaves it there, since its target "
            "is ignored, but this statement has pad_id wherever there is no question.",
            {PAD_X: "(ids + [pad_id] * T)[:T]"},
        ),
        Mistake(
            "padded-on-the-left",
            "You pad on the left. Causal attention would then read the padding, and every position would "
            "move.",
            {
                PAD_X: "[pad_id] * (T + 1 - len(ids)) + ids[:-1]",
                PAD_Y: "[ignore_index] * (T + 1 - len(ids)) + ids[1:]",
            },
        ),
        Mistake(
            "real-pad-id-ignored",
            "You ignore every target that equals pad_id, real ones too. A model padded with its end-of-text "
            "token would never learn to stop. Go by the lengths.",
            {"ids[1:] +": "[ignore_index if i == pad_id else i for i in ids[1:]] +"},
        ),
        Mistake(
            "truncated-one-short",
            "A long sequence gives one question too few. block_size inputs and their targets take one token "
            "more than block_size.",
            {"ids[: block_size + 1]": "ids[:block_size]"},
        ),
        Mistake(
            "not-truncated",
            "Your batch is wider than block_size, so the model would refuse it.",
            {"ids[: block_size + 1]": "ids"},
        ),
        Mistake(
            "keeps-the-end",
            "You keep the end of a long sequence, as `generate` does. Here its start is kept.",
            {"ids[: block_size + 1]": "ids[-block_size - 1 :]"},
        ),
        Mistake(
            "padded-to-block-size",
            "You always pad to block_size. Columns that hold only padding cost time and teach nothing.",
            {WIDTH: "block_size"},
        ),
        Mistake(
            "one-column-too-many",
            "Your batch is as wide as its longest sequence. The last token has no target, so n ids make "
            "n - 1 columns.",
            {WIDTH: "min(max(len(ids) for ids in kept), block_size)"},
        ),
        Mistake(
            "fixed-ignore-index",
            "y is always padded with -100. Use the ignore_index that you are given.",
            {"[ignore_index] *": "[-100] *"},
        ),
        Mistake(
            "fixed-pad-id",
            "x is always padded with 0. Use the pad_id that you are given.",
            {"[pad_id] *": "[0] *"},
        ),
    ],
}
