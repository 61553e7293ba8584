"""The code cells of a saved notebook or Python file."""

import json
import re
import tokenize
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labkit.errors import CourseError

MAX_FILE_BYTES = 100_000_000
MAX_CODE_CHARACTERS = 1_000_000
DEFINITION = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.MULTILINE)
FENCED = re.compile(r"^```(?:python|py)?[ \t]*\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Cell:
    source: str
    is_code: bool = True
    """False for a Markdown or raw cell, which counts only for what no code cell defines."""


def parse_notebook(data: bytes, name: str) -> dict[str, Any]:
    """A notebook's JSON, with each cell's source as one string."""
    if not data.strip():
        raise CourseError(f"{name} is empty.")
    if data.startswith(b"%PDF"):
        raise CourseError(f"{name} is a PDF, not a notebook. Use the .ipynb file that JupyterLab saves.")
    try:
        notebook = json.loads(data)
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell.get("source", "")).replace("\r\n", "\n")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise CourseError(
            f"{name} is not a whole notebook: it is cut short, damaged or another kind of file ({error})."
        ) from None
    if sum(len(c["source"]) for c in notebook["cells"] if c.get("cell_type") == "code") > MAX_CODE_CHARACTERS:
        raise CourseError(f"{name} holds more than the limit of {MAX_CODE_CHARACTERS:,} characters of code.")
    return notebook


def notebook_cells(notebook: dict[str, Any]) -> list[Cell]:
    cells = []
    for cell in notebook["cells"]:
        source = cell["source"]
        if cell.get("cell_type") == "code":
            cells.append(Cell(source))
        elif len(source) <= MAX_CODE_CHARACTERS and (DEFINITION.search(source) or "import " in source):
            cells.append(Cell("\n".join(FENCED.findall(source)) or source, is_code=False))
    return cells


def read_cells(path: Path) -> list[Cell]:
    """The cells of a notebook, or a Python file as one cell."""
    limit = MAX_CODE_CHARACTERS if path.suffix.lower() == ".py" else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise CourseError(f"{path.name} is larger than the limit of {limit // 1_000_000} MB.")
    if path.suffix.lower() != ".py":
        return notebook_cells(parse_notebook(path.read_bytes(), path.name))
    try:
        with tokenize.open(path) as file:
            return [Cell(file.read())]
    except (SyntaxError, UnicodeDecodeError):
        raise CourseError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
