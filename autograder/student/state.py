"""What a workspace keeps besides notebooks: hints seen, and verdicts that need not be worked out again.

None of it is work. A file that is damaged or cannot be written is as good as an empty one.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from autograder.files import write_whole
from autograder.judging.verdict import Verdict

STATE = ".gptcourse"
VERDICTS = TypeAdapter(dict[str, Verdict])
COUNTS = TypeAdapter(dict[str, int])
MOST_VERDICTS = 400


def surroundings(folder: Path) -> str:
    """A mark of the student's own modules, which an answer might import."""
    return str(
        max((it.stat().st_mtime_ns for it in folder.glob("*.py") if it.name != "my_gpt.py"), default=0)
    )


def load_verdicts(folder: Path) -> dict[str, Verdict]:
    with suppress(OSError, ValueError):
        return VERDICTS.validate_json((folder / STATE / f"verdicts-{surroundings(folder)}.json").read_bytes())
    return {}


def save_verdicts(folder: Path, verdicts: dict[str, Verdict]) -> None:
    """An answer that was stopped has no results, and gets another try next time."""
    kept = {
        mark: replace(it, evidence=None) for mark, it in list(verdicts.items())[-MOST_VERDICTS:] if it.results
    }
    with suppress(OSError, ValueError):
        path = folder / STATE / f"verdicts-{surroundings(folder)}.json"
        write_whole(path, VERDICTS.dump_json(kept))
        for old in set(path.parent.glob("verdicts-*.json")) - {path}:
            old.unlink()


def count_hint(folder: Path, name: str) -> int:
    """How many times a hint for this exercise has been asked for, this time included."""
    path, counts = folder / STATE / "hints.json", {}
    with suppress(OSError, ValueError):
        counts = COUNTS.validate_json(path.read_bytes())
    counts[name] = max(counts.get(name, 0), 0) + 1
    with suppress(OSError):
        write_whole(path, COUNTS.dump_json(counts))
    return counts[name]
