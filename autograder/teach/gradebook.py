"""nbgrader's gradebook, through its own tables, in one session and one transaction a student."""

import json
import os
import re
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import bindparam, delete, select, text, update
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DatabaseError

from autograder.student.finding import Notebook
from autograder.teach.classroom import GRADEBOOK, Plan, cell_grade_id, grade_id
from autograder.teach.results import Graded
from autograder.teach.submissions import Record
from labkit.errors import CourseError

GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__
HANDED, NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
# nbgrader has no index for these, so that a query for one student would read the whole class.
INDEXED = {"grade": "notebook_id", "comment": "notebook_id", "submitted_notebook": "assignment_id"}


@dataclass(frozen=True)
class Score:
    """Of an exercise or a written question."""

    points: float | None
    """None while it waits for a person."""
    by_hand: bool
    to_review: bool
    """The answer or its verdict changed after it was marked by hand."""
    comment: str


def naive(moment: datetime | None) -> datetime | None:
    return moment and moment.astimezone(UTC).replace(tzinfo=None, microsecond=0)


def create_gradebook(path: Path, course: str) -> None:
    """Whole or not at all. nbgrader runs `alembic` for this, which may not be on the PATH."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    api.Gradebook(f"sqlite:///{draft}", course).close()
    draft.rename(path)


class Book:
    def __init__(self, plan: Plan, db: Any, assignment: api.Assignment) -> None:
        self.plan, self.db, self.assignment = plan, db, assignment.id
        self.notebooks = {it.name: it.id for it in assignment.notebooks}
        self.graded = {cell.name: cell.id for it in assignment.notebooks for cell in it.grade_cells}
        self.answered = {cell.name: cell.id for it in assignment.notebooks for cell in it.solution_cells}

    def students(self) -> set[str]:
        return set(
            self.db.scalars(select(HANDED.c.student_id).where(HANDED.c.assignment_id == self.assignment))
        )

    def notebooks_of(self, student: str) -> dict[str, str]:
        """The ids of a student's notebooks, by lesson."""
        theirs = (HANDED.c.student_id == student) & (HANDED.c.assignment_id == self.assignment)
        found = dict(
            self.db.execute(select(NOTEBOOKS.c.notebook_id, NOTEBOOKS.c.id).join(HANDED).where(theirs)).all()
        )
        return {name: found[id] for name, id in self.notebooks.items() if id in found}

    def enter(self, record: Record, result: Graded, changed: Collection[str]) -> None:
        """Set the automatic scores. Marks made by hand stay, and those on `changed` parts are flagged."""
        first, _, last = re.sub(r"[^\w .,-]", "", record.name if record.lms else "").rpartition(" ")
        student = {"id": record.student, "first_name": first or None, "last_name": last or None}
        self.db.execute(insert(api.Student.__table__).on_conflict_do_nothing(), student)
        row = {
            "assignment_id": self.assignment,
            "student_id": record.student,
            "timestamp": naive(record.time),
        }
        handed = self.db.scalar(
            upsert(HANDED, ["assignment_id", "student_id"], "timestamp").returning(HANDED.c.id), row
        )
        rows = [{"assignment_id": handed, "notebook_id": id} for id in self.notebooks.values()]
        self.db.execute(insert(NOTEBOOKS).on_conflict_do_nothing(), rows)
        theirs = self.notebooks_of(record.student)
        grades, comments = [], []
        for lesson in self.plan.lessons:
            for part in self.plan.parts(lesson):
                score, place = result.auto_score(part.name), {"notebook_id": theirs[lesson.name]}
                waits = score is None and part.points > 0
                grade = {"auto_score": score, "needs_manual_grade": waits, "changed": part.name in changed}
                grades.append(place | grade | {"cell_id": self.graded[grade_id(part)]})
                cell = self.answered[grade_id(part).replace("check-", "answer-", 1)]
                said = "No response." if result.answers.get(part.name) == "" else None
                comments.append(place | {"cell_id": cell, "auto_comment": said})
        waiting = text(
            "CASE WHEN manual_score IS NULL THEN excluded.needs_manual_grade "
            "ELSE needs_manual_grade OR :changed END"
        )
        if grades:
            self.db.execute(
                upsert(GRADES, ["cell_id", "notebook_id"], "auto_score", needs_manual_grade=waiting), grades
            )
            self.db.execute(upsert(COMMENTS, ["cell_id", "notebook_id"], "auto_comment"), comments)
        self.db.commit()

    def scores(self, student: str) -> dict[str, Score]:
        theirs = list(self.notebooks_of(student).values())
        names = {
            id: name.partition("-")[2] for cells in (self.graded, self.answered) for name, id in cells.items()
        }
        said = self.db.execute(select(COMMENTS).where(COMMENTS.c.notebook_id.in_(theirs)))
        comments = {names[it.cell_id]: it.manual_comment or "" for it in said}
        scores = {}
        for it in self.db.execute(select(GRADES).where(GRADES.c.notebook_id.in_(theirs))):
            name, by_hand = names[it.cell_id], it.manual_score is not None
            points = it.manual_score if by_hand else it.auto_score
            if points is None and not self.plan.points.get(name):
                points = 0
            points = None if points is None else points + (it.extra_credit or 0)
            scores[name] = Score(points, by_hand, by_hand and it.needs_manual_grade, comments.get(name, ""))
        return scores

    def set_penalties(self, student: str, by_lesson: Mapping[str, float]) -> None:
        """For Formgrader and `nbgrader export`."""
        rows = [
            {"row": id, "cost": by_lesson.get(name) or None}
            for name, id in self.notebooks_of(student).items()
        ]
        cost: Any = bindparam("cost")
        differs = (NOTEBOOKS.c.id == bindparam("row")) & NOTEBOOKS.c.late_submission_penalty.is_distinct_from(
            cost
        )
        self.db.execute(update(NOTEBOOKS).where(differs).values(late_submission_penalty=cost), rows)
        self.db.commit()


def upsert(table: Any, keys: list[str], column: str, **others: Any) -> Any:
    statement = insert(table)
    return statement.on_conflict_do_update(keys, set_={column: statement.excluded[column]} | others)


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


def describe_notebook(plan: Plan, db: Any, stored: api.Notebook, cells: list[dict[str, Any]]) -> None:
    """What `nbgrader generate_assignment` stores of a notebook's cells, but it may change after grading."""
    tagged = {cell_grade_id(it): it for it in cells if cell_grade_id(it).partition("-")[2] in plan.points}
    for model, flag, old in (
        (api.GradeCell, "grade", stored.grade_cells),
        (api.SolutionCell, "solution", stored.solution_cells),
        (api.SourceCell, "grade_id", stored.source_cells),
    ):
        known = {it.name: it for it in old}
        for name, cell in tagged.items():
            marks = cell["metadata"]["nbgrader"]
            if not marks[flag]:
                continue
            row = known.pop(name, None) or model(name=name, notebook=stored)
            db.add(row)
            if model is api.GradeCell:
                row.max_score, row.cell_type = plan.points[name.partition("-")[2]], cell["cell_type"]
            elif model is api.SourceCell:
                row.cell_type, row.source = cell["cell_type"], cell["source"]
                row.locked, row.checksum = marks["locked"], marks.get("checksum")
        drop_cells(db, known.values())


def describe(plan: Plan, db: Any, notebooks: Mapping[str, Notebook]) -> api.Assignment:
    with db.no_autoflush:
        assignment = db.query(api.Assignment).filter_by(name=plan.name).first()
        assignment = assignment or api.Assignment(plan.name, course_id=plan.classroom.settings.name)
        assignment.duedate = naive(plan.settings.deadline)
        db.add(assignment)
        known = {it.name: it for it in assignment.notebooks}
        for name, notebook in notebooks.items():
            stored = known.pop(name, None) or api.Notebook(name=name, assignment=assignment)
            stored.kernelspec = json.dumps(notebook["metadata"].get("kernelspec", {}))
            db.add(stored)
            describe_notebook(plan, db, stored, notebook["cells"])
        for stored in known.values():
            describe_notebook(plan, db, stored, [])
            db.execute(delete(NOTEBOOKS).where(NOTEBOOKS.c.notebook_id == stored.id))
            db.delete(stored)
    db.commit()
    return assignment


@contextmanager
def open_book(plan: Plan, notebooks: Mapping[str, Notebook]) -> Iterator[Book]:
    """The gradebook, with the assignment's cells, points and deadline brought up to date."""
    path, course = plan.root / GRADEBOOK, plan.classroom.settings.name
    if not path.exists():
        create_gradebook(path, course)
    try:
        with api.Gradebook(f"sqlite:///{path}", course) as gradebook:
            for table, column in INDEXED.items():
                gradebook.db.execute(
                    text(f"CREATE INDEX IF NOT EXISTS {table}_by_{column} ON {table} ({column})")
                )
            yield Book(plan, gradebook.db, describe(plan, gradebook.db, notebooks))
    except DatabaseError as error:
        raise CourseError(
            f"{path} cannot be used: {error.orig}. Nothing marked so far was changed."
        ) from None
