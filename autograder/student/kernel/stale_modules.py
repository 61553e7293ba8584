"""Noticing that a student has edited a Python file which the kernel has already imported."""

import sys
from collections.abc import Iterator
from pathlib import Path


class StaleModules:
    """The student's own Python files, which a kernel imports only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.first_seen: dict[Path, tuple[object, int]] = {}
        """Each one's spec, which a reload replaces, and when the file had last changed."""

    def stale(self) -> Iterator[str]:
        """A note for each that has been edited since an earlier check."""
        for path in self.folder.glob("*.py"):
            spec = getattr(sys.modules.get(path.stem), "__spec__", None)
            if spec and spec.origin == str(path):
                changed = path.stat().st_mtime_ns
                if self.first_seen.get(path, (None, 0))[0] is not spec:
                    self.first_seen[path] = spec, changed
                if self.first_seen[path][1] != changed:
                    yield f"{path.name} has changed since it was imported. Restart the kernel to use it."
