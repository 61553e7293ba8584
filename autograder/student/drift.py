"""Where the code in a kernel and the code on disk have parted."""

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.course import Lesson
from autograder.reading.answers import Answer, Work
from autograder.reading.cells import Cell
from autograder.reading.files import read_work
from autograder.student.saved import Saved
from labkit.errors import CourseError


def meaning(answer: Answer) -> object:
    """An answer without its comments, spacing and imports."""
    nodes = [node for _, source in answer.pieces for node in ast.parse(source).body]
    return answer.broken or {ast.dump(it) for it in nodes if not isinstance(it, ast.Import | ast.ImportFrom)}


def differences(saved: Saved, lesson: Lesson, name: str, history: Sequence[str]) -> list[str]:
    """A note, if the saved notebook holds another answer than the last in the history of cells run."""
    path, earlier = saved.path(lesson), saved.edition.course.before(name)
    run = Work([Cell(source) for source in history]).answers(name, earlier, lesson.names, most=5)
    if not (path and run):
        return []
    stored: list[Answer] = []
    with suppress(CourseError, OSError):
        stored = read_work(path).answers(name, earlier, lesson.names, most=2)
    if stored and meaning(stored[0]) == meaning(run[0]):
        return []
    if len(stored) > 1:
        return [
            f"The saved notebook defines `{name}` more than once. Later lessons use the lowest one, which is "
            "not what you last ran. Keep only the one that you mean, and save (Ctrl+S)."
        ]
    if not stored or stored[0].blank or meaning(stored[0]) in map(meaning, run):
        return ["This version is not in the saved notebook yet. Later lessons and grading use what is saved."]
    return [
        "The saved notebook holds other code than you last ran, and it is what later lessons and grading "
        "use. Run any cell that you have edited, and save (Ctrl+S)."
    ]


class OwnModules:
    """The student's own Python files, which a kernel imports only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.first_seen: dict[Path, tuple[object, int]] = {}
        """Each one's spec, which a reload replaces, and when the file had last changed."""

    def stale(self) -> Iterator[str]:
        """A note for each that has been edited since an earlier check."""
        for path in self.folder.glob("*.py"):
            spec = getattr(sys.modules.get(path.stem), "__spec__", None)
            if spec and spec.origin == str(path):
                changed = path.stat().st_mtime_ns
                if self.first_seen.get(path, (None, 0))[0] is not spec:
                    self.first_seen[path] = spec, changed
                if self.first_seen[path][1] != changed:
                    yield f"{path.name} has changed since it was imported. Restart the kernel to use it."
