"""A notebook's statements in order, and where each name is bound, changed and checked."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from autograder.reading.cells import DEFINITION, Cell
from autograder.reading.statements import SCOPES, Statement, Unparsable, parse_cell, top_level

PRELUDE_NAMES = frozenset({"math", "torch", "F", "Tensor", "nn"})
BINDING = re.compile(r"^(\w+)[ \t]*(?::[^=\n]+)?=(?!=)", re.MULTILINE)
CHECK_CALL = re.compile(r"^(?:\w+ *= *)?check\(\s*[\"']?(\w+)", re.MULTILINE)
Position = tuple[int, int]
"""A cell's number, and a statement's within it."""
END: Position = (sys.maxsize, 0)


def apparent_names(source: str) -> frozenset[str]:
    """The names that a cell with a syntax error seems to define."""
    return frozenset([*DEFINITION.findall(source), *BINDING.findall(source)])


@dataclass(frozen=True)
class Place:
    """A statement, or a cell that does not parse, and where it stands."""

    position: Position
    what: Statement | Unparsable

    @property
    def cell(self) -> int:
        return self.position[0]

    @property
    def is_blank(self) -> bool:
        return isinstance(self.what, Statement) and self.what.is_blank

    @property
    def is_import(self) -> bool:
        return isinstance(self.what, Statement) and self.what.is_import

    def defines(self, name: str) -> bool:
        """Whether it binds the name by `def`, `class` or `lambda`."""
        if isinstance(self.what, Unparsable):
            return name in DEFINITION.findall(self.what.source)
        nodes = top_level(self.what.node)
        is_lambda = isinstance(getattr(self.what.node, "value", None), ast.Lambda)
        return is_lambda or any(isinstance(it, SCOPES) and it.name == name for it in nodes)


class Index:
    def __init__(self, cells: Sequence[Cell]) -> None:
        self.statements: dict[Position, Statement] = {}
        """The statements that running the notebook from top to bottom would run."""
        self.bindings: dict[str, list[Place]] = defaultdict(list)
        self.amendments: dict[str, list[Place]] = defaultdict(list)
        self.futures: list[Place] = []
        self.demo_cells = {number for number, cell in enumerate(cells) if cell.is_demo}
        self.checked_at: dict[str, list[int]] = defaultdict(list)
        for number, cell in enumerate(cells):
            if cell.is_code:
                self.add(number, cell, known=())
        in_code = {name for name, places in self.bindings.items() if not all(it.is_blank for it in places)}
        for number, cell in enumerate(cells):
            if not cell.is_code and not isinstance(parse_cell(cell.source), Unparsable):
                self.add(number, cell, known=in_code | PRELUDE_NAMES)

    def add(self, number: int, cell: Cell, known: Collection[str]) -> None:
        parsed = parse_cell(cell.source)
        if isinstance(parsed, Unparsable):
            for name in apparent_names(cell.source):
                self.bindings[name].append(Place((number, 0), parsed))
            return
        for name in CHECK_CALL.findall(cell.source):
            self.checked_at[name].append(number)
        for at, statement in enumerate(it for it in parsed if cell.is_main or not it.guarded):
            place = Place((number, at), statement)
            for name in statement.binds.difference(known):
                self.bindings[name].append(place)
            if cell.is_code:
                self.statements[place.position] = statement
                self.futures += [place] * statement.source.startswith("from __future__")
                for name in statement.amends - PRELUDE_NAMES:
                    self.amendments[name].append(place)
