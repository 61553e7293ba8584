"""Entering an assignment's notebooks, cells, points and deadline in the gradebook, even after grading."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from nbgrader import api
from sqlalchemy import delete, select

from autograder.common.errors import CourseError
from autograder.reading.build_stamp import Notebook
from autograder.reading.written_answers import tag_of
from autograder.teach.classroom import Assignment
from autograder.teach.gradebook.maxima import GRADES, NOTEBOOKS, set_max_points
from autograder.teach.times import naive_utc

COMMENTS = api.Comment.__table__


def drop_cells(db: Any, cells: Collection[Any]) -> None:
    for cell in cells:
        for table, columns in ((GRADES, ("manual_score", "extra_credit")), (COMMENTS, ("manual_comment",))):
            for column in columns:
                if db.scalar(
                    select(table.c.id).where(table.c.cell_id == cell.id, table.c[column].is_not(None))
                ):
                    raise CourseError(
                        f"{cell.name.partition('-')[2]} has marks or comments made by hand, "
                        "which taking it out would lose. Put it back in course.yml, with 0 points."
                    )
            db.execute(delete(table).where(table.c.cell_id == cell.id))
        db.delete(cell)


def sync_notebook(assignment: Assignment, db: Any, stored: api.Notebook, cells: list[dict[str, Any]]) -> None:
    """What `nbgrader generate_assignment` stores of a notebook's cells, but it may change after grading."""
    tagged = {tag_of(it): it for it in cells if tag_of(it).partition("-")[2] in assignment.points}
    for model, flag, old in (
        (api.GradeCell, "grade", stored.grade_cells),
        (api.SolutionCell, "solution", stored.solution_cells),
        (api.SourceCell, "grade_id", stored.source_cells),
    ):
        known = {it.name: it for it in old}
        for name, cell in tagged.items():
            grading_data = cell["metadata"]["nbgrader"]
            if not grading_data[flag]:
                continue
            row = known.pop(name, None) or model(name=name, notebook=stored)
            db.add(row)
            if model is api.GradeCell:
                row.cell_type = cell["cell_type"]
                set_max_points(assignment, db, row, name.partition("-")[2])
            elif model is api.SourceCell:
                row.cell_type, row.source = cell["cell_type"], cell["source"]
                row.locked, row.checksum = grading_data["locked"], grading_data.get("checksum")
        drop_cells(db, known.values())


def sync_assignment(assignment: Assignment, db: Any, notebooks: Mapping[str, Notebook]) -> api.Assignment:
    with db.no_autoflush:
        stored_assignment = db.query(api.Assignment).filter_by(name=assignment.name).first()
        stored_assignment = stored_assignment or api.Assignment(
            assignment.name, course_id=assignment.classroom.settings.name
        )
        stored_assignment.duedate = naive_utc(assignment.settings.deadline)
        db.add(stored_assignment)
        known = {it.name: it for it in stored_assignment.notebooks}
        for name, notebook in notebooks.items():
            stored = known.pop(name, None) or api.Notebook(name=name, assignment=stored_assignment)
            stored.kernelspec = json.dumps(notebook["metadata"].get("kernelspec", {}))
            db.add(stored)
            sync_notebook(assignment, db, stored, notebook["cells"])
        for stored in known.values():
            sync_notebook(assignment, db, stored, [])
            db.execute(delete(NOTEBOOKS).where(NOTEBOOKS.c.notebook_id == stored.id))
            db.delete(stored)
    db.commit()
    return stored_assignment
