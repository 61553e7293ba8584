"""`teach demo`: a class of simulated students, released and collected."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autograder.teach.classroom import SETTINGS, open_classroom
from autograder.teach.collect.collect import collect
from autograder.teach.demo.simulate import simulate
from autograder.teach.init import create_class
from autograder.teach.release.release import release
from autograder.teach.settings import read_settings

HAND_INS = "simulated-hand-ins"


def make_demo(folder: Path, students: int) -> Iterator[str]:
    """Make a simulated class, or carry on in one that is there already.

    Yields what to tell the instructor.
    """
    due = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days=2)
    if not ((folder / SETTINGS).is_file() and read_settings(folder / SETTINGS).simulated):
        create_class(folder, simulated_deadline=due)
    classroom = open_classroom(folder)
    with classroom.locked():
        assignment = classroom.assignment(next(iter(classroom.settings.assignments)))
        yield from release(assignment)
        simulate(assignment, students, assignment.root / HAND_INS, assignment.settings.deadline or due)
        yield from collect(assignment, assignment.root / HAND_INS)
    yield f"This simulated class is in {folder}. Run that there, then `feedback`, `report` and `export`."
