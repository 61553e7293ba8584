"""submitted/ holds each student's work that counts, as nbgrader expects it."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from autograder.teach.classroom import Assignment
from autograder.teach.collect.corrections import adopt, counting_intake, fingerprint
from autograder.teach.collect.file_entries import folder_entries
from autograder.teach.collect.intake import EXCHANGE_SECRET, Intake
from autograder.teach.collect.notebooks import plain_notebook
from autograder.teach.collect.originals import UNREADABLE, seal_of
from autograder.teach.collect.records import Record, is_accepted, load_record, originals, saved
from autograder.teach.collect.timeline import Timeline
from autograder.teach.collect.timestamps import TIMESTAMP
from autograder.teach.deadlines import Deadlines
from autograder.teach.digests import digest, files_digest
from autograder.teach.folders import Files, replace_folder
from autograder.teach.times import timestamp_text


def submitted_files(intake: Intake, time: datetime | None, secret: Path) -> Files:
    notebooks = {f"{name}.ipynb": notebook for name, notebook in intake.notebooks.items()}
    for name, cause in intake.problems.items():
        cell = {"cell_type": "raw", "metadata": {}, "source": f"{UNREADABLE}\n{cause}"}
        notebooks[f"{name}.ipynb"] = plain_notebook([cell])
    files = {name: json.dumps(notebook).encode() for name, notebook in notebooks.items()}
    files |= {TIMESTAMP: timestamp_text(time).encode()} if time else {}
    return files | ({EXCHANGE_SECRET: secret.read_bytes()} if secret.is_file() else {})


def write_submitted(assignment: Assignment, record: Record, timeline: Timeline, marked_late: bool) -> Record:
    """Makes the student's folder again, unless it is as it was made and would come out the same."""
    layers, time, notes = timeline.layers, timeline.stamped_time, list(timeline.notes())
    names = [name for lesson in assignment.lessons for name in lesson.names]
    parts = [it.folder for it in layers], time and time.timestamp(), notes, names, marked_late
    accepted = is_accepted(assignment, record)

    def basis(partly_readable: bool) -> str:
        return digest(*parts, "accepted") if accepted and partly_readable else digest(*parts)

    folder = assignment.folder("submitted", record.student)
    entries = folder_entries(folder)
    before = seal_of(entries)
    if basis(record.partly_readable) == record.basis and (before,) == record.seals:
        return record
    intake = counting_intake(assignment, record.student, layers)
    partly_readable = bool(intake.readable.keys() & intake.problems.keys())
    intake = intake.accepted() if accepted else intake
    secret = originals(assignment, record.student) / timeline.history[0].folder / EXCHANGE_SECRET
    files = submitted_files(intake, time, secret)
    seal, made = files_digest(files.items()), tuple(fingerprint(*it) for it in files.items())
    # Old and new both stand meanwhile, so that a run killed here takes neither for the instructor's edit.
    present = (fingerprint(it.path, it.read()) for it in entries)
    record = saved(assignment, record, seals=(before, seal), made=(*present, *made))
    replace_folder(folder, files.items())
    found = {
        "problems": intake.problems,
        "notes": (*intake.notes, *notes),
        "partly_readable": partly_readable,
    }
    return saved(assignment, record, basis=basis(partly_readable), seals=(seal,), made=made, **found)


def settle(assignment: Assignment, record: Record, deadlines: Deadlines) -> Record:
    """Makes submitted/ hold the work that counts, and the record say when it came."""
    record = adopt(assignment, record, deadlines)
    if not record.versions:
        return record
    timeline = Timeline(record, deadlines)
    marked_late = all(it.marked_late for it in timeline.same)
    facts = {
        "time": timeline.time,
        "marked_late": marked_late,
        "doubts": tuple(timeline.doubts()),
        "remarks": tuple(timeline.remarks()),
    }
    current = record.model_copy(update=facts)
    written = write_submitted(assignment, current, timeline, marked_late)
    return saved(assignment, current) if written is current and current != record else written


def settled(assignment: Assignment, deadlines: Deadlines, names: Iterable[str]) -> Iterator[Record]:
    for student in names:
        if (record := settle(assignment, load_record(assignment, student), deadlines)).versions:
            yield record
