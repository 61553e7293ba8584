"""Running `gptcourse teach` from inside one of nbgrader's commands."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autograder.common.errors import CourseError


def run_teach_command(app: Any, *args: str) -> None:
    """Run `gptcourse teach` in a process of its own, logging its output.

    Formgrader's server lives long, and must not hold torch or old checks.
    """
    command = [sys.executable, "-P", "-m", "autograder", "teach", *args]
    with subprocess.Popen(
        command,
        cwd=app.coursedir.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        last = ""
        for last in filter(None, map(str.strip, process.stdout or ())):
            app.log.info("%s", last)
    if process.returncode:
        raise CourseError(last)


@contextmanager
def reraise_as(kind: type[Exception], app: Any) -> Iterator[None]:
    """Log a CourseError, and raise it again as `kind`.

    nbgrader's commands end without a traceback only on their own errors.
    """
    try:
        yield
    except CourseError as error:
        app.log.error("%s", error)
        raise kind(str(error)) from None
