"""The evidence for every exercise's checks."""

import pytest

from autograder.authoring import evidence
from autograder.authoring.live_key import LiveKey
from autograder.authoring.mutate import mutate
from tests.support import COURSE

KEYS = [LiveKey(COURSE, seed) for seed in (0, 1, "a class's secret")]
pytestmark = pytest.mark.parametrize("name", COURSE.exercises)


def test_right_answers_in_other_styles_pass(name):
    assert len(evidence.sample_answers(COURSE, name, "RIGHT")) >= 3
    assert [fault for key in KEYS for fault in evidence.right_answers_pass(key, name)] == []


def test_each_known_mistake_is_diagnosed_as_itself(name):
    ids = [mistake.id for mistake in KEYS[0].library.mistakes(name)]
    assert len(ids) == len(set(ids)) >= 2
    assert [fault for key in KEYS[::2] for fault in evidence.mistakes_are_named(key, name)] == []


def test_returning_zeros_or_the_input_earns_nothing(name):
    assert list(evidence.trivial_answers_earn_nothing(KEYS[0], name)) == []


def test_each_mutant_is_caught_or_equivalent(name):
    counts, faults = mutate(KEYS[0], name)
    assert faults == []
    assert counts["caught"] > 0


def test_it_has_three_hints_and_a_debrief(name):
    notes = KEYS[0].notes(name)
    assert len(notes.hints) == 3
    assert notes.debrief
