"""Explaining that an answer cannot be checked, because its cell or a helper's did not run or is gone."""

from collections.abc import Collection

from autograder.student.kernel.open_notebook import OpenNotebook


def failed_cell_message(notebook: OpenNotebook, name: str, exercises: Collection[str]) -> str:
    """Why the kernel's answer is not the notebook's, if a cell has failed or a helper is gone."""
    for needed in notebook.needs(name, exercises):
        if run := notebook.failure(needed, is_helper=needed != name):
            which = "That cell" if needed == name else f"Your code uses `{needed}`. That cell"
            return f"{which} did not run ({run.error}). Fix it or use Edit > Undo, and run it again."
        if needed != name and notebook.has_lost(needed):
            return (
                f"Your code uses `{needed}`, which no cell defines any more. "
                "Bring it back (Edit > Undo Cell Operation) or do without it, and run the cells again."
            )
    return ""
