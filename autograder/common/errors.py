"""The exceptions for faults that a user can fix."""

from pathlib import Path

from autograder.common.terminal import python_command


class CourseError(Exception):
    """An error that says what is wrong and what to do. It is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [str(self)]


class OtherVersion(CourseError):
    """A release's recorded values fit only the checks that it carries, and other ones are running."""

    def __init__(self, release: Path) -> None:
        command = python_command("-m", "autograder", "start", release.absolute())
        super().__init__(
            f"{release} was released with another version of gpt-course, and carries that version. "
            f"To work in that folder, run `{command}`."
        )
        self.release = release
