"""Telling a request for the next hint from a hint cell that merely runs again with the others."""

import math
import time
from collections import Counter
from datetime import datetime
from typing import Any

from autograder.common.progress import shell
from autograder.reading.build_stamp import fingerprint
from autograder.student.hints import HintRequest
from autograder.student.kernel.cell_runs import watch_cells
from autograder.student.kernel.open_notebook import execute_request

HINT_TRACKER = "_gpt_course_asking"


def cell_key() -> str:
    message = execute_request()
    return message.get("metadata", {}).get("cellId") or fingerprint(
        message.get("content", {}).get("code", "")
    )


class HintTracker:
    """Follows the cells that run. The set-up cell makes a new one."""

    def __init__(self, lesson: str) -> None:
        self.lesson = lesson
        self.asked: set[str] = set()
        self.calls: Counter[str] = Counter()
        """The hints of the present cell."""
        self.lag = math.inf
        """The least time that a request has taken to start, which allows for the browser's clock."""
        self.last_cell, self.last_ended = "", -math.inf
        self.is_queued = False

    def cell_starts(self) -> None:
        self.calls.clear()
        if isinstance(date := execute_request().get("header", {}).get("date"), datetime):
            self.lag = min(self.lag, time.time() - date.timestamp())
            self.is_queued = date.timestamp() + self.lag < self.last_ended and cell_key() != self.last_cell

    def cell_ends(self) -> None:
        self.last_cell, self.last_ended = cell_key(), time.time()

    def ask(self, name: str) -> HintRequest:
        if not execute_request():
            return HintRequest()
        self.calls[name] += 1
        call = f"{self.lesson} {cell_key()} {name} {self.calls[name]}"
        is_first = call not in self.asked
        self.asked.add(call)
        return HintRequest(call, is_first, self.is_queued)


def track_hints(namespace: dict[str, Any], lesson: str) -> HintTracker:
    namespace[HINT_TRACKER] = HintTracker(lesson)
    watch_cells(before_cell, after_cell)
    return namespace[HINT_TRACKER]


def before_cell(info: object) -> None:
    if tracker := shell().user_ns.get(HINT_TRACKER):
        tracker.cell_starts()


def after_cell(result: object) -> None:
    if tracker := shell().user_ns.get(HINT_TRACKER):
        tracker.cell_ends()
