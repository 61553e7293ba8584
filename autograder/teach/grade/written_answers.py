"""A hand-in's written answers, as they are kept for the marker."""

from autograder.course import Lesson
from autograder.reading.stamp import Notebook
from autograder.reading.written import written_answer
from autograder.teach.classroom import Plan
from autograder.teach.report.pictures import shortened, with_pictures

MAX_WRITTEN_CHARACTERS = 50_000


def written_answers(plan: Plan, lesson: Lesson, notebook: Notebook) -> dict[str, str]:
    given = plan.given[lesson.name]
    cells = [
        it | {"source": with_pictures(it)} if "attachments" in it and given.split(it)[1] else it
        for it in notebook.get("cells", [])
    ]
    return {
        it.name: shortened(written_answer(cells, given, it.name), MAX_WRITTEN_CHARACTERS)
        for it in lesson.questions
    }
