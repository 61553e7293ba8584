"""The answers in a student's saved notebooks, which are the only store of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course import Course, Lesson
from autograder.edition import Edition
from autograder.judging.recorded import MANIFEST
from autograder.reading.answers import Answer, Work
from autograder.reading.files import read_work
from labkit.errors import CourseError

MOST_OTHER_NOTEBOOKS = 30
"""A folder with more than this is no one student's workspace, and is not searched for renamed lessons."""


def lesson_in(course: Course, work: Work) -> Lesson | None:
    """The lesson that a notebook is, by what it defines, whatever it is called."""
    counts = {
        lesson: len(work.defined(lesson.names)) / len(lesson.names)
        for lesson in course.lessons
        if lesson.names
    }
    checked = [lesson for lesson in counts if any(work.checked_at.get(name) for name in lesson.names)]
    best = max(reversed([it for it in checked if counts[it]] or list(counts)), key=counts.__getitem__)
    return best if counts[best] or best in checked else None


def count_answers(course: Course, lesson: Lesson, work: Work) -> int:
    answers = (work.answers(name, course.before(name), lesson.names) for name in lesson.names)
    return sum(bool(it) and not it[0].blank for it in answers)


def filled_in(course: Course, answers: Callable[[str], Sequence[Answer]], names: Iterable[str]) -> list[str]:
    """Those of these exercises that are filled in, and the filled ones that they use, in order."""
    needed, found = set(names), []
    for name in reversed(course.exercises):
        for answer in answers(name) if name in needed else ():
            needed.update(answer.uses)
            found += [name] * (not answer.blank)
    return found[::-1]


@dataclass
class Saved:
    edition: Edition
    folder: Path
    paths: Mapping[str, Path] = field(default_factory=dict)
    """Lessons that are not under their usual names."""
    problems: dict[str, str] = field(default_factory=dict)
    """The lessons that could not be read, and why."""
    definitions: int = 1
    """How many of an exercise's definitions are tried, from the last."""

    def path(self, lesson: Lesson) -> Path | None:
        """The copy here with most answers or, for a lesson of an earlier release, one in a sibling folder."""
        if (given := self.paths.get(lesson.name)) and given.is_file():
            return given
        if here := self.copies(lesson):
            return max(here, key=lambda path: self.answered(path, lesson)) if len(here) > 1 else here[0]
        if lesson in self.edition.lessons:
            return None
        siblings = (
            it.with_name(lesson.filename) for it in self.folder.resolve().parent.glob(f"*/{MANIFEST}")
        )
        return max(filter(Path.is_file, siblings), key=lambda it: it.stat().st_mtime, default=None)

    def copies(self, lesson: Lesson) -> list[Path]:
        """The lesson under its usual name, then under others. Those must still hold most of its checks."""
        usual = {it.filename for it in self.edition.course.lessons}
        others = sorted(it for it in self.folder.glob("[!.]*.ipynb") if it.name not in usual)
        found = [path for path in [self.folder / lesson.filename] if path.is_file()]
        for path in others if len(others) <= MOST_OTHER_NOTEBOOKS else ():
            with suppress(CourseError, OSError):
                checked = read_work(path).checked_at
                if 2 * sum(bool(checked.get(name)) for name in lesson.names) > len(lesson.names):
                    found.append(path)
        return found

    def answered(self, path: Path, lesson: Lesson) -> int:
        with suppress(CourseError, OSError):
            return count_answers(self.edition.course, lesson, read_work(path))
        return 0

    def renamed(self, lessons: Iterable[Lesson]) -> list[str]:
        """A remark for each of these that is read from a file of another name."""
        paths = ((lesson, self.path(lesson)) for lesson in lessons)
        return [
            f"{it.name} is read from {path.name}." for it, path in paths if path and path.name != it.filename
        ]

    def answers(self, name: str) -> list[Answer]:
        course = self.edition.course
        lesson = course.lesson_of(name)
        path = self.path(lesson)
        try:
            if path is None:
                return []
            return read_work(path).answers(name, course.before(name), lesson.names, self.definitions)
        except (CourseError, OSError) as error:
            self.problems[lesson.name] = str(error)
            return [Answer(name, broken=str(error))]
