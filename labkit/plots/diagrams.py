"""Wiring diagrams: a head, several heads, and the block."""

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.text import Text

from labkit.plots.style import BLUE, GREEN, GREY, INK, MONOSPACE, ORANGE, PURPLE, Picture, figure


def head_diagram() -> Picture:
    """One head, from x to its output. Orange boxes hold parameters."""
    fig, ax = canvas(8.6, 2.9)
    x = box(ax, 0.5, 1.45, "x\n(T, C)", GREY)
    query, key, value = (
        box(ax, 1.8, y, name, ORANGE) for y, name in [(2.45, "query"), (1.45, " key "), (0.45, "value")]
    )
    scores = box(ax, 3.9, 1.95, "scores\n(T, T)", BLUE)
    weights = box(ax, 5.9, 1.95, "weights\n(T, T)", BLUE)
    out = box(ax, 7.8, 0.45, "out\n(T, D)", GREY)
    for layer in (query, key, value):
        arrow(ax, x, layer)
    arrow(ax, query, scores, "q (T, D)", lift=0.2)
    arrow(ax, key, scores, "k (T, D)", lift=-0.3)
    arrow(ax, scores, weights, "softmax")
    arrow(ax, weights, out)
    arrow(ax, value, out, "v (T, D)")
    note(ax, 4.9, 2.6, "where to look")
    note(ax, 4.9, 0.2, "what to bring back")
    note(ax, 7.65, 1.4, "weighted\naverage")
    return fig


def multi_head_diagram() -> Picture:
    """Three heads that each read all of x, and the projection that mixes what they bring back."""
    fig, ax = canvas(8.6, 2.6)
    x = box(ax, 0.5, 1.3, "x\n(T, C)", GREY)
    joined = box(ax, 4.7, 1.3, "side by side\n(T, C)", BLUE)
    for h, y in enumerate([2.25, 1.3, 0.35]):
        head = box(ax, 2.4, y, f"heads[{h}]", ORANGE)
        arrow(ax, x, head, "all of x" if h == 1 else "")
        arrow(ax, head, joined, "(T, D)", lift=-0.32 if h == 2 else 0.14)
    proj = box(ax, 6.5, 1.3, "proj", ORANGE)
    arrow(ax, joined, proj)
    arrow(ax, proj, box(ax, 7.9, 1.3, "out\n(T, C)", GREY))
    return fig


def block_diagram(*, post_norm: bool = False) -> Picture:
    """The residual stream and its two sublayers, with the norms on the branches or on the stream."""
    fig, ax = canvas(8.6, 2.1)
    stream, branch = 0.55, 1.45
    last = box(ax, 0.3, stream, "x", GREY)
    sublayers = [(0.9, "ln1", "attn", "between tokens"), (4.4, "ln2", "ffn", "within each token")]
    for left, norm_name, name, job in sublayers:
        fork = box(ax, left, stream, "", INK, shape="circle,pad=0.2")
        total = box(ax, left + (2.2 if post_norm else 2.9), stream, "+", BLUE, shape="circle,pad=0.25")
        centre = left + (1.1 if post_norm else 2.0)
        layer = box(ax, centre, branch, name, ORANGE)
        note(ax, centre, branch + 0.38, job)
        arrow(ax, last, fork, stream=True, head=False)
        arrow(ax, fork, total, stream=True)
        arrow(ax, layer, total)
        if post_norm:
            last = box(ax, left + 3.0, stream, norm_name, PURPLE)
            arrow(ax, fork, layer)
            arrow(ax, total, last, stream=True)
        else:
            norm, last = box(ax, left + 0.9, branch, norm_name, PURPLE), total
            arrow(ax, fork, norm)
            arrow(ax, norm, layer)
    arrow(ax, last, box(ax, 8.25, stream, "out", GREY), stream=True)
    note(ax, 4.3, 0.13, "the residual stream, (B, T, C) all the way")
    return fig


def canvas(width: float, height: float) -> tuple[Picture, Axes]:
    """A blank figure whose coordinates are inches."""
    fig, ax = figure(width=width, height=height)
    ax.set(xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    return fig, ax


def box(ax: Axes, x: float, y: float, label: str, colour: str, shape: str = "round,pad=0.5") -> Text:
    frame = {"boxstyle": shape, "facecolor": to_rgba(colour, 0.22), "edgecolor": colour}
    return ax.text(x, y, label, ha="center", va="center", family=MONOSPACE, color=INK, bbox=frame)


def arrow(
    ax: Axes,
    start: Text,
    end: Text,
    label: str = "",
    *,
    lift: float = 0.1,
    stream: bool = False,
    head: bool = True,
) -> None:
    line = {
        "arrowstyle": "-|>" if head else "-",
        "color": GREEN if stream else INK,
        "linewidth": 3 if stream else 1.1,
        "patchA": start.get_bbox_patch() if start.get_text() else None,
        "patchB": end.get_bbox_patch() if end.get_text() else None,
        "shrinkA": 0,
        "shrinkB": 1 if head else 0,
    }
    (x0, y0), (x1, y1) = start.get_position(), end.get_position()
    ax.annotate("", (x1, y1), (x0, y0), arrowprops=line, zorder=4)
    if label:
        ax.text(
            (x0 + x1) / 2, (y0 + y1) / 2 + lift, label, ha="center", size=8.5, family=MONOSPACE, color=INK
        )


def note(ax: Axes, x: float, y: float, words: str) -> None:
    ax.text(x, y, words, ha="center", va="center", size=9.5, style="italic", color=GREY)
