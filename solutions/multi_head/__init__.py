"""Lesson 4: several heads, first one by one and then all at once."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from solutions.causal_mask import CausalHead, causal_mask
from solutions.single_head import attention_scores
from solutions.tensor_shapes import merge_heads, softmax, split_heads


class MultiHeadAttention(nn.Module):
    """`heads`: n_head CausalHeads of size n_embd / n_head. `proj`: linear, with bias."""

    def __init__(self, n_embd: int, n_head: int, block_size: int) -> None:
        super().__init__()
        head_size = n_embd // n_head
        self.heads = nn.ModuleList([CausalHead(n_embd, head_size, block_size) for _ in range(n_head)])
        self.proj = nn.Linear(n_embd, n_embd)

    def forward(self, x: Tensor) -> Tensor:
        """(B, T, C) to (B, T, C)."""
        outs = [head(x) for head in self.heads]  # H of (B, T, D)
        return self.proj(torch.cat(outs, dim=-1))


def fuse_qkv(heads: Sequence[CausalHead]) -> Tensor:
    """The (3C, C) weight with which CausalSelfAttention's `qkv` does the work of these heads."""
    queries = [head.query.weight for head in heads]  # H of (D, C)
    keys = [head.key.weight for head in heads]
    values = [head.value.weight for head in heads]
    return torch.cat(queries + keys + values)  # (3C, C)


class CausalSelfAttention(nn.Module):
    """All heads at once. `qkv`: linear, C to 3C (all of q, then k, then v). `proj`: linear. Both with bias.

    In training mode, dropout acts on the attention weights and after `proj`.
    Raises ValueError when n_head does not divide n_embd.
    """

    mask: Tensor

    def __init__(self, n_embd: int, n_head: int, block_size: int, dropout: float = 0.0) -> None:
        super().__init__()
        if n_embd % n_head != 0:
            raise ValueError(f"{n_head} heads cannot share {n_embd} channels equally")
        self.n_head = n_head
        self.qkv = nn.Linear(n_embd, 3 * n_embd)
        self.proj = nn.Linear(n_embd, n_embd)
        self.dropout = nn.Dropout(dropout)
        self.register_buffer("mask", causal_mask(block_size), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """(B, T, C) to (B, T, C), for any T up to block_size."""
        T = x.shape[1]
        q, k, v = self.qkv(x).chunk(3, dim=-1)  # each (B, T, C)
        q, k, v = (split_heads(part, self.n_head) for part in (q, k, v))  # each (B, H, T, D)
        scores = attention_scores(q, k)  # (B, H, T, T)
        scores = scores.masked_fill(~self.mask[:T, :T], -math.inf)
        weights = self.dropout(softmax(scores, dim=-1))
        out = merge_heads(weights @ v)  # (B, T, C)
        return self.dropout(self.proj(out))
