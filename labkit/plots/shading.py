"""Text shaded by a number. It is HTML, so the browser's own fonts draw Chinese and emoji."""

from collections.abc import Mapping
from html import escape

from torch import Tensor

from labkit.plots.style import BLANKS, INK, ORANGE, PALE, PAPER
from labkit.plots.tokens import Chips

_CHARACTERS_OF_ROOM = 52  # in longer lines, the characters are smaller and stand closer


def shaded_text(rows: Mapping[str, tuple[str, Tensor]]) -> Chips:
    """Under each title, a line of text with a weight from 0 to 1 behind each character."""
    is_long = max(len(text) for text, _ in rows.values()) > _CHARACTERS_OF_ROOM
    box = f"display:inline-block;padding:3px {0 if is_long else 1}px;border-bottom:1px solid {PALE}"
    html, lines = [], []
    for title, (text, weights) in rows.items():
        shown = text.translate(BLANKS)
        boxes = "".join(
            f'<span style="{box};background:{ORANGE}{round(255 * weight):02x}">{escape(char)}</span>'
            for char, weight in zip(shown, weights.nan_to_num().clamp(0, 1).tolist(), strict=True)
        )
        html.append(
            f'<tr><td style="text-align:left;padding:4px 8px;background:{PAPER};color:{INK}">{escape(title)}'
            f'<div style="font-family:monospace;font-size:{11 if is_long else 13}px">{boxes}</div></td></tr>'
        )
        lines.append(f"{title}: {shown}")
    return Chips("".join(html), "\n".join(lines))
