"""Lesson 9: byte-level BPE, WordPiece, and batches of texts that differ in length."""

from collections import Counter
from itertools import pairwise

import torch
from torch import Tensor


def merge_pair(tokens: list[bytes], pair: tuple[bytes, bytes]) -> list[bytes]:
    """A new list in which each occurrence of `pair`, from left to right, has become one token."""
    merged = []
    i = 0
    while i < len(tokens):
        if tuple(tokens[i : i + 2]) == pair:
            merged.append(pair[0] + pair[1])
            i += 2
        else:
            merged.append(tokens[i])
            i += 1
    return merged


def train_bpe(words: list[str], n_merges: int) -> list[tuple[bytes, bytes]]:
    """The first n_merges merges that BPE learns from these words, or fewer if the pairs run out.

    Each is the commonest pair of neighbouring tokens inside a word. Of equally common pairs, the smallest.
    """
    repeats = Counter(words)  # a word that occurs 500 times is spelt once, and counted 500 times
    spellings = {word: [bytes([byte]) for byte in word.encode("utf-8")] for word in repeats}
    merges = []
    for _ in range(n_merges):
        counts: Counter[tuple[bytes, bytes]] = Counter()
        for word, tokens in spellings.items():
            for pair in pairwise(tokens):
                counts[pair] += repeats[word]
        if not counts:
            break
        best = min(counts, key=lambda pair: (-counts[pair], pair))
        merges.append(best)
        spellings = {word: merge_pair(tokens, best) for word, tokens in spellings.items()}
    return merges


def bpe_encode(words: list[str], ranks: dict[tuple[bytes, bytes], int], vocab: dict[bytes, int]) -> list[int]:
    """The ids of the words' tokens, in one list. `ranks` numbers the merges from 0, in the order learnt."""
    ids = []
    for word in words:
        tokens = [bytes([byte]) for byte in word.encode("utf-8")]
        while known := [pair for pair in pairwise(tokens) if pair in ranks]:
            earliest = min(known, key=lambda pair: ranks[pair])
            tokens = merge_pair(tokens, earliest)
        ids += [vocab[token] for token in tokens]
    return ids


def bpe_decode(ids: list[int], tokens: list[bytes]) -> str:
    """The text of these ids, where id i stands for tokens[i]. Bytes that are not UTF-8 become U+FFFD."""
    # One character can lie across several tokens, so the bytes are joined before they are read.
    return b"".join(tokens[i] for i in ids).decode("utf-8", errors="replace")


def wordpiece_encode(words: list[str], vocab: dict[str, int]) -> list[int]:
    """The ids of the words' pieces, in one list. A word that longest match cannot finish is one "[UNK]"."""
    ids = []
    for word in words:
        pieces = []
        rest, prefix = word, ""
        while rest:
            matches = [n for n in range(1, len(rest) + 1) if prefix + rest[:n] in vocab]
            if not matches:
                pieces = ["[UNK]"]
                break
            longest = max(matches)
            pieces.append(prefix + rest[:longest])
            rest, prefix = rest[longest:], "##"
        ids += [vocab[piece] for piece in pieces]
    return ids


def pad_and_shift(
    sequences: list[list[int]], block_size: int, pad_id: int, ignore_index: int = -100
) -> tuple[Tensor, Tensor]:
    """Long inputs x and targets y, each (B, T), from B sequences that each hold at least two ids.

    T is what the longest sequence needs, up to block_size. x is padded with pad_id, y with ignore_index.
    """
    kept = [ids[: block_size + 1] for ids in sequences]  # T inputs and their T targets take T + 1 tokens
    T = max(len(ids) for ids in kept) - 1
    x = [ids[:-1] + [pad_id] * (T + 1 - len(ids)) for ids in kept]
    y = [ids[1:] + [ignore_index] * (T + 1 - len(ids)) for ids in kept]
    return torch.tensor(x), torch.tensor(y)
