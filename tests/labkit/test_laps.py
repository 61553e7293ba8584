import pytest
from torch import nn

from autograder.common.errors import CourseError
from labkit.challenge import Track


def bigram(data, vocab_size):
    return nn.Embedding(vocab_size, vocab_size)


def test_a_lap_that_is_run_again_keeps_its_place_even_after_a_failure():
    track = Track("abc" * 400)
    for name in ("first", "second"):
        track.race(name, bigram)
    with pytest.raises(CourseError, match="must return its model"):
        track.race("first", lambda data, vocab_size: None)
    with pytest.raises(CourseError, match='needs the lap "first"'):
        track.laps["first"]
    track.race("first", bigram)
    assert list(track.laps) == ["first", "second"]
