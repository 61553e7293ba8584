"""Reading the time of a hand-in from nbgrader's timestamp.txt."""

import re
from collections.abc import Sequence
from datetime import datetime

from autograder.common.errors import CourseError
from autograder.teach.collect.file_entries import FileEntry
from autograder.teach.times import parse_time, timestamp_text

TIMESTAMP = "timestamp.txt"
MAX_STAMP_BYTES = 200
NBGRADER_FORM = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?")
"""What `nbgrader zip_collect` writes, and all of nbgrader reads as UTC."""


def is_timestamp(entry: FileEntry) -> bool:
    """Whether this is a timestamp.txt at the top of a student's folder, or of the assignment's inside it."""
    return entry.name == TIMESTAMP and entry.path.count("/") < 2


def read_timestamp(entries: Sequence[FileEntry]) -> tuple[datetime | None, str]:
    """The time in a hand-in's timestamp.txt, and a remark on it.

    A remark without a time says why the files give none.
    """
    times, remark = {}, ""
    for entry in filter(is_timestamp, entries):
        try:
            data = entry.read() if entry.size < MAX_STAMP_BYTES else b"..."
            text = data.decode("utf-8-sig", errors="replace").strip()
            if NBGRADER_FORM.fullmatch(text):
                text, remark = (
                    f"{text} UTC",
                    f"{TIMESTAMP} has no time zone. It was read as UTC, as nbgrader does.",
                )
            times[entry.path] = parse_time(text)
        except (ValueError, CourseError) as error:
            return None, f"The time in {TIMESTAMP} cannot be read: {str(error).rstrip('.')}."
    if len(set(times.values())) > 1:
        each = "; ".join(f"{path} says {timestamp_text(it)}" for path, it in times.items())
        return None, f"The hand-in's times disagree: {each}."
    return next(iter(times.values()), None), remark
