"""What a class's nbgrader_config.py plugs into nbgrader, so that its commands and buttons run ours."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter
from nbgrader.converters import NbGraderException
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor

from autograder.common.errors import CourseError
from autograder.common.terminal import teach_command
from autograder.showing.text import printable
from autograder.teach.classroom import Assignment, open_classroom
from autograder.teach.collect.records import list_students, load_record
from autograder.teach.collect.submitted import sync_submitted
from autograder.teach.deadlines import load_deadlines
from autograder.teach.grade.autograded import autograded_notebook
from autograder.teach.grade.results import load_result
from autograder.teach.gradebook.totals import class_grades, grade_warnings
from autograder.teach.release.history import archive_release
from autograder.teach.release.secrecy import secret_references
from autograder.teach.report.feedback import page_file


def run_teach_command(app: Any, *args: str) -> None:
    """In a process of its own: Formgrader's server lives long, and must not hold torch or old checks."""
    command = [sys.executable, "-P", "-m", "autograder", "teach", *args]
    with subprocess.Popen(
        command,
        cwd=app.coursedir.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        last = ""
        for last in filter(None, map(str.strip, process.stdout or ())):
            app.log.info("%s", last)
    if process.returncode:
        raise CourseError(last)


@contextmanager
def reraise_as(kind: type[Exception], app: Any) -> Iterator[None]:
    """nbgrader's commands end without a traceback only on their own errors."""
    try:
        yield
    except CourseError as error:
        app.log.error("%s", error)
        raise kind(str(error)) from None


def keep_generated(assignment: str, student: str, notebooks: list[str]) -> None:
    """nbgrader's Generate makes a release too, from the notebooks in source/."""
    folder = Path(notebooks[0]).parent
    archive_release(folder.parents[1], folder.name)


class Collect(ExchangeCollect):
    """nbgrader's own follows links in a submission, and deletes the one that it replaces."""

    def start(self) -> None:
        with reraise_as(ExchangeError, self):
            run_teach_command(self, "collect", self.coursedir.assignment_id)


def take_in(assignment: str, student: str, notebooks: list[str]) -> None:
    """Runs before nbgrader reads a student's notebooks, because it fails on renamed or damaged ones."""
    folder = Path(notebooks[0]).parent
    opened = open_classroom(folder.parents[2]).assignment(folder.name)
    with opened.classroom.locked():
        sync_submitted(opened, load_record(opened, folder.parent.name), load_deadlines(opened))
    notebooks[:] = [str(it) for it in sorted(folder.glob("*.ipynb"))]


class Grade(NbGraderPreprocessor):
    """Stands in for all of nbgrader's steps. The first notebook of a run has everybody in that run graded."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        converter, asked = self.parent.parent, resources["nbgrader"]
        assignment = open_classroom(Path(converter.coursedir.root)).assignment(asked["assignment"])
        done = vars(converter).setdefault("gpt_course_graded", set())
        if assignment.name not in done:
            student = converter.coursedir.student_id
            only = [f"--student={student}"] if student == asked["student"] else []
            run_teach_command(converter, "grade", assignment.name, *only)
            done.add(assignment.name)
        result = load_result(assignment, asked["student"])
        if not result:
            raise CourseError(
                f"{asked['student']} was not graded. Run `{teach_command('grade', assignment.name)}`."
            )
        lesson = assignment.course.lesson(asked["notebook"])
        notebook = autograded_notebook(assignment, lesson, result, secret_references(assignment))
        return nbformat.from_dict(notebook), resources


def run_feedback(app: Any, name: str, *options: str) -> Assignment:
    """For the students whom nbgrader was asked about."""
    assignment = open_classroom(Path(app.coursedir.root)).assignment(name)
    pattern, excluded = app.coursedir.student_id or "*", app.coursedir.student_id_exclude.split(",")
    everybody = list_students(assignment)
    chosen = [it for it in everybody if fnmatchcase(it, pattern) and it not in excluded]
    if everybody and not chosen:
        raise CourseError(f"Nothing was collected from {pattern} for {name}.")
    run_teach_command(
        app, "feedback", name, *options, *(f"--student={it}" for it in chosen if chosen != everybody)
    )
    return assignment


class Feedback(Exporter):
    """Generate Feedback: has our pages written, and gives nbgrader the student's for each notebook."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.file_extension = ".html"
        converter: Any = self.parent
        converter.force = True  # nbgrader would keep a page from before a new mark or extension
        with reraise_as(NbGraderException, converter):
            names = sorted({Path(it).name for it in converter.assignments})
            self.assignments = {it: run_feedback(converter, it) for it in names}

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        asked = resources["nbgrader"]
        page = page_file(self.assignments[asked["assignment"]], asked["student"])
        return page.read_text(encoding="utf-8"), resources | {"output_extension": self.file_extension}


class ReleaseFeedback(ExchangeReleaseFeedback):
    """The pages are written anew, so that they have the marks and extensions of this moment."""

    def start(self) -> None:
        with reraise_as(ExchangeError, self):
            run_feedback(self, self.coursedir.assignment_id, "--publish")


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
            lines.append(",".join([start, *totals.get((assignment, student), scores), most]) + "\n")
        path.write_text("".join(lines), encoding="locale")

    def totals(self, gradebook: Any) -> dict[tuple[str, str], list[str]]:
        """The score, the penalty and the total, by assignment and student."""
        classroom = open_classroom(Path(self.parent.coursedir.root))
        found: dict[tuple[str, str], list[str]] = {}
        graded = {it.name for it in gradebook.assignments if it.num_submissions}
        assignments = classroom.settings.assignments
        with classroom.locked():
            for name in sorted(assignments.keys() & map(str, self.assignment or assignments)):
                assignment = classroom.assignment(name)
                found |= {(name, it): ["", "", ""] for it in list_students(assignment)}
                totals = [it.total for it in class_grades(assignment)] if name in graded else []
                for it in (it for it in totals if it.points is not None):
                    found[name, it.record.student] = [
                        str(float(x)) for x in (it.earned, it.penalty, it.points or 0)
                    ]
                for warning in grade_warnings(assignment, totals, whole_class=False):
                    self.log.warning("%s", printable(warning))
        gradebook.db.expire_all()
        return found
