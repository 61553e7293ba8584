"""What Moodle's worksheets have said of each hand-in, kept in statuses/, and the time that it implies."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from autograder.common.errors import CourseError
from autograder.common.files import write_atomically
from autograder.course import StrictModel
from autograder.teach.classroom import Assignment

State = Literal["submitted", "draft", "reopened", "absent"]
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
FURTHEST_EAST, FURTHEST_WEST = 14 * HOUR, -12 * HOUR


class MoodleStatus(StrictModel):
    """One row of a worksheet. Its times are on the clock of whoever downloaded it, in a zone not given."""

    state: State = "submitted"
    modified: datetime | None = None
    late: timedelta | None = None
    """How long after Moodle's own due date, or the extension, it came. From a day on, in whole hours."""
    extension: datetime | None = None

    def possible_times(self, deadline: datetime | None, zone: tzinfo | None) -> list[datetime]:
        """When it may have been handed in, the likeliest first. `zone` is Moodle's, if it is known."""
        if not self.modified:
            due = self.extended_to(deadline, zone) or deadline
            return [due.astimezone(UTC) + self.late] if due and self.late else []
        shown = self.modified.replace(tzinfo=clock_zone(deadline, zone)).astimezone(UTC)
        if due := self.extended_to(deadline, zone):
            return [max(shown, due.astimezone(UTC) + self.late) if self.late else shown]
        anywhere = [self.modified.replace(tzinfo=UTC) - it for it in (FURTHEST_EAST, FURTHEST_WEST)]
        if not deadline:
            return [shown] if zone else [shown, *anywhere]
        # Moodle's verdict needs no zone, and holds if its due date is the deadline.
        told = deadline.astimezone(UTC) + self.late if self.late else min(shown, deadline.astimezone(UTC))
        if self.late and self.late >= DAY:
            told += max((shown - told + MINUTE) % HOUR - MINUTE, timedelta())
        if abs(shown - told) < MINUTE:
            return [told]
        if zone:
            return [shown]
        if not anywhere[0] - MINUTE <= told <= anywhere[1] + MINUTE:
            return [shown, told, *anywhere]
        # A deadline in UTC says nothing of the instructor's clock. One in a named place does.
        return [told] if deadline.tzname() == "UTC" else [shown, told]

    def extended_to(self, deadline: datetime | None, zone: tzinfo | None) -> datetime | None:
        return self.extension and self.extension.replace(tzinfo=clock_zone(deadline, zone))


def clock_zone(deadline: datetime | None, zone: tzinfo | None) -> tzinfo:
    return zone or (deadline and deadline.tzinfo) or UTC


Statuses = dict[str, dict[str, MoodleStatus]]
"""Statuses by student, and then by the hand-in's folder in originals/."""
STATUSES = TypeAdapter(Statuses)


def statuses_file(assignment: Assignment) -> Path:
    return assignment.root / "statuses" / f"{assignment.name}.json"


def load_statuses(assignment: Assignment) -> Statuses:
    path = statuses_file(assignment)
    try:
        return STATUSES.validate_json(path.read_bytes()) if path.exists() else {}
    except ValueError:
        raise CourseError(
            f"{path} is damaged. Delete it, and export with Moodle's worksheet again."
        ) from None


def save_statuses(assignment: Assignment, statuses: Statuses) -> None:
    write_atomically(statuses_file(assignment), STATUSES.dump_json(statuses, indent=1, exclude_defaults=True))


def with_status(
    known: Mapping[str, MoodleStatus], newest: str, status: MoodleStatus
) -> dict[str, MoodleStatus]:
    """One student's statuses, with a row about their newest hand-in. An older worksheet undoes nothing."""
    times = {folder: it.modified for folder, it in known.items() if it.modified}
    if status.modified:
        if any(
            status.modified < it or status.modified == it and newest not in times for it in times.values()
        ):
            return dict(known)
    elif newest in times:
        if status.state != "reopened":
            return dict(known)
        status = known[newest].model_copy(update={"state": status.state})
    return {**known, newest: status}
