"""Shows what slow work is doing: in a notebook, on a terminal or in a log. Quick work shows nothing."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from operator import length_hint
from typing import Any, TypeVar

Item = TypeVar("Item")
Show = Callable[[str], object]

QUIET_SECONDS = 1.0
_BRIEF_SECONDS = 0.3
_BAR_WIDTH = 20


@dataclass(eq=False)
class Task:
    """A piece of work in hand. Change its fields as the work goes on."""

    doing: str
    total: int = 0
    done: int = 0
    detail: str = ""

    def text(self, with_bar: bool) -> str:
        words = [self.doing]
        if self.total:
            filled = min(_BAR_WIDTH * self.done // self.total, _BAR_WIDTH)
            words += ["█" * filled + "░" * (_BAR_WIDTH - filled)] * with_bar
            words.append(f"{self.done:,} of {self.total:,}")
        return " ".join([*words, self.detail]).strip()


class _Ticker:
    """Redraws the open tasks from a thread, so that one long call shows its time too."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self._running = ExitStack()
        self._busy_since = self._idle_since = -math.inf

    def open(self, task: Task) -> None:
        if not self.tasks:
            self._start()
        self.tasks.append(task)

    def close(self, task: Task) -> None:
        """Close the task, and any inside it that an exception left open."""
        if task in self.tasks:
            del self.tasks[self.tasks.index(task) :]
            if not self.tasks:
                self.stop()

    def stop(self) -> None:
        self.tasks.clear()
        self._running.close()
        self._idle_since = time.monotonic()

    def _start(self) -> None:
        place, seconds_between, with_bar = _place(self.stop)
        show, started, ended = self._running.enter_context(place), time.monotonic(), threading.Event()
        if started - self._idle_since > _BRIEF_SECONDS:  # tasks that follow on each other share one wait
            self._busy_since = started

        def tick() -> None:
            pause = max(self._busy_since + QUIET_SECONDS - started, _BRIEF_SECONDS)
            while not ended.wait(pause):
                tasks = self.tasks.copy()  # of the outer ones, only a count adds anything
                parts = [task.text(with_bar) for task in tasks if task.total or task is tasks[-1]]
                show(" · ".join([*parts, f"{time.monotonic() - started:.0f} s"]))
                pause = seconds_between

        thread = threading.Thread(target=tick, daemon=True)
        with suppress(RuntimeError):  # grading allows no thread, and has nobody to show progress to
            thread.start()
            self._running.callback(thread.join)
            self._running.callback(ended.set)


_ticker = _Ticker()


@contextmanager
def working(doing: str, total: int = 0) -> Iterator[Task]:
    """Show `doing` and the seconds so far, once the block has taken a second, and until it ends."""
    task = Task(doing, total)
    _ticker.open(task)
    try:
        yield task
    finally:
        _ticker.close(task)


def track(items: Iterable[Item], doing: str, total: int = 0) -> Iterator[Item]:
    """The items, with a progress bar if going through them takes over a second."""
    with working(doing, total or length_hint(items)) as task:
        for item in items:
            yield item
            task.done += 1


def shell() -> Any:
    """The IPython shell that this code runs in, if any. Never imports IPython, which is slow."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _place(close_all: Callable[[], None]) -> tuple[AbstractContextManager[Show], float, bool]:
    """Where progress goes, the seconds between its updates, and whether a bar is drawn there."""
    if shell():
        return _in_notebook(close_all), 0.3, True
    if sys.stderr.isatty():
        return _on_terminal(), 0.2, True
    return _in_log(), 1.5, False


@contextmanager
def _in_notebook(close_all: Callable[[], None]) -> Iterator[Show]:
    from IPython.display import DisplayHandle

    handle, shown = DisplayHandle(), False

    def show(text: str) -> None:
        nonlocal shown
        (handle.update if shown else handle.display)({"text/plain": text}, raw=True)
        shown = True

    # A traceback keeps an interrupted comprehension's `track` alive, so the cell's end must close it.
    shell().events.register("post_execute", close_all)
    try:
        yield show
    finally:
        shell().events.unregister("post_execute", close_all)
        if shown:
            handle.update({"text/plain": "", "text/html": ""}, raw=True)


@contextmanager
def _on_terminal() -> Iterator[Show]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # Lines printed meanwhile go above the bar, unless they are meant for a file or a pipe.
    console = Console(file=sys.stderr, soft_wrap=True)
    with Live(
        console=console, transient=True, auto_refresh=False, redirect_stdout=sys.stdout.isatty()
    ) as live:
        yield lambda text: live.update(Text(text, no_wrap=True, overflow="ellipsis"), refresh=True)


@contextmanager
def _in_log() -> Iterator[Show]:
    yield partial(print, file=sys.stderr, flush=True)
