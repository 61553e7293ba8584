"""Finding lessons and written answers by content, the same way for `handin` and for grading."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.course import Course, Lesson
from autograder.reading.answers import Work
from autograder.reading.cells import notebook_cells, parse_notebook
from autograder.student.saved import lesson_in
from labkit.errors import CourseError

PLACEHOLDER = "YOUR ANSWER HERE"
Notebook = dict[str, Any]


@dataclass(frozen=True)
class Candidate:
    path: str
    notebook: Notebook
    lesson: Lesson
    filled: int
    """How many of the lesson's exercises and questions it answers."""


def tag_of(cell: dict[str, Any]) -> str:
    """The cell's name in nbgrader's metadata, whatever has been done to that."""
    found: Any = cell
    for key in ("metadata", "nbgrader", "grade_id"):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, str) else ""


def own_words(source: str) -> str:
    return source.replace(PLACEHOLDER, "").strip()


def candidate(course: Course, path: str, data: bytes) -> Candidate:
    """Raises a CourseError that names the cause if the file is no lesson."""
    notebook = parse_notebook(data, path)
    work = Work(notebook_cells(notebook))
    lesson = lesson_in(course, work)
    if lesson is None:
        raise CourseError(f"{path} holds none of the course's exercises.")
    answers = (work.answers(name, course.before(name), lesson.names) for name in lesson.names)
    written = {
        tag_of(it)
        for it in notebook["cells"]
        if tag_of(it).startswith("written-") and own_words(it["source"])
    }
    return Candidate(
        path, notebook, lesson, sum(bool(it) and not it[0].blank for it in answers) + len(written)
    )


def choose(candidates: Iterable[Candidate]) -> dict[Lesson, tuple[Candidate, str]]:
    """For each lesson the copy with most answers, and a remark where that is not the obvious one.

    Among equals, the one outside any folder or zip wins, then the one with the lesson's own name.
    """
    copies: dict[Lesson, list[Candidate]] = {}
    for it in candidates:
        copies.setdefault(it.lesson, []).append(it)
    chosen = {}
    for lesson, found in copies.items():
        own_name = re.compile(rf"(.*[/_])?{lesson.name}(-\d+)?\.ipynb")  # Canvas adds to both ends
        best = max(
            found, key=lambda it: (it.filled, -it.path.count("/"), bool(own_name.fullmatch(it.path)), it.path)
        )
        others = [it.path for it in found if sources(it.notebook) != sources(best.notebook)]
        remark = ""
        if others or not own_name.fullmatch(best.path) or best.path.count("/") > 1:
            remark = f"{lesson.name} was read from {best.path}"
            remark += f". No other copy has more answers: {', '.join(others[:5])}." if others else "."
        chosen[lesson] = best, remark
    return chosen


def sources(notebook: Notebook) -> list[str]:
    return [cell["source"] for cell in notebook["cells"]]


def written_answer(cells: Sequence[dict[str, Any]], given: Sequence[dict[str, Any]], name: str) -> str:
    """A question's cell, with what the student added below the question. `given` are the released cells.

    If that is empty, all the prose that they added anywhere, so that a person sees it.
    """
    tag = f"written-{name}"
    question = given[[tag_of(it) for it in given].index(tag) - 1]["source"].strip()
    known = {" ".join(it["source"].split()) for it in given if tag_of(it) != tag}
    near, elsewhere, below = [], [], False
    for cell in cells:
        source = cell["source"].strip()
        if source.startswith(question) or tag_of(cell) == tag:
            source, below = source.removeprefix(question), True
        elif tag_of(cell) or " ".join(source.split()) in known:
            source, below = "", False
        if below:
            near.append(own_words(source))
        elif cell.get("cell_type") != "code":
            elsewhere.append(own_words(source))
    return "\n\n".join(dict.fromkeys(filter(None, near if any(near) else elsewhere)))
