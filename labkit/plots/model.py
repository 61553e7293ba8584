"""The whole model: its wiring, its token table, and where its parameters are."""

from collections.abc import Mapping, Sequence

import torch.nn.functional as F
from torch import Tensor

from labkit.plots.diagrams import arrow, box, canvas, note
from labkit.plots.style import (
    BLUE,
    COLOURS,
    DIVERGING,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    Picture,
    figure,
    label_tokens,
)


def gpt_diagram() -> Picture:
    """The GPT, from ids to logits."""
    fig, ax = canvas(8.8, 2.5)
    total = box(ax, 3.2, 1.0, "+", BLUE, shape="circle,pad=0.25")
    for y, source, name in [(1.6, "ids\n(B, T)", "token_emb"), (0.4, "0, 1, 2…\n(T,)", "pos_emb")]:
        table = box(ax, 2.0, y, name, ORANGE)
        arrow(ax, box(ax, 0.55, y, source, GREY), table)
        arrow(ax, table, total)
    blocks, norm = box(ax, 4.35, 1.0, "blocks\n× n_layer", ORANGE), box(ax, 5.65, 1.0, "ln_f", PURPLE)
    head = box(ax, 6.8, 1.0, "lm_head", ORANGE)
    arrow(ax, total, blocks, stream=True)
    arrow(ax, blocks, norm, stream=True)
    arrow(ax, norm, head)
    arrow(ax, head, box(ax, 8.2, 1.0, "logits\n(B, T, V)", GREY))
    ax.plot([2.0, 2.0, 6.8, 6.8], [1.8, 2.1, 2.1, 1.2], ls="--", lw=1, color=GREY)
    note(ax, 4.4, 2.27, "one (V, C) table, used twice")
    note(ax, 4.7, 0.4, "the residual stream, (B, T, C)")
    return fig


def token_map(table: Tensor, tokens: Sequence[str]) -> Picture:
    """How alike each pair of rows of table (V, C) is, once what they all share is taken away."""
    rows = table.detach().float()
    directions = F.normalize(rows - rows.mean(dim=0), dim=-1)
    fig, ax = figure(width=7.4, height=6.6)
    image = ax.imshow((directions @ directions.T).numpy(), cmap=DIVERGING, vmin=-1, vmax=1)
    label_tokens(ax.xaxis, tokens, size=7.5)
    label_tokens(ax.yaxis, tokens, size=7.5)
    ax.set_title("How alike two characters' vectors are", fontsize=11)
    fig.colorbar(image, ax=ax, label="cosine", shrink=0.6)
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
