"""Lesson 6: from characters to logits."""

import torch
from torch import Tensor, nn

from solutions.block import Block, LayerNorm


class CharTokenizer:
    """Ids follow the sorted distinct characters of `text`. `vocab_size` says how many there are."""

    def __init__(self, text: str) -> None:
        self.chars = sorted(set(text))
        self.ids = {char: i for i, char in enumerate(self.chars)}
        self.vocab_size = len(self.chars)

    def encode(self, text: str) -> list[int]:
        """The id of each character. Raises ValueError for a character that is not in the vocabulary."""
        unknown = set(text) - self.ids.keys()
        if unknown:
            raise ValueError(f"not in the vocabulary: {sorted(unknown)}")
        return [self.ids[char] for char in text]

    def decode(self, ids: list[int]) -> str:
        """The text that these ids stand for."""
        return "".join(self.chars[i] for i in ids)


def sinusoidal_positions(n: int, n_embd: int) -> Tensor:
    """A float32 (n, n_embd) table of waves: sines in the even columns, cosines in the odd. n_embd is even."""
    frequencies = 10000 ** (-torch.arange(0, n_embd, 2) / n_embd)  # (C/2,)
    angles = torch.arange(n)[:, None] * frequencies  # (n, C/2)
    pairs = torch.stack([angles.sin(), angles.cos()], dim=-1)  # (n, C/2, 2)
    return pairs.reshape(n, n_embd)


class GPT(nn.Module):
    """`token_emb`, `pos_emb`, `blocks`, `ln_f`, and an `lm_head` that shares its weight with `token_emb`.

    Keeps `block_size` as an attribute. The caller applies `init_weights`.
    """

    def __init__(
        self, vocab_size: int, block_size: int, n_embd: int, n_head: int, n_layer: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.block_size = block_size
        self.token_emb = nn.Embedding(vocab_size, n_embd)
        self.pos_emb = nn.Embedding(block_size, n_embd)
        self.blocks = nn.ModuleList([Block(n_embd, n_head, block_size, dropout) for _ in range(n_layer)])
        self.ln_f = LayerNorm(n_embd)
        self.lm_head = nn.Linear(n_embd, vocab_size, bias=False)
        self.lm_head.weight = self.token_emb.weight

    def forward(self, idx: Tensor) -> Tensor:
        """Token ids (B, T) to logits (B, T, V). Raises ValueError when T exceeds block_size."""
        T = idx.shape[1]
        if self.block_size < T:
            raise ValueError(f"{T} tokens do not fit in a block of {self.block_size}")
        positions = torch.arange(T, device=idx.device)  # (T,)
        x = self.token_emb(idx) + self.pos_emb(positions)  # (B, T, C)
        for block in self.blocks:
            x = block(x)
        return self.lm_head(self.ln_f(x))  # (B, T, V)


def init_weights(model: nn.Module) -> None:
    """In place: linear and embedding weights from a normal (mean 0, std 0.02), linear biases zero."""
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.normal_(module.weight, mean=0.0, std=0.02)
        if isinstance(module, nn.Linear) and module.bias is not None:
            nn.init.zeros_(module.bias)


def count_parameters(model: nn.Module) -> int:
    """How many trainable numbers the model has, counting shared ones once."""
    return sum(p.numel() for p in model.parameters() if p.requires_grad)
