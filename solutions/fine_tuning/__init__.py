"""Lesson 13: new jobs for a trained GPT."""

import math
from collections.abc import Collection, Sequence

import torch
from torch import Tensor, nn

from solutions.full_model import GPT


def transfer_embeddings(table: Tensor, old_tokens: Sequence[str], new_tokens: Sequence[str]) -> Tensor:
    """From the old tokens' table, a table for the new tokens. An unknown token gets the mean row."""
    rows = dict(zip(old_tokens, table))
    average = table.mean(dim=0)  # (C,)
    return torch.stack([rows.get(token, average) for token in new_tokens])


def final_states(gpt: GPT, idx: Tensor) -> Tensor:
    """Token ids (B, T) to the vectors (B, T, C) that the GPT's `lm_head` would read."""
    positions = torch.arange(idx.shape[1], device=idx.device)  # (T,)
    x = gpt.token_emb(idx) + gpt.pos_emb(positions)  # (B, T, C)
    for block in gpt.blocks.children():
        x = block(x)
    return gpt.ln_f(x)


class TextClassifier(nn.Module):
    """Keeps the GPT as `gpt`. `head` is linear, with bias, from the GPT's width to n_class."""

    def __init__(self, gpt: GPT, n_class: int) -> None:
        super().__init__()
        self.gpt = gpt
        self.head = nn.Linear(gpt.token_emb.embedding_dim, n_class)

    def forward(self, idx: Tensor, lengths: Tensor) -> Tensor:
        """Ids (B, T), of which the first lengths[b] in row b are real, to logits (B, n_class)."""
        states = final_states(self.gpt, idx)  # (B, T, C)
        rows = torch.arange(len(idx), device=idx.device)  # (B,)
        return self.head(states[rows, lengths - 1])


class LoRALinear(nn.Module):
    """The linear layer `base`, frozen, plus an update made of `lora_a` (R, I) and `lora_b` (O, R)."""

    def __init__(self, base: nn.Linear, rank: int, alpha: float) -> None:
        super().__init__()
        n_out, n_in = base.weight.shape
        self.base = base.requires_grad_(False)
        self.scale = alpha / rank
        self.lora_a = nn.Parameter(base.weight.new_empty(rank, n_in).normal_() / math.sqrt(n_in))
        self.lora_b = nn.Parameter(base.weight.new_zeros(n_out, rank))

    def forward(self, x: Tensor) -> Tensor:
        """(..., I) to (..., O)."""
        narrow = x @ self.lora_a.T  # (..., R)
        return self.base(x) + self.scale * narrow @ self.lora_b.T

    @property
    def weight(self) -> Tensor:
        """The weight (O, I) of the plain linear layer that computes the same as this one does now."""
        return self.base.weight + self.scale * self.lora_b @ self.lora_a

    @property
    def bias(self) -> Tensor | None:
        """That plain layer's bias (O,), or None if it has none."""
        return self.base.bias


def attach_lora(model: nn.Module, targets: Collection[str], rank: int, alpha: float) -> None:
    """In place: each layer whose own name is in `targets` becomes a LoRALinear. Nothing else can learn."""
    model.requires_grad_(False)
    for parent in list(model.modules()):  # listed first, because the loop adds modules
        for name, child in parent.named_children():
            if name in targets:
                setattr(parent, name, LoRALinear(child, rank, alpha))  # type: ignore[arg-type]


def reply_targets(x: Tensor, y: Tensor, reply_id: int, end_id: int, ignore_index: int = -100) -> Tensor:
    """The targets y (B, T) of the inputs x (B, T), ignoring all but the replies and their end markers."""
    positions = torch.arange(x.shape[1], device=x.device)  # (T,)
    last_opened = torch.where(x == reply_id, positions, -1).cummax(dim=1).values  # (B, T)
    last_closed = torch.where(x == end_id, positions, -1).cummax(dim=1).values
    return y.masked_fill(last_opened <= last_closed, ignore_index)


def fit_history(opening: list[int], exchanges: list[list[int]], question: list[int], limit: int) -> list[int]:
    """The opening, as many of the latest whole exchanges as fit in `limit` ids in all, and the question.

    Raises ValueError when the opening and the question alone do not fit.
    """
    room = limit - len(opening) - len(question)
    if room < 0:
        raise ValueError(f"the opening and the question are {-room} tokens over the limit of {limit}")
    history: list[int] = []
    for exchange in reversed(exchanges):
        if len(exchange) + len(history) > room:
            break
        history = exchange + history
    return opening + history + question
