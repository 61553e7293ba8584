"""Running statements that an answer may need, but that may as well be scratch work."""

import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from tempfile import TemporaryDirectory
from types import CodeType, FrameType
from typing import Any

FIRST_SECONDS, LEAST_SECONDS = 1.5, 0.05
"""Of processor time for one statement. It halves each time that one is cut short."""


class CutShort(BaseException):
    """Ends a statement that is too slow to be anything but scratch work."""


@contextmanager
def scratch_guard() -> Iterator[Callable[[CodeType, dict[str, Any]], None]]:
    """An `exec` for what may be a training run: it is cut short, and saves into a folder of its own."""
    seconds: float = FIRST_SECONDS
    can_time = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()

    def cut_short(number: int, frame: FrameType | None) -> None:
        # Half an import would spoil the statements after it.
        if not any("importlib" in it.f_code.co_filename for it, _ in traceback.walk_stack(frame)):
            raise CutShort

    def run(code: CodeType, namespace: dict[str, Any]) -> None:
        nonlocal seconds
        try:
            with ExitStack() as undo:
                if can_time:
                    undo.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, cut_short))
                    undo.callback(signal.setitimer, signal.ITIMER_PROF, 0)
                    signal.setitimer(signal.ITIMER_PROF, seconds, LEAST_SECONDS)
                exec(code, namespace)
        except (CutShort, SystemExit):
            seconds = max(seconds / 2, LEAST_SECONDS)

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder), redirect_stdout(None):
        yield run
