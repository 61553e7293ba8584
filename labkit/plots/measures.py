"""A number for each head of a model, or for each of a few contenders."""

from collections.abc import Mapping

from torch import Tensor

from labkit.plots.style import BLUE, INK, PAPER, SEQUENTIAL, Picture, figure

_NUMBERED_FROM = 0.3


def head_grid(panels: Mapping[str, Tensor]) -> Picture:
    """Under each title, scores (L, H) from 0 to 1: a row a layer, a column a head."""
    fig, axes = figure(1, len(panels), width=3.9 * len(panels) + 0.9, height=4.1, squeeze=False)
    for ax, (title, scores) in zip(axes.flat, panels.items()):
        image = ax.imshow(scores.tolist(), cmap=SEQUENTIAL, vmin=0, vmax=1)
        n_layer, n_head = scores.shape
        ax.set(xticks=range(n_head), yticks=range(n_layer), xlabel="head", ylabel="layer")
        ax.set_title(title, fontsize=11)
        for layer, head in (scores >= _NUMBERED_FROM).nonzero().tolist():
            score = scores[layer, head].item()
            colour = PAPER if score > 0.6 else INK
            ax.text(head, layer, f"{score:.1f}", ha="center", va="center", fontsize=7.5, color=colour)
    fig.colorbar(image, ax=axes, label="mean weight", shrink=0.7)
    return fig


def bars(values: Mapping[str, float], *, xlabel: str) -> Picture:
    """A named bar for each value, from the top down, with its number."""
    fig, ax = figure(height=0.4 * len(values) + 0.8)
    ax.bar_label(ax.barh(list(values), list(values.values()), color=BLUE), fmt="{:,.1f}", padding=4)
    ax.invert_yaxis()
    ax.margins(x=0.12)
    ax.set_xlabel(xlabel)
    return fig
