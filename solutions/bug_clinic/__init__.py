"""Lesson 14: tests that tell a sound part from a broken one. Each returns True for a sound part."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from solutions.full_model import CharTokenizer


def never_peeks(model: nn.Module, vocab_size: int, block_size: int) -> bool:
    """Whether, dropout aside, no position's logits depend on a later token."""
    model.eval()
    idx = torch.randint(vocab_size, (8, block_size))
    before = model(idx)  # (B, T, V)
    for t in range(1, block_size):
        changed = idx.clone()
        changed[:, t] = (idx[:, t] + 1) % vocab_size
        if (model(changed) - before)[:, :t].abs().max() > 1e-3:
            return False
    return True


def targets_line_up(loader: Callable[[Tensor, int], list[tuple[Tensor, Tensor]]]) -> bool:
    """Whether every row of x is a stretch of the data, and every target the token that follows its input."""
    data = 3 * torch.arange(100)  # each token says where it stood, and the next one is not its id plus 1
    for x, y in loader(data, 5):
        if not torch.equal(y, x + 3) or not torch.equal(x[:, 1:], y[:, :-1]):
            return False
    return True


def clears_gradients(fit: Callable[..., object]) -> bool:
    """Whether `fit(model, optimizer, batches)` makes each update from that batch's gradient alone."""
    model = nn.Sequential(nn.Embedding(5, 4), nn.Linear(4, 5))
    twin = copy.deepcopy(model)
    batches = [(torch.randint(5, (2, 3)), torch.randint(5, (2, 3))) for _ in range(3)]
    fit(model, torch.optim.SGD(model.parameters(), lr=1.0), batches)
    for x, y in batches:
        loss = F.cross_entropy(twin(x).flatten(0, 1), y.flatten())
        # autograd.grad stores nothing in .grad, so the twin cannot have the bug that it is looking for.
        for parameter, gradient in zip(twin.parameters(), torch.autograd.grad(loss, list(twin.parameters()))):
            parameter.data -= gradient
    return all(torch.allclose(a, b, atol=1e-4) for a, b in zip(model.parameters(), twin.parameters()))


def heads_read_everything(heads: Callable[[Tensor], Tensor], n_embd: int) -> bool:
    """Whether each head's output, in heads(x) (B, H, T, D), depends on every channel of x (B, T, n_embd)."""
    x = torch.randn(1, 3, n_embd)
    before = heads(x)
    for channel in range(n_embd):
        nudged = x.clone()
        nudged[..., channel] += 1
        moved = (heads(nudged) - before).abs().amax(dim=(0, 2, 3))  # (H,)
        if moved.min() < 1e-4:
            return False
    return True


def keeps_the_nucleus(top_p: Callable[[Tensor, float], Tensor]) -> bool:
    """Whether `top_p(logits, p)` does to each row of (B, V) what lesson 7 asks of a top-p filter."""
    probs = torch.tensor([[0.15, 0.5, 0.05, 0.3], [0.1, 0.04, 0.8, 0.06]])
    keep = torch.tensor([[False, True, False, True], [False, False, True, False]])  # for p = 0.7
    logits = probs.log()
    expected = logits.masked_fill(~keep, -math.inf)
    return torch.allclose(top_p(logits, 0.7), expected)


def writes_without_dropout(write: Callable[..., Tensor]) -> bool:
    """Whether `write(model, idx, n)` runs all of the model in eval mode, and leaves its mode as it was."""
    modes: list[bool] = []
    inner = nn.Embedding(5, 5)  # ids to logits
    inner.register_forward_hook(lambda module, *_: modes.append(module.training))
    model: Any = nn.Sequential(inner)
    model.block_size = 8
    for arrives_training in (True, False):
        model.train(arrives_training)
        write(model, torch.tensor([[0]]), 3)
        if any(modes) or model.training != arrives_training:
            return False
    return True


def same_vocabulary(trained: CharTokenizer, loaded: CharTokenizer) -> bool:
    """Whether `loaded` has the size of `trained`, and agrees with it on every id, in both directions."""
    if loaded.vocab_size != trained.vocab_size:
        return False
    ids = list(range(trained.vocab_size))
    text = trained.decode(ids)
    return loaded.decode(ids) == text and loaded.encode(text) == ids
