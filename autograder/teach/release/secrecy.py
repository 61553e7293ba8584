"""Which references are still worth points to somebody, and so must not reach a student."""

from autograder.course import Lesson
from autograder.teach.classroom import Assignment
from autograder.teach.deadlines import load_deadlines


def open_assignments(assignment: Assignment, releasing: bool) -> list[Assignment]:
    """The assignments up to this one that can still be handed in. One that is being released always can."""
    assignments = [
        assignment.classroom.assignment(name) for name in assignment.classroom.settings.assignments
    ]
    assignments = [it for it in assignments if it.lessons[0] in assignment.course.lessons]
    return [
        it
        for it in assignments
        if (releasing and it.name == assignment.name) or not load_deadlines(it).is_closed
    ]


def secret_references(assignment: Assignment, releasing: bool = False) -> dict[str, str]:
    """The exercises whose references are secret, each with the open assignment that it is in."""
    return {name: it.name for it in open_assignments(assignment, releasing) for name in it.exercises}


def earlier_open_lessons(assignment: Assignment) -> dict[Lesson, str]:
    """The earlier lessons whose references this release must leave out, each with its assignment."""
    others = [it for it in open_assignments(assignment, releasing=True) if it.name != assignment.name]
    return {lesson: it.name for it in others for lesson in it.lessons if lesson in assignment.course.lessons}
