"""Two file chores: writing one whole, and importing one by its path."""

import importlib.util
import os
import uuid
from functools import cache
from pathlib import Path
from types import ModuleType

from labkit.errors import CourseError


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def load_module(path: Path) -> ModuleType:
    """A checks or mistakes file, which need not be in a package."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not (spec and spec.loader and path.is_file()):
        raise CourseError(f"{path} is missing.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
