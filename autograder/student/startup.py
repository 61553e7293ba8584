"""Run as a kernel starts: in a lesson, says what to do if the set-up cell has not been run.

The package installs it among IPython's start-up files. A release is not installed, so `start` names it too.
The set-up cell replaces its handler.
"""

from typing import Any


def _remind_of_set_up(shell: Any) -> None:
    import os
    import re
    from contextlib import suppress
    from pathlib import Path

    class SetUpNeeded(NameError):
        def _render_traceback_(self) -> list[str]:
            return str(self).splitlines()

    def is_lesson() -> bool:
        """Whether the open file is a lesson or, where no editor names that, any notebook here is."""
        named = Path(shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", ""))
        found = [it for it in (named, Path(named.name)) if it.is_file()][:1]
        for path in found or Path().glob("[0-9][0-9]_*.ipynb"):
            with suppress(OSError):
                if re.search(rb'"gpt_course"|begin\(\\"\d\d_', path.read_bytes()):
                    return True
        return not found and Path(os.environ.get("PYTHONSTARTUP", "")).match("student/startup.py")

    def caught(_shell: object, kind: type, error: NameError, trace: object, **_: object) -> None:
        if is_lesson():
            error = SetUpNeeded(
                f"`{error.name}` is not defined yet. "
                * bool(error.name)
                + "The set-up cell has not run since the kernel started.\n"
                "Choose Run > Run All Above Selected Cell. Then run this cell again."
            )
        shell.showtraceback((type(error), error, trace))

    shell.set_custom_exc((NameError,), caught)


if "get_ipython" in globals() and hasattr(globals()["get_ipython"](), "kernel"):
    _remind_of_set_up(globals()["get_ipython"]())
del _remind_of_set_up, Any  # this is the notebook's own namespace
