"""Each student's marks as they stand: the gradebook's scores, less what lateness costs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.common.errors import CourseError
from autograder.common.progress import track
from autograder.common.terminal import teach_command
from autograder.common.wording import counted
from autograder.teach.classroom import Plan
from autograder.teach.collect.records import Record, inputs_of, is_accepted, namesakes, students
from autograder.teach.collect.submitted import settled
from autograder.teach.collect.timeline import AFTER_CLOSE
from autograder.teach.deadlines import Lateness, calendar_of
from autograder.teach.grade.results import Graded, load_result
from autograder.teach.gradebook.database import Score, open_book
from autograder.teach.names import folded


@dataclass(frozen=True)
class Total:
    """All that a list of the class needs of one student."""

    record: Record
    earned: float = 0
    penalty: float = 0
    days_late: int = 0
    unmarked: int = 0
    attention: tuple[str, ...] = ()
    """Why there is no grade yet."""
    notes: tuple[str, ...] = ()
    undecided: bool = False
    """Whether it waits for an exercise that grading could not judge."""

    @property
    def points(self) -> float | None:
        return None if self.attention else round(self.earned - self.penalty, 2)


@dataclass(frozen=True)
class Marks:
    total: Total
    result: Graded
    scores: Mapping[str, Score]


def total_of(
    plan: Plan, record: Record, result: Graded, scores: Mapping[str, Score], late: Lateness
) -> Total:
    unscored = {name for name in plan.points if name not in scores or scores[name].points is None}
    by_hand = {name for name, it in scores.items() if it.by_hand}
    waiting = {
        lesson: {it.name for it in plan.parts(lesson) if it.points} - by_hand for lesson in plan.lessons
    }
    attention = [
        result.problems[it.name] for it in plan.lessons if it.name in result.problems and waiting[it]
    ]
    undecided = [it for name, it in result.undecided.items() if plan.points[name] and name not in by_hand]
    attention += undecided
    if not attention and unscored & set(plan.exercises):
        attention.append("The gradebook lacks scores. `teach grade --again` restores them.")
    if not is_accepted(plan, record):
        attention += record.doubts or [late.text] * (late.share is None)
    unmarked = [name for name in unscored if name in result.answers and name not in result.undecided]
    review = [name for name, it in scores.items() if it.to_review]
    notes = [late.text] if late.text and late.text not in attention else []
    notes += [it for it in (*record.doubts, *record.remarks) if it not in attention]
    notes += ["Canvas marks it as late."] if record.marked_late else []
    notes += [it.remark for it in scores.values() if it.remark]
    earned = sum(it.points or 0 for it in scores.values())
    return Total(
        record,
        earned=round(earned, 2),
        penalty=round(max(earned, 0) * (late.share or 0), 2),
        days_late=late.days,
        unmarked=len(unmarked) + len(review),
        attention=tuple(dict.fromkeys(attention)),
        notes=(*notes, *result.notes),
        undecided=bool(undecided),
    )


def is_current(plan: Plan, record: Record, result: Graded) -> bool:
    """Whether a result still holds. Accepting a student changes none in which everything was judged."""
    if result.inputs == inputs_of(plan, record):
        return True
    return not (result.problems or result.undecided) and result.inputs == inputs_of(plan, record, False)


def class_marks(plan: Plan, names: Sequence[str] | None = None) -> Iterator[Marks]:
    """One at a time, so that memory does not grow with the class. Brings the stored penalties up to date."""
    calendar, names = calendar_of(plan), names or students(plan)
    if not names:
        raise CourseError(
            f"Nothing has been collected for {plan.name}. Run `{teach_command('collect', plan.name)}`."
        )
    unclear = namesakes(plan)
    with open_book(plan, plan.released) as book:
        if not book.students():
            raise CourseError(f"Nothing has been graded yet. Run `{teach_command('grade', plan.name)}`.")
        for record in settled(plan, calendar, track(names, "Reading marks")):
            result, late = load_result(plan, record.student), calendar.lateness(record.aliases, record.time)
            if not result or not is_current(plan, record, result):
                cause = "Not graded as it now stands. The next `teach grade` grades it."
                yield Marks(Total(record, days_late=late.days, attention=(cause,)), Graded(), {})
                continue
            scores = book.scores(record.student)
            costs = {
                lesson.name: (late.share or 0) * sum(scores[it.name].points or 0 for it in plan.parts(lesson))
                for lesson in (plan.lessons if scores else ())
            }
            book.set_penalties(record.student, costs)
            total = total_of(plan, record, result, scores, late)
            if record.student in unclear:
                total = replace(total, attention=(*total.attention, unclear[record.student]))
            yield Marks(total, result, scores)


def warnings_for(plan: Plan, totals: Sequence[Total], whole_class: bool = True) -> Iterator[str]:
    """What stands between these totals and final grades."""
    for total in totals:
        if total.attention:
            yield f"Needs attention, so has no grade: {total.record.student}: {' '.join(total.attention)}"
    if any(it.attention and it.record.problems for it in totals):
        yield (
            f"For a hand-in that cannot be read, put a good notebook into submitted/STUDENT/{plan.name}/, or "
            "list the student under `accept` in course.yml, so that only what can be read counts."
        )
    if any(it.undecided for it in totals):
        yield (
            "For an exercise that could not be judged, install the package that it lacks and grade again, or "
            "mark that exercise by hand in Formgrader, or list the student under `accept` in course.yml."
        )
    if any(it.attention and it.record.doubts for it in totals):
        yield (
            "To count a hand-in that is in doubt, list the student under `accept` in course.yml. "
            "If its time is what is missing, give that under `handed_in`."
        )
    if any(it.attention and AFTER_CLOSE in it.record.doubts for it in totals):
        yield (
            "To count all that was collected since the close, run "
            f"`{teach_command('close', plan.name, '--reopen')}`, and close it again."
        )
    if any(it.attention and it.days_late and not (it.record.problems or it.undecided) for it in totals):
        yield "To count a late hand-in, give an extension, or list the student under `accept` in course.yml."
    if unmarked := sum(it.unmarked for it in totals):
        waiting = sum(it.unmarked > 0 for it in totals)
        yield (
            f"Not final: {counted(unmarked, 'answer')} still unmarked, from {counted(waiting, 'student')}. "
            "Run `jupyter lab` here, and choose Nbgrader > Formgrader > Manual Grading."
        )
    settings, known = plan.settings, {alias for it in totals for alias in it.record.aliases}
    for name in settings.students_named:
        if whole_class and folded(name) not in known:
            yield f"course.yml names the student {name}, but nothing was collected under that name."
    if settings.deadline and (untimed := sum(not it.record.time for it in totals)):
        yield f"No time is known for {counted(untimed, 'hand-in')}, so none of these has a late penalty."
        if any(it.record.lms.startswith("moodle:") and not it.record.time for it in totals):
            yield f"Moodle's worksheet has times: run `{teach_command('export', plan.name, 'SHEET.csv')}`."
