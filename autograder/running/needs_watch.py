"""What an answer needs from outside itself, which grading cannot give: files, the network, other processes.

Python's audit events show each attempt, whether it succeeds, as on a student's machine, or is refused.
"""

import os
import site
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, wraps
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from autograder.common.layout import DATA, LABKIT
from autograder.kit.observation import Observation, Stopped
from autograder.reading.needs import Need, NeedKind
from autograder.running.own_modules import OwnModules
from autograder.running.program import Locator

LOOKING_FOR_A_FILE = "os.path.exists"
EVENTS: dict[str, NeedKind] = {
    **dict.fromkeys(["open", LOOKING_FOR_A_FILE, "os.listdir", "os.scandir"], "read"),
    **dict.fromkeys(["os.mkdir", "os.remove", "os.rename"], "write"),
    **dict.fromkeys(["socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"], "network"),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.fork", "os.exec", "os.posix_spawn"], "process"),
    "threading.Thread.start": "thread",
}
TEMPORARY = ("tempfile.mkdtemp", "tempfile.mkstemp")
MANAGE_WITHOUT = ("importlib", "linecache", "tempfile", "matplotlib", "IPython", "ipykernel", "tqdm")
"""The packages whose own attempts do not count, because they work in grading all the same."""
PASS_CALLS_ON = (__name__, OwnModules.__module__)
MOST_NEEDS = 10
watching = threading.local()


def on_event(event: str, args: tuple[Any, ...], depth: int = 1) -> None:
    if (event in EVENTS or event in TEMPORARY) and (watch := getattr(watching, "watch", None)):
        watch.note(event, args, sys._getframe(depth))


@cache
def install_hook() -> None:
    """An audit hook cannot be removed, so there is one for the life of the process."""
    sys.addaudithook(on_event)
    # These raise no event of their own.
    add_event(threading.Thread, "start", lambda *_: ("threading.Thread.start", ()))
    add_event(torch, "save", lambda obj=None, f=None, *_, **__: ("open", (f, "wb", os.O_WRONLY)))
    for owner, name in ((os.path, "exists"), (os.path, "isfile"), (Path, "exists"), (Path, "is_file")):
        add_event(owner, name, lambda path=None, **_: (LOOKING_FOR_A_FILE, (path,)))


def add_event(owner: object, name: str, event: Callable[..., tuple[str, tuple[Any, ...]]]) -> None:
    """Make a function report the event that `event` gives for its arguments."""
    function = getattr(owner, name)

    @wraps(function)
    def reporting(*args: Any, **kwargs: Any) -> Any:
        if getattr(watching, "watch", None):
            on_event(*event(*args, **kwargs), depth=2)
        return function(*args, **kwargs)

    setattr(owner, name, reporting)


@cache
def libraries() -> list[Path]:
    folders = [
        sys.base_prefix + "/lib",
        sys.prefix + "/lib",
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return [*map(Path, folders), LABKIT, DATA, Path("/dev/urandom")]


class Watch:
    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self.needs: dict[Need, None] = {}
        self.made = {Path(os.devnull)}
        """The files and folders that the answer or its checks have made for themselves."""

    def note(self, event: str, args: tuple[Any, ...], frame: FrameType) -> None:
        if event in TEMPORARY:
            self.made.add(Path(os.path.abspath(os.fsdecode(args[0]))))
        elif len(self.needs) < MOST_NEEDS and self.is_by_the_answer(frame):
            kind = "write" if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) else EVENTS[event]
            if kind not in ("read", "write"):
                self.needs[Need(kind)] = None
            elif isinstance(args[0], str | bytes | os.PathLike):
                if event == LOOKING_FOR_A_FILE and not os.path.splitext(args[0])[1]:
                    return  # a folder that it is about to make
                self.note_file(kind, os.fsdecode(args[0]))

    def note_file(self, kind: NeedKind, name: str) -> None:
        path, here = Path(os.path.abspath(name)), Path.cwd()
        if self.made & {path, *path.parents} or kind == "read" and any(map(path.is_relative_to, libraries())):
            return
        # In grading, the current folder is an empty scratch folder, and the temporary one too.
        is_scratch = path.is_relative_to(here) and (not os.path.isabs(name) or str(here) == tempfile.tempdir)
        if kind == "write" and is_scratch:
            self.made.add(path)
        else:
            self.needs[Need(kind, name[:500])] = None

    def is_by_the_answer(self, frame: FrameType | None) -> bool:
        while frame and not self.locator.is_own(frame):
            module = str(frame.f_globals.get("__name__"))
            is_ours = module == "__main__" or module.startswith("autograder.") and module not in PASS_CALLS_ON
            if is_ours or module.partition(".")[0] in MANAGE_WITHOUT:
                return False
            frame = frame.f_back
        return frame is not None

    def added_to(self, outcome: Sequence[Observation] | Stopped) -> list[Observation] | Stopped:
        needs = list(self.needs)
        if isinstance(outcome, Stopped):
            return replace(outcome, needs=needs)
        return [replace(it, needs=needs) for it in outcome[:1]] + list(outcome[1:])


@contextmanager
def watch_for_needs(locator: Locator, active: bool) -> Iterator[Watch]:
    """Notes what the locator's answer attempts in this thread, if `active`."""
    watch = Watch(locator)
    if active:
        install_hook()
        watching.watch = watch
    try:
        yield watch
    finally:
        watching.watch = None
