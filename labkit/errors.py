"""The one exception for faults that a user can fix."""


class CourseError(Exception):
    """Says what is wrong and what to do. Shown as a message, without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [str(self)]
