"""Importing a file by its path."""

import importlib.util
from functools import cache
from pathlib import Path
from types import ModuleType

from autograder.common.errors import CourseError


@cache
def load_module(path: Path) -> ModuleType:
    """Import a checks or mistakes file, which need not be in a package."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not (spec and spec.loader and path.is_file()):
        raise CourseError(f"{path} is missing.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
