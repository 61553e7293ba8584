"""In a lesson, a cell that cannot show a true result reads "to do", and "Run All" goes on.

That is a cell that runs into a blank, a failed download or a refused input. It is also a cell of the lesson
that would use what a stopped cell left unfinished, or would mix results from before and after a change.
Such a cell is held back, and a cell of the student's own is only warned. No variable is ever removed.
"""

import ast
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import TracebackType
from typing import Any

from torch import nn

from autograder.common.errors import CourseError
from autograder.common.wording import code_list
from autograder.reading.statements import SCOPES, Statement, statements_in
from autograder.student.kernel.cell_runs import LEADING_BLANK_LINES, CellRun, read_cell_run
from autograder.student.kernel.lesson_cells import LessonCells
from autograder.student.kernel.provenance import Provenance, Record, Variable, mixed, own_input

RUN_ABOVE = "Choose Run > Run All Above."
HISTORY = "_gpt_course_history"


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


def unfinished_variables(run: CellRun, rest: Sequence[Statement], namespace: Mapping[str, Any]) -> set[str]:
    """The variables that a cell had only begun to make when it stopped, with these statements to go.

    A model counts if the rest of the cell uses it, since that may be to train it.
    """
    made = {name for it in run.done for name in it.binds}
    names: set[str] = set()
    for statement in rest:
        if not statement.is_definition:
            models = {it for it in statement.uses if isinstance(namespace.get(it), nn.Module)}
            names |= made & (statement.binds | statement.amends | models)
    return names


class History:
    """Which of a kernel's variables are out of date, and why. It outlasts a second run of the set-up cell."""

    def __init__(self, namespace: Mapping[str, Any], cells: LessonCells) -> None:
        self.namespace, self.cells = namespace, cells
        self.provenance = Provenance(namespace)
        self.stopped: dict[Variable, tuple[StopReason, str]] = {}
        """The variables that a cell failed to make afresh, each with the reason and that cell's code."""
        self.held: set[str] = set()
        """The lesson's cells that were held back when last run."""

    def objection(self, statements: Sequence[Statement]) -> StopReason | None:
        """Why these statements would show something that is not what it seems, if they would."""
        inputs = {name: it for name, it in self.provenance.inputs(statements).items() if it.variable}
        used = {variable for record in inputs.values() for variable, _ in record.versions}
        for variable in self.in_order(used & self.stopped.keys()):
            stop, source = self.stopped[variable]
            record = self.provenance.record_of(variable.name)
            if self.cells.shows(source) or not (record and self.cells.shows(record.source)):  # else undone
                return stop.passed_on(variable.name, self.namespace)
        changes = mixed(inputs.values())
        for record in inputs.values():
            if any(variable.cell in self.held for variable, _ in record.versions):
                changes |= self.provenance.changed(record)
        return self.out_of_date(inputs, used, changes) if changes else None

    def out_of_date(
        self, inputs: Mapping[str, Record], used: set[Variable], changes: set[Variable]
    ) -> StopReason:
        """The note that names each cell to run again."""
        earlier = {it.name: self.provenance.record_of(it.name) for it in self.in_order(used)}
        cells = list(self.cells.sources())
        names: dict[tuple[int, str], str] = {}
        for name, record in [*inputs.items(), *earlier.items()]:
            if record and self.provenance.changed(record) & changes:
                cell = record.variable.cell if record.variable else name
                names.setdefault((cells.index(cell) if cell in cells else len(cells), cell), name)
        old = code_list(name for _, name in sorted(names.items())) or "a variable that it uses"
        step = (
            "the cells that make them again, in that order"
            if len(names) > 1
            else "the cell that makes it again"
        )
        return StopReason(
            f"This cell needs {old}, made before `{self.in_order(changes)[0].name}` changed. "
            f"Run {step}, then this one."
        )

    def in_order(self, variables: set[Variable]) -> list[Variable]:
        """The variables from the top of the lesson down, and within a cell as they were first made."""
        places = {cell: place for place, cell in enumerate(self.cells.sources())}
        found = (it for it in self.provenance.latest if it in variables)
        return sorted(found, key=lambda it: places.get(it.cell, 0))

    def add(self, cell: str | None, run: CellRun, rest: Sequence[Statement], stop: StopReason | None) -> None:
        """Note a cell that was not held back. If it stopped, it left the statements `rest` undone."""
        self.held -= {cell}
        self.provenance.add(cell, run.source, run.done)
        made = {name for it in run.done for name in it.binds}
        self.stopped = {k: v for k, v in self.stopped.items() if k.cell != cell and k.name not in made}
        if stop:
            begun = unfinished_variables(run, rest, self.namespace)
            kept = made.union(*map(own_input, rest), *(it.binds for it in rest if it.is_definition))
            for name, record in self.provenance.records.items():
                if record.variable and (name in begun or record.variable.cell == cell and name not in kept):
                    self.stopped[record.variable] = stop, run.source


class ToDoHandler:
    """Shows a cell's expected errors as "to do" notes, and holds back a cell that would mislead."""

    def __init__(
        self,
        shell: Any,
        exercises: list[str],
        cells: LessonCells,
        in_lesson: Callable[[str], bool],
        show: Callable[[str], None],
    ) -> None:
        self.shell, self.exercises, self.in_lesson, self.show = shell, exercises, in_lesson, show
        self.history: History = shell.user_ns.setdefault(HISTORY, History(shell.user_ns, cells))
        self.waiting: dict[str, StopReason] = {}
        """What the cells that were stopped would have made."""
        self.cell: str | None = None
        """The running cell, if it is one of the lesson's."""
        self.stop: StopReason | None = None
        self.is_held = False
        for event, callback in {"pre_run_cell": self.before_cell, "post_run_cell": self.after_cell}.items():
            for earlier in list(shell.events.callbacks[event]):
                if isinstance(getattr(earlier, "__self__", None), ToDoHandler):
                    shell.events.unregister(event, earlier)
            shell.events.register(event, callback)
        shell.ast_transformers = [it for it in shell.ast_transformers if not isinstance(it, ToDoHandler)]
        shell.ast_transformers.append(self)
        shell.set_custom_exc(
            (NotImplementedError, NameError, CourseError), lambda shell, *error, **_: self.caught(*error)
        )

    def before_cell(self, info: Any) -> None:
        self.cell = self.history.cells.find(getattr(info, "cell_id", None), info.raw_cell)
        objection = self.history.objection(statements_in(info.raw_cell))
        self.is_held = bool(objection and self.cell)
        self.stop = objection if self.is_held else None
        if objection:
            self.show(
                objection.note if self.is_held else f"What follows may be out of date. {objection.note}"
            )

    def visit(self, code: ast.Module) -> ast.Module:
        """IPython calls this on code that is about to run. A held cell keeps its imports and definitions."""
        if self.is_held:
            code.body = [it for it in code.body if isinstance(it, (ast.Import, ast.ImportFrom, *SCOPES))]
        return code

    def caught(self, kind: type, error: BaseException, trace: TracebackType) -> None:
        self.stop = self.stop_for(error, trace)
        if self.stop:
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
        """Note what the cell made and failed to make, and forgive an expected error."""
        stop, is_held = self.stop, self.is_held
        self.stop, self.is_held = None, False
        if result is None:
            return
        namespace, history = self.shell.user_ns, self.history
        run = read_cell_run(result, namespace, None)
        statements = statements_in(LEADING_BLANK_LINES.sub("", run.source))
        if stop:
            result.error_in_exec = None
            unmade = (name for it in statements[0 if is_held else len(run.done) :] for name in it.binds)
            stop = replace(stop, causes=stop.causes or {name: namespace.get(name) for name in unmade})
            self.waiting |= {name: stop for it in statements for name in it.binds}
        elif run.error:
            stop = StopReason(f"{run.error}. Put that cell right, and run the cells from there.", True)
        if is_held and self.cell:
            history.provenance.add(self.cell, run.source, [it for it in run.done if it.is_definition])
            history.held.add(self.cell)
        else:
            history.add(self.cell, run, statements[len(run.done) :], stop)
