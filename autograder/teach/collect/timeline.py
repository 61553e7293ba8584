"""Which of a student's hand-ins counts, when it came, and what is in doubt about that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from autograder.teach.collect.records import Record, Version
from autograder.teach.deadlines import Deadlines
from autograder.teach.lms.statuses import KeptRow, MoodleStatus
from autograder.teach.names import normalize_name
from autograder.teach.times import format_time

AFTER_CLOSE = "It was first seen after the assignment was closed, and no time shows that it came before."
UNSUBMITTED = {
    "draft": "Moodle has it as a draft, which the student never submitted.",
    "reopened": "Moodle has reopened it for another attempt, which the student has not submitted.",
    "absent": "Moodle's worksheet shows no submission. If it is old, export with a new one.",
}
NOT_IN_WORKSHEET = (
    "Moodle's worksheet gave the time of another hand-in than this. Export with a new worksheet. "
    "If this one is new, give the time that it shows under `handed_in`."
)
NOT_COLLECTED = "Moodle has a later submission than the one collected. Download them again, and collect."
UNCLEAR_TIME_ZONE = (
    "Moodle's worksheet and the deadline disagree on how late it is. "
    "Set `moodle_time_zone` in course.yml to the zone in which Moodle shows you times."
)


@dataclass(frozen=True)
class Timeline:
    """One student's hand-ins, compared with the deadlines."""

    record: Record
    deadlines: Deadlines

    @cached_property
    def time_override(self) -> list[datetime]:
        """The time that course.yml gives under `handed_in`, if any."""
        given = self.deadlines.settings.handed_in
        return sorted(it for name, it in given.items() if normalize_name(name) in self.record.aliases)[:1]

    @property
    def rows(self) -> list[KeptRow]:
        return self.deadlines.statuses.get(self.record.student, [])

    def statuses(self, versions: Sequence[Version]) -> list[MoodleStatus]:
        """What Moodle has said of these hand-ins, from the oldest."""
        folders = {it.folder for it in versions}
        return [it.status for it in self.rows if it.folder in folders]

    def times(self, version: Version) -> list[datetime]:
        """When a hand-in may have come, the likeliest first."""
        if version.time:
            return [version.time]
        # A draft's time counts only while the same work has not been submitted.
        alike = self.statuses([it for it in self.record.hand_ins if it.work == version.work])
        submitted = [it for it in alike if it.state != "draft"]
        deadline, zone = self.deadlines.settings.deadline, self.deadlines.moodle_zone
        times = (
            it.possible_times(deadline, zone)
            for it in self.statuses([version])
            if it in (submitted or alike[-1:])
        )
        return min(filter(None, times), default=[])

    def came_after_close(self, version: Version) -> bool:
        return bool(self.deadlines.closed and version.after_close == self.deadlines.closed)

    @cached_property
    def history(self) -> list[Version]:
        """The hand-ins before the cut-off or, failing those, all. The last, which counts, comes first."""
        cut_off = self.deadlines.cut_off(self.record.aliases)

        def is_too_late(version: Version) -> bool:
            times = self.times(version) or self.time_override * self.came_after_close(version)
            return bool(cut_off and times and min(times) > cut_off)

        handed = self.record.hand_ins
        return ([it for it in handed if not is_too_late(it)] or handed)[::-1]

    @cached_property
    def same_work(self) -> list[Version]:
        """The hand-ins that hold the work that counts."""
        return [it for it in self.record.hand_ins if it.work == self.history[0].work]

    def corrections_of(self, hand_ins: Sequence[Version]) -> list[Version]:
        """The instructor's changes to these hand-ins, the newest first."""
        folders = {it.folder for it in hand_ins}
        return [it for it in reversed(self.record.versions) if it.amends in folders]

    @cached_property
    def corrections(self) -> list[Version]:
        """The corrections that count. One outlasts the same work coming again, but not newer work."""
        return self.corrections_of(self.same_work)

    @property
    def layers(self) -> list[Version]:
        """The versions that a lesson can be taken from, in the order in which to look."""
        earlier = [layer for it in self.history[1:] for layer in (*self.corrections_of([it]), it)]
        return [*self.corrections, self.history[0], *(it for it in earlier if it not in self.corrections)]

    @cached_property
    def time_sources(self) -> list[Version]:
        """The versions whose times count."""
        return [it for it in self.corrections if it.sets_time][:1] or self.same_work

    @cached_property
    def possible_times(self) -> list[datetime]:
        return self.time_override or min(filter(None, map(self.times, self.time_sources)), default=[])

    @property
    def time(self) -> datetime | None:
        return next(iter(self.possible_times), None)

    @property
    def stamped_time(self) -> datetime | None:
        """The time for submitted/. Moodle's is left out, so that a worksheet calls for no new grading."""
        return min(self.time_override or [it.time for it in self.time_sources if it.time], default=None)

    def notes(self) -> Iterator[str]:
        time, last = self.stamped_time, self.history[0]
        if time and not self.time_override and last in self.time_sources and last.time and time < last.time:
            yield f"The same work was handed in before, so the earlier time counts: {format_time(time)}."
        if any(it.work != last.work and it not in self.history for it in self.record.hand_ins):
            yield "A later hand-in came after the cut-off, and does not count."

    @property
    def is_timed(self) -> bool:
        """Whether the time of a hand-in can change its grade."""
        return bool(self.deadlines.settings.deadline or self.deadlines.closed)

    @property
    def status(self) -> MoodleStatus:
        """What Moodle last said of the work that counts."""
        return next(reversed(self.statuses(self.same_work)), MoodleStatus())

    @property
    def may_be_after_close(self) -> bool:
        """Whether the work has no time, and was first seen after the assignment was closed."""
        return not self.time and (
            all(map(self.came_after_close, self.same_work))
            or any(map(self.came_after_close, self.corrections))
        )

    def doubts(self) -> Iterator[str]:
        """Why a person must decide whether the work counts."""
        if self.status.state != "submitted":
            yield UNSUBMITTED[self.status.state]
        if any(it.is_ahead and not it.collected_since for it in self.rows):
            yield NOT_COLLECTED
        if len({self.deadlines.lateness(self.record.aliases, it).share for it in self.possible_times}) > 1:
            yield UNCLEAR_TIME_ZONE
        if self.time or not self.is_timed:
            return
        yield from {it.time_remark for it in self.time_sources} - {""}
        if self.may_be_after_close:
            yield AFTER_CLOSE
        if any(it.status.modified for it in self.rows) and self.status == MoodleStatus():
            yield NOT_IN_WORKSHEET

    def remarks(self) -> Iterator[str]:
        if not self.time_override:
            yield from {it.time_remark for it in self.time_sources if it.time or not self.is_timed} - {""}
        if len({it.modified for it in self.statuses(self.same_work) if it.state != "draft"} - {None}) > 1:
            yield "Moodle has the same work submitted more than once, so the earliest time counts."
        if self.status.late and not self.deadlines.settings.deadline:
            yield "Moodle marks it as late. course.yml has no deadline, so that costs nothing."
        if not self.corrections and self.corrections_of(self.history):
            yield "A newer hand-in has replaced what the instructor put into submitted/."
