"""What a sampling rule does to a distribution, at one place in a text and all along it."""

import math
from collections.abc import Mapping, Sequence

from torch import Tensor

from labkit.plots.style import BLUE, GREY, PALE, Picture, figure, label_tokens


def reshaped(before: Tensor, after: Mapping[str, Tensor], tokens: Sequence[str], top: int = 16) -> Picture:
    """Each titled distribution (V,) as bars, over the outline of `before`, in order of `before`."""
    order = before.argsort(descending=True)[:top]
    rows = math.ceil(len(after) / 3)
    fig, axes = figure(rows, min(3, len(after)), width=8.8, height=2.2 * rows, sharey=True, squeeze=False)
    places = range(len(order))
    for ax, (title, probs) in zip(axes.flat, after.items()):
        ax.bar(places, probs[order].tolist(), color=BLUE, alpha=0.75)
        ax.bar(places, before[order].tolist(), fill=False, edgecolor=GREY, linewidth=0.8)
        label_tokens(ax.xaxis, [tokens[i] for i in order.tolist()], size=10)
        ax.set_title(title, fontsize=10, parse_math=False)
    for ax in axes.flat[len(after) :]:
        ax.set_visible(False)
    fig.supylabel("probability", fontsize=10)
    return fig


def along_text(text: str, panels: Mapping[str, Mapping[str, Tensor]]) -> Picture:
    """Titled panels of named step curves, each with one number for each character of `text`."""
    fig, axes = figure(len(panels), 1, width=8.8, height=2.1 * len(panels), squeeze=False)
    for ax, (title, lines) in zip(axes.flat, panels.items()):
        for index, (name, values) in enumerate(lines.items()):
            ax.step(range(len(text)), values.tolist(), "--" if index % 2 else "-", where="mid", label=name)
        label_tokens(ax.xaxis, text, size=10)
        ax.set(xlim=(-0.5, len(text) - 0.5), ylim=(0, None))
        ax.set_title(title, fontsize=10, loc="left")
        ax.grid(axis="y", color=PALE)
    fig.legend(*axes[0, 0].get_legend_handles_labels(), frameon=False, loc="outside upper right", ncols=3)
    return fig
