"""From the files that a student handed in to one notebook a lesson, or the reason why there is none."""

import io
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from autograder.course import Course, Lesson
from autograder.reading.cells import MAX_FILE_BYTES
from autograder.reading.stamp import Notebook
from autograder.student.finding import Candidate, candidate, choose, sources
from autograder.teach.digests import digest
from autograder.teach.entries import ZIP_ERRORS, Entry, zip_entries
from autograder.teach.notebooks import tidied
from autograder.teach.own_files import own_files, with_own_files
from labkit.errors import CourseError

MAX_BYTES, MAX_FILES, MAX_NOTEBOOKS, MAX_ZIP_DEPTH = 300_000_000, 20_000, 100, 3
DOCUMENTS = (".pdf", ".html", ".htm", ".doc", ".docx", ".odt", ".rar", ".7z", ".tar", ".gz", ".tgz", ".py")
RELEASED = ("autograder", "labkit", "recorded", "exercises", "feedback", "site-packages")


@dataclass(frozen=True)
class Intake:
    notebooks: dict[str, Notebook]
    problems: dict[str, str]
    """The lessons that need attention, and why. A lesson in neither was not handed in."""
    notes: tuple[str, ...] = ()

    @property
    def work(self) -> str:
        """The same for two hand-ins that differ only in file names, outputs or packing."""
        return digest(
            sorted(
                (name, sources(it), *sorted(own_files(it).items())) for name, it in self.notebooks.items()
            ),
            sorted(self.problems),
        )


def excess(entries: Sequence[Entry]) -> str:
    """Why these files are too many or too large, if they are."""
    if len(entries) > MAX_FILES:
        return f"more than the limit of {MAX_FILES:,} files"
    if sum(it.size for it in entries) > MAX_BYTES:
        return f"more than the limit of {MAX_BYTES // 10**6} MB"
    return ""


def is_released(entry: Entry) -> bool:
    """Whether it is one of the files that came with the notebooks, or with Python."""
    return bool(set(entry.path.split("/")[:-1]) & set(RELEASED)) and not entry.path.endswith(
        (".ipynb", ".zip")
    )


def opened(
    entries: Sequence[Entry], seen: list[Entry], faults: dict[str, str], depth: int = 0
) -> Iterator[Entry]:
    """The files, with zips opened in memory. `seen` counts everything towards the limits."""
    for entry in entries:
        if is_released(entry):
            continue
        if not entry.path.lower().endswith(".zip"):
            yield entry
            continue
        try:
            if depth == MAX_ZIP_DEPTH:
                raise CourseError(f"{entry.path} lies deeper than the limit of {MAX_ZIP_DEPTH} zips in zips.")
            inner = zip_entries(zipfile.ZipFile(io.BytesIO(entry.read())))
            if escaping := next((it for it in inner if it.escapes), None):
                raise CourseError(f"{entry.path} is refused: the path {escaping.path} leads out of it.")
            if reason := excess([*seen, *inner]):
                raise CourseError(f"{entry.path} unpacks to {reason}.")
        except CourseError as error:
            faults[entry.path] = str(error)
        except ZIP_ERRORS:
            faults[entry.path] = f"{entry.path} is not a whole zip."
        else:
            seen += inner
            yield from opened(
                [replace(it, path=f"{entry.path}/{it.path}") for it in inner], seen, faults, depth + 1
            )


def read_candidates(course: Course, entries: Sequence[Entry]) -> tuple[list[Candidate], dict[str, str]]:
    """The lessons among the files, and what is wrong with each file that may have been meant as one."""
    found: list[Candidate] = []
    faults: dict[str, str] = {}
    tried = 0
    files = list(opened(entries, list(entries), faults))
    modules = {it.path: it.read for it in files if it.path.endswith(".py")}
    for entry in files:
        name = entry.name.lower()
        if name.endswith(DOCUMENTS) and name != "conftest.py":
            kind = "a PDF" if name.endswith(".pdf") else f"a .{name.rpartition('.')[2]} file"
            faults[entry.path] = f"{entry.path} is {kind}, not a notebook."
        elif ".ipynb" in name or any(lesson.name in name for lesson in course.lessons):
            try:
                if (tried := tried + 1) > MAX_NOTEBOOKS:
                    return [], {"": f"The hand-in has more than the limit of {MAX_NOTEBOOKS} notebooks."}
                if entry.size > MAX_FILE_BYTES:
                    raise CourseError(
                        f"{entry.path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB."
                    )
                it = candidate(course, entry.path, entry.read())
                found.append(replace(it, notebook=with_own_files(tidied(it.notebook), it, modules)))
            except CourseError as error:
                faults[entry.path] = str(error)
            except (RecursionError, MemoryError):
                faults[entry.path] = f"{entry.path} holds code that is nested too deeply to read."
    return found, faults


def take_in(course: Course, lessons: Collection[Lesson], entries: Sequence[Entry]) -> Intake:
    """`course` has every lesson, so that a wrong one can be named. `lessons` are the assignment's."""
    if reason := excess(entries):
        return Intake({}, {lesson.name: f"The hand-in holds {reason}." for lesson in lessons})
    found, faults = read_candidates(course, entries)
    last = max(lesson.number for lesson in lessons)
    chosen = {lesson: it for lesson, it in choose(found).items() if lesson.number <= last}
    is_empty = not any(lesson in chosen for lesson in lessons)

    def named(path: str) -> list[Lesson]:
        return [it for it in course.lessons if it.name in path.rpartition("/")[2]]

    for it in found:
        if it.lesson not in chosen or is_empty:
            faults[it.path] = f"{it.path} is the lesson {it.lesson.name}, which is not in this assignment."
        elif named(it.path) and it.lesson not in named(it.path):
            faults[it.path] = f"{it.path} holds the wrong lesson: {it.lesson.name}."
    problems = {}
    for lesson in lessons:
        suspects = [it for it in faults if lesson in named(it) or not set(named(it)) & chosen.keys()]
        if lesson in chosen:  # a blank original does not excuse a damaged copy
            suspects = [it for it in suspects if lesson in named(it) and not chosen[lesson][0].filled]
        else:
            suspects = [it for it in suspects if lesson in named(it)] or suspects
        if suspects or is_empty:
            lack = "The hand-in holds only earlier lessons." if chosen else "The hand-in holds no notebook."
            problems[lesson.name] = " ".join(faults[it] for it in suspects[:3]) or lack
    notes = [remark for lesson, (_, remark) in chosen.items() if remark and lesson in lessons]
    told = " ".join(problems.values())
    notes += [
        f"Not used: {text}"
        for it, text in faults.items()
        if text not in told and it.endswith((".ipynb", ".zip"))
    ]
    notebooks = {
        lesson.name: it.notebook for lesson, (it, _) in chosen.items() if lesson.name not in problems
    }
    return Intake(notebooks, problems, tuple(notes[:20]))
