"""Small things that several commands need: a progress bar, digests, zips, and replacing a folder."""

import hashlib
import io
import shutil
import sys
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from operator import length_hint
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Files = dict[str, bytes]
"""Contents by relative path, with forward slashes."""


def progress(items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    """A bar in a terminal, and elsewhere a line every two seconds."""
    if sys.stderr.isatty():
        shape = "{desc}: {n_fmt} of {total_fmt} |{bar:20}| {remaining} left"
        yield from tqdm(items, doing, total, leave=False, delay=0.5, bar_format=shape)
        return
    total, shown = total or length_hint(items), time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - shown > 2:
            print(f"{doing}: {done} of {total}", file=sys.stderr, flush=True)
            shown = time.monotonic()
        yield item


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def files_digest(files: Iterable[tuple[str, bytes]]) -> str:
    return digest(sorted((name, hashlib.sha256(data).hexdigest()) for name, data in files))


def package_files(folder: Path, without: tuple[str, ...] = ()) -> Files:
    """A package's files, under its name, but for compiled and hidden ones and the named subfolders."""
    files = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.is_file() and parts[0] not in without and "__pycache__" not in parts and path.name[0] != ".":
            files["/".join([folder.name, *parts])] = path.read_bytes()
    return files


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip in which scripts are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, (0o100755 if data[:2] == b"#!" else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def replace_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Whenever this is killed, the folder is the old one, the new one or absent, and never half of one."""
    draft, old = folder.with_name(f".{folder.name}.new"), folder.with_name(f".{folder.name}.old")
    for leftover in (draft, old):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir(parents=True)
    for name, data in files:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(data)
    if folder.exists():
        folder.rename(old)
    draft.rename(folder)
    shutil.rmtree(old, ignore_errors=True)
