"""Small tensors drawn as tiles, so that you can follow where each element goes."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from torch import Tensor

from autograder.common.errors import CourseError
from labkit.plots.style import COLOURS, GREY, INK, MONOSPACE, PAPER, Picture, figure, visible

_MOST_TILES = 400
_GAP = 0.45  # between the matrices of a tensor with three axes, in tiles


def tiles(
    tensors: Mapping[str, Tensor],
    *,
    colour: Callable[[int], int] = lambda number: 0,
    symbols: Sequence[str] | None = None,
) -> Picture:
    """Draw tensors of whole numbers side by side, under their titles. Three axes make a stack of matrices.

    Number n gets the colour numbered `colour(n)`, and is written as `symbols[n]` if there are symbols.
    """
    if any(
        not 1 <= tensor.ndim <= 3 or not 1 <= tensor.numel() <= _MOST_TILES for tensor in tensors.values()
    ):
        shapes = [tuple(tensor.shape) for tensor in tensors.values()]
        raise CourseError(f"Tiles show 1 to 3 axes and 1 to {_MOST_TILES} numbers. Take a slice of {shapes}.")
    stacks = {title: tensor[(None,) * (3 - tensor.ndim)] for title, tensor in tensors.items()}
    widths = [max(stack.shape[2], 0.25 * len(title)) + 1.5 for title, stack in stacks.items()]
    height = max(len(stack) * (stack.shape[1] + _GAP) for stack in stacks.values())
    inches = min(0.36, 9 / sum(widths))
    fig, axes = figure(
        1,
        len(stacks),
        width=inches * sum(widths),
        height=inches * height + 0.6,
        width_ratios=widths,
        squeeze=False,
    )
    for ax, width, (title, stack) in zip(axes.flat, widths, stacks.items()):
        for index, matrix in enumerate(stack):
            top = index * (len(matrix) + _GAP)
            _draw_matrix(ax, matrix, top, colour, symbols)
            if tensors[title].ndim == 3:
                ax.text(
                    -0.12, top + len(matrix) / 2, f"[{index}]", ha="right", va="center", size=8, color=GREY
                )
        middle = stack.shape[2] / 2
        ax.set(xlim=(middle - width / 2, middle + width / 2), ylim=(height, -0.1), aspect="equal", anchor="N")
        ax.set_title(
            f"{title}\n{tuple(tensors[title].shape)}", fontsize=9, family=MONOSPACE, parse_math=False
        )
        ax.set_axis_off()
    return fig


def _draw_matrix(
    ax: Axes, matrix: Tensor, top: float, colour: Callable[[int], int], symbols: Sequence[str] | None
) -> None:
    for i, row in enumerate(matrix.long().tolist()):
        for j, number in enumerate(row):
            fill = to_rgba(COLOURS[colour(number) % len(COLOURS)], 0.35)
            ax.add_patch(Rectangle((j, top + i), 1, 1, facecolor=fill, edgecolor=PAPER, linewidth=2))
            label = str(number) if symbols is None else visible(symbols[number])
            text = ax.text(j + 0.5, top + i + 0.5, label, ha="center", va="center", parse_math=False)
            text.set(color=INK, family=MONOSPACE)
