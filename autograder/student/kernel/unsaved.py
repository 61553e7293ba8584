"""Warning a student whose kernel holds other code for an answer than the saved notebook does."""

import os
import time
from collections.abc import Collection
from functools import partial

from autograder.course import Course
from autograder.reading.answers import Answer, Work
from autograder.reading.cells import notebook_cells
from autograder.reading.own_files import python_files
from autograder.reading.statements import statements_in
from autograder.student.kernel.cell_runs import defined_names, normalized_code
from autograder.student.kernel.open_notebook import AUTOSAVE, Cells, OpenNotebook

USUAL_AUTOSAVE_SECONDS = 120


def code_of(answer: Answer) -> set[str]:
    return {
        normalized_code(it) for _, source in answer.pieces for it in statements_in(source) if not it.is_import
    }


class AnswerComparison:
    """The answer that a kernel last ran, beside the one that its notebook holds or soon will."""

    def __init__(self, notebook: OpenNotebook, course: Course, name: str, exercises: Collection[str]) -> None:
        self.notebook, self.course, self.name = notebook, course, name
        needs = [it for it in notebook.needs(name, exercises) if it in notebook.binders]
        self.live = {
            normalized_code(it) for needed in needs for it in notebook.statements(needed) if not it.is_import
        }
        self.unsaved = [run for run in notebook.unsaved() if any(notebook.binders[it] is run for it in needs)]

    def readings(self, cells: Cells) -> list[Answer]:
        """The ways in which later lessons and grading would read the answer from these cells."""
        name, course, path = self.name, self.course, self.notebook.path
        work = Work(notebook_cells({"cells": cells}), partial(python_files, path.parent) if path else dict)
        return work.answers(name, course.before(name), course.lesson_of(name).names)

    def has_run(self, answer: Answer) -> bool:
        return not answer.broken and (answer.blank or code_of(answer) <= self.notebook.done)

    def is_in(self, cells: Cells) -> bool:
        readings = (it for it in self.readings(cells) if it.has_scratch or self.has_run(it))
        return any(self.live <= code_of(it) for it in readings)

    def note(self) -> str:
        """A warning, unless the notebook holds this answer or the next autosave will see to it."""
        notebook, saved = self.notebook, self.notebook.saved()
        if not saved or not self.live or all(it.is_blank for it in notebook.statements(self.name)):
            return ""
        ids = {it["id"] for it in saved} - {None}
        is_placed = all(run.id in ids for run in self.unsaved)
        if is_placed and not self.is_in(notebook.cells()):
            if self.definitions() > 1:
                return (
                    f"The saved notebook defines `{self.name}` more than once. Later lessons use the lowest "
                    "one, which is not what you last ran. Keep only the one that you mean, and run it."
                )
            if all(map(self.has_run, self.readings(notebook.cells())[:1])):
                return (
                    "This version is not in the saved notebook yet, and later lessons and grading use what "
                    "is saved. See that the cell holds the code that you mean, run it, and save (Ctrl+S)."
                )
            return (
                "The saved notebook holds other code than you last ran, and it is what later lessons and "
                "grading use. Run any cell that you have edited, and check again."
            )
        patience = 30 + float(os.environ.get(AUTOSAVE, USUAL_AUTOSAVE_SECONDS))
        is_overdue = any(time.time() - run.ended > patience for run in self.unsaved)
        if is_overdue and not self.is_in(saved):
            return "This answer has not been saved, so later lessons and grading lack it. Save (Ctrl+S)."
        return ""

    def definitions(self) -> int:
        """How many definitions of the exercise the notebook holds, other than blanks."""
        count = 0
        for source in (cell["source"] for cell in self.notebook.code()):
            parsed = statements_in(source)
            count += sum(self.name in it.binds and not it.is_blank for it in parsed)
            count += not parsed and self.name in defined_names(source)
        return count
