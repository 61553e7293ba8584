"""Which references are still worth points to somebody, and so must not reach a student."""

from autograder.course import Lesson
from autograder.teach.classroom import Plan
from autograder.teach.deadlines import calendar_of


def open_assignments(plan: Plan, releasing: bool) -> list[Plan]:
    """Those, up to this one, that can still be handed in. One that is being released always can."""
    plans = [plan.classroom.plan(name) for name in plan.classroom.settings.assignments]
    plans = [it for it in plans if it.lessons[0] in plan.course.lessons]
    return [it for it in plans if (releasing and it.name == plan.name) or not calendar_of(it).is_closed]


def secret_references(plan: Plan, releasing: bool = False) -> dict[str, str]:
    """The exercises, each with the assignment that keeps it secret."""
    return {name: it.name for it in open_assignments(plan, releasing) for name in it.exercises}


def earlier_open_lessons(plan: Plan) -> dict[Lesson, str]:
    """Those for which a release of this assignment has no stand-ins, each with its assignment."""
    others = [it for it in open_assignments(plan, releasing=True) if it.name != plan.name]
    return {lesson: it.name for it in others for lesson in it.lessons if lesson in plan.course.lessons}
