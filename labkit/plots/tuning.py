"""Figures for fine-tuning: scores before and after, and a low-rank update drawn to scale."""

from collections.abc import Mapping

from torch import Tensor

from labkit.plots.style import BLUE, DIVERGING, GREY, INK, RED, Picture, figure


def before_and_after(
    scores: Mapping[str, tuple[float, float]],
    measure: str,
    percent: bool = False,
    baselines: Mapping[str, float] | None = None,
) -> Picture:
    """A pair of bars for each named (before, after), and a line at each of the `baselines`."""
    fig, ax = figure(height=1.2 + 0.55 * len(scores))
    for side, (when, colour) in enumerate([("before", "#bbbbbb"), ("after", BLUE)]):
        places = [row + 0.38 * (side - 0.5) for row in range(len(scores))]
        bars = ax.barh(places, [pair[side] for pair in scores.values()], 0.36, color=colour, label=when)
        ax.bar_label(bars, fmt="{:.0%}" if percent else "{:.2f}", padding=3, size=9, color=INK)
    for name, level in (baselines or {}).items():
        ax.axvline(level, color=RED, ls="--", lw=1.2, label=name)
    ax.set_yticks(range(len(scores)), list(scores), parse_math=False)
    ax.invert_yaxis()
    ax.set_xlabel(measure, parse_math=False)
    ax.margins(x=0.1)
    if percent:
        ax.set(xlim=(0, 1.08), xticks=[0, 0.25, 0.5, 0.75, 1])
        ax.xaxis.set_major_formatter("{x:.0%}")
    fig.legend(loc="outside upper right", ncols=3, frameon=False, fontsize=9)
    return fig


def low_rank(weight: Tensor, b: Tensor, a: Tensor) -> Picture:
    """A frozen weight (O, I), and the factors (O, R) and (R, I) of its update, all at one scale."""
    (n_out, n_in), rank = weight.shape, len(a)
    gap = 0.35 * n_in
    fig, ax = figure(width=7.5, height=2.9)
    parts = [
        (weight, 0, "frozen weight", "+  scale ·"),
        (b, n_in + 1.6 * gap, "lora_b", "@"),
        (a, n_in + 2.6 * gap + rank, "lora_a", ""),
    ]
    for matrix, left, name, sign in parts:
        rows, columns = matrix.shape
        top, reach = (n_out - rows) / 2, float(matrix.detach().abs().max()) or 1.0
        extent = (left, left + columns, top + rows, top)
        ax.imshow(matrix.numpy(force=True), cmap=DIVERGING, vmin=-reach, vmax=reach, extent=extent)
        ax.text(left + columns / 2, top - 2, name, ha="center", va="bottom", size=10, color=INK)
        size = f"({rows}, {columns})\n{matrix.numel():,} numbers"
        ax.text(left + columns / 2, top + rows + 2, size, ha="center", va="top", size=9, color=GREY)
        middle = left + columns + gap * (0.5 if left else 0.8)
        ax.text(middle, n_out / 2, sign, ha="center", va="center", size=13, color=INK)
    ax.set(xlim=(-1, 2 * n_in + 2.6 * gap + rank + 1), ylim=(1.25 * n_out, -0.15 * n_out))
    ax.set_axis_off()
    return fig
