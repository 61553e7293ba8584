"""In a lesson, a cell that runs into a blank reads "to do", and so does one that needs its variables.

A download that fails, or an input that is refused, likewise stops only the cells that depend on it.
A stopped cell's variables are removed, so that no later cell runs on the values of an earlier run.
"""

import ast
import traceback
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from types import TracebackType
from typing import Any

from torch import nn

from autograder.common.errors import CourseError
from autograder.reading.statements import Statement, statements_in
from autograder.student.kernel.cell_runs import LEADING_BLANK_LINES

RUN_ABOVE = "Choose Run > Run All Above."


class Unavailable(NotImplementedError):
    """Raised in place of an earlier answer that does not pass and has no reference to stand in."""


def unavailable(name: str, lesson: str) -> type:
    """A placeholder for an earlier answer, which raises `Unavailable` when it or a subclass is called."""

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise Unavailable(
            f"This cell needs your `{name}` from {lesson}, which does not pass yet. Fix that first."
        )

    return type(name, (), {"__new__": refuse, "__module__": "__main__"})


@dataclass(frozen=True)
class StopReason:
    """Why a cell stopped."""

    note: str
    is_refusal: bool = False
    """The note is about the cell's own input, so it would mislead if a later cell only repeated it."""
    causes: Mapping[str, object] = field(default_factory=dict)
    """Names and their values at the time. The note may be untrue once one of them has another value."""

    def passed_on(self, name: str, namespace: Mapping[str, Any]) -> "StopReason":
        """The stop of a later cell, which needs the variable `name`."""
        if any(namespace.get(cause) is not value for cause, value in self.causes.items()):
            return StopReason(
                f"This cell needs `{name}`, from a cell that stopped when it last ran. {RUN_ABOVE}"
            )
        if self.is_refusal:
            return StopReason(
                f"This cell needs a cell above, which stopped and said: {self.note}", causes=self.causes
            )
        return self


def own_input(statement: Statement) -> frozenset[str]:
    """The `x` of `x = f(x)`, without which the statement could not be run again."""
    if isinstance(statement.node, ast.Assign | ast.AugAssign):
        return statement.binds & statement.uses
    return frozenset()


def unfinished_variables(
    statements: Collection[Statement], line: int, namespace: Mapping[str, Any]
) -> set[str]:
    """The variables that a cell which stopped at this line has not made, or has only begun to make.

    A model counts as only begun if the rest of the cell uses it, since that may be to train it.
    """
    made: set[str] = set()
    names: set[str] = set()
    for statement in statements:
        if statement.is_definition or statement.is_import:
            continue
        if (statement.node.end_lineno or 0) < line:
            made |= statement.binds
        else:
            models = {it for it in statement.uses if isinstance(namespace.get(it), nn.Module)}
            names |= statement.binds - (own_input(statement) - made) | made & (statement.amends | models)
    return names


class ToDoHandler:
    """Shows a cell's expected errors as "to do" notes, and lets "Run All" go on."""

    def __init__(
        self, shell: Any, exercises: list[str], in_lesson: Callable[[str], bool], show: Callable[[str], None]
    ) -> None:
        self.shell, self.exercises, self.in_lesson, self.show = shell, exercises, in_lesson, show
        self.waiting: dict[str, StopReason] = {}
        """What the cells that were stopped would have made."""
        self.stop: StopReason | None = None
        self.line = 0
        for callback in list(shell.events.callbacks["post_run_cell"]):
            if isinstance(getattr(callback, "__self__", None), ToDoHandler):
                shell.events.unregister("post_run_cell", callback)
        shell.set_custom_exc(
            (NotImplementedError, NameError, CourseError), lambda shell, *error, **_: self.caught(*error)
        )
        shell.events.register("post_run_cell", self.after_cell)

    def caught(self, kind: type, error: BaseException, trace: TracebackType) -> None:
        self.stop = self.stop_for(error, trace)
        if self.stop:
            frames = traceback.walk_tb(trace)
            self.line = next((line for frame, line in frames if frame.f_globals is self.shell.user_ns), 0)
            self.show(self.stop.note)
        else:
            self.shell.showtraceback((kind, error, trace))

    def stop_for(self, error: BaseException, trace: TracebackType) -> StopReason | None:
        namespace = self.shell.user_ns
        frames = [frame for frame, _ in traceback.walk_tb(trace)]
        if any(frame.f_globals.get("__name__") == "autograder.student.kernel.calls" for frame in frames):
            return None  # a check must never end quietly: stock nbgrader gives full marks for that
        if isinstance(error, Unavailable | CourseError):
            return StopReason(str(error), is_refusal=isinstance(error, CourseError))
        owners = [frame.f_code.co_qualname.partition(".")[0] for frame in frames]
        if isinstance(error, NameError):
            name = error.name or ""
            if name in self.exercises:
                note = f"This cell needs `{name}`. Run the cell that defines it, then this one again."
                return StopReason(note, causes={name: None})
            if name in self.waiting:
                return self.waiting[name].passed_on(name, namespace)
            if not any(owner in self.exercises for owner in owners) and self.in_lesson(name):
                note = f"This cell needs `{name}`, from a cell that has not run. {RUN_ABOVE}"
                return StopReason(note, causes={name: None})
            return None
        name = owners[-1]
        if name not in self.exercises:
            return None
        step = "Fill it in, then run the cells from there to here."
        return StopReason(
            f"This cell needs `{name}`, which is still blank. {step}", causes={name: namespace.get(name)}
        )

    def after_cell(self, result: Any) -> None:
        """Forgive the error, so that "Run All" goes on, and leave nothing stale for it to go on with."""
        stop, self.stop = self.stop, None
        if not stop or result is None:
            return
        result.error_in_exec = None
        statements = statements_in(LEADING_BLANK_LINES.sub("", result.info.raw_cell))
        bound = {name for statement in statements for name in statement.binds}
        lost = unfinished_variables(statements, self.line, self.shell.user_ns)
        if bound.isdisjoint(self.exercises):  # or these may be an answer's constants
            for name in lost:
                self.shell.user_ns.pop(name, None)
        if not stop.causes:
            stop = replace(stop, causes={name: self.shell.user_ns.get(name) for name in lost})
        self.waiting |= dict.fromkeys(bound, stop)
