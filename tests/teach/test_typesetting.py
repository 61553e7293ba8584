from autograder.teach.typesetting import typeset
from tests.teach.classes import teach


def test_feedback_draws_the_formula_in_a_question(graded):
    teach(graded, "feedback", "head")
    page = (graded / "feedback/head/ann.html").read_text(encoding="utf-8")
    assert '<svg role="img" aria-label="\\sqrt{D}"' in page and "$\\sqrt" not in page


def test_markdown_is_set_and_html_stays_text():
    html = typeset("*after* <script>\n\n1. `a $b$`\n2. $\\unknown<b>$\n\n$$\nx^2\n$$\n")
    assert "<em>after</em> &lt;script&gt;" in html and "<li><code>a $b$</code></li>" in html
    assert "<code>\\unknown&lt;b&gt;</code>" in html and html.count("<svg") == 1
