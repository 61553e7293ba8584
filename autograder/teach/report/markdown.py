"""Anybody's Markdown and LaTeX as HTML that holds no script, and needs no font or network."""

import re
from functools import lru_cache

import mistune
from markupsafe import Markup, escape

from autograder.showing.text import printable
from autograder.teach.report.formulas import formula_html
from autograder.teach.report.pictures import LEFT_OUT, PICTURE

MOST_LATEX = 4000
"""The most characters of LaTeX to draw in one text. Any more are shown as they were typed."""
LONGEST_ADDRESS = 400
IMAGE_TAG = re.compile(r"""<img\s[^<>]{0,200}?\bsrc=["']?([^\s"'<>]+)[^<>]{0,200}>""", re.IGNORECASE)
LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
BARE_ENVIRONMENT = re.compile(
    r"(?<!\$\n)^(\\begin\{(align|equation)\*?\}[^$]{0,2000}?\\end\{\2\*?\})", re.MULTILINE
)


class Renderer(mistune.HTMLRenderer):
    """Renders one text. Only its own `pictures` are shown: any other address would be fetched."""

    def __init__(self, pictures: dict[str, str]) -> None:
        super().__init__(escape=True)
        self.pictures, self.latex = pictures, 0

    def inline_math(self, text: str) -> str:
        self.latex += len(text) + 5
        return formula_html(text) if self.latex <= MOST_LATEX else f"<code>{escape(text)}</code>"

    def block_math(self, text: str) -> str:
        return f'<span style="display:block;margin:.6em 0;overflow-x:auto">{self.inline_math(text)}</span>'

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if address := self.pictures.pop(url, None):
            return f'<img src="{address}" alt="{escape(Markup(text).striptags())}" style="max-width:100%">'
        is_pasted = url == LEFT_OUT or url.startswith(("attachment:", "data:"))
        why = "only the original notebook shows" if is_pasted else "was linked, not pasted"
        return f"<i>[A picture that {why}: {escape(Markup(text).striptags()[:100] or url[:100])}]</i>"

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if len(url) > LONGEST_ADDRESS or not url.startswith(("https://", "http://", "mailto:")):
            return text
        return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">{text}</a>'

    def inline_html(self, html: str) -> str:
        return "<br>" if LINE_BREAK.fullmatch(html) else str(escape(html))

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre><code>{escape(code)}</code></pre>"


@lru_cache(maxsize=32)
def typeset(markdown: str, keep_lines: bool = False) -> Markup:
    """Render Markdown as safe HTML.

    HTML in the source stays text. `keep_lines` is for what was typed without a preview.
    """
    pictures: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:
        pictures[name := f"picture-{len(pictures)}"] = match[0]
        return name

    text = IMAGE_TAG.sub(r"![](\1)", printable(PICTURE.sub(set_aside, markdown.replace("\r\n", "\n"))))
    plugins = ["math", "mistune.plugins.math.math_in_list", "table", "strikethrough"]
    convert = mistune.create_markdown(renderer=Renderer(pictures), hard_wrap=keep_lines, plugins=plugins)
    # A line that begins with a tag would otherwise turn its whole paragraph into plain text.
    convert.block.rules.remove("raw_html")
    try:
        return Markup(convert(BARE_ENVIRONMENT.sub(r"$$\n\1\n$$", text)))
    except RecursionError:
        return Markup("<pre>{}</pre>").format(text)
