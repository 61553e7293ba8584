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

from labkit.errors import CourseError

MAX_FILE_BYTES = 200_000_000
FEWEST_EXAMPLES = 10
_ROWS_ABOVE_HEADER = 20
_DELIMITERS = ",;\t|"
_SAVE = 'In your spreadsheet, save it as "CSV UTF-8".'


@dataclass(frozen=True)
class Example:
    text: str
    label: str


def read_csv(path: str | Path, text: str = "text", label: str = "label") -> list[Example]:
    """The examples in the columns headed `text` and `label`, of a UTF-8 file of up to 200 MB.

    Other columns, empty rows and a title above the header are passed over. Each run of white space
    becomes one space, and labels are put in lower case.
    """
    path = Path(path).expanduser()
    content, wanted = _content(path), [_tidy(text).lower(), _tidy(label).lower()]
    delimiter, header_line, header = _find_header(path, content, wanted)
    text_at, label_at = map(header.index, wanted)
    named = 1 + max(at for at, name in enumerate(header) if name)
    examples = []
    for line, cells in _rows(path, content, delimiter):
        if line <= header_line or not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[named:]):
            raise CourseError(
                f"Line {line} of {path} has more cells than the header. "
                f"A text with {delimiter!r} in it must be in double quotes."
            )
        cells += [""] * len(header)
        if not cells[text_at] or not cells[label_at]:
            missing = label if cells[text_at] else text
            raise CourseError(
                f"Line {line} of {path} has nothing under {missing!r}. Fill it in, or delete the row."
            )
        examples.append(Example(cells[text_at], _label(cells[label_at])))
    if not examples:
        raise CourseError(f"{path} has a header, but no examples under it.")
    return examples


def _content(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CourseError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Keep fewer rows.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. {_SAVE}") from None
    except OSError as error:
        raise CourseError(f"{path} cannot be read ({error.strerror}). Give the path of a CSV file.") from None


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _label(cell: str) -> str:
    """One spelling for "Happy", "happy." and the same typed in full-width letters."""
    return unicodedata.normalize("NFKC", cell).lower().rstrip(".") or cell


def _rows(path: Path, content: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line on which it starts."""
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [_tidy(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise CourseError(
            f"The row at line {line} of {path} cannot be read ({error}). "
            'A cell that starts with " must end with ", and any " inside it must be doubled. '
            f"No cell may be over {csv.field_size_limit():,} characters."
        ) from None


def _find_header(path: Path, content: str, wanted: list[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the first row that names both columns."""
    top = list(islice(io.StringIO(content[:100_000]), _ROWS_ABOVE_HEADER + 1))
    for line, row in enumerate(top, 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True), [])
            header = [_tidy(cell).lower() for cell in cells]
            if all(name in header for name in wanted):
                if twice := [name for name in wanted if header.count(name) > 1]:
                    raise CourseError(f"{path} has two columns headed {twice[0]!r}. Rename one of them.")
                return delimiter, line, header
    if not content.strip():
        raise CourseError(f"{path} is empty. It needs a header row, and then an example on each row.")
    if "\0" in content:
        raise CourseError(f"{path} is not UTF-8 text. {_SAVE}")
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
