"""Lesson 3: hiding the future, and the padding. A mask is True where attention is allowed."""

import math

import torch
from torch import Tensor, nn

from solutions.single_head import attention_scores
from solutions.tensor_shapes import softmax


def causal_mask(n: int, device: torch.device | str | None = None) -> Tensor:
    """A bool (n, n) mask on `device` that lets position i see positions 0 to i."""
    return torch.ones(n, n, dtype=torch.bool, device=device).tril()


def padding_mask(lengths: Tensor, n: int) -> Tensor:
    """From lengths (B,), a bool (B, 1, n) mask that allows the first lengths[b] keys of row b."""
    keys = torch.arange(n, device=lengths.device)  # (n,)
    return keys < lengths[:, None, None]  # (B, 1, n)


def masked_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """As `attention`, but a key has weight exactly 0 where the mask, broadcast to (..., Tq, Tk), is False."""
    scores = attention_scores(q, k)  # (..., Tq, Tk)
    scores = scores.masked_fill(~mask, -math.inf)
    weights = softmax(scores, dim=-1)
    return weights @ v, weights


class CausalHead(nn.Module):
    """As `Head`, but no position sees a later one. `query`, `key` and `value` are linear, with no bias."""

    mask: Tensor

    def __init__(self, n_embd: int, head_size: int, block_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(n_embd, head_size, bias=False)
        self.key = nn.Linear(n_embd, head_size, bias=False)
        self.value = nn.Linear(n_embd, head_size, bias=False)
        # A buffer is not trained, but follows the module to another device.
        self.register_buffer("mask", causal_mask(block_size), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """(B, T, C) to (B, T, head_size), for any T up to block_size."""
        T = x.shape[1]
        q, k, v = self.query(x), self.key(x), self.value(x)  # each (B, T, D)
        out, _ = masked_attention(q, k, v, self.mask[:T, :T])
        return out
