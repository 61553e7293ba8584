"""The course's own Markdown and LaTeX as HTML that needs no script, font or network."""

from collections.abc import Iterator

import mistune
from markupsafe import Markup, escape
from matplotlib.path import Path
from matplotlib.textpath import TextPath

EM = 100
COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


def strokes(path: Path) -> Iterator[str]:
    for points, code in path.iter_segments(simplify=False):
        yield "Z" if code == Path.CLOSEPOLY else COMMANDS[code] + " ".join(f"{it:.1f}" for it in points)


def formula(latex: str) -> str:
    """A drawing in the colour of the text, or the source where matplotlib cannot set it."""
    try:
        path = TextPath((0, 0), f"${' '.join(latex.split())}$", size=EM)
    except ValueError:
        return f"<code>{escape(latex)}</code>"
    left, depth, width, height = path.get_extents().padded(4).bounds
    return (
        f'<svg role="img" aria-label="{escape(latex)}" '
        f'width="{width / EM:.2f}em" height="{height / EM:.2f}em" '
        f'viewBox="{left:.1f} {-depth - height:.1f} {width:.1f} {height:.1f}" '
        f'style="vertical-align:{depth / EM:.2f}em">'
        f'<path transform="scale(1,-1)" fill="currentColor" d="{"".join(strokes(path))}"/></svg>'
    )


class Renderer(mistune.HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return formula(text)

    def block_math(self, text: str) -> str:
        return f"<p>{formula(text)}</p>"


def typeset(markdown: str) -> Markup:
    """HTML in the source stays text."""
    return Markup(
        mistune.create_markdown(renderer=Renderer(escape=True), plugins=["math", "table"])(markdown)
    )
