"""Texts with labels, for a classifier: the tales', or a user's own from a CSV file."""

import csv
import io
import random
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autograder.common.errors import CourseError
from autograder.common.progress import working
from autograder.common.tables import find_header
from labkit.text_files import read_text

MAX_FILE_BYTES = 200_000_000
FEWEST_EXAMPLES = 10


@dataclass(frozen=True)
class Example:
    text: str
    label: str


@dataclass(frozen=True)
class _Header:
    """The row that names a file's columns. `wanted` is the text's name and the label's."""

    row: int
    delimiter: str
    names: list[str]
    wanted: list[str]

    def example(self, cells: list[str], place: str) -> Example:
        last_named = max(at for at, name in enumerate(self.names) if name)
        if any(cells[last_named + 1 :]):
            raise CourseError(
                f"{place} has more cells than the header. "
                f"A text with {self.delimiter!r} in it must be in double quotes."
            )
        row = dict(zip(self.names, cells))
        for name in self.wanted:
            if not row.get(name):
                raise CourseError(f"{place} has nothing under {name!r}. Fill it in, or delete the row.")
        text, label = (row[name] for name in self.wanted)
        return Example(text, _label(label))


def read_csv(path: str | Path, text: str = "text", label: str = "label") -> list[Example]:
    """The examples in the columns headed `text` and `label`, of a UTF-8 file of up to 200 MB.

    Other columns, empty rows and a title above the header are passed over. Each run of white space
    becomes one space, and labels are put in lower case.
    """
    path = Path(path).expanduser()
    content = read_text(
        path,
        MAX_FILE_BYTES,
        wanted="a CSV file with a header row, and then an example on each row",
        how_to_save='In your spreadsheet, save it as "CSV UTF-8".',
    )
    header = _header_of(path, content, [_tidy(text).lower(), _tidy(label).lower()])
    with working(f"Reading the lines of {path.name}", content.count("\n")) as task:
        examples = []
        for line, place, cells in islice(_rows(path, content, header.delimiter), header.row + 1, None):
            task.done = line
            if any(cells) and [cell.lower() for cell in cells] != header.names:
                examples.append(header.example(cells, place))
    if not examples:
        raise CourseError(f"{path} has a header, but no examples under it.")
    return examples


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _label(cell: str) -> str:
    """One spelling for "Happy", "happy." and the same typed in full-width letters."""
    return unicodedata.normalize("NFKC", cell).lower().rstrip(".") or cell


def _rows(path: Path, content: str, delimiter: str) -> Iterator[tuple[int, str, list[str]]]:
    """For each row, the line on which it starts, where a message should say that it is, and its cells."""
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True, strict=True)
    name = str(path)
    line, row = 1, 0 if content.startswith("sep=") else 1  # a spreadsheet does not show that line

    def place() -> str:
        return f"Row {row} of {name}" + f" (line {line} in a text editor)" * (line != row)

    try:
        for cells in reader:
            yield line, place(), [_tidy(cell) for cell in cells]
            line, row = reader.line_num + 1, row + 1
    except csv.Error as error:
        raise CourseError(
            f"{place()} cannot be read ({error}). "
            'A cell that starts with " must end with ", and any " inside it must be doubled. '
            f"No cell may be over {csv.field_size_limit():,} characters."
        ) from None


def _titles(cells: list[str]) -> list[str]:
    return [_tidy(cell).lower() for cell in cells]


def _header_of(path: Path, content: str, wanted: list[str]) -> _Header:
    """The first row that names both columns."""
    if found := find_header(content, lambda cells: set(wanted) <= set(_titles(cells))):
        titles = _titles(found.titles)
        if twice := [name for name in wanted if titles.count(name) > 1]:
            raise CourseError(f"{path} has two columns headed {twice[0]!r}. Rename one of them.")
        return _Header(found.row, found.delimiter, titles, wanted)
    raise CourseError(
        f"{path} has no header row with the columns {wanted[0]!r} and {wanted[1]!r}. "
        f"It starts with {content.lstrip()[:200].partition(chr(10))[0][:60]!r}. "
        'Add such a row, or name your columns: read_csv(path, text="review", label="sentiment").'
    )


def ending(text: str, limit: int) -> str:
    """As many of the last whole sentences as fit in `limit` characters or, if none does, the last `limit`."""
    if len(text) <= limit:
        return text
    start = re.compile(r'(?:(?<=[.!?] )|(?<=[.!?]" ))(?![a-z])\S').search(text, len(text) - limit)
    return text[start.start() :] if start else text[-limit:]


@working("Holding out some examples")
def hold_out(examples: Sequence[Example], most: int = 300) -> tuple[list[Example], list[Example]]:
    """Shuffled examples to train on, and a fifth of them, up to `most`, to test on. No text is in both."""
    texts = list(dict.fromkeys(example.text for example in examples))
    labels = {example.label for example in examples}
    if len(texts) < FEWEST_EXAMPLES:
        raise CourseError(f"A classifier needs at least {FEWEST_EXAMPLES} different texts, not {len(texts)}.")
    if len(labels) == 1:
        raise CourseError(f"Every example has the label {min(labels)!r}. A classifier needs at least two.")
    if len(labels) > len(examples) / 2:
        raise CourseError(
            f"There are {len(labels)} different labels among {len(examples)} examples. "
            "Is the label's column the right one?"
        )
    rng = random.Random(0)
    held = set(rng.sample(texts, min(most, len(texts) // 5)))
    shuffled = rng.sample(examples, len(examples))
    tests = {example.text: example for example in shuffled if example.text in held}
    return [example for example in shuffled if example.text not in held], list(tests.values())
