"""Telling the cells that came with a lesson, edited or not, from those that the student added."""

from pathlib import Path

from autograder.student.kernel.open_notebook import OpenNotebook, read_saved_cells
from autograder.student.similar_cells import most_similar

ALIKE = 0.6
"""The share of its words that an edited cell keeps."""


class LessonCells:
    """A lesson's demo cells, as saved or, where the kernel has no file to read, as published."""

    def __init__(self, notebook: OpenNotebook, published: Path) -> None:
        self.notebook, self.published = notebook, published

    def sources(self) -> dict[str, str]:
        """Each cell's source by its id, from top to bottom."""
        cells = self.notebook.saved() or read_saved_cells(self.published, None)
        return {str(it["id"] or number): it["source"] for number, it in enumerate(cells) if it["is_demo"]}

    def find(self, id: str | None, source: str) -> str | None:
        """The id of the lesson's cell that is being run. None for any other cell."""
        sources = self.sources()
        if id in sources:
            return id
        if id and any(it["id"] in self.notebook.runs for it in self.notebook.saved()):
            return None  # this editor sends the file's own ids
        return most_similar(source, sources, ALIKE)

    def shows(self, source: str) -> bool:
        """Whether some cell of the notebook holds this code now."""
        return any(it["source"].strip() == source.strip() for it in self.notebook.code())
