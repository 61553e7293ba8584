"""Hints climb, one for each time that a student asks."""

from pathlib import Path

from autograder.edition import open_edition
from autograder.student.state import HintRequest, count_hint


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
