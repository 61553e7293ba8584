"""Lesson 2: one head of attention."""

import math

from torch import Tensor, nn

from solutions.tensor_shapes import softmax


def attention_scores(q: Tensor, k: Tensor) -> Tensor:
    """Score every query of q (..., Tq, D) against every key of k (..., Tk, D): (..., Tq, Tk)."""
    D = q.shape[-1]
    return q @ k.transpose(-2, -1) / math.sqrt(D)


def attention(q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """Mix the values v (..., Tk, Dv) for each query. Returns out (..., Tq, Dv) and weights (..., Tq, Tk)."""
    scores = attention_scores(q, k)  # (..., Tq, Tk)
    weights = softmax(scores, dim=-1)
    return weights @ v, weights


class Bottleneck(nn.Module):
    """Two linear layers: `down` (n_embd to head_size, no bias), then `up` (back to n_embd, with bias)."""

    def __init__(self, n_embd: int, head_size: int) -> None:
        super().__init__()
        self.down = nn.Linear(n_embd, head_size, bias=False)
        self.up = nn.Linear(head_size, n_embd)

    def forward(self, x: Tensor) -> Tensor:
        """(..., C) to (..., C)."""
        return self.up(self.down(x))


class Head(nn.Module):
    """One head of self-attention, with no mask. `query`, `key` and `value` are linear, with no bias."""

    def __init__(self, n_embd: int, head_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(n_embd, head_size, bias=False)
        self.key = nn.Linear(n_embd, head_size, bias=False)
        self.value = nn.Linear(n_embd, head_size, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """(B, T, C) to (B, T, head_size)."""
        q, k, v = self.query(x), self.key(x), self.value(x)  # each (B, T, D)
        out, _ = attention(q, k, v)
        return out
