"""Lesson 7: from logits to text."""

import math

import torch
from torch import Tensor, nn

from solutions.tensor_shapes import softmax


def top_k_filter(logits: Tensor, k: int) -> Tensor:
    """Keep the k largest logits in each row of (B, V) and make the rest -inf. k may exceed V."""
    V = logits.shape[-1]
    cut = logits.topk(min(k, V), dim=-1).values[:, -1:]  # (B, 1)
    return logits.masked_fill(logits < cut, -math.inf)


def top_p_filter(logits: Tensor, p: float) -> Tensor:
    """Keep the fewest likeliest tokens in each row of (B, V) that hold probability p; the rest are -inf."""
    ranked, order = logits.sort(dim=-1, descending=True)
    probs = softmax(ranked, dim=-1)
    # A token is needed for as long as the likelier ones before it fall short of p.
    before = probs.cumsum(dim=-1) - probs
    drop_ranked = before >= p
    drop = drop_ranked.scatter(-1, order, drop_ranked)  # back in vocabulary order
    return logits.masked_fill(drop, -math.inf)


def next_token_probs(
    logits: Tensor, temperature: float = 1.0, top_k: int | None = None, top_p: float | None = None
) -> Tensor:
    """Logits (B, V) to probabilities (B, V): temperature, then top-k, then top-p. Temperature 0 is greedy."""
    if temperature == 0:
        return softmax(top_k_filter(logits, 1), dim=-1)
    logits = logits / temperature
    if top_k is not None:
        logits = top_k_filter(logits, top_k)
    if top_p is not None:
        logits = top_p_filter(logits, top_p)
    return softmax(logits, dim=-1)


def generate(
    model: nn.Module,
    idx: Tensor,
    max_new_tokens: int,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
) -> Tensor:
    """Extend each row of idx (B, T) by sampling: (B, T + max_new_tokens).

    The model is any module from ids to logits. It sees the last `model.block_size` tokens,
    in eval mode and without gradients, and is left in the mode it came in.
    """
    was_training = model.training
    model.eval()
    with torch.no_grad():
        for _ in range(max_new_tokens):
            context = idx[:, -model.block_size :]  # type: ignore[operator]
            logits = model(context)[:, -1]  # (B, V)
            probs = next_token_probs(logits, temperature, top_k, top_p)
            token = torch.multinomial(probs, 1)  # (B, 1)
            idx = torch.cat([idx, token], dim=1)
    model.train(was_training)
    return idx
