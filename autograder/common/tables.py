"""Finding the header and the delimiter of a CSV file, as a spreadsheet may have saved it."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

DELIMITERS = ",;\t|"
MOST_ROWS_ABOVE, MOST_CHARACTERS_ABOVE = 20, 100_000


@dataclass(frozen=True)
class Header:
    row: int
    """The row's index, counting empty rows."""
    delimiter: str
    titles: list[str]


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> Header | None:
    """The first row that `is_header` under some delimiter. Titles and empty rows may stand above it."""
    for delimiter in DELIMITERS:
        top = io.StringIO(text[:MOST_CHARACTERS_ABOVE], newline="")
        rows = enumerate(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
        for row, cells in islice((it for it in rows if any(map(str.strip, it[1]))), MOST_ROWS_ABOVE + 1):
            if is_header(cells):
                return Header(row, delimiter, cells)
    return None
