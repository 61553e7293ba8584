"""Model-written answers to lesson 9."""

from solutions.mistakes.editing import edited

RIGHT = {
    "merge_pair": [
        """
def merge_pair(tokens, pair):
    out = []
    for token in tokens:
        if out and (out[-1], token) == pair:
            out[-1] += token
        else:
            out.append(token)
    return out
""",
        """
def merge_pair(tokens, pair):
    if len(tokens) < 2:
        return list(tokens)
    if (tokens[0], tokens[1]) == pair:
        return [b"".join(pair)] + merge_pair(tokens[2:], pair)
    return tokens[:1] + merge_pair(tokens[1:], pair)
""",
        """
def merge_pair(tokens, pair):
    tokens, i = tokens.copy(), 0
    while i < len(tokens) - 1:
        if tokens[i : i + 2] == list(pair):
            tokens[i : i + 2] = [pair[0] + pair[1]]
        i += 1
    return tokens
""",
    ],
    "train_bpe": [
        """
def train_bpe(words, n_merges):
    split = [[bytes([b]) for b in w.encode()] for w in words]
    merges = []
    while len(merges) < n_merges:
        pairs = [p for w in split for p in zip(w, w[1:])]
        if not pairs:
            return merges
        merges.append(max(sorted(set(pairs)), key=pairs.count))
        split = [merge_pair(w, merges[-1]) for w in split]
    return merges
""",
        """
from collections import defaultdict

def count_pairs(table):
    counts = defaultdict(int)
    for word, n in table.items():
        for i in range(len(word) - 1):
            counts[word[i : i + 2]] += n
    return counts

def train_bpe(words, n_merges):
    table = {tuple(b.to_bytes(1, "big") for b in bytes(w, "utf8")): words.count(w) for w in set(words)}
    result = []
    while len(result) != n_merges and (counts := count_pairs(table)):
        most = max(counts.values())
        result.append(min(p for p in counts if counts[p] == most))
        table = {tuple(merge_pair(list(w), result[-1])): n for w, n in table.items()}
    return result
""",
        """
def train_bpe(words, n_merges):
    import collections
    stream = []
    for word in words:
        raw = word.encode()
        stream += [raw[i : i + 1] for i in range(len(raw))] + [b""]
    learnt = []
    for _ in range(n_merges):
        counts = collections.Counter(p for p in zip(stream, stream[1:]) if all(p))
        for _, best in sorted((-n, p) for p, n in counts.items())[:1]:
            learnt.append(best)
            stream = merge_pair(stream, best)
    return learnt
""",
    ],
    "bpe_encode": [
        """
def bpe_encode(words, ranks, vocab):
    split = [[bytes([b]) for b in w.encode()] for w in words]
    for pair in sorted(ranks, key=ranks.get):
        split = [merge_pair(w, pair) for w in split]
    return [vocab[t] for w in split for t in w]
""",
        """
def bpe_encode(words, ranks, vocab):
    out = []
    for word in words:
        parts = [bytes((b,)) for b in word.encode("utf-8")]
        while len(parts) > 1:
            rank, i = min((ranks.get(p, math.inf), i) for i, p in enumerate(zip(parts, parts[1:])))
            if rank == math.inf:
                break
            parts[i : i + 2] = [parts[i] + parts[i + 1]]
        out.extend(map(vocab.get, parts))
    return out
""",
        """
import functools

def bpe_encode(words, ranks, vocab):
    def shrink(parts):
        found = ranks.keys() & set(zip(parts, parts[1:]))
        return shrink(merge_pair(parts, min(found, key=ranks.get))) if found else parts

    @functools.cache
    def one(word):
        return [vocab[t] for t in shrink([bytes([b]) for b in word.encode()])]

    return sum(map(one, words), [])
""",
    ],
    "bpe_decode": [
        """
def bpe_decode(ids, tokens):
    data = bytearray()
    for i in ids:
        data.extend(tokens[i])
    return str(data, "utf-8", "replace")
""",
        """
import codecs

def bpe_decode(ids, tokens):
    return "".join(codecs.iterdecode(map(tokens.__getitem__, ids), "utf8", "replace"))
""",
        """
def bpe_decode(ids, tokens):
    return bytes(byte for i in ids for byte in tokens[i]).decode(errors="replace")
""",
    ],
    "wordpiece_encode": [
        """
def wordpiece_encode(words, vocab):
    out = []
    for word in words:
        start, found = 0, []
        while start < len(word):
            for end in range(len(word), start, -1):
                piece = ("##" if start else "") + word[start:end]
                if piece in vocab:
                    found.append(vocab[piece])
                    start = end
                    break
            else:
                found, start = [vocab["[UNK]"]], len(word)
        out.extend(found)
    return out
""",
        """
def cut(word, vocab, mark=""):
    if not word:
        return []
    head = word
    while head and mark + head not in vocab:
        head = head[:-1]
    tail = cut(word[len(head) :], vocab, "##") if head else None
    return None if tail is None else [mark + head, *tail]

def wordpiece_encode(words, vocab):
    return [vocab[p] for w in words for p in cut(w, vocab) or ["[UNK]"]]
""",
        """
def wordpiece_encode(words, vocab):
    by_length = sorted((p for p in vocab if p != "##"), key=len, reverse=True)
    ids = []
    for word in words:
        before = len(ids)
        while word != "##":
            piece = next((p for p in by_length if word.startswith(p)), None)
            if piece is None:
                ids[before:] = [vocab["[UNK]"]]
                break
            ids.append(vocab[piece])
            word = "##" + word[len(piece) :]
    return ids
""",
    ],
    "pad_and_shift": [
        """
def pad_and_shift(sequences, block_size, pad_id, ignore_index=-100):
    T = min(block_size, max(map(len, sequences)) - 1)
    x = torch.full((len(sequences), T), pad_id)
    y = torch.full_like(x, ignore_index)
    for b, s in enumerate(sequences):
        n = min(T, len(s) - 1)
        x[b, :n], y[b, :n] = torch.tensor(s[:n]), torch.tensor(s[1 : n + 1])
    return x, y
""",
        """
from torch.nn.utils.rnn import pad_sequence

def pad_and_shift(sequences, block_size, pad_id, ignore_index=-100):
    rows = [torch.LongTensor(s) for s in sequences]
    x = pad_sequence([r[:-1] for r in rows], batch_first=True, padding_value=pad_id)
    y = pad_sequence([r[1:] for r in rows], batch_first=True, padding_value=ignore_index)
    return x[:, :block_size], y[:, :block_size]
""",
        """
def pad_and_shift(sequences, block_size, pad_id, ignore_index=-100):
    n = min(max(len(s) for s in sequences), block_size + 1)
    grid = torch.stack([F.pad(torch.tensor(s), (0, n - len(s))) for s in sequences])
    real = padding_mask(torch.tensor([min(len(s), n) - 1 for s in sequences]), n - 1)[:, 0]
    return torch.where(real, grid[:, :-1], pad_id), torch.where(real, grid[:, 1:], ignore_index)
""",
    ],
}

WRONG = {
    "merge_pair": [
        ("last-pair-missed", edited(RIGHT["merge_pair"][2], "len(tokens) - 1", "len(tokens) - 2")),
        (
            "second-token-kept",
            """
def merge_pair(tokens, pair):
    return [a + b if (a, b) == pair else a for a, b in zip(tokens, tokens[1:] + [None])]
""",
        ),
    ],
    "train_bpe": [
        (
            "tie-first-seen",
            """
from collections import Counter

def train_bpe(words, n_merges):
    split, merges = [[bytes([b]) for b in w.encode()] for w in words], []
    for _ in range(n_merges):
        for pair, _ in Counter(p for w in split for p in zip(w, w[1:])).most_common(1):
            merges.append(pair)
            split = [merge_pair(w, pair) for w in split]
    return merges
""",
        ),
    ],
    "bpe_encode": [
        ("stops-at-two-tokens", edited(RIGHT["bpe_encode"][1], "len(parts) > 1", "len(parts) > 2")),
        (
            "dict-order",
            """
def bpe_encode(words, ranks, vocab):
    split = [[bytes([b]) for b in w.encode()] for w in words]
    for pair in ranks:
        split = [merge_pair(w, pair) for w in split]
    return [vocab[t] for w in split for t in w]
""",
        ),
    ],
    "pad_and_shift": [
        (
            "padding-scored",
            """
def pad_and_shift(sequences, block_size, pad_id, ignore_index=-100):
    def pad(rows):
        return nn.utils.rnn.pad_sequence([torch.tensor(r) for r in rows], True, pad_id)[:, :block_size]
    return pad(s[:-1] for s in sequences), pad(s[1:] for s in sequences)
""",
        ),
    ],
    "wordpiece_encode": [
        (
            "backtracks",
            """
def wordpiece_encode(words, vocab):
    def split(rest, prefix):
        if not rest:
            return []
        for n in range(len(rest), 0, -1):
            if prefix + rest[:n] in vocab:
                tail = split(rest[n:], "##")
                if tail is not None:
                    return [vocab[prefix + rest[:n]]] + tail
        return None
    return [i for w in words for i in (split(w, "") or [vocab["[UNK]"]])]
""",
        ),
        ("id-zero-unknown", edited(RIGHT["wordpiece_encode"][0], "if piece in vocab", "if vocab.get(piece)")),
        (
            "no-single-characters",
            """
def wordpiece_encode(words, vocab):
    out = []
    for w in words:
        got, pre = [], ""
        while w:
            for n in range(len(w), 1, -1):
                if pre + w[:n] in vocab:
                    got.append(vocab[pre + w[:n]]); w = w[n:]; pre = "##"
                    break
            else:
                got = [vocab["[UNK]"]]
                break
        out += got
    return out
""",
        ),
    ],
    "bpe_decode": [
        (
            "unfinished-end-dropped",
            edited(
                RIGHT["bpe_decode"][1],
                'codecs.iterdecode(map(tokens.__getitem__, ids), "utf8", "replace")',
                'map(codecs.getincrementaldecoder("utf8")("replace").decode, (tokens[i] for i in ids))',
            ),
        ),
    ],
}

EQUIVALENT = {
    "wordpiece_encode": {
        "matches = [n for n in range(0, len(rest) + 1) if prefix + rest[:n] in vocab]": "No piece is empty.",
        "matches = [n for n in range(1, len(rest) + 2) if prefix + rest[:n] in vocab]": (
            "A slice past the end is the whole of the rest."
        ),
    },
}
