"""From the files that a student handed in to one notebook a lesson, or the reason why there is none."""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from autograder.common.errors import CourseError
from autograder.common.layout import RELEASED_FOLDERS
from autograder.course import Course, Lesson
from autograder.reading.build_stamp import Notebook
from autograder.reading.cells import MAX_FILE_BYTES
from autograder.reading.own_files import Readers
from autograder.student.find_lessons import Candidate, NoLesson, cell_sources, choose_copies, read_candidate
from autograder.teach.collect.file_entries import ZIP_ERRORS, FileEntry, zip_entries
from autograder.teach.collect.notebooks import normalize_notebook
from autograder.teach.collect.own_files import (
    embed_files,
    embed_imported_modules,
    embedded_files,
    import_paths,
)
from autograder.teach.collect.timestamps import TIMESTAMP
from autograder.teach.digests import digest
from autograder.teach.lms.canvas import uploaded_name

MAX_BYTES, MAX_FILES, MAX_NOTEBOOKS, MAX_ZIP_DEPTH = 300_000_000, 20_000, 100, 3
EXCHANGE_SECRET = "submission_secret.txt"
IGNORED_FOLDERS = (*RELEASED_FOLDERS, "feedback", "site-packages")
IGNORED_NAMES = ("readme.md", "requirements.txt", "manifest.json", "conftest.py", TIMESTAMP, EXCHANGE_SECRET)
DATA_SUFFIXES = (
    ".safetensors",
    ".pt",
    ".pth",
    ".gguf",
    ".npy",
    ".npz",
    ".csv",
    ".log",
    ".pyc",
    ".toml",
    ".lock",
    ".cfg",
)
SIDE_FILE_SUFFIXES = (
    ".py",
    ".txt",
    ".md",
    ".json",
    ".yml",
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".svg",
    "onlinetext.html",
)
"""Kinds of file that often lie beside a notebook, and seldom hold answers."""


class Suspicion(IntEnum):
    """How much of a lesson must be lacking before an unused file could be the student's work on it."""

    IF_MISSING = 1
    IF_BLANK = 2
    IF_UNFINISHED = 3


@dataclass(frozen=True)
class UnusedFile:
    text: str
    suspicion: Suspicion = Suspicion.IF_UNFINISHED


@dataclass(frozen=True)
class Intake:
    readable: dict[str, Notebook]
    """The best notebook of each lesson, even where other work on that lesson could not be read."""
    problems: dict[str, str]
    """The lessons that need attention, and why. A lesson in neither was not handed in."""
    notes: tuple[str, ...] = ()
    modules: Readers = field(default_factory=dict)
    """The Python files that the assignment's notebooks could import."""

    @property
    def notebooks(self) -> dict[str, Notebook]:
        """Those that count."""
        return {name: it for name, it in self.readable.items() if name not in self.problems}

    def accepted(self) -> "Intake":
        """The intake in which every notebook that can be read counts."""
        problems = {name: it for name, it in self.problems.items() if name not in self.readable}
        causes = dict.fromkeys(it for name, it in self.problems.items() if name in self.readable)
        return replace(self, problems=problems, notes=(*self.notes, *(f"Not used: {it}" for it in causes)))

    @property
    def work(self) -> str:
        """The same for two hand-ins that differ only in file names, outputs or packing."""
        contents = []
        for name, it in sorted(self.readable.items()):
            pictures = [cell["attachments"] for cell in it["cells"] if "attachments" in cell]
            contents.append((name, cell_sources(it), *sorted(embedded_files(it).items()), *pictures))
        return digest(contents, sorted(self.problems))


def exceeded_limit(entries: Sequence[FileEntry]) -> str:
    """Why these files are too many or too large, if they are."""
    if len(entries) > MAX_FILES:
        return f"more than the limit of {MAX_FILES:,} files"
    if sum(it.size for it in entries) > MAX_BYTES:
        return f"more than the limit of {MAX_BYTES // 10**6} MB"
    return ""


def is_release_file(entry: FileEntry) -> bool:
    """Whether it is one of the files that came with the notebooks, or with Python."""
    return bool(set(entry.path.split("/")[:-1]) & set(IGNORED_FOLDERS)) and not entry.path.endswith(
        (".ipynb", ".zip")
    )


def expand_zips(
    entries: Sequence[FileEntry], seen: list[FileEntry], unused: dict[str, UnusedFile], depth: int = 0
) -> Iterator[FileEntry]:
    """The files, with zips opened in memory. `seen` counts everything towards the limits."""
    for entry in entries:
        if is_release_file(entry):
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
            if reason := exceeded_limit([*seen, *inner]):
                raise CourseError(f"{entry.path} unpacks to {reason}.")
        except CourseError as error:
            unused[entry.path] = UnusedFile(str(error))
        except ZIP_ERRORS:
            unused[entry.path] = UnusedFile(f"{entry.path} is not a whole zip.")
        else:
            seen += inner
            yield from expand_zips(
                [replace(it, path=f"{entry.path}/{it.path}") for it in inner], seen, unused, depth + 1
            )


def defines_exercise(data: bytes, *lessons: Lesson) -> bool:
    names = "|".join(name for lesson in lessons for name in lesson.names)
    return bool(re.search(rf"\b(def|class)\s+({names})\b".encode(), data))


def is_meant_as_notebook(course: Course, entry: FileEntry) -> bool:
    name = entry.name.lower()
    if name.endswith((".py", ".pdf", ".html")):
        return False
    if ".ipynb" in name or any(lesson.name in name for lesson in course.lessons):
        return True
    return entry.size <= MAX_FILE_BYTES and bool(re.match(rb'(?s).{0,9}\{.*?"cells"', entry.read()))


def describe_non_notebook(course: Course, entry: FileEntry) -> UnusedFile:
    name = entry.name.lower()
    _, dot, suffix = name.rpartition(".")
    kind = "a PDF, " if suffix == "pdf" else f"a .{suffix} file, " if dot else ""
    is_remark = name.endswith(SIDE_FILE_SUFFIXES) and not defines_exercise(entry.read(), *course.lessons)
    return UnusedFile(
        f"{entry.path} is {kind}not a notebook.", Suspicion.IF_BLANK if is_remark else Suspicion.IF_UNFINISHED
    )


def read_candidates(
    course: Course, entries: Sequence[FileEntry]
) -> tuple[list[Candidate], dict[str, UnusedFile], Readers]:
    """The lessons among the files, what is wrong with each other file that may hold work, and the modules."""
    found: list[Candidate] = []
    unused: dict[str, UnusedFile] = {}
    modules: dict[str, Callable[[], bytes]] = {}
    tried = 0
    for entry in expand_zips(entries, list(entries), unused):
        if (name := uploaded_name(entry.name).lower()) in IGNORED_NAMES or name.endswith(DATA_SUFFIXES):
            continue
        try:
            if not is_meant_as_notebook(course, entry):
                unused[entry.path] = describe_non_notebook(course, entry)
                modules |= {entry.path: entry.read} if entry.path.endswith(".py") else {}
            elif (tried := tried + 1) > MAX_NOTEBOOKS:
                return (
                    [],
                    {"": UnusedFile(f"The hand-in has more than the limit of {MAX_NOTEBOOKS} notebooks.")},
                    {},
                )
            elif entry.size > MAX_FILE_BYTES:
                raise CourseError(f"{entry.path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
            else:
                it = read_candidate(course, entry.path, entry.read())
                found.append(
                    replace(
                        it, notebook=embed_files(normalize_notebook(it.notebook), embedded_files(it.notebook))
                    )
                )
        except NoLesson as error:
            unused[entry.path] = UnusedFile(
                str(error), Suspicion.IF_MISSING if error.is_empty else Suspicion.IF_BLANK
            )
        except CourseError as error:
            unused[entry.path] = UnusedFile(str(error))
        except (RecursionError, MemoryError):
            unused[entry.path] = UnusedFile(f"{entry.path} holds code that is nested too deeply to read.")
    for at, it in enumerate(found):
        paths = import_paths(modules, it.path)
        notebook = embed_imported_modules(
            it.notebook, [{name: modules[path] for name, path in paths.items()}]
        )
        found[at] = replace(it, notebook=notebook)
        for name in embedded_files(notebook).keys() & paths.keys():
            unused.pop(paths[name], None)
    return found, unused, modules


def suspicion_threshold(lesson: Lesson, copy: Candidate | None) -> Suspicion | None:
    """The least suspicion that a file needs to be a suspect for this lesson, or None if it is finished."""
    if not copy:
        return Suspicion.IF_MISSING
    if not copy.answers:
        return Suspicion.IF_BLANK
    return Suspicion.IF_UNFINISHED if len(copy.answers) < len(lesson.names) else None


def read_hand_in(
    course: Course,
    lessons: Collection[Lesson],
    entries: Sequence[FileEntry],
    is_correction: bool = False,
    points: Callable[[Candidate], float] | None = None,
) -> Intake:
    """`course` has every lesson, so that a wrong one can be named. `lessons` are the assignment's.

    A correction need not hold a notebook. `points` decides between copies with as many answers.
    """
    if reason := exceeded_limit(entries):
        return Intake({}, {lesson.name: f"The hand-in holds {reason}." for lesson in lessons})
    found, unused, modules = read_candidates(course, entries)
    last = max(lesson.number for lesson in lessons)
    choices = choose_copies((it for it in found if it.lesson.number <= last), points)
    chosen = {lesson: it for lesson, (it, _) in choices.items()}
    is_empty = not any(lesson in chosen for lesson in lessons)

    def named(path: str) -> list[Lesson]:
        return [it for it in course.lessons if it.name in path.rpartition("/")[2]]

    for it in found:
        if it.lesson not in chosen or is_empty:
            text = f"{it.path} is the lesson {it.lesson.name}, which is not in this assignment."
            unused[it.path] = UnusedFile(text, Suspicion.IF_MISSING)
        elif named(it.path) and it.lesson not in named(it.path):
            unused[it.path] = UnusedFile(
                f"{it.path} holds the wrong lesson: {it.lesson.name}.", Suspicion.IF_BLANK
            )
    if is_correction:  # the collected work is there beneath it, so a helper or a note is no sign of lost work
        asides = [path for path in unused if path.lower().endswith(SIDE_FILE_SUFFIXES)]
        for path in (it for it in asides if it in modules or unused[it].suspicion < Suspicion.IF_UNFINISHED):
            del unused[path]
    problems = {}
    for lesson in lessons:
        least = suspicion_threshold(lesson, chosen.get(lesson))
        suspects = [path for path, it in unused.items() if least and it.suspicion >= least]
        if lesson in chosen:
            suspects = [it for it in suspects if lesson in named(it) or not named(it)]
        else:
            suspects = [it for it in suspects if lesson in named(it)] or [
                it for it in suspects if not set(named(it)) & chosen.keys()
            ]
        if suspects or is_empty and not is_correction:
            lack = "The hand-in holds only earlier lessons." if chosen else "The hand-in holds no notebook."
            problems[lesson.name] = " ".join(unused[it].text for it in suspects[:3]) or lack
    notes = [remark for lesson, (_, remark) in choices.items() if remark and lesson in lessons]
    told = " ".join(problems.values())
    notes += [
        f"Not used: {it.text}"
        for path, it in unused.items()
        if it.text not in told and (it.suspicion == Suspicion.IF_UNFINISHED or path.endswith(".ipynb"))
    ]
    first = next((chosen[it].path for it in lessons if it in chosen), None)
    own = {name: modules[path] for name, path in import_paths(modules, first).items()}
    return Intake({it.name: copy.notebook for it, copy in chosen.items()}, problems, tuple(notes[:20]), own)
