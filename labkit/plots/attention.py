"""Attention weights and masks as maps: a row for each query, a column for each key. Also scores by head."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from torch import Tensor

from autograder.common.errors import CourseError
from labkit.plots.style import PALE, PAPER, SEQUENTIAL, Picture, figure, ink_on, label_tokens

_MOST_NUMBERED = 10  # with more keys than this, a cell is too small for its number
_NOTABLE_SCORE = 0.3


def attention_map(
    weights: Tensor, tokens: Sequence[str], *, queries: Sequence[str] | None = None, title: str = ""
) -> Picture:
    """Draw weights (Tq, Tk), or a bool mask.

    `tokens`, a string or a list, names the keys and, by default, the queries.
    """
    queries = tokens if queries is None else queries
    _require_shape(weights, len(queries), len(tokens))
    side = min(7.0, max(3.6, 0.15 * len(tokens) + 1))
    fig, ax = figure(width=side + 1.2, height=(side - 1) * len(queries) / len(tokens) + 1.3)
    image = _draw_map(ax, weights, tokens, queries, inches=side - 1)
    ax.set(xlabel="key: who is read", ylabel="query: who is reading")
    ax.set_title(title, fontsize=11, parse_math=False)
    if weights.is_floating_point():
        fig.colorbar(image, ax=ax, label="weight", shrink=0.7)
    return fig


def head_maps(
    weights: Tensor,
    tokens: Sequence[str],
    *,
    titles: Sequence[str] | None = None,
    title: str = "",
    columns: int = 2,
) -> Picture:
    """Draw weights (H, T, T), one map a head, on one colour scale. A bool tensor is drawn as a mask."""
    titles = [f"head {h}" for h in range(len(weights))] if titles is None else titles
    _require_shape(weights, len(titles), len(tokens), len(tokens))
    columns = min(columns, len(weights))
    rows = math.ceil(len(weights) / columns)
    side = min(8.4 / columns, max(3.2, 0.15 * len(tokens) + 1))
    fig, axes = figure(rows, columns, width=side * columns + 0.8, height=side * rows + 0.4, squeeze=False)
    for ax, head, name in zip(axes.flat, weights, titles):
        image = _draw_map(ax, head, tokens, tokens, inches=side - 0.5)
        ax.set_title(name, fontsize=11, parse_math=False)
    for ax in axes.flat[len(weights) :]:
        ax.set_visible(False)
    fig.supxlabel("key: who is read", fontsize=10)
    fig.supylabel("query: who is reading", fontsize=10)
    if title:
        fig.suptitle(title, parse_math=False)
    if weights.is_floating_point():
        fig.colorbar(image, ax=axes, label="weight", shrink=0.7 / rows)
    return fig


def head_grid(panels: Mapping[str, Tensor]) -> Picture:
    """Under each title, scores (L, H) from 0 to 1: a row a layer, a column a head."""
    fig, axes = figure(1, len(panels), width=3.9 * len(panels) + 0.9, height=4.1, squeeze=False)
    for ax, (title, scores) in zip(axes.flat, panels.items()):
        image = ax.imshow(scores.tolist(), cmap=SEQUENTIAL, vmin=0, vmax=1)
        n_layer, n_head = scores.shape
        ax.set(xticks=range(n_head), yticks=range(n_layer), xlabel="head", ylabel="layer")
        ax.set_title(title, fontsize=11)
        for layer, head in (scores >= _NOTABLE_SCORE).nonzero().tolist():
            score = scores[layer, head].item()
            ax.text(head, layer, f"{score:.1f}", ha="center", va="center", fontsize=7.5, color=ink_on(score))
    fig.colorbar(image, ax=axes, label="mean weight", shrink=0.7)
    return fig


def _require_shape(weights: Tensor, *shape: int) -> None:
    if weights.shape != shape:
        raise CourseError(
            f"These labels need weights of shape {shape}, but the weights have shape "
            f"{tuple(weights.shape)}. Index away any batch axis, and give one label for each token."
        )


def _draw_map(
    ax: Axes, weights: Tensor, keys: Sequence[str], queries: Sequence[str], inches: float
) -> AxesImage:
    values = weights.detach().float().cpu().numpy()
    image = ax.imshow(values, cmap=SEQUENTIAL, vmin=0, vmax=1, interpolation="nearest", aspect="auto")
    size = min(10, 64 * inches / len(keys))
    label_tokens(ax.xaxis, keys, size)
    label_tokens(ax.yaxis, queries, size)
    ax.spines[:].set(visible=True, color=PALE)
    if len(keys) <= _MOST_NUMBERED:
        ax.hlines([i + 0.5 for i in range(len(queries) - 1)], -0.5, len(keys) - 0.5, color=PAPER)
        ax.vlines([j + 0.5 for j in range(len(keys) - 1)], -0.5, len(queries) - 0.5, color=PAPER)
        for i, row in enumerate(values.tolist()):
            for j, value in enumerate(row):
                text = _cell_text(value) if weights.is_floating_point() else "✓" if value else ""
                ax.text(j, i, text, ha="center", va="center", fontsize=8, color=ink_on(value))
    return image


def _cell_text(weight: float) -> str:
    """Two decimals, so that only an exact zero reads "0"."""
    return "0" if weight == 0 else f"{weight:.2f}".removeprefix("0")
