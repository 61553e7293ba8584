"""Every hand-in is kept in originals/. submitted/ holds the one that counts, as nbgrader expects it."""

import errno
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from autograder.teach.classroom import Plan
from autograder.teach.deadlines import Calendar
from autograder.teach.digests import digest, files_digest
from autograder.teach.downloads import TIMESTAMP, Delivery, stated_time
from autograder.teach.entries import Entry, folder_entries
from autograder.teach.folders import Files, replace_folder
from autograder.teach.intake import Intake, excess, take_in
from autograder.teach.moments import show_moment, timestamp_text
from autograder.teach.names import folded
from autograder.teach.notebooks import plain_notebook
from autograder.teach.records import Record, Version, load_record, originals, saved
from labkit.errors import CourseError

BAD_NAMES = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL)
EXCHANGE_SECRET = "submission_secret.txt"
UNREADABLE = "This lesson could not be read from the hand-in."
"""Begins a notebook that stands in its place. nbgrader would give a missing one 0."""


def seal_of(entries: Sequence[Entry]) -> str:
    if excess(entries):
        return digest([(it.path, it.size) for it in entries])
    return files_digest((it.path, it.read()) for it in entries)


def read_version(plan: Plan, student: str, version: Version) -> Intake:
    if version.refused:
        return Intake({}, {lesson.name: version.refused for lesson in plan.lessons})
    entries = folder_entries(originals(plan, student) / version.folder)
    if version.amends:
        entries = [it for it in entries if UNREADABLE.encode() not in it.read()[:200]]
    return take_in(plan.classroom.course, plan.lessons, entries)


def keep(plan: Plan, record: Record, delivery: Delivery, amends: str = "") -> Record:
    """Add a hand-in to the originals, unless it is there already."""
    too_much = excess(delivery.entries)
    refused = too_much and f"The hand-in holds {too_much}, and was not copied."
    try:
        seal = seal_of(delivery.entries)
    except CourseError as error:
        seal, refused = str(error), str(error)
    day = f"{timestamp_text(delivery.time)[:10]}-" if delivery.time else ""
    folder = day + digest(seal, delivery.time and delivery.time.timestamp(), amends)[:10]
    if known := next((it for it in record.versions if it.folder == folder), None):
        # With no times the order decides, so an earlier hand-in that comes again moves to the end.
        if known.time or known == [it for it in record.versions if amends or not it.amends][-1]:
            return record
        return saved(plan, record, versions=(*(it for it in record.versions if it != known), known))
    try:
        files = () if refused else ((it.path, it.read()) for it in delivery.entries)
        replace_folder(originals(plan, record.student) / folder, files)
    except OSError as error:
        if error.errno not in BAD_NAMES:
            raise
        refused = f"The hand-in was not copied, because of the name of a file in it ({error.strerror})."
    version = Version(
        folder=folder,
        work="",
        time=delivery.time,
        marked_late=delivery.marked_late,
        refused=refused,
        amends=amends,
    )
    version = version.model_copy(update={"work": read_version(plan, record.student, version).work})
    names = {"name": record.name or delivery.name, "lms": delivery.lms or record.lms}
    return saved(plan, record, versions=(*record.versions, version), **names)


def history(record: Record, calendar: Calendar) -> list[Version]:
    """The hand-ins that can count, the one that does first: the last before the cut-off, or else the last."""
    handed = [it for it in record.versions if not it.amends]
    # Those with a time are put in order, and those without keep their places.
    times = iter(
        sorted((it for it in handed if it.time), key=lambda it: it.time.timestamp() if it.time else 0)
    )
    handed = [next(times) if it.time else it for it in handed]
    cut_off = calendar.cut_off(record.aliases)
    return ([it for it in handed if not (cut_off and it.time and it.time > cut_off)] or handed)[::-1]


def adopt(plan: Plan, record: Record, calendar: Calendar) -> Record:
    """Keep whatever an instructor or another tool has put into submitted/."""
    entries = folder_entries(plan.folder("submitted", record.student))
    if not entries or seal_of(entries) in record.seals:
        return record
    try:
        time = stated_time(entries)
    except CourseError as error:
        raise CourseError(f"{plan.folder('submitted', record.student)}: {error}") from None
    if excess(entries):
        raise CourseError(
            f"{plan.folder('submitted', record.student)} holds {excess(entries)}. Move some away."
        )
    amends = history(record, calendar)[0].folder if record.versions and time in (record.time, None) else ""
    return keep(plan, record, Delivery(record.student, record.student, entries, time), amends)


def counting_intake(plan: Plan, record: Record, versions: Sequence[Version]) -> Intake:
    """The first of these, with any lessons that it leaves out taken from the others."""
    intake = read_version(plan, record.student, versions[0])
    if versions[0].amends:  # a lesson that was unreadable still is, until a notebook takes its place
        unsolved = {name: it for name, it in record.problems.items() if name not in intake.notebooks}
        intake = replace(intake, problems=intake.problems | unsolved)
        return replace(intake, notes=(*intake.notes, "The instructor changed the files in submitted/."))
    for version in versions[1:]:
        missing = [it.name for it in plan.lessons if it.name not in intake.notebooks | intake.problems]
        found = read_version(plan, record.student, version).notebooks if missing else {}
        taken = {name: found[name] for name in missing if name in found}
        notes = [f"{name} is from an earlier hand-in, because the last one lacks it." for name in taken]
        intake = Intake(intake.notebooks | taken, intake.problems, (*intake.notes, *notes))
    return intake


def submitted_files(intake: Intake, time: datetime | None, secret: Path) -> Files:
    notebooks = {f"{name}.ipynb": notebook for name, notebook in intake.notebooks.items()}
    for name, cause in intake.problems.items():
        cell = {"cell_type": "raw", "metadata": {}, "source": f"{UNREADABLE}\n{cause}"}
        notebooks[f"{name}.ipynb"] = plain_notebook([cell])
    files = {name: json.dumps(notebook).encode() for name, notebook in notebooks.items()}
    files |= {TIMESTAMP: timestamp_text(time).encode()} if time else {}
    return files | ({EXCHANGE_SECRET: secret.read_bytes()} if secret.is_file() else {})


def settle(plan: Plan, record: Record, calendar: Calendar) -> Record:
    """Make submitted/ hold the hand-in that counts."""
    record = adopt(plan, record, calendar)
    if not record.versions:
        return record
    versions = history(record, calendar)
    same = [it for it in record.versions if it.work == versions[0].work and not it.amends]
    stated = [it for name, it in plan.settings.handed_in.items() if folded(name) in record.aliases]
    time = min(stated or [it.time for it in same if it.time], default=None)
    notes = []
    if time and not stated and versions[0].time and time < versions[0].time:
        notes.append(f"The same work was handed in before, so the earlier time counts: {show_moment(time)}.")
    if any(it.work != versions[0].work and not it.amends and it not in versions for it in record.versions):
        notes.append("A later hand-in came after the cut-off, and does not count.")
    versions = [it for it in record.versions if it.amends == versions[0].folder][-1:] + versions
    marked_late = all(it.marked_late for it in same)
    names = [name for lesson in plan.lessons for name in lesson.names]
    basis = digest([it.folder for it in versions], time and time.timestamp(), notes, names, marked_late)
    folder = plan.folder("submitted", record.student)
    if basis == record.basis and (seal_of(folder_entries(folder)),) == record.seals:
        return record
    intake = counting_intake(plan, record, versions)
    files = submitted_files(
        intake, time, originals(plan, record.student) / versions[0].folder / EXCHANGE_SECRET
    )
    seal = files_digest(files.items())
    # Both seals stand meanwhile, so that a run killed here does not take either for the instructor's edit.
    record = saved(plan, record, seals=(seal_of(folder_entries(folder)), seal))
    replace_folder(folder, files.items())
    found = {"problems": intake.problems, "notes": (*intake.notes, *notes), "marked_late": marked_late}
    return saved(plan, record, basis=basis, seals=(seal,), time=time, **found)


def settled(plan: Plan, calendar: Calendar, names: Iterable[str]) -> Iterator[Record]:
    for student in names:
        if (record := settle(plan, load_record(plan, student), calendar)).versions:
            yield record
