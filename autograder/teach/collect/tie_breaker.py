"""Deciding between a student's copies of a lesson that answer as much, by the points that each earns."""

import weakref
from contextlib import suppress
from functools import cached_property

from autograder.authoring.live_key import LiveKey
from autograder.common.errors import CourseError
from autograder.course import Course
from autograder.running.pool import Pool
from autograder.student.copies import answers_in, score_copy
from autograder.student.find_lessons import Candidate
from autograder.teach.grade.exercises import notebook_work


class TieBreaker:
    """Runs copies, confined, on the public cases. One serves a whole command: a pool is slow to start."""

    def __init__(self, course: Course) -> None:
        self.course, self.key = course, LiveKey(course)
        self.earned: dict[tuple[str, ...], float] = {}

    @cached_property
    def pool(self) -> Pool | None:
        """The confined pool, or None where code cannot be confined. The copies' names decide there."""
        try:
            pool = Pool(self.course, self.course.exercises, lanes=1, confined=True)
        except CourseError:
            return None
        weakref.finalize(self, pool.close)
        return pool

    def points(self, copy: Candidate) -> float:
        if not (pool := self.pool):
            return 0
        own = answers_in(self.course, copy.lesson, notebook_work(copy.notebook, copy.lesson.filename))
        digests = tuple(it.digest for answers in own.values() for it in answers)
        if digests not in self.earned:
            self.earned[digests] = 0
            # One copy that the grader chokes on must not stop the class. Grading reports it if it is chosen.
            with suppress(Exception):
                for points in score_copy(self.course, self.key, lambda job: pool.observe(job, own), own):
                    self.earned[digests] += points
        return self.earned[digests]
