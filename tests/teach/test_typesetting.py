import pytest
from bs4 import BeautifulSoup

from autograder.teach.report.markdown import typeset
from tests.teach.classes import teach
from tests.teach.marking import PIXEL


def test_feedback_draws_the_formula_in_a_question(graded):
    teach(graded, "feedback", "head")
    page = (graded / "feedback/head/ann.html").read_text(encoding="utf-8")
    assert '<svg role="img" aria-label="\\sqrt{D}"' in page and "$\\sqrt" not in page


def test_markdown_is_set_and_html_stays_text():
    html = typeset("*after* <script>\n\n1. `a $b$`\n2. $\\unknown<b>$\n\n$$\nx^2\n$$\n")
    assert "<em>after</em> &lt;script&gt;" in html and "<li><code>a $b$</code></li>" in html
    assert "<code>\\unknown&lt;b&gt;</code>" in html and html.count("<svg") == 1


@pytest.mark.parametrize(
    "latex",
    [
        r"$x \le \tfrac12 \sqrt D$",
        r"$\operatorname{Var}\big(q \cdot k\big) = \text{head size}$",
        r"$$A = \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}$$",
        "\\begin{align*}\na &= b \\\\\n&= c\n\\end{align*}",
        "$$a =\n b$$",
    ],
)
def test_the_latex_of_a_notebook_is_drawn(latex):
    html = typeset(latex)
    assert "<svg" in html and "<code>" not in html


def test_nothing_in_a_text_runs_or_is_fetched():
    html = typeset(
        '![a" onload="x](http://example.org/a.png) ![b](../../api) [c](javascript:x) [d](/logout)\n\n'
        '<img src=x onerror=y> <style>p{}</style> ![e](data:image/svg+xml;base64,AAAA) $"><i>$\n\n'
        f'```"><script>\nx\n```\n\n<img width=9 src="data:image/png;base64,{PIXEL}">'
    )
    tags = BeautifulSoup(html, "html.parser").find_all()
    assert {it.name for it in tags} <= {"p", "i", "pre", "code", "img", "svg", "path"}
    assert [it.attrs for it in tags if it.name == "img"] == [
        {"src": f"data:image/png;base64,{PIXEL}", "alt": "", "style": "max-width:100%"}
    ]


@pytest.mark.parametrize(
    "text",
    [
        "> " * 3000 + "x",
        "$" + "{" * 300 + "x" + "}" * 300 + "$",
        "$" + r"\left(" * 40 + "x$",
        "[" * 20_000 + "x",
    ],
)
def test_a_text_that_cannot_be_set_is_still_shown(text):
    assert "x" in typeset(text).striptags()
