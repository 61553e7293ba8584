"""A check's cases depend on its id, and never on the wording of its claim."""

import hashlib
import json
from dataclasses import replace

import pytest

from autograder.authoring import evidence
from autograder.authoring.live_key import LiveKey
from autograder.kit.case import call, derive
from autograder.kit.seeds import released_seeds, seeds_file
from autograder.kit.spec import Checks
from autograder.running import wire
from tests.support import COURSE

KEY = LiveKey(COURSE)
RELEASED = "ffb548c9e8ae8935"
"""A digest of the texts in every seeds.json. Editing one would give a class in mid-term other cases."""


def released(name):
    return released_seeds(COURSE.checks_file(name), name)


def one_case(draw):
    yield call(x=draw.normal(3))


@pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda it: it.topic)
def test_rewording_every_claim_changes_no_case(lesson):
    for name in lesson.names:
        checks = KEY.checks(name)
        reworded = replace(checks, written=[replace(it, claim="does well") for it in checks.written])
        before, after = (wire.dumps(it.cases("a secret", released(name))) for it in (checks, reworded))
        assert before == after


def test_every_check_of_the_course_has_a_name_of_its_own():
    for name in COURSE.exercises:
        assert list(evidence.ids_are_unique(KEY, name)) == []
        assert [it.id for it in KEY.checks(name).all if not it.id.isidentifier()] == []


def test_released_checks_keep_their_seeds():
    texts = []
    for path in {seeds_file(COURSE.checks_file(name)) for name in COURSE.exercises}:
        for name, frozen in json.loads(path.read_bytes()).items() if path.exists() else ():
            assert frozen.keys() <= {it.id for it in KEY.checks(name).all}
            texts += [(name, text) for text in KEY.checks(name).seed_texts(frozen) if text in frozen.values()]
    assert hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()[:16] == RELEASED


def test_a_class_exercises_check_is_seeded_by_its_claim_and_may_say_that_it_raises():
    checks = Checks("own")

    @checks.idea("halves")
    @checks.edge("raises ValueError for nothing")
    @checks.housekeeping("float64")
    def named_or_not(draw):
        yield from one_case(draw)

    texts = ["halves", "raises ValueError for nothing", "works in float64"]
    assert [case.seed for _, case in checks.cases(7, {})] == [derive(7, "own", it, 0) for it in texts]
    assert [it.claim for it in checks.all if it.raises] == [texts[1]]


def test_a_check_with_an_id_is_seeded_by_its_id_and_raises_only_if_it_declares_so():
    checks = Checks("own")
    checks.idea("raises x to a power", id="powers")(one_case)
    checks.edge("refuses nothing", id="refuses", raises=True)(one_case)
    seeds = [case.seed for _, case in checks.cases(7, {"refuses": "an older id"})]
    assert seeds == [derive(7, "own", it, 0) for it in ("powers", "an older id")]
    assert [it.id for it in checks.all if it.raises] == ["refuses"]
