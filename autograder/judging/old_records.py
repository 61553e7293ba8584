"""Reading the recorded values of a release that lists its checks by claim, not by id."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from autograder.kit.spec import Checks


def upgraded(record: dict[str, Any], checks: Checks, released: Mapping[str, str]) -> dict[str, Any]:
    """The record as it would be written today. A claim that belongs to no check gets no id."""
    ids = [
        check.id if check and claim and (check.make is None or claim in (text, check.claim)) else None
        for claim, check, text in zip_longest(record["claims"], checks.all, checks.seed_texts(released))
    ]
    return record | {"checks": ids}
