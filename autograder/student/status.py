"""Where a student stands: verdicts on their saved notebooks, reused while nothing has changed."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache

from autograder.common.progress import working
from autograder.judging.grader import Grader
from autograder.judging.verdict import Verdict
from autograder.reading.answers import Answer
from autograder.running.lanes import can_fork
from autograder.running.pool import Pool, cores, in_parallel
from autograder.showing.progress import Progress
from autograder.student import state
from autograder.student.saved_answers import SavedAnswers, exercises_to_run


class SavedGrader(Grader):
    """A grader with a cache, which imports torch and starts a child process only on a cache miss."""

    def __init__(self, saved: SavedAnswers, names: Sequence[str]) -> None:
        edition, self.home = saved.edition, saved.folder.resolve()
        self.stored = state.load_cache(self.home)
        super().__init__(
            edition.course,
            edition.key,
            cache(saved.answers),
            lambda job: self.started().observe(job),
            edition.packages,
            self.stored.verdicts,
            command=edition.command,
        )
        self.filled = exercises_to_run(self.course, self.answers, names)
        self.lanes = cores() if can_fork() else 1  # without fork, each lane would import torch
        self.pool: Pool | None = None
        self.starting = threading.Lock()

    def started(self) -> Pool:
        """The pool, started on first use.

        Call it before torch is needed, so that both processes import it at once.
        """
        with self.starting:
            if not self.pool:
                waiting = [name for name in self.filled if name not in self.chosen]
                self.pool = Pool(self.course, waiting, self.lanes)
        return self.pool

    def needs(self, name: str) -> Sequence[str]:
        stamp, needs = self.stored.needs.get(name, ("", ()))
        if stamp != self.key.stamp(name) or not stamp:
            self.started()
            needs = tuple(self.key.needs(name))
            self.stored.needs[name] = self.key.stamp(name), needs
        return needs

    def run(self, program: tuple[Answer, ...], points: float) -> Verdict:
        self.started()
        return super().run(program, points)

    def close(self) -> None:
        if self.pool:
            self.pool.close()
            state.save_cache(self.home, self.stored)


def judge_all(grader: Grader, names: Sequence[str], threads: int) -> None:
    """Judge these exercises in parallel, showing which one is being waited for."""
    with (
        warnings.catch_warnings(),  # threads that silence warnings can restore each other's filters
        working("Checking saved answers", len(names)) as task,
        closing(in_parallel(grader.verdict, names, threads)) as verdicts,
    ):
        for done, name in enumerate(names):
            task.done, task.detail = done, f"({name})"
            next(verdicts)


@contextmanager
def grade_saved_answers(saved: SavedAnswers, names: Sequence[str]) -> Iterator[Grader]:
    """A grader of the saved notebooks, which has judged these exercises already."""
    grader = SavedGrader(saved, names)
    try:
        judge_all(grader, grader.filled, grader.lanes + 1)
        yield grader
    finally:
        grader.close()


def progress_of(saved: SavedAnswers) -> Progress:
    edition = saved.edition
    parts = [name for name in edition.course.model if name in edition.course.exercises]
    names = [name for lesson in edition.lessons for name in lesson.names] + parts
    with grade_saved_answers(saved, names) as grader:
        verdicts = {name: grader.verdict(name) for name in names}
    files = {it.name: path.name for it in edition.lessons if (path := saved.path(it))}
    remarks = [*saved.problems.values(), *saved.renamed(edition.lessons)]
    return Progress(edition.lessons, verdicts, parts, files, remarks)
