"""The plugin by which `nbgrader export` writes our totals."""

from pathlib import Path
from typing import Any

from nbgrader.plugins import CsvExportPlugin

from autograder.common.errors import CourseError
from autograder.showing.text import printable
from autograder.teach.classroom import open_classroom
from autograder.teach.collect.records import list_students
from autograder.teach.gradebook.totals import class_grades, grade_warnings


class Export(CsvExportPlugin):
    """nbgrader's table with our totals: its own has old penalties, and 0 for work that needs attention."""

    def export(self, gradebook: Any) -> None:
        try:
            totals = self.totals(gradebook)
        except CourseError as error:
            self.parent.fail("%s", error)
        super().export(gradebook)
        path, lines = Path(self.to or "grades.csv"), []
        # It quotes nothing, so only the fields on either side of the student's name can be told apart.
        for line in path.read_text(encoding="locale").splitlines():
            assignment, _, _, student, _ = line.split(",", 4)
            start, *scores, most = line.rsplit(",", 4)
            if ours := totals.get((assignment, student), scores):
                lines.append(",".join([start, *ours, most]) + "\n")
        path.write_text("".join(lines), encoding="locale")

    def totals(self, gradebook: Any) -> dict[tuple[str, str], list[str]]:
        """The score, the penalty and the total, by assignment and student. A dropped student has none."""
        classroom = open_classroom(Path(self.parent.coursedir.root))
        found: dict[tuple[str, str], list[str]] = {}
        graded = {it.name: [each.student_id for each in it.submissions] for it in gradebook.assignments}
        assignments = classroom.settings.assignments
        with classroom.locked():
            for name in sorted(assignments.keys() & map(str, self.assignment or assignments)):
                assignment = classroom.assignment(name)
                students = list_students(assignment)
                found |= {(name, it): [] for it in graded.get(name, ())}
                found |= {(name, it): ["", "", ""] for it in students}
                totals = (
                    [it.total for it in class_grades(assignment)] if students and graded.get(name) else []
                )
                for it in (it for it in totals if it.points is not None):
                    found[name, it.record.student] = [
                        str(float(x)) for x in (it.earned, it.penalty, it.points or 0)
                    ]
                for warning in grade_warnings(assignment, totals, whole_class=False):
                    self.log.warning("%s", printable(warning))
        gradebook.db.expire_all()
        return found
