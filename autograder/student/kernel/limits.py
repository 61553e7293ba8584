"""The limits on an answer that runs in the student's own kernel, where no process can be ended."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from autograder.kit.observation import StopKind
from autograder.running.observe import Halt

MOST_BYTES = 2 * 2**30
HANG_SECONDS = 1.0
"""An answer that is interrupted after this long is taken to be what hung."""


def memory() -> int:
    with suppress(ImportError):
        import psutil  # it comes with ipykernel

        return psutil.Process().memory_info().rss
    return 0


def interrupt_main_thread() -> None:
    """Each way wakes a thread that sleeps, on its own system."""
    if hasattr(signal, "pthread_kill") and os.name != "nt":
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


def halt_at_next_line(frames: list[FrameType], reason: StopKind) -> None:
    """Reaches code that catches everything: the first line of its `except` lies outside the `try`."""

    def halt(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            raise Halt(reason)
        return halt

    sys.settrace(lambda *_: None)
    for frame in frames:
        frame.f_trace = halt


def answer_frames(frame: FrameType | None, runner: Callable[..., object]) -> list[FrameType] | None:
    """The student's frames inside a call of `runner`, or None outside one."""
    found = []
    while frame and frame.f_code is not runner.__code__:
        found += [frame] * (frame.f_globals.get("__name__") == "__main__")
        frame = frame.f_back
    return found if frame else None


@contextmanager
def limited(seconds: float, runner: Callable[..., object]) -> Iterator[None]:
    """Raise Halt inside `runner` once it has used its time or its memory, or is interrupted as it hangs.

    As in a child process, the time is the processor's, so that a busy machine causes no time-out.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    started, used, tracer = time.monotonic(), time.process_time(), sys.gettrace()
    ended, was_raised = threading.Event(), False
    reason: StopKind | None = None

    def watch() -> None:
        nonlocal reason
        least = 0
        while not ended.wait(0.25):
            least = least or memory()
            waited = time.monotonic() - started > 3 * seconds and not tracer  # a debugger may wait for long
            if waited or time.process_time() - used > seconds:
                reason = reason or "timeout"
            elif memory() - least > MOST_BYTES:
                reason = reason or "memory-growth"
            if reason:
                interrupt_main_thread()

    def halt(number: int, frame: FrameType | None) -> None:
        nonlocal reason, was_raised
        frames = answer_frames(frame, runner)
        if not reason and (frames is None or time.monotonic() - started < HANG_SECONDS):
            raise KeyboardInterrupt
        reason = reason or "interrupt"
        if frames and was_raised:
            halt_at_next_line(frames, reason)
        if frames or frames is not None and not was_raised:  # never again in our own tidying up
            was_raised = True
            raise Halt(reason)

    watcher = threading.Thread(target=watch, daemon=True)
    before = signal.signal(signal.SIGINT, halt)
    try:
        watcher.start()
        yield
    finally:
        ended.set()
        if watcher.is_alive():
            watcher.join()
        if reason:
            sys.settrace(tracer)
        signal.signal(signal.SIGINT, before)
