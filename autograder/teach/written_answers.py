"""A hand-in's written answers, as they are kept for the marker."""

from autograder.course import Lesson
from autograder.reading.stamp import Notebook
from autograder.reading.written import written_answer
from autograder.teach.classroom import Plan

MAX_WRITTEN_CHARACTERS = 50_000


def written_answers(plan: Plan, lesson: Lesson, notebook: Notebook) -> dict[str, str]:
    cells, given = notebook.get("cells", []), plan.released[lesson.name]["cells"]
    return {
        it.name: written_answer(cells, given, it.name)[:MAX_WRITTEN_CHARACTERS] for it in lesson.questions
    }
