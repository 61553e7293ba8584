"""nbgrader's `source/` notebooks, with solutions between markers, and the students' copies of them."""

import copy
import re
import shutil
from datetime import UTC, datetime
from typing import Any

import nbformat
from nbgrader.preprocessors import ClearOutput, ClearSolutions, ComputeChecksums, LockCells

from autograder.authoring.blanks import blank_cell, leave_blank, solved_cell
from autograder.authoring.build import build_notebook, cell, notebook_text
from autograder.authoring.library import Library
from autograder.common.errors import CourseError
from autograder.common.files import write_atomically
from autograder.course import Lesson
from autograder.reading.answers import PRELUDE
from autograder.reading.build_stamp import Notebook, read_stamp
from autograder.reading.cells import parse_notebook
from autograder.reading.written_answers import tag_of
from autograder.teach.classroom import Assignment, grade_id
from autograder.teach.digests import digest

END = "end_of_the_solution"


def solution_cell(library: Library, name: str) -> str:
    """The reference, such that nbgrader's clearing leaves the blank: its helpers move between the markers."""
    shown = blank_cell(library, name) + PRELUDE
    hidden = [
        source
        for _, source in library.reference(name).pieces
        if source not in shown
        and not re.match(rf"(@.*\n)*(def|class) {name}\b|from __future__", source)
        and not re.fullmatch(r"from torch import (Tensor|nn|, )+", source)
    ]
    # The closing marker is a statement at first, because a comment after the last one would be dropped.
    marked = blank_cell(library, name, lambda body: "\n".join(["### BEGIN SOLUTION", *hidden, body, END]))
    return marked.replace(END, "### END SOLUTION")


def cells_digest(notebook: Notebook) -> str:
    return digest(
        [(it["source"], it["metadata"].get("nbgrader", {}).get("points")) for it in notebook["cells"]]
    )


def source_notebook(assignment: Assignment, lesson: Lesson, terms: str) -> Notebook:
    given = assignment.settings.leave_out
    notebook = build_notebook(
        assignment.course,
        lesson,
        lambda library, name: (solved_cell if name in given else solution_cell)(library, name),
        self_study=False,
    )
    library, cells = Library(assignment.course), []
    for it in notebook["cells"]:
        kind, _, name = it["id"].partition("-")
        if kind == "written":
            it["source"] = library.notes(name).model_answer or it["source"]
        elif it["id"] == "set-up":
            it["source"] = re.sub(r"(?m)^#.*%pip install.*\n", "", it["source"])
        elif kind == "answer" and name in given:
            it = cell("code", f"# Done for you: just run this cell.\n{it['source']}", it["id"])
        cells += [it] * (kind != "check" or name not in given)
    note = f"**Assignment `{assignment.name}`.** {terms} To hand in, see `README.md` in this folder."
    notebook["cells"] = [cells[0], cell("markdown", note, "assignment"), *cells[1:]]
    notebook["metadata"]["gpt_course"]["text"] = cells_digest(notebook)
    return notebook


def refresh_source(assignment: Assignment, lesson: Lesson, terms: str) -> tuple[Notebook, str]:
    """The lesson in source/, and a remark. An instructor's edits stand until the lesson must be rebuilt."""
    path, fresh = assignment.folder("source") / lesson.filename, source_notebook(assignment, lesson, terms)
    remark = ""
    if path.exists():
        found = parse_notebook(path.read_bytes(), str(path))
        built_as = read_stamp(found).get("text")
        if built_as == read_stamp(fresh)["text"]:
            return found, ""
        if built_as != cells_digest(found):
            backup = assignment.root / "backups" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{lesson.filename}"
            backup.parent.mkdir(exist_ok=True)
            shutil.copy2(path, backup)
            remark = f"{lesson.filename} had to be rebuilt. Your edited copy is backups/{backup.name}."
    write_atomically(path, notebook_text(fresh))
    return fresh, remark


def student_notebook(assignment: Assignment, lesson: Lesson, source: Notebook) -> Notebook:
    """What `nbgrader generate_assignment` makes of a source notebook."""
    graded = {tag_of(it) for it in source["cells"] if it["metadata"].get("nbgrader", {}).get("grade")}
    if differing := graded ^ {grade_id(it) for it in assignment.parts(lesson)}:
        raise CourseError(
            f"In source/{assignment.name}/{lesson.filename}, "
            f"the graded cell {min(differing)} is new or gone. "
            "Choose exercises in course.yml instead, and undo that edit or delete the notebook."
        )
    notebook: Any = nbformat.from_dict(copy.deepcopy(source))
    clearing = ClearSolutions(code_stub={"python": leave_blank("")})
    try:
        for step in (LockCells(), clearing, ClearOutput(), ComputeChecksums()):
            notebook, _ = step.preprocess(notebook, {})
    except RuntimeError as error:
        raise CourseError(f"source/{assignment.name}/{lesson.filename}: {error}") from None
    return notebook
