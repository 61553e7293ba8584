"""The code in a saved notebook or Python file."""

from functools import lru_cache, partial
from pathlib import Path

from autograder.reading.answers import Work
from autograder.reading.cells import read_cells
from autograder.reading.own_files import python_files


@lru_cache(maxsize=64)
def _read_cached(path: Path, version: tuple[int, ...]) -> Work:
    return Work(read_cells(path), partial(python_files, path.absolute().parent), path.name)


def read_work(path: Path) -> Work:
    """A notebook or Python file, read again only if it has changed."""
    stat = path.stat()
    return _read_cached(path, (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino))
