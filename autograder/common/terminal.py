"""Commands for a message to print, which work when pasted into any terminal, in any folder.

They name programs by their paths: a new terminal has no environment active.
"""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

from autograder.common.layout import HOME, MANIFEST


def command_line(program: str | Path, *arguments: str | Path, windows: bool = os.name == "nt") -> str:
    """A program and its arguments, quoted for this system's shell."""
    if not windows:
        return shlex.join(map(str, (program, *arguments)))

    def quoted(word: str) -> str:
        return word if re.fullmatch(r"[\w.:\\/=~-]*", word) else f'"{word}"'

    # PowerShell takes a line that starts with a quote for a string. Both it and cmd accept quotes further in.
    return " ".join(
        ["\\".join(map(quoted, str(program).split("\\"))), *(quoted(str(it)) for it in arguments)]
    )


def python_command(*arguments: str | Path) -> str:
    """The command line that runs the Python which has the course's requirements."""
    return command_line(sys.executable, *arguments)


@cache
def launcher() -> tuple[str | Path, ...]:
    if (HOME / MANIFEST).is_file():  # a release, which is not installed
        return sys.executable, HOME / "autograder" / "student" / "launch.py"
    script = Path(sysconfig.get_path("scripts"), "gptcourse.exe" if os.name == "nt" else "gptcourse")
    with suppress(OSError):
        # The script holds its Python's path, so it is of no use once the folder has moved.
        if os.fsencode(os.path.dirname(sys.executable)) in script.read_bytes():
            return (script,)
    return sys.executable, "-m", "autograder"


def course_command(*arguments: str | Path) -> str:
    """What the docs write as `gptcourse ARGUMENTS`. Give paths as absolute ones."""
    return command_line(*launcher(), *arguments)


def teach_command(*arguments: str | Path) -> str:
    """`gptcourse teach ARGUMENTS`, for the shell that is in use: short if `gptcourse` is on its PATH."""
    found = shutil.which("gptcourse")
    is_on_path = found is not None and (Path(found),) == launcher()
    return command_line(*(["gptcourse"] if is_on_path else launcher()), "teach", *arguments)
