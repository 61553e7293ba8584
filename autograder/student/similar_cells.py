"""Recognising a cell that has been edited or reworded."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

WORD = re.compile(r"\w+")


def most_similar(source: str, others: Mapping[str, str], least: float) -> str | None:
    """The id of the source most like this one, if the share of words in common is over `least`."""
    best, found = least, None
    matcher = SequenceMatcher(b=WORD.findall(source), autojunk=False)
    for id, other in others.items():
        if other.strip() == source.strip():
            return id
        matcher.set_seq1(WORD.findall(other))
        if matcher.real_quick_ratio() > best and matcher.quick_ratio() > best and matcher.ratio() > best:
            best, found = matcher.ratio(), id
    return found
