"""Known mistakes in `CausalHead`."""

from dataclasses import replace

from solutions.mistakes import Borrow, Entries
from solutions.mistakes.attention import ONE_HEAD, WEIGHING
from solutions.mistakes.masks import KEEPING, hiding_the_future

BASE = """
class CausalHead(nn.Module):
    mask: Tensor

    def __init__(self, n_embd: int, head_size: int, block_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(n_embd, head_size, bias=False)
        self.key = nn.Linear(n_embd, head_size, bias=False)
        self.value = nn.Linear(n_embd, head_size, bias=False)
        self.register_buffer("mask", causal_mask(block_size), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        T = x.shape[1]
        q, k, v = self.query(x), self.key(x), self.value(x)
        out, _ = masked_attention(q, k, v, self.mask[:T, :T])
        return out
"""


MISTAKES: Entries = [
    *(replace(it, inside="masked_attention") for it in hiding_the_future("mask")),
    *KEEPING,
    Borrow("masked_attention", [it.id for it in WEIGHING]),
    *ONE_HEAD,
]
