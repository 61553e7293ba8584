"""The whole model: its wiring, its token table, and where its parameters are."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from labkit.plots.diagrams import _arrow, _box, _canvas, _note
from labkit.plots.style import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    INK,
    MONOSPACE,
    ORANGE,
    PURPLE,
    RED,
    Picture,
    figure,
    visible,
)


def gpt_diagram() -> Picture:
    """The GPT, from ids to logits."""
    fig, ax = _canvas(8.8, 2.5)
    total = _box(ax, 3.2, 1.0, "+", BLUE, shape="circle,pad=0.25")
    for y, source, name in [(1.6, "ids\n(B, T)", "token_emb"), (0.4, "0, 1, 2…\n(T,)", "pos_emb")]:
        table = _box(ax, 2.0, y, name, ORANGE)
        _arrow(ax, _box(ax, 0.55, y, source, GREY), table)
        _arrow(ax, table, total)
    blocks, norm = _box(ax, 4.35, 1.0, "blocks\n× n_layer", ORANGE), _box(ax, 5.65, 1.0, "ln_f", PURPLE)
    head = _box(ax, 6.8, 1.0, "lm_head", ORANGE)
    _arrow(ax, total, blocks, stream=True)
    _arrow(ax, blocks, norm, stream=True)
    _arrow(ax, norm, head)
    _arrow(ax, head, _box(ax, 8.2, 1.0, "logits\n(B, T, V)", GREY))
    ax.plot([2.0, 2.0, 6.8, 6.8], [1.8, 2.1, 2.1, 1.2], ls="--", lw=1, color=GREY)
    _note(ax, 4.4, 2.27, "one (V, C) table, used twice")
    _note(ax, 4.7, 0.4, "the residual stream, (B, T, C)")
    return fig


def token_map(table: Tensor, tokens: Sequence[str]) -> Picture:
    """Each row of table (V, C) as its token, seen along the two directions in which the rows differ most."""
    rows = table.detach().float()
    centred = rows - rows.mean(dim=0)
    points = centred @ torch.linalg.svd(centred).Vh[:2].T  # (V, 2)
    fig, ax = figure(width=6.5, height=4.2)
    ax.scatter(*points.T.numpy(), s=0)
    for token, (x, y) in zip(tokens, points.tolist(), strict=True):
        colour = BLUE if token.isupper() else RED if token in "aeiou" else INK if token.isalpha() else GREEN
        ax.text(x, y, visible(token), color=colour, family=MONOSPACE, size=12, ha="center", va="center")
    ax.set(xticks=[], yticks=[])
    ax.set_title("Capitals in blue, small vowels in red, punctuation in green", fontsize=10)
    return fig


def parameter_shares(models: Mapping[str, Mapping[str, int]]) -> Picture:
    """A bar for each named model, divided among its parts by their numbers of parameters."""
    fig, ax = figure(width=8.4, height=0.9 + 0.6 * len(models))
    for row, parts in enumerate(models.values()):
        left = 0.0
        for (part, count), colour in zip(parts.items(), COLOURS):
            share = count / sum(parts.values())
            bar = ax.barh(row, share, left=left, color=colour, alpha=0.6, label=part if row == 0 else None)
            if share > 0.04:
                ax.bar_label(bar, [f"{share:.0%}"], label_type="center", color=INK, size=9)
            left += share
    labels = [f"{name}\n{sum(parts.values()):,}" for name, parts in models.items()]
    ax.set_yticks(range(len(models)), labels)
    ax.set(xlim=(0, 1), xticks=[], ylim=(len(models) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    fig.legend(frameon=False, fontsize=9, loc="outside upper center", ncols=len(COLOURS))
    return fig
