"""A student's own Python files: finding those that their code names."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path

from autograder.common.layout import RELEASED_FOLDERS

Readers = Mapping[str, Callable[[], bytes]]
"""What reads each Python file, by its path from the notebook's folder, with forward slashes."""
OWN_FILES_KEY = "own_files"
"""Where a collected notebook's metadata keeps them."""
MAX_OWN_CHARACTERS = 1_000_000
MOST_FOLDERS = 100
NOT_OWN = {*RELEASED_FOLDERS, "solutions", "backups", "conftest.py", "__pycache__"}
"""What a release or a checkout brings along."""


def python_files(folder: Path) -> Readers:
    """The student's files in a folder and the nearest of its subfolders. Environments are left out."""
    found, folders = {}, [folder]
    for parent in folders:
        with suppress(OSError):
            entries = sorted(os.scandir(parent), key=lambda it: it.name)
            if parent != folder and {"pyvenv.cfg", "conda-meta"} & {it.name for it in entries}:
                continue
            for entry in (it for it in entries if it.name[0] != "." and it.name not in NOT_OWN):
                path = Path(entry.path)
                if entry.is_dir() and len(folders) < MOST_FOLDERS:
                    folders.append(path)
                elif path.suffix == ".py" and entry.is_file() and entry.stat().st_size <= MAX_OWN_CHARACTERS:
                    found[path.relative_to(folder).as_posix()] = path.read_bytes
    return found


def module_names(path: str) -> set[str]:
    """The words by which code could name this file or the package that it is in."""
    return set(path.removesuffix(".py").split("/")) - {"__init__"}


def named_files(code: str, readers: Readers) -> dict[str, str]:
    """The source of each file that the code names, or that such a file names in turn."""
    found: dict[str, str] = {}
    waiting, room = [code], MAX_OWN_CHARACTERS
    while waiting:
        words = set(re.findall(r"\w+", text := waiting.pop())) | set(re.findall(r"[\w-]+", text))
        for path in sorted(it for it in readers if it not in found and module_names(it) & words):
            try:
                source = decode_source(readers[path]())
            except (SyntaxError, UnicodeDecodeError):  # Python could not import it either
                continue
            if len(source) <= room:
                found[path], room = source, room - len(source)
                waiting.append(source)
    return found
