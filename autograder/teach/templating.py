"""The files in templates/. In HTML, every value is escaped."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from autograder.showing.html import prose, verdict_html
from autograder.teach.report.markdown import typeset


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters["prose"] = lambda text: Markup(prose(text))
    made.filters["verdict"] = lambda verdict, scored: Markup(verdict_html(verdict, scored))
    made.filters["typeset"] = typeset
    made.filters["number"] = lambda value: f"{round(value, 2):g}"
    return made


def render(template: str, **values: Any) -> bytes:
    return environment().get_template(template).render(**values).encode(errors="replace")


def macro(template: str, name: str) -> Callable[..., Markup]:
    return getattr(environment().get_template(template).module, name)
