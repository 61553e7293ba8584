"""The files of a folder or a zip, read only on demand. Links are never followed."""

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from labkit.errors import CourseError

LITTER = re.compile(r"(^|/)(__MACOSX|__pycache__|\.[^/]+|Thumbs\.db|desktop\.ini)(/|$)")
ESCAPE = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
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
class Entry:
    path: str
    size: int
    read: Callable[[], bytes]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def escapes(self) -> bool:
        return bool(ESCAPE.search(self.path))


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CourseError(f"{path.name} cannot be read ({error.strerror}).") from None


def folder_entries(folder: Path) -> list[Entry]:
    entries = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [it for it in folders if not LITTER.search(it)]
        for path in (Path(parent, it) for it in names if not LITTER.search(it)):
            if stat.S_ISREG((status := path.lstat()).st_mode):
                entries.append(
                    Entry(path.relative_to(folder).as_posix(), status.st_size, partial(read_file, path))
                )
    return sorted(entries, key=lambda it: it.path)


def zip_entries(archive: zipfile.ZipFile) -> list[Entry]:
    """Those whose paths escape are among them, to be refused by name."""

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
        path = re.sub(r"(?<![^/])\./|(?<=/)/", "", info.filename.replace("\\", "/"))
        entry = Entry(path, info.file_size, partial(read, info))
        is_file = path and not path.endswith("/") and not stat.S_ISLNK(info.external_attr >> 16)
        if entry.escapes or is_file and not LITTER.search(path):
            entries.append(entry)
    return sorted(entries, key=lambda it: it.path)
