"""Notebooks as they are stored in a class folder."""

import re

from autograder.common.errors import CourseError
from autograder.reading.build_stamp import Notebook, fingerprint, read_stamp
from autograder.reading.cells import has_demo_tag, parse_notebook
from autograder.reading.written_answers import AS_BUILT
from autograder.teach.report.pictures import attached_pictures

PLACEHOLDER_TEXT = "This lesson could not be read from the hand-in."
"""The line by which a placeholder is known. Class folders hold it, so never reword it."""
PLACEHOLDER_LINES = re.compile(rf"\A{re.escape(PLACEHOLDER_TEXT)}\n.*")
"""That line and the cause, which are nobody's answer if an instructor pastes work below them."""


def normalize_notebook(notebook: Notebook) -> Notebook:
    """A copy that is valid for nbformat whatever saved it, without outputs, which count for nothing."""
    cells, built = [], set(str(read_stamp(notebook).get("built")).split())
    for cell in notebook["cells"]:
        kept = cell.get("metadata") if isinstance(cell.get("metadata"), dict) else {}
        metadata = {"nbgrader": kept["nbgrader"]} if isinstance(kept.get("nbgrader"), dict) else {}
        if has_demo_tag(cell):
            metadata["tags"] = ["demo"]
        if fingerprint(cell["source"]) in built:
            metadata[AS_BUILT] = True
        made: dict[str, object] = {
            "cell_type": "markdown",
            "metadata": metadata,
            "source": PLACEHOLDER_LINES.sub("", cell["source"]).encode(errors="replace").decode(),
        }
        if cell.get("cell_type") == "code":
            made |= {"cell_type": "code", "execution_count": None, "outputs": []}
        elif pictures := attached_pictures(cell):
            made["attachments"] = pictures
        cells.append(made)
    return plain_notebook(cells)


def plain_notebook(cells: list[dict]) -> Notebook:
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}


def placeholder_notebook(cause: str) -> Notebook:
    """A notebook that takes the place of an unreadable lesson. nbgrader would give a missing one 0."""
    source = f"{PLACEHOLDER_TEXT}\n{' '.join(cause.splitlines())}"
    return plain_notebook([{"cell_type": "raw", "metadata": {}, "source": source}])


def is_placeholder(data: bytes) -> bool:
    """Whether a file is a `placeholder_notebook` that nobody has added to."""
    if PLACEHOLDER_TEXT.encode() not in data[:200]:
        return False
    try:
        cells = parse_notebook(data, "")["cells"]
    except CourseError:
        return False
    return not any(PLACEHOLDER_LINES.sub("", it["source"]).strip() for it in cells)
