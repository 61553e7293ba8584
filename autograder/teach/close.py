"""`teach close`: taking no more hand-ins, and undoing that. Both yield what to tell the instructor."""

from collections.abc import Iterator
from datetime import UTC, datetime

from autograder.common.files import write_whole
from autograder.common.progress import track
from autograder.teach.classroom import Plan
from autograder.teach.collect.records import students
from autograder.teach.collect.submitted import settled
from autograder.teach.deadlines import calendar_of, closed_file
from autograder.teach.times import show_moment, timestamp_text


def close(plan: Plan) -> Iterator[str]:
    calendar, now = calendar_of(plan), datetime.now(UTC)
    # What lies in submitted/ already came before the close, and is put on record as such.
    for _ in settled(plan, calendar, track(students(plan), "Reading hand-ins")):
        pass
    write_whole(closed_file(plan), timestamp_text(calendar.closed or now))
    for name, moment in {"the class": plan.settings.deadline, **calendar.extensions}.items():
        if moment and moment > now:
            yield f"It was not due for {name} until {show_moment(moment)}. To undo this, add --reopen."
    yield (
        f"Closed {plan.name}. Close it in your LMS too: later releases will now hold its solutions, "
        "and feedback its model answers."
    )


def reopen(plan: Plan) -> Iterator[str]:
    was_closed = calendar_of(plan).is_closed
    closed_file(plan).unlink(missing_ok=True)
    if calendar_of(plan).is_closed:
        yield f"{plan.name} is still past its cut-off. Move its deadline in course.yml."
    elif was_closed:
        yield f"{plan.name} is open. Releases and feedback made while it was closed may hold its solutions."
    else:
        yield f"{plan.name} was not closed, so nothing was changed."
