"""The statements that plainly give a definition's names their values: imports, helpers and constants."""

import builtins
import re
from collections import defaultdict
from dataclasses import dataclass

from autograder.reading.index import PRELUDE_NAMES, Index, Place, Position
from autograder.reading.statements import ANY_NAME, Statement, Unparsable

SUBMODULE = re.compile(r"import \w+\.[\w.]+")
"""`import a.b` and `import a.c` both bind `a`, and an answer may need either."""


@dataclass(frozen=True)
class Scope:
    """What an exercise's answer may take from outside its own statements."""

    name: str
    earlier: tuple[str, ...]
    """The exercises before it."""
    own: frozenset[str]
    """The exercises that its notebook answers. Any other name that the notebook binds is a helper's."""


class Dependencies:
    """The statements and earlier exercises that the definition at `start` needs.

    Each name in a function's body means what it does at `horizon`.
    """

    def __init__(self, index: Index, scope: Scope, start: Place, horizon: Position) -> None:
        self.index, self.scope, self.start, self.horizon = index, scope, start, horizon
        self.exercises: set[str] = set()
        self.needs_first: dict[Place, list[Place]] = defaultdict(list)
        self.places = {start, *index.futures, *self.changes(scope.name, start)}
        waiting = list(self.places)
        while waiting:
            place = waiting.pop()
            if isinstance(place.what, Statement):
                lookups = [(name, place.position) for name in place.what.uses_now]
                lookups += [(name, horizon) for name in place.what.uses_later]
                fresh = {it for name, when in lookups for it in self.look_up(name, place, when)} - self.places
                self.places |= fresh
                waiting += fresh

    def look_up(self, name: str, user: Place, when: Position) -> list[Place]:
        """The statements behind the value that `user` finds under a name."""
        is_called_later = when != user.position
        if name == self.scope.name and (is_called_later or user.position > self.start.position):
            return []
        if name in self.scope.earlier and name in self.scope.own:
            self.exercises.add(name)
            return []
        places = [it for it in self.index.bindings.get(name, []) if is_called_later or it is not user]
        places = [it for it in places if it.is_import or name not in PRELUDE_NAMES]
        # A cell that does not parse never ran, so it matters only if nothing else binds the name.
        places = [it for it in places if isinstance(it.what, Statement)] or places
        found = last_bindings([it for it in places if it.position < when])
        if not found and name in self.scope.earlier:
            self.exercises.add(name)
            return []
        if not found and (name in PRELUDE_NAMES or name in vars(builtins) or name.startswith("__")):
            return []
        if not (found or places):
            return self.index.bindings.get(ANY_NAME, [])
        if not (found and is_called_later):
            self.needs_first[user] += found or places[:1]
        found = found or places[:1]  # a cell below it may have been run first
        submodules = [it for it in places if found[0].is_import and SUBMODULE.fullmatch(it.what.source)]
        return [*found, *submodules, *(it for binding in found for it in self.changes(name, binding))]

    def changes(self, name: str, binding: Place) -> list[Place]:
        """The statements that amend the object which `binding` made."""
        later = [it.position for it in self.index.bindings[name] if it.position > binding.position]
        end = min([max(self.horizon, (binding.cell + 1, 0)), *later])
        return [it for it in self.index.amendments.get(name, []) if binding.position < it.position < end]

    @property
    def unparsable(self) -> Place | None:
        broken = (it for it in self.places if isinstance(it.what, Unparsable))
        return min(broken, key=lambda it: (it is not self.start, it.position), default=None)

    @property
    def statements(self) -> list[Statement]:
        """The needed statements: imports first, then in notebook order, each after those that it needs."""
        ordered: list[Place] = []
        started = set()

        def add(place: Place) -> None:
            if place not in started:
                started.add(place)
                for other in sorted(self.needs_first[place], key=lambda it: it.position):
                    add(other)
                ordered.append(place)

        for place in sorted(self.places, key=lambda it: (not it.is_import, it.position)):
            add(place)
        return [it.what for it in ordered if isinstance(it.what, Statement)]


def last_bindings(places: list[Place]) -> list[Place]:
    """The bindings from the last one back to one that surely binds, as an `if` or a loop may not."""
    found = []
    for place in reversed(places):
        found.append(place)
        if not (isinstance(place.what, Statement) and place.what.is_branching):
            break
    return found
