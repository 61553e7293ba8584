"""Run by each kernel that `gptcourse start` opens: says what to do if the set-up cell has not been run.

The set-up cell replaces its handler.
"""

from typing import Any


def _remind_of_set_up(shell: Any) -> None:
    import os
    import re
    from contextlib import suppress
    from pathlib import Path

    advice = (
        "The set-up cell has not run since the kernel started.\nChoose Run > Run All Above Selected Cell."
    )

    class SetUpNeeded(NameError):
        def _render_traceback_(self) -> list[str]:
            return [str(self)]

    def is_lesson() -> bool:
        path = Path(os.environ.get("JPY_SESSION_NAME", ""))
        for place in (path, Path(path.name)):
            with suppress(OSError):
                return bool(re.search(rb'"gpt_course"|begin\(\\"\d\d_', place.read_bytes()))
        return True

    def caught(_shell: object, kind: type, error: NameError, trace: object, **_: object) -> None:
        if is_lesson():
            missing = f"`{error.name}` is not defined yet.\n" if error.name else ""
            shell.showtraceback(
                (SetUpNeeded, SetUpNeeded(f"{missing}{advice} Then run this cell again."), trace)
            )
        else:
            shell.showtraceback((kind, error, trace))

    shell.set_custom_exc((NameError,), caught)


if "get_ipython" in globals():
    _remind_of_set_up(globals()["get_ipython"]())
del _remind_of_set_up, Any  # this is the notebook's own namespace
