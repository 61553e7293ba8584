"""Everyday charts: curves, bars, and text shaded by a number."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from labkit.plots.shading import shaded_text as shaded_text  # the lessons import it from here
from labkit.plots.style import BLUE, PALE, Picture, figure, label_tokens

Numbers = Sequence[float] | Tensor

_LINE_STYLES = ("-", "--", "-.", ":")
_MOST_MARKED = 30  # a curve with more points than this has no markers


def curves(
    x: Numbers,
    panels: Mapping[str, Mapping[str, Numbers]],
    *,
    xlabel: str,
    log_x: bool = False,
    log_y: bool = False,
) -> Picture:
    """Panels side by side, each with a title and named curves over x. The legend is the first panel's."""
    fig, axes = figure(1, len(panels), width=8.6, height=3.5, squeeze=False)
    for ax, (title, lines) in zip(axes.flat, panels.items()):
        for index, (name, y) in enumerate(lines.items()):
            style = _LINE_STYLES[index % len(_LINE_STYLES)]
            ax.plot(_floats(x), _floats(y), style, marker="o" * (len(x) <= _MOST_MARKED), ms=4, label=name)
        ax.set(xlabel=xlabel, xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
        if log_x:
            ax.set_xticks(_floats(x), [f"{value:g}" for value in _floats(x)])
            ax.set_xticks([], minor=True)
        ax.set_title(title, fontsize=11)
        ax.grid(color=PALE)
    handles, names = axes[0, 0].get_legend_handles_labels()
    fig.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False, fontsize=9)
    return fig


def bars(values: Mapping[str, float], *, xlabel: str) -> Picture:
    """A named bar for each value, from the top down, with its number."""
    fig, ax = figure(height=0.4 * len(values) + 0.8)
    ax.bar_label(ax.barh(list(values), list(values.values()), color=BLUE), fmt="{:,.1f}", padding=4)
    ax.invert_yaxis()
    ax.margins(x=0.12)
    ax.set_xlabel(xlabel)
    return fig


def likeliest(distributions: Mapping[str, Tensor], tokens: Sequence[str], top: int = 8) -> Picture:
    """For each titled distribution (V,), a bar chart of its likeliest tokens."""
    count = len(distributions)
    fig, axes = figure(1, count, width=min(8.8, 1.5 + 3 * count), height=2.4, sharey=True, squeeze=False)
    for ax, (title, probs) in zip(axes.flat, distributions.items()):
        best = probs.topk(min(top, len(probs)))
        ax.bar(range(len(best.values)), _floats(best.values), color=BLUE)
        label_tokens(ax.xaxis, [tokens[i] for i in best.indices.tolist()], size=11)
        ax.set_title(title, fontsize=10, parse_math=False)
    axes[0, 0].set(ylim=(0, 1), ylabel="probability")
    return fig


def _floats(numbers: Numbers) -> list[float]:
    return [torch.as_tensor(number, dtype=torch.float64).detach().item() for number in numbers]
