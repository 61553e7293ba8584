"""Hints climb, one for each time that a student asks."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from autograder.common.files import write_atomically
from autograder.edition import open_edition
from autograder.student.state import STATE

COUNTS = TypeAdapter(dict[str, int])


@dataclass(frozen=True)
class HintRequest:
    """How a hint was asked for. From a terminal, it is always on purpose."""

    call: str = ""
    """Tells a call of `hint` in a notebook from the others."""
    is_first: bool = False
    """Whether that call has not run since the set-up cell did."""
    is_queued: bool = False
    """Whether its cell was sent along with others, as by Run All."""


def count_hint(folder: Path, name: str, request: HintRequest) -> tuple[int, str]:
    """How many of this exercise's hints to show, and why that could not be stored."""
    path, counts = folder / STATE / "hints.json", {}
    with suppress(OSError, ValueError):
        counts = COUNTS.validate_json(path.read_bytes())
    if (request.is_first or request.is_queued) and counts.get(request.call, 0) > 0:
        return counts[request.call], ""
    counts[name] = max(counts.get(name, 0) + (not request.is_queued), 1)
    counts[request.call or name] = counts[name]
    try:
        write_atomically(path, COUNTS.dump_json(counts))
    except OSError as error:
        return counts[name], f"`{path}` cannot be written ({error.strerror})"
    return counts[name], ""


def hint_text(folder: Path, name: str, again: str, request: HintRequest) -> str:
    """Markdown for all hints up to the next one. Of a written question, the model answer."""
    edition = open_edition(folder)
    is_question = any(name == it.name for lesson in edition.course.lessons for it in lesson.questions)
    if is_question:
        answer = edition.key.notes(name).model_answer
        return f"**A model answer.** {answer}" if answer else "This question is marked by your instructor."
    edition.course.exercise(name)
    hints = edition.key.notes(name).hints
    if not hints:
        return "Hints are switched off for this exercise. The check's message is your best guide."
    count, trouble = count_hint(folder, name, request)
    shown = hints[:count]
    parts = [f"**Hint {i} of {len(hints)}.**\n{text}" for i, text in enumerate(shown, 1)]
    if len(shown) < len(hints) and trouble:
        parts.append(f"*{trouble}. Put that right, or you will get no further hint.*")
    elif len(shown) < len(hints):
        parts.append(f"*For the next hint, run {again} again.*")
    elif not edition.manifest:
        parts.append(
            f"*Still stuck? In a terminal, this shows the reference:*\n\n`{edition.command} solution {name}`"
        )
    return "\n\n".join(parts)
