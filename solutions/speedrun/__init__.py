"""Lesson 12: the parts of a modern training recipe."""

import math
from collections.abc import Callable, Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from solutions.tensor_shapes import merge_heads, split_heads


class FusedAttention(nn.Module):
    """Causal self-attention on PyTorch's fused kernel. `qkv` (C to 3C) and `proj` are linear, without bias.

    `adjust`, if given, maps (B, H, T, D) to (B, H, T, D). It acts on the queries and on the keys.
    """

    def __init__(self, n_embd: int, n_head: int, adjust: Callable[[Tensor], Tensor] | None = None) -> None:
        super().__init__()
        self.n_head = n_head
        self.adjust = adjust
        self.qkv = nn.Linear(n_embd, 3 * n_embd, bias=False)
        self.proj = nn.Linear(n_embd, n_embd, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """(B, T, C) to (B, T, C), for any T."""
        q, k, v = (split_heads(part, self.n_head) for part in self.qkv(x).chunk(3, dim=-1))  # (B, H, T, D)
        if self.adjust is not None:
            q, k = self.adjust(q), self.adjust(k)
        out = F.scaled_dot_product_attention(q, k, v, is_causal=True)  # (B, H, T, D)
        return self.proj(merge_heads(out))


def rotate_by_position(x: Tensor, base: float = 10000.0) -> Tensor:
    """Turn each pair of channels (i, i + D/2) of x (..., T, D) by an angle that grows with the position."""
    T, D = x.shape[-2:]
    speeds = base ** (-torch.arange(0, D, 2, device=x.device) / D)  # (D/2,)
    angles = torch.arange(T, device=x.device)[:, None] * speeds  # (T, D/2)
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x.chunk(2, dim=-1)  # each (..., T, D/2)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)


def rms_normalize(x: Tensor, eps: float = 1e-6) -> Tensor:
    """Scale each vector along the last axis of x (..., C) to a root mean square of 1."""
    mean_square = (x * x).mean(dim=-1, keepdim=True)  # (..., 1)
    return x * torch.rsqrt(mean_square + eps)


class SquaredReluFeedForward(nn.Module):
    """`up` (C to 4C) and `down` (4C to C) are linear, without bias. `down` starts at zero."""

    def __init__(self, n_embd: int) -> None:
        super().__init__()
        self.up = nn.Linear(n_embd, 4 * n_embd, bias=False)
        self.down = nn.Linear(4 * n_embd, n_embd, bias=False)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor) -> Tensor:
        """(..., C) to (..., C)."""
        hidden = F.relu(self.up(x)).square()  # (..., 4C)
        return self.down(hidden)


def token_shift(x: Tensor) -> Tensor:
    """x (B, T, C) with its channels from C // 2 on taken from the position before, or zero at the start."""
    C = x.shape[-1]
    own, borrowed = x.split([C // 2, C - C // 2], dim=-1)
    borrowed = F.pad(borrowed, (0, 0, 1, -1))  # a row of zeros goes in front, and the last row drops off
    return torch.cat([own, borrowed], dim=-1)


def newton_schulz(matrix: Tensor, steps: int = 5) -> Tensor:
    """matrix (M, N) with its singular vectors kept and its singular values pushed towards 1."""
    M, N = matrix.shape
    if M > N:  # the same result, by way of the smaller of the two square products
        return newton_schulz(matrix.T, steps).T
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(steps):
        gram = x @ x.T  # (M, M)
        # addmm(a, b, c, beta, alpha) is beta * a + alpha * (b @ c), in one call.
        factor = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)  # (M, M)
        x = torch.addmm(x, factor, x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Momentum for weight matrices, with every update passed through `newton_schulz`.

    Each of `param_groups` holds its own "lr" and "momentum".
    """

    def __init__(self, params: Iterable[Tensor], lr: float, momentum: float = 0.9) -> None:
        super().__init__(params, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update, in place, every parameter that has a gradient."""
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                state = self.state[weight]
                state["velocity"] = group["momentum"] * state.get("velocity", 0) + weight.grad
                ahead = weight.grad + group["momentum"] * state["velocity"]
                # This scale gives the update the size of a typical AdamW update, so the two can share a rate.
                scale = 0.2 * math.sqrt(max(weight.shape))
                weight.sub_(newton_schulz(ahead), alpha=group["lr"] * scale)
