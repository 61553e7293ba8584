"""What every figure shares: its canvas, its colours, and how a token is written on an axis.

Nothing here goes through pyplot, so a figure shows once and matplotlib's global state stays as it was.
"""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure

from autograder.common.progress import working

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)

INK = "#222222"
GREY = "#767676"
PALE = "#e6e6e6"
PAPER = "#ffffff"

SEQUENTIAL = "Blues"  # for amounts, such as attention weights
DIVERGING = "RdBu_r"  # for signed numbers, with white at zero
MONOSPACE = "DejaVu Sans Mono"  # ships with matplotlib
BLANKS = str.maketrans(" \n\t", "␣↵⇥")

_PIXELS_PER_INCH = 100
_MOST_IN_A_ROW = 24  # characters of labels along an axis, beyond which they are turned on end
_DARK_FROM = 0.6  # on the SEQUENTIAL scale


class Picture(Figure):
    """A figure that shows itself when it ends a notebook cell, or is given to `display`."""

    @working("Drawing")
    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        png = io.BytesIO()
        # Drawn at twice the size it is shown at, to be sharp on dense screens.
        self.savefig(png, format="png", dpi=2 * _PIXELS_PER_INCH, facecolor=PAPER, transparent=False)
        width = round(self.get_figwidth() * _PIXELS_PER_INCH)
        return {"image/png": png.getvalue()}, {"image/png": {"width": width}}


def figure(
    rows: int = 1, columns: int = 1, *, width: float = 7.0, height: float = 3.2, **subplots: Any
) -> tuple[Picture, Any]:
    """A figure and its axes, as from `plt.subplots`, with the size in inches. End the cell with the figure.

    The paper is opaque, so the figure reads the same on light and dark themes.
    """
    fig = Picture(figsize=(width, height), dpi=_PIXELS_PER_INCH, facecolor=PAPER, layout="constrained")
    axes = fig.subplots(rows, columns, **subplots)
    for ax in fig.axes:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set_color(GREY)
        ax.tick_params(color=GREY, labelcolor=INK, labelsize=9)
    return fig, axes


def ink_on(amount: float) -> str:
    """The colour in which to write on a cell that shows this amount, from 0 to 1."""
    return PAPER if amount > _DARK_FROM else INK


def can_draw(text: str) -> bool:
    """Whether the figures' font has every character of the text. It has no Chinese, for one."""
    font = font_manager.get_font(font_manager.findfont(MONOSPACE))
    return text.isprintable() and all(font.get_char_index(ord(char)) for char in text)


def visible(token: str) -> str:
    """A token as a label: a space is ␣, a newline ↵, and what the font cannot draw is its code point."""
    return "".join(char if can_draw(char) else f"U+{ord(char):04X}" for char in token.translate(BLANKS))


def label_tokens(axis: Axis, tokens: Sequence[str], size: float = 9) -> None:
    """Write one token at each whole number of `ax.xaxis` or `ax.yaxis`, from 0."""
    labels = [visible(token) for token in tokens]
    longest = max(map(len, labels), default=0)
    crowded = isinstance(axis, XAxis) and longest > 1 and longest * len(labels) > _MOST_IN_A_ROW
    axis.set_ticks(
        range(len(labels)),
        labels,
        family=MONOSPACE,
        fontsize=size,
        rotation=90 if crowded else 0,
        parse_math=False,
    )
    axis.set_tick_params(length=0, pad=2)
