"""The student's folder of lessons."""

from pathlib import Path


def default_folder() -> Path:
    return Path("work")


def existing_folder(folder: Path | None) -> Path:
    return folder or default_folder()
