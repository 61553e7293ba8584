"""Try a layer inside a whole language model, before the lessons that build and train one."""

from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from autograder.common.progress import working
from labkit.demo import DemoModel
from labkit.model_surgery import Encoder
from labkit.tales import tales_text

CONTEXT = 24  # how many characters a trial's model reads
_BATCH = 16


@dataclass(frozen=True)
class Trial:
    """A briefly trained model. It can `encode`, `decode` and `write`, as the demo model can."""

    model: DemoModel
    losses: Tensor  # (steps,), each measured on a fresh batch, before learning from it
    inputs: Tensor  # (B, CONTEXT, C), what the trained layers read for one more batch


class _ConcatWithInput(nn.Module):
    """Shows the output layer both a token's own vector and what a layer fetched for it."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, self.layer(x)], dim=-1)


def train_attention(layer: nn.Module, n_embd: int, steps: int = 300) -> Trial:
    """Train `layer`, in place, as the only link between the tokens of a small model of the tales."""
    return train_stack(_ConcatWithInput(layer), n_embd, steps)


def train_stack(stack: nn.Module, n_embd: int, steps: int, lr: float = 0.01) -> Trial:
    """Train `stack`, in place, between fresh embeddings and an output layer. The batches are fixed."""
    chars, ids = _tales()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        batches = ids.unfold(0, CONTEXT + 1, 1)[torch.randint(len(ids) - CONTEXT, (steps + 1, _BATCH))]
        torch.manual_seed(1)
        model = _around(stack, chars, n_embd)
    losses = torch.empty(steps)
    with working("Training", steps) as task:
        optimizer = torch.optim.Adam(model.parameters(), lr=lr, fused=True)  # a kernel's first is slow
        for step in range(steps):
            logits = model(batches[step, :, :-1])
            loss = F.cross_entropy(logits.mT, batches[step, :, 1:])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses[step] = loss.detach()
            task.done += 1
    inputs = model.token_emb(batches[-1, :, :-1]) + model.pos_emb.weight
    return Trial(model.eval(), losses, inputs.detach())


@cache
def _tales() -> tuple[str, Tensor]:
    text = tales_text(1000)
    chars = "".join(sorted(set(text)))
    return chars, torch.tensor([chars.index(char) for char in text])


def _around(stack: nn.Module, chars: str, n_embd: int) -> DemoModel:
    model = DemoModel(chars, CONTEXT, n_embd, n_head=1, n_layer=1)
    width = stack(torch.zeros(1, 1, n_embd)).shape[-1]
    out = nn.Linear(width, n_embd)
    nn.init.normal_(out.weight, std=0.01)  # so that the first guesses are nearly even
    model.add_module("encoder", Encoder(stack, nn.LayerNorm(width), out))
    return model


@torch.no_grad()
def head_overlap(qkv: nn.Module, x: Tensor, n_head: int) -> Tensor:
    """The share of attention, from 0 to 1, that each two causal heads put on the same keys: (H, H)."""
    B, T, _ = x.shape
    parts = torch.stack(qkv(x).chunk(3 * n_head, dim=-1))  # (3H, B, T, D)
    q, k = parts[:n_head], parts[n_head : 2 * n_head]
    one_hot = torch.eye(T).expand(n_head, B, T, T)  # with these as values, the output is the weights
    weights = F.scaled_dot_product_attention(q, k, one_hot, is_causal=True)[:, :, T // 2 :]
    return torch.minimum(weights[:, None], weights).sum(dim=-1).mean(dim=(-2, -1))
