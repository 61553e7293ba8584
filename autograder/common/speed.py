"""Keeping Python from spending time on what the large libraries load."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def frozen_gc() -> Iterator[None]:
    """Leaves what is loaded here, and all before it, out of garbage collection.

    Otherwise each collection walks through the millions of objects that torch and nbgrader bring.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def speed_up_command() -> None:
    """Skip the slow imports and clean-up that a process which runs one command does not need."""
    atexit.register(gc.freeze)  # or it spends silent seconds looking for garbage on its way out
    # jsonschema, under nbformat, takes most of a second to import this checker, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
