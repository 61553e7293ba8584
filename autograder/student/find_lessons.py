"""Finding lessons among a student's files by content, the same way for `handin` and for grading."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from autograder.common.errors import CourseError
from autograder.course import Course, Lesson
from autograder.reading.answers import Work
from autograder.reading.build_stamp import Notebook
from autograder.reading.cells import notebook_cells, parse_notebook
from autograder.reading.written_answers import questions_answered
from autograder.student.saved_answers import identify_lesson


@dataclass(frozen=True)
class Candidate:
    """A notebook among a student's files that is a copy of a lesson."""

    path: str
    notebook: Notebook
    lesson: Lesson
    filled: int
    """How many of the lesson's exercises and questions it answers."""
    answers: tuple[str, ...] = ()
    """A digest of each exercise's answer that is not blank."""


class NoLesson(CourseError):
    """A notebook that can be read, but is none of the lessons."""

    def __init__(self, path: str, notebook: Notebook) -> None:
        super().__init__(f"{path} holds none of the course's exercises.")
        self.is_empty = not any(map(str.strip, cell_sources(notebook)))


def read_candidate(course: Course, path: str, data: bytes) -> Candidate:
    """Read a file as a copy of a lesson, or raise a CourseError that says why it is none."""
    notebook = parse_notebook(data, path)
    work = Work(notebook_cells(notebook))
    lesson = identify_lesson(course, work)
    if lesson is None:
        raise NoLesson(path, notebook)
    written = sum(questions_answered(notebook["cells"]).values())
    found = (work.likeliest(name, course.before(name), lesson.names) for name in lesson.names)
    answers = tuple(it.digest for it in found if it and not it.blank)
    return Candidate(path, notebook, lesson, len(answers) + written, answers)


def choose_copies(
    candidates: Iterable[Candidate], points: Callable[[Candidate], float] | None = None
) -> dict[Lesson, tuple[Candidate, str]]:
    """For each lesson the copy with most answers, and a remark where that is not the obvious one.

    Among equals the one with most `points` wins, then the one outside any folder or zip, then the one
    with the lesson's own name. `points` is asked only where the answers differ.
    """
    copies: dict[Lesson, list[Candidate]] = {}
    for it in candidates:
        copies.setdefault(it.lesson, []).append(it)
    chosen = {}
    for lesson, found in copies.items():
        own_name = re.compile(rf"(.*[/_])?{lesson.name}(-\d+)?\.ipynb")  # Canvas adds to both ends
        most = max(it.filled for it in found)
        tied = [it for it in found if it.filled == most]
        by_code = {it.answers: it for it in tied}
        earned = {code: points(it) for code, it in by_code.items() if points and most and len(by_code) > 1}
        best = max(
            tied,
            key=lambda it: (
                earned.get(it.answers, 0),
                -it.path.count("/"),
                bool(own_name.fullmatch(it.path)),
                it.path,
            ),
        )
        others = [it.path for it in found if cell_sources(it.notebook) != cell_sources(best.notebook)]
        remark = ""
        if others or not own_name.fullmatch(best.path) or best.path.count("/") > 1:
            remark = f"{lesson.name} was read from {best.path}"
            remark += f". No other copy has more answers: {', '.join(others[:5])}." if others else "."
        chosen[lesson] = best, remark
    return chosen


def cell_sources(notebook: Notebook) -> list[str]:
    return [cell["source"] for cell in notebook["cells"]]
