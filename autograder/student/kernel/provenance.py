"""What each of a kernel's variables was made from, so that results of different inputs are never mixed."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import PurePath
from typing import Any, NamedTuple

from torch import nn

from autograder.reading.statements import Statement
from autograder.student.kernel.cell_runs import normalized_code


class Variable(NamedTuple):
    """A name in one of the lesson's cells. Another cell may use the same name for something else."""

    cell: str
    name: str


Versions = frozenset[tuple[Variable, int]]


@dataclass(frozen=True)
class Record:
    """How a name got its value."""

    identity: int
    source: str
    """The code of the cell that gave it."""
    variable: Variable | None
    """None for a name that is only the student's."""
    versions: Versions
    """Each of the lesson's variables that went into the value, itself included, as it was then."""
    reads: frozenset[str] = frozenset()
    """The names that a function or class looks up when it is called."""


def content_hash(value: object) -> int:
    """A hash of plain data. Raises `TypeError` for anything else."""
    if isinstance(value, str | bytes):
        return hash(value)
    if value is None or isinstance(value, int | float | PurePath):
        return hash(repr(value))
    if isinstance(value, dict):
        return content_hash(list(value.items()))
    if isinstance(value, list | tuple):
        return hash(tuple(map(content_hash, value)))
    if is_dataclass(value):
        return content_hash([getattr(value, it.name) for it in fields(value)])
    raise TypeError(type(value))


def version_of(value: object, statements: Iterable[Statement], inputs: Versions) -> int:
    """A number that stays the same when a cell is run again unchanged, unless a file that it reads differs.

    Plain data is known by its content. Anything else is known by the code and the inputs that made it.
    """
    try:
        return content_hash(value)
    except (TypeError, ValueError, AttributeError, RecursionError):
        return hash((tuple(map(normalized_code, statements)), inputs))


def steps_to(
    name: str, made: Mapping[str, list[Statement]], statements: Sequence[Statement]
) -> list[Statement]:
    """The statements of a cell that lead to a name. `made` has those that set or change each of its names."""
    steps = list(made[name])
    if not steps[-1].is_definition:  # a function looks its names up only when it is called
        for step in steps:
            steps += {it for used in step.uses for it in made.get(used, ())} - set(steps)
    return [it for it in statements if it in steps]


class Provenance:
    """The record of each name that a cell has given a value, other than by an import."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self.namespace = namespace
        self.records: dict[str, Record] = {}
        self.latest: dict[Variable, int] = {}

    def record_of(self, name: str) -> Record | None:
        record = self.records.get(name)
        is_true = record and name in self.namespace and id(self.namespace[name]) == record.identity
        return record if is_true else None

    def inputs(self, statements: Sequence[Statement]) -> dict[str, Record]:
        """The values from other cells that these statements read, directly or in the functions they call."""
        found: dict[str, Record] = {}
        own: dict[str, frozenset[str]] = {}
        for statement in statements:
            used = statement.uses_now if statement.is_definition else statement.uses
            own |= dict.fromkeys(statement.binds - own_input(statement) - own.keys(), frozenset())
            names = sorted(used)
            for name in names:
                record = None if name in own else self.record_of(name)
                found |= {name: record} if record else {}
                names += sorted((record.reads if record else own.get(name, frozenset())) - set(names))
            own |= dict.fromkeys(statement.binds, statement.uses if statement.is_definition else frozenset())
        return found

    def add(self, cell: str | None, source: str, statements: Sequence[Statement]) -> None:
        """Note what these statements have made. `cell` is None unless they are one of the lesson's."""
        made: dict[str, list[Statement]] = {}
        for statement in statements:
            for name in sorted((statement.binds | statement.amends & made.keys()) & self.namespace.keys()):
                if statement.is_import:
                    self.records.pop(name, None)
                else:
                    made.setdefault(name, []).append(statement)
        for name in made.keys() & self.records.keys():  # the `x` of `x = f(x)` is still an input
            self.records[name] = replace(self.records[name], identity=id(self.namespace[name]))
        steps = {name: steps_to(name, made, statements) for name in made}
        records = {name: self.record(name, cell, source, steps[name]) for name in made}
        for name, record in records.items():
            if record.variable:
                value = self.namespace[name]
                is_model = isinstance(value, nn.Module)  # any statement that uses one may train it
                users = [it for it in statements if is_model and name in it.uses_now]
                self.latest[record.variable] = version_of(value, steps[name] + users, record.versions)
        for name, record in records.items():
            inner = {it for step in steps[name] for it in step.binds} & made.keys()
            variables = filter(None, (records[it].variable for it in inner))
            own = {(variable, self.latest[variable]) for variable in variables}
            self.records[name] = replace(record, versions=record.versions | own)

    def record(self, name: str, cell: str | None, source: str, steps: Sequence[Statement]) -> Record:
        """The record of a name that these statements have just made, as far as other cells went into it."""
        before = self.records.get(name)
        variable = Variable(cell, name) if cell else before.variable if before else None
        versions = (it for record in self.inputs(steps).values() for it in record.versions)
        others = frozenset(it for it in versions if it[0] != variable and it[0].cell != cell)
        reads = steps[-1].uses if steps[-1].is_definition else frozenset()
        return Record(id(self.namespace[name]), source, variable, others, reads)

    def changed(self, record: Record) -> set[Variable]:
        """The variables that went into a value, and have had another value since."""
        return {variable for variable, version in record.versions if self.latest[variable] != version}


def mixed(records: Iterable[Record]) -> set[Variable]:
    """The variables of which these values, between them, hold more than one version."""
    seen: dict[Variable, int] = {}
    versions = (it for record in records for it in record.versions)
    return {variable for variable, version in versions if seen.setdefault(variable, version) != version}


def own_input(statement: Statement) -> frozenset[str]:
    """The `x` of `x = f(x)`, without which the statement could not be run again."""
    if isinstance(statement.node, ast.Assign | ast.AugAssign):
        return statement.binds & statement.uses
    return frozenset()
