"""Bringing the nbgrader_config.py of a class that an earlier version made up to date."""

from contextlib import suppress
from pathlib import Path

from autograder.common.files import write_atomically

CONFIG = "nbgrader_config.py"
PLUGINS = "autograder.teach.plugins"
NEW_PLUGINS = {
    "GenerateAssignment.post_convert_hook": "keep_generated",
    "GenerateFeedback.exporter_class": "Feedback",
    "ExchangeFactory.release_feedback": "ReleaseFeedback",
    "ExportApp.plugin_class": "Export",
}


def add_new_plugins(root: Path) -> None:
    """Append the plugin settings that the file does not name yet, even in a comment.

    The file itself opens the class, and nbgrader reads it again before it acts, so no step is needed first.
    """
    path = (root / CONFIG).resolve()
    with suppress(OSError):  # a class may do without the file, or be read-only
        text, mode = path.read_bytes(), path.stat().st_mode
        lines = [
            f'c.{key} = "{PLUGINS}.{it}"\n' for key, it in NEW_PLUGINS.items() if key.encode() not in text
        ]
        if lines and PLUGINS.encode() in text:
            write_atomically(path, text + "".join(["\n# Added by a newer gpt-course.\n", *lines]).encode())
            path.chmod(mode)
