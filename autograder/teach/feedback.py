"""`teach feedback`: one page for each student, which needs nothing else."""

from collections.abc import Iterator

from autograder.authoring.library import Library
from autograder.files import write_whole
from autograder.teach import exchange
from autograder.teach.chores import counted
from autograder.teach.classroom import Plan, cell_grade_id
from autograder.teach.deadlines import calendar_of
from autograder.teach.marks import class_marks, warnings_for
from autograder.teach.submissions import EXCHANGE_SECRET
from autograder.teach.templating import render
from autograder.teach.typesetting import typeset


def question_texts(plan: Plan) -> dict[str, str]:
    """Without the heading and points that the build puts above each."""
    return {
        cell_grade_id(cell).removeprefix("written-"): before["source"].split("\n\n", 2)[-1]
        for notebook in plan.released.values()
        for before, cell in zip(notebook["cells"], notebook["cells"][1:])
        if cell_grade_id(cell).startswith("written-")
    }


def write_feedback(plan: Plan, publish: bool) -> Iterator[str]:
    """Yields what to tell the instructor."""
    if publish:
        exchange.course_folder(plan)
    questions = {name: typeset(text) for name, text in question_texts(plan).items()}
    library = Library(plan.course)
    is_closed = calendar_of(plan).is_closed
    models = {
        name: typeset(library.notes(name).model_answer)
        for name in questions
        if is_closed and name in plan.points
    }
    totals, published = [], 0
    for marks in class_marks(plan, "Writing feedback"):
        totals.append(total := marks.total)
        page = render("feedback.html", plan=plan, questions=questions, models=models, **vars(marks))
        write_whole(plan.root / "feedback" / plan.name / f"{total.record.student}.html", page)
        secret = plan.folder("submitted", total.record.student) / EXCHANGE_SECRET
        if publish and secret.exists():
            exchange.publish_feedback(plan, secret.read_text(encoding="utf-8", errors="replace"), page)
            published += 1
    yield from warnings_for(plan, totals)
    yield f"Wrote {counted(len(totals), 'page')} to feedback/{plan.name}/."
    if publish:
        yield f"Published {published} of them to the exchange: those of the students who submitted there."
