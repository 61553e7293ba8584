"""A hand-in's written answers, as they are kept for the marker."""

from autograder.course import Lesson
from autograder.reading.build_stamp import Notebook
from autograder.reading.written_answers import written_answer
from autograder.teach.classroom import Assignment
from autograder.teach.report.pictures import inline_pictures, truncate

MAX_WRITTEN_CHARACTERS = 50_000


def written_answers(assignment: Assignment, lesson: Lesson, notebook: Notebook) -> dict[str, str]:
    given = assignment.given[lesson.name]
    cells = [
        it | {"source": inline_pictures(it)} if "attachments" in it and given.split(it)[1] else it
        for it in notebook.get("cells", [])
    ]
    return {
        it.name: truncate(written_answer(cells, given, it.name), MAX_WRITTEN_CHARACTERS)
        for it in lesson.questions
    }
