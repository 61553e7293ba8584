"""nbgrader's exchange: publishing to it, and reading what students have submitted."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from autograder.common.errors import CourseError
from autograder.common.files import write_atomically
from autograder.common.terminal import teach_command
from autograder.teach.classroom import Assignment
from autograder.teach.collect.downloads import Delivery
from autograder.teach.collect.file_entries import FileEntry, folder_entries, read_file
from autograder.teach.collect.hand_in_files import EXCHANGE_SECRET, is_release_file
from autograder.teach.collect.records import Record, originals_folder
from autograder.teach.folders import Files, staged_folder, write_files
from autograder.teach.names import safe_id
from autograder.teach.times import parse_time


def course_folder(assignment: Assignment) -> Path:
    if not assignment.classroom.exchange:
        raise CourseError("course.yml sets no `exchange`. Name a zip or a folder of submissions instead.")
    return assignment.classroom.exchange / assignment.classroom.settings.name


def publish(assignment: Assignment, files: Files) -> None:
    # nbgrader takes a second to import, which `collect` can do without.
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeError
    from nbgrader.exchange.default import ExchangeReleaseAssignment

    class Publish(ExchangeReleaseAssignment):
        def copy_files(self) -> None:
            """Replace the release in one step.

            nbgrader copies in place, where a student could fetch half of it.
            """
            with staged_folder(Path(self.dest_path)) as draft:
                write_files(draft, files.items())
                self.set_perms(str(draft), fileperms=0o644, dirperms=0o755)

    root = course_folder(assignment).parent
    course = CourseDirectory(
        root=str(assignment.root), course_id=assignment.classroom.settings.name, assignment_id=assignment.name
    )
    try:
        for folder in (it for it in (*reversed(root.parents), root) if not it.exists()):
            folder.mkdir()
            # nbgrader needs the last writable by all. The sticky bit stops students from replacing a course.
            folder.chmod(0o1777 if folder == root else 0o755)
        Publish(coursedir=course, root=str(root)).start()
    except (ExchangeError, PermissionError) as error:
        raise CourseError(
            f"The release is made, but not published: {error}. Set `exchange` to a folder that you can write."
        ) from None
    inbound = course_folder(assignment) / "inbound"
    inbound.chmod(inbound.stat().st_mode | 0o1000)


def feedback_names(assignment: Assignment, record: Record) -> set[str]:
    """Where nbgrader looks for feedback on the student's collected submissions.

    Assignment List offers it only if each notebook of a submission has a page, whatever that notebook is.
    """
    from nbgrader.utils import notebook_hash

    names = set()
    for folder in (originals_folder(assignment, record.student) / it.folder for it in record.versions):
        with suppress(FileNotFoundError, UnicodeError):
            if secret := (folder / EXCHANGE_SECRET).read_text(encoding="utf-8"):
                notebooks = [it.stem for it in folder.glob("*.ipynb")]
                names |= {f"{notebook_hash(secret=secret, notebook_id=it)}.html" for it in notebooks}
    return names


def publish_feedback(assignment: Assignment, record: Record, page: bytes) -> bool:
    """Put a student's page into the exchange. Returns whether they have a submission to attach it to."""
    folder, names = course_folder(assignment) / "feedback", feedback_names(assignment, record)
    try:
        if names and not folder.is_dir():
            folder.mkdir()
            folder.chmod(0o711)  # a student can open the page whose name they know, but list none
        for name in names:
            write_atomically(folder / name, page)
            (folder / name).chmod(0o644)
    except (FileNotFoundError, PermissionError) as error:
        raise CourseError(
            f"Feedback cannot be published in {folder} ({error.strerror}). "
            "Use the account and the `exchange` that the assignment was released with."
        ) from None
    return bool(names)


def is_impostor(folder: Path, student: str) -> bool:
    """Whether the student has an account here, and somebody else but the instructor made this folder."""
    import pwd  # which Windows lacks, where `release` must still work

    with suppress(KeyError):
        return folder.lstat().st_uid not in (pwd.getpwnam(student).pw_uid, os.getuid())
    return False


def submitted_entries(folder: Path) -> list[FileEntry]:
    """A submission's files, without the release's own megabytes, which come back with every one."""
    try:
        os.listdir(folder)
        return [it for it in folder_entries(folder) if not is_release_file(it)]
    except OSError:  # Submit was cut short before it let others in: reading this entry says so
        return [FileEntry(folder.name, 0, partial(read_file, folder))]


def read_inbound(assignment: Assignment, refuse: Callable[[str], None]) -> Iterator[Delivery]:
    """Yield every submission in the exchange, not only each student's last.

    Their folders are called STUDENT+ASSIGNMENT+TIME+RANDOM.
    """
    folder = course_folder(assignment) / "inbound"
    if not folder.is_dir():
        raise CourseError(
            f"Nothing has been published to the exchange. Run `{teach_command('release', assignment.name)}`."
        )
    for path in sorted(folder.glob(f"*+{assignment.name}+*")):
        student, _, rest = path.name.partition(f"+{assignment.name}+")
        try:
            time, remark = parse_time(rest.partition("+")[0]), ""
        except ValueError as error:
            time, remark = None, f"The exchange's time for it cannot be read: {error}."
        if path.is_symlink() or is_impostor(path, student):
            refuse(f"{path.name}: it is a link, or was not made by {student}")
        else:
            yield Delivery(safe_id(student), student, submitted_entries(path), time, time_remark=remark)
