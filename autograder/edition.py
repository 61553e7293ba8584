"""Which course a folder holds: the full one, or a release with its manifest."""

import filecmp
import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from autograder.common.errors import CourseError, OtherVersion
from autograder.common.layout import IS_WHOLE, MANIFEST, PACKAGE, RELEASED_PACKAGES
from autograder.common.terminal import course_command
from autograder.course import Course, Lesson, load_course, validated
from autograder.judging.key import Key
from autograder.judging.recorded import FORMAT, Manifest, RecordedKey


@dataclass(frozen=True)
class Edition:
    """The course as a folder has it, with the key that its answers are judged against."""

    course: Course
    key: Key
    manifest: Manifest | None = None
    folder: Path | None = None
    """The workspace that it was opened for."""

    @property
    def lessons(self) -> list[Lesson]:
        """The lessons to work on here."""
        return [it for it in self.course.lessons if not self.manifest or it.name in self.manifest.lessons]

    @property
    def packages(self) -> Collection[str] | None:
        """The packages that grading can import. None outside a release."""
        return self.manifest.packages if self.manifest else None

    @property
    def command(self) -> str:
        """How the student runs the command line on this workspace. A command's name follows."""
        return course_command("--dir", self.folder) if self.folder else course_command()


@cache
def full_edition() -> Edition:
    if not IS_WHOLE:
        raise CourseError(
            f"There is no {MANIFEST} here. Work in the folder of the release, beside its notebooks."
        )
    from autograder.authoring.live_key import LiveKey

    return Edition(load_course(), LiveKey(load_course()))


def carries_other_code(release: Path) -> bool:
    """Whether the release's copy of the package differs from the one that is running."""
    carried = [path for name in RELEASED_PACKAGES for path in (release / name).rglob("*.py")]
    pairs = ((path, PACKAGE.parent / path.relative_to(release)) for path in carried)
    return not all(ours.is_file() and filecmp.cmp(theirs, ours) for theirs, ours in pairs)


@cache
def release_edition(path: Path, modified: int) -> Edition | None:
    try:
        data = json.loads(path.read_bytes())
    except ValueError:
        raise CourseError(f"{path} is damaged. Copy it again from the release.") from None
    if not isinstance(data, dict) or "assignment" not in data:
        return None  # some other program's manifest
    if carries_other_code(path.parent):
        raise OtherVersion(path.parent)
    if data.get("format") != FORMAT:
        raise CourseError(f"{path} is from a newer version of gpt-course. Unpack the whole release again.")
    key = RecordedKey(path.parent, validated(Manifest, data, path))
    return Edition(key.course, key, key.manifest)


def open_edition(folder: Path) -> Edition:
    path = folder.resolve() / MANIFEST
    edition = path.is_file() and release_edition(path, path.stat().st_mtime_ns) or full_edition()
    return replace(edition, folder=path.parent)
