"""The plugins by which nbgrader's Generate Feedback and Release Feedback use our pages."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import NbGraderException
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeReleaseFeedback

from autograder.common.errors import CourseError
from autograder.teach.classroom import Assignment, open_classroom
from autograder.teach.collect.records import list_students
from autograder.teach.lms.nbgrader_commands import reraise_as, run_teach_command
from autograder.teach.report.feedback import page_file


def run_feedback(app: Any, name: str, *options: str) -> Assignment:
    """Run `teach feedback` for the students whom nbgrader was asked about."""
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
        # That has removed the notebooks of students who were dropped.
        converter.assignments = {it: its for it, its in converter.assignments.items() if Path(it).is_dir()}

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        asked = resources["nbgrader"]
        page = page_file(self.assignments[asked["assignment"]], asked["student"])
        return page.read_text(encoding="utf-8"), resources | {"output_extension": self.file_extension}


class ReleaseFeedback(ExchangeReleaseFeedback):
    """Release Feedback: writes the pages anew, so that they have the latest marks and extensions."""

    def start(self) -> None:
        with reraise_as(ExchangeError, self):
            run_feedback(self, self.coursedir.assignment_id, "--publish")
