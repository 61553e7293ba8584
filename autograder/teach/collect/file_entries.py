"""The files of a folder or a zip, read only on demand. Links are never followed."""

import os
import re
import stat
import time
import zipfile
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from autograder.common.errors import CourseError

IGNORED_FILES = re.compile(r"(^|/)(__MACOSX|__pycache__|\.[^/]+|Thumbs\.db|desktop\.ini)(/|$)")
PATH_TRAVERSAL = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
UTF8_FLAG = 0x800
FIRST_REAL_TIME, LAST_REAL_TIME = 400_000_000, 100_000_000_000
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    RuntimeError,
    NotImplementedError,
    EOFError,
    ValueError,
    OSError,
)


@dataclass(frozen=True)
class FileEntry:
    """A file in a folder or a zip."""

    path: str
    size: int
    read: Callable[[], bytes]
    modified: datetime | None = None
    garbled: bool = False
    """Whether its zip has the path in an unknown encoding, so that its letters may be wrong."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def escapes(self) -> bool:
        return bool(PATH_TRAVERSAL.search(self.path))


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CourseError(f"{path.name} cannot be read ({error.strerror}).") from None


def file_time(seconds: float) -> datetime | None:
    """A file's time, or None for the dates up to 1980 that archives give to files without one."""
    return datetime.fromtimestamp(seconds, UTC) if FIRST_REAL_TIME < seconds < LAST_REAL_TIME else None


def zip_name(info: zipfile.ZipInfo) -> str | None:
    """An entry's path, or None if its encoding is unknown. Finder writes UTF-8 without saying so."""
    if info.flag_bits & UTF8_FLAG or info.filename != info.orig_filename:
        return info.filename
    with suppress(UnicodeError):
        return info.filename.encode("cp437").decode()
    return None


def folder_entries(folder: Path, skipped: Collection[str] = ()) -> list[FileEntry]:
    """A folder's files, but for those in the subfolders at its top that are `skipped`."""
    entries = []
    for parent, folders, names in os.walk(folder):
        left_out = skipped if parent == str(folder) else ()
        folders[:] = [it for it in folders if not (IGNORED_FILES.search(it) or it in left_out)]
        for path in (Path(parent, it) for it in names if not IGNORED_FILES.search(it)):
            if stat.S_ISREG((status := path.lstat()).st_mode):
                name, modified = path.relative_to(folder).as_posix(), status.st_mtime
                entries.append(FileEntry(name, status.st_size, partial(read_file, path), file_time(modified)))
    return sorted(entries, key=lambda it: it.path)


def zip_entries(archive: zipfile.ZipFile) -> list[FileEntry]:
    """A zip's files. Those whose paths lead out of it are included, so that they can be refused by name."""

    def read(info: zipfile.ZipInfo) -> bytes:
        try:
            # Other methods unpack all at once, whatever size the zip claims.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError("it is not packed as an ordinary zip is")
            with archive.open(info) as file:
                return file.read(info.file_size + 1)
        except ZIP_ERRORS as error:
            raise CourseError(f"{info.filename} cannot be unpacked ({str(error)[:80]}).") from None

    entries = []
    for info in archive.infolist():
        name = zip_name(info)
        # In Shift JIS and GBK a backslash can be half of a letter.
        path = (name or info.filename).replace("\\", "_" if not name and "/" in info.filename else "/")
        path = re.sub(r"(?<![^/])\./|(?<=/)/", "", path)
        modified = file_time(time.mktime((*info.date_time, 0, 0, -1)))
        entry = FileEntry(path, info.file_size, partial(read, info), modified, garbled=name is None)
        is_file = path and not path.endswith("/") and not stat.S_ISLNK(info.external_attr >> 16)
        if entry.escapes or is_file and not IGNORED_FILES.search(path):
            entries.append(entry)
    return sorted(entries, key=lambda it: it.path)
