"""What a workspace keeps besides notebooks: hints seen, and results that need not be worked out again.

None of it is work. A file that is damaged or cannot be written is as good as an empty one.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from autograder.files import write_whole
from autograder.judging.verdict import Verdict

STATE = ".gptcourse"
EXPORTED = "my_gpt.py"
MOST_VERDICTS = 400


@dataclass(frozen=True)
class Memory:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By a digest of all that they depend on."""
    needs: dict[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    """By exercise: the stamp of its checks, and the earlier exercises that those use."""


MEMORY = TypeAdapter(Memory)
COUNTS = TypeAdapter(dict[str, int])
POINTS = TypeAdapter(dict[str, float])
_stopped: dict[Path, dict[str, Verdict]] = {}
"""Answers that were stopped get another try in another process, but cost a kernel their time only once."""
_points: dict[str, float] = {}


def load_memory(folder: Path) -> Memory:
    memory = Memory()
    with suppress(OSError, ValueError):
        memory = MEMORY.validate_json((folder / STATE / "verdicts.json").read_bytes())
    memory.verdicts.update(_stopped.get(folder, {}))
    return memory


def save_memory(folder: Path, memory: Memory) -> None:
    """An answer that was stopped has no results, and is not stored."""
    latest = list(memory.verdicts.items())[-MOST_VERDICTS:]
    _stopped[folder] = {mark: it for mark, it in latest if it.status == "failed" and not it.results}
    kept = {mark: replace(verdict, evidence=None) for mark, verdict in latest if verdict.results}
    with suppress(OSError, ValueError):
        write_whole(folder / STATE / "verdicts.json", MEMORY.dump_json(replace(memory, verdicts=kept)))


def remembered_points(folder: Path, mark: str, work_out: Callable[[], float]) -> float:
    """The points of a copy of a lesson, by a digest of all that they depend on."""
    path, stored = folder / STATE / "copies.json", {}
    if mark not in _points:
        with suppress(OSError, ValueError):
            stored = POINTS.validate_json(path.read_bytes())
        if mark not in stored:
            stored = dict(list(stored.items())[-MOST_VERDICTS:]) | {mark: work_out()}
            with suppress(OSError):
                write_whole(path, POINTS.dump_json(stored))
        _points[mark] = stored[mark]
    return _points[mark]


@dataclass(frozen=True)
class Request:
    """How a hint was asked for. From a terminal, it is always on purpose."""

    call: str = ""
    """Tells a call of `hint` in a notebook from the others."""
    is_first: bool = False
    """Whether that call has not run since the set-up cell did."""
    is_queued: bool = False
    """Whether its cell was sent along with others, as by Run All."""


def count_hint(folder: Path, name: str, request: Request) -> tuple[int, str]:
    """How many of this exercise's hints to show, and why that could not be stored."""
    path, counts = folder / STATE / "hints.json", {}
    with suppress(OSError, ValueError):
        counts = COUNTS.validate_json(path.read_bytes())
    if (request.is_first or request.is_queued) and counts.get(request.call, 0) > 0:
        return counts[request.call], ""
    counts[name] = max(counts.get(name, 0) + (not request.is_queued), 1)
    counts[request.call or name] = counts[name]
    try:
        write_whole(path, COUNTS.dump_json(counts))
    except OSError as error:
        return counts[name], f"`{path}` cannot be written ({error.strerror})"
    return counts[name], ""
