"""A user's text file, or the reason why it cannot be used."""

from pathlib import Path

from autograder.common.errors import CourseError
from autograder.common.progress import working

_OPENING = 1000  # characters, among which UTF-16 and binary files have a zero byte


def read_text(path: Path, max_bytes: int, *, wanted: str, how_to_save: str) -> str:
    """The text, with plain newlines. A refusal asks for what is `wanted`, or says `how_to_save` as UTF-8."""
    not_utf8 = f"{path} is not UTF-8 text. {how_to_save}"
    try:
        if path.is_dir():
            raise CourseError(f"{path} is a folder. Give {wanted}.")
        if path.stat().st_size > max_bytes:
            raise CourseError(f"{path} is over the limit of {max_bytes // 10**6} MB. Use a part of it.")
        with working(f"Reading {path.name}"):
            text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        start = f" A path starts from {Path.cwd()}." * (not path.is_absolute())
        raise CourseError(f"There is no file {path}. Give {wanted}.{start}") from None
    except UnicodeDecodeError:
        raise CourseError(not_utf8) from None
    except OSError as error:
        raise CourseError(f"{path} cannot be read ({error.strerror}). Give one that you can open.") from None
    if "\0" in text[:_OPENING]:
        raise CourseError(not_utf8)
    if not text or text.isspace():
        raise CourseError(f"{path} is empty. Give {wanted}.")
    return text
