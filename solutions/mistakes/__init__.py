"""What known mistakes are written with. The modules here hold those that several exercises share.

An exercise's own are `MISTAKES` in its lesson's `mistakes/EXERCISE.py`. They edit that file's `BASE`, a
right answer of their own, so that the reference can be renamed, reformatted or rewritten freely.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Mistake:
    """A known wrong answer: a small edit of a right one, and what to tell a student who behaves like it."""

    id: str
    message: str
    edits: dict[str, str]
    """Each key, which must occur exactly once in `BASE`, is replaced by its value."""
    inside: str = ""
    """The earlier exercise to edit instead, for a student who wrote that part out again."""
    variant_of: str = ""
    """The id of a mistake with the same cause and message, from which no case need tell this one apart."""

    @property
    def diagnosis(self) -> str:
        return self.variant_of or self.id


@dataclass(frozen=True)
class Borrow:
    """Mistakes of an earlier exercise, which this one's reference uses, made anew inside this one."""

    exercise: str
    ids: Sequence[str]


Entries = list[Mistake | Borrow]
Mistakes = dict[str, Entries]
