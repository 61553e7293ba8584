"""What the build writes into a lesson's metadata: its format, and what each cell held."""

import hashlib
from typing import Any

FORMAT = 1
Notebook = dict[str, Any]


def fingerprint(source: str) -> str:
    return hashlib.sha256(source.strip().encode(errors="replace")).hexdigest()[:8]


def read_stamp(notebook: Notebook) -> dict[str, Any]:
    """What the build wrote into the notebook's metadata, if it is still there."""
    metadata = notebook.get("metadata")
    found = metadata.get("gpt_course") if isinstance(metadata, dict) else None
    return found if isinstance(found, dict) else {}
