"""Sorting a hand-in's files into lessons, Python modules and unused files, within the limits on size."""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from autograder.common.errors import CourseError
from autograder.common.layout import RELEASED_FOLDERS
from autograder.course import Course
from autograder.reading.answers import Work
from autograder.reading.cells import MAX_FILE_BYTES, notebook_cells, parse_notebook
from autograder.reading.own_files import Readers
from autograder.student.copies import answers_in
from autograder.student.find_lessons import Candidate, NoLesson, read_candidate
from autograder.teach.collect.file_entries import ZIP_ERRORS, FileEntry, zip_entries
from autograder.teach.collect.notebooks import normalize_notebook
from autograder.teach.collect.own_files import (
    embed_files,
    embed_imported_modules,
    embedded_files,
    import_paths,
    imported_files,
)
from autograder.teach.collect.timestamps import TIMESTAMP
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
CODE_SUFFIXES = (".py", ".json", ".yml", ".yaml", ".sh")


class Suspicion(IntEnum):
    """How much of a lesson must be lacking before an unused file could be the student's work on it."""

    IF_MISSING = 1
    IF_BLANK = 2
    IF_UNFINISHED = 3


@dataclass(frozen=True)
class UnusedFile:
    """Why a file was not used, and how likely it is to hold the student's work."""

    text: str
    suspicion: Suspicion = Suspicion.IF_UNFINISHED
    may_hold_prose: bool = True
    """Whether the answer to a written question could be in it."""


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


def defines_exercise(data: bytes, names: Collection[str]) -> bool:
    return any(it.decode() in names for it in re.findall(rb"\b(?:def|class)\s+(\w+)", data))


def blank_exercises(course: Course, copies: Sequence[Candidate]) -> set[str]:
    """The exercises of these copies' lessons that none of them answers."""
    blank = {name for it in copies for name in it.lesson.names}
    for copy in copies:
        answers = answers_in(course, copy.lesson, Work(notebook_cells(copy.notebook)))
        blank -= {name for name, it in answers.items() if it and not it[0].blank}
    return blank


def has_prose(entry: FileEntry) -> bool:
    """Whether a notebook has text outside its code cells."""
    cells = parse_notebook(entry.read(), entry.path)["cells"]
    return any(it.get("cell_type") != "code" and it["source"].strip() for it in cells)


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
    is_remark = name.endswith(SIDE_FILE_SUFFIXES) and not defines_exercise(entry.read(), course.exercises)
    return UnusedFile(
        f"{entry.path} is {kind}not a notebook.",
        Suspicion.IF_BLANK if is_remark else Suspicion.IF_UNFINISHED,
        may_hold_prose=not name.endswith(CODE_SUFFIXES),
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
            suspicion = Suspicion.IF_MISSING if error.is_empty else Suspicion.IF_BLANK
            unused[entry.path] = UnusedFile(str(error), suspicion, has_prose(entry))
        except CourseError as error:
            unused[entry.path] = UnusedFile(str(error))
        except (RecursionError, MemoryError):
            unused[entry.path] = UnusedFile(f"{entry.path} holds code that is nested too deeply to read.")
        # An empty file holds no work, though one with a lesson's name shows that some was lost.
        if not entry.size and not any(it.name in name for it in course.lessons):
            unused[entry.path] = UnusedFile(unused[entry.path].text, Suspicion.IF_BLANK, may_hold_prose=False)
    helpers: set[str] = set()
    for at, it in enumerate(found):
        paths = import_paths(modules, it.path)
        notebook = embed_imported_modules(
            it.notebook, [{name: modules[path] for name, path in paths.items()}]
        )
        found[at] = replace(it, notebook=notebook)
        helpers |= {paths[name] for name in imported_files(notebook) & paths.keys() if it.answers}
    blank = blank_exercises(course, found) if helpers else set()
    for path in (it for it in helpers if not defines_exercise(modules[it](), blank)):
        del unused[path]
    return found, unused, modules
