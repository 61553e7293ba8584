"""A written answer, wherever in its notebook the student put it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

PLACEHOLDER = "YOUR ANSWER HERE"
AS_BUILT = "as_built"
"""In a collected cell's metadata: the notebook's own stamp says that the build wrote this text."""
_TAG = "written-"
# What the build writes from the settings, and so may read otherwise in a release that was not kept.
_SETTINGS = re.compile(
    r"^\*(?:[\d.,e+-]+ points?|not graded)(?: · about \d+ minutes)?\*$"
    r"|^\*\*Assignment `[^`\n]+`\.\*\* .{0,400}To hand in, see `README\.md` in this folder\."
    r'|^When you have written yours, `hint\("\w+"\)` shows a model answer\.',
    re.MULTILINE,
)


def tag_of(cell: dict[str, Any]) -> str:
    """The cell's name in nbgrader's metadata, whatever has been done to that."""
    found: Any = cell
    for key in ("metadata", "nbgrader", "grade_id"):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, str) else ""


def strip_placeholder(source: str) -> str:
    return source.replace(PLACEHOLDER, "").strip()


def questions_answered(cells: Sequence[dict[str, Any]]) -> dict[str, bool]:
    """Whether the student wrote in each question's cell, by question."""
    answered: dict[str, bool] = {}
    for cell in cells:
        if tag_of(cell).startswith(_TAG):
            name = tag_of(cell).removeprefix(_TAG)
            answered[name] = answered.get(name, False) or bool(strip_placeholder(cell["source"]))
    return answered


def _words(source: str) -> tuple[str, ...]:
    return tuple(_SETTINGS.sub("", source).split())


class LessonText:
    """All that the course or the instructor wrote in a lesson, in any of its versions."""

    def __init__(self, versions: Iterable[Sequence[dict[str, Any]]]) -> None:
        self.prose: dict[tuple[str, ...], str] = {}
        """The words of each cell, with the tag of the answer cell below it if it is a question."""
        self.blanks: set[tuple[str, ...]] = set()
        """Answer cells as they were given, in which an instructor may have begun a sentence or a table."""
        for cells in versions:
            for cell, below in zip(cells, [*map(tag_of, cells[1:]), ""]):
                words = _words(cell["source"])
                if tag_of(cell).startswith(_TAG) and PLACEHOLDER in cell["source"]:
                    self.blanks.add(_words(strip_placeholder(cell["source"])))
                elif words and not tag_of(cell) and not self.prose.get(words):
                    self.prose[words] = below if below.startswith(_TAG) else ""
        self.questions = {words: tag for words, tag in self.prose.items() if tag}

    def split(self, cell: dict[str, Any]) -> tuple[str | None, str]:
        """What the cell was given as, and the student's text in it.

        The first is a question's tag, "" for any other cell of the lesson, and None for the student's own.
        """
        source, metadata = cell["source"], cell.get("metadata", {})
        words = _words(source)
        if words in self.prose:
            return self.prose[words], ""
        is_demo = cell.get("cell_type") == "code" and "demo" in metadata.get("tags", ())
        if is_demo or metadata.get(AS_BUILT) or (source.strip() and not words):
            return "", ""
        if begun := [it for it in self.questions if words[: len(it)] == it]:
            question = max(begun, key=len)
            return self.questions[question], _SETTINGS.sub("", source).split(maxsplit=len(question))[-1]
        return None, source


def written_answer(cells: Sequence[dict[str, Any]], given: LessonText, name: str) -> str:
    """A question's cell, with what the student added below the question.

    If that is empty, all the prose that they added anywhere, so that a person sees it.
    """
    tag = _TAG + name
    near, elsewhere, below = [], [], False
    for cell in cells:
        kind, text = given.split(cell)
        if tag_of(cell) == tag:
            is_blank = _words(strip_placeholder(cell["source"])) in given.blanks
            kind, text = tag, "" if is_blank else text if kind == tag else cell["source"]
        elif tag_of(cell):
            kind, text = "", ""
        below = below if kind is None else kind == tag
        if below:
            near.append(strip_placeholder(text))
        elif cell.get("cell_type") != "code":
            elsewhere.append(strip_placeholder(text))
    return "\n\n".join(dict.fromkeys(filter(None, near if any(near) else elsewhere)))
