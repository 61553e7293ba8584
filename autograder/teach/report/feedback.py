"""`teach feedback`: one page for each student, which needs nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from autograder.authoring.library import Library
from autograder.common.errors import CourseError
from autograder.common.files import write_whole
from autograder.common.wording import counted
from autograder.reading.written import tag_of
from autograder.teach.classroom import Plan
from autograder.teach.deadlines import calendar_of
from autograder.teach.grade.withholding import for_student
from autograder.teach.gradebook.totals import class_marks, warnings_for
from autograder.teach.lms import exchange
from autograder.teach.release.secrecy import secret_references
from autograder.teach.report.markdown import typeset
from autograder.teach.report.pictures import with_pictures
from autograder.teach.templating import render

HEADING = re.compile(r"\A### Question\s+\*[^*\n]+\*\s+")


def question_texts(plan: Plan) -> dict[str, str]:
    """Without the heading and points that the build puts above each."""
    return {
        tag_of(cell).removeprefix("written-"): HEADING.sub("", with_pictures(before))
        for notebook in plan.released.values()
        for before, cell in zip(notebook["cells"], notebook["cells"][1:])
        if tag_of(cell).startswith("written-")
    }


def model_answers(plan: Plan) -> dict[str, Markup]:
    library = Library(plan.course)
    names = [it.name for lesson in plan.lessons for it in lesson.questions]
    return {name: typeset(library.notes(name).model_answer) for name in names}


def page_file(plan: Plan, student: str) -> Path:
    return plan.root / "feedback" / plan.name / f"{student}.html"


def write_feedback(plan: Plan, publish: bool, students: Sequence[str] | None = None) -> Iterator[str]:
    """Yields what to tell the instructor."""
    if publish and not plan.classroom.exchange:
        raise CourseError("course.yml sets no `exchange`. Leave out --publish, and send the pages yourself.")
    questions = {name: typeset(text) for name, text in question_texts(plan).items()}
    models = model_answers(plan) if calendar_of(plan).is_closed else {}
    secret = secret_references(plan)
    totals, unpublished, shortened = [], [], 0
    for marks in class_marks(plan, students):
        totals.append(total := marks.total)
        result = for_student(plan.course, marks.result, secret)
        shortened += result.verdicts != marks.result.verdicts
        page = render(
            "feedback.html",
            plan=plan,
            marks=replace(marks, result=result),
            questions=questions,
            models=models,
        )
        student = total.record.student
        # Generate Feedback leaves copies where nbgrader keeps its own, which must not fall behind.
        copies = (plan.folder("feedback", student) / f"{it.name}.html" for it in plan.lessons)
        for path in (page_file(plan, student), *filter(Path.exists, copies)):
            write_whole(path, page)
        if publish and not exchange.publish_feedback(plan, total.record, page):
            unpublished.append(student)
    yield from warnings_for(plan, totals, whole_class=not students)
    if shortened:
        still_open = " and ".join(dict.fromkeys(secret.values()))
        yield (
            f"On {counted(shortened, 'page')}, the output of an answer is left out, because it ran beside "
            f"solutions that can still earn points. To show it, close {still_open} and run this again."
        )
    yield f"Wrote {counted(len(totals), 'page')} to feedback/{plan.name}/."
    if publish:
        yield f"Published {len(totals) - len(unpublished)} of them to the exchange."
    if unpublished:
        yield f"These did not submit there, so send them their pages yourself: {', '.join(unpublished)}."
