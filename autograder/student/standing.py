"""Where a student stands: verdicts on their saved notebooks, reused while nothing has changed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from autograder.judging.marker import Marker
from autograder.reading.answers import Answer
from autograder.running.job import Job
from autograder.running.pool import Pool
from autograder.showing.progress import Progress
from autograder.student.saved import Saved
from autograder.student.state import load_verdicts, save_verdicts


@contextmanager
def marking(saved: Saved, on_run: Callable[[str], object] = lambda name: None) -> Iterator[Marker]:
    """A marker of the saved notebooks. It starts a child process only if a verdict is not remembered."""
    edition, folder = saved.edition, saved.folder.resolve()
    remembered = load_verdicts(folder)
    known = len(remembered)
    with ExitStack() as stack:
        pool = cache(lambda: stack.enter_context(Pool(edition.course, [], lanes=1)))

        def observe(job: Job) -> Any:
            on_run(job.program[-1].name)
            return pool().observe(job)

        answers: Callable[[str], Sequence[Answer]] = cache(saved.answers)
        try:
            yield Marker(edition.course, edition.key, answers, observe, folder, remembered)
        finally:
            if len(remembered) > known:
                save_verdicts(folder, remembered)


def progress_of(saved: Saved, marker: Marker) -> Progress:
    edition = saved.edition
    parts = [name for name in edition.course.model if name in edition.course.exercises]
    names = [name for lesson in edition.lessons for name in lesson.names] + parts
    verdicts = {name: marker.verdict(name) for name in names}
    return Progress(edition.lessons, verdicts, parts, list(saved.problems.values()))
