"""Each solved lesson from top to bottom in a new kernel: `python benchmarks/lessons.py [LESSON...]`."""

import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbformat
from checking import COURSE, save_solved
from nbclient import NotebookClient


def cell_seconds(cell: nbformat.NotebookNode) -> float:
    times = cell.metadata.execution
    start, end = (datetime.fromisoformat(times[it]) for it in ("iopub.execute_input", "shell.execute_reply"))
    return (end - start).total_seconds()


def main(names: list[str]) -> None:
    chosen = [COURSE.lesson(name) for name in names] or COURSE.lessons
    with tempfile.TemporaryDirectory() as folder:
        for lesson in COURSE.lessons:
            notebook = nbformat.read(save_solved(Path(folder), lesson), as_version=4)
            if lesson in chosen:
                start = time.perf_counter()
                NotebookClient(notebook).execute(cwd=folder, stderr=subprocess.DEVNULL)
                slowest = max(cell_seconds(cell) for cell in notebook.cells if cell.cell_type == "code")
                print(
                    f"{lesson.name}: {time.perf_counter() - start:.1f} s, slowest cell {slowest:.1f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:])
