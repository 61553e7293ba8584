"""Recording an exercise's suite for a release."""

import gzip
from dataclasses import replace

from autograder.judging.key import Suite
from autograder.kit.observation import Failure, Observation
from autograder.running import wire


def without_source(seen: Observation) -> Observation:
    """An observation quotes the lines where things went wrong. A release must not."""
    error = seen.error and Failure(seen.error.kinds, seen.error.message)
    effects = {
        name: text.partition(" in ")[0] if name != "device" else "" for name, text in seen.effects.items()
    }
    return replace(seen, error=error, effects=effects)


def record(suite: Suite) -> bytes:
    """What `RecordedKey` reads from `recorded/NAME.gz`."""
    numbers = range(len(suite.cases))
    data = {
        "checks": [check.id for check in suite.checks.all],
        "cases": suite.cases,
        "expected": [without_source(it) for it in suite.expected],
        "mistakes": [
            (known.id, known.message, [wire.dumps(without_source(known.observe(n))) for n in numbers])
            for known in suite.mistakes()
        ],
    }
    return gzip.compress(wire.dumps(data), mtime=0)
