from dataclasses import replace

import pytest

from autograder.authoring.live_key import LiveKey
from autograder.judging.grader import Grader
from autograder.reading.answers import Work
from autograder.reading.cells import Cell
from tests.support import COURSE

KEY = LiveKey(COURSE)


@pytest.fixture
def mark():
    """The verdict on `name` in this source, observed in a pool's child."""

    def verdict(pool, source, name="attention_scores", seconds=10):
        work = Work([Cell(source)])
        own = work.defined(COURSE.exercises)

        def answers(exercise):
            return work.answers(exercise, COURSE.before(exercise), own) if exercise in own else []

        return Grader(COURSE, KEY, answers, lambda job: pool.observe(replace(job, seconds=seconds))).verdict(
            name
        )

    return verdict
