"""The course's autograder. A notebook needs `begin`, `check`, `hint` and `progress`."""

from typing import Any

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which judge nothing start without torch.
    if name in ("begin", "check", "hint", "progress"):
        from autograder.student import notebook

        return getattr(notebook, name)
    raise AttributeError(f"module 'autograder' has no attribute {name!r}")
