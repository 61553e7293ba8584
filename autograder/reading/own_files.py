"""A student's own Python files: finding those that their code names."""

import re
from collections.abc import Callable, Mapping
from importlib.util import decode_source

Readers = Mapping[str, Callable[[], bytes]]
"""What reads each Python file, by its path from the notebook's folder, with forward slashes."""
KEY = "own_files"
"""Where a collected notebook's metadata keeps them."""
MAX_OWN_CHARACTERS = 1_000_000


def module_names(path: str) -> set[str]:
    """The words by which code could name this file or the package that it is in."""
    return set(path.removesuffix(".py").split("/")) - {"__init__"}


def named_files(code: str, readers: Readers) -> dict[str, str]:
    """The source of each file that the code names, or that such a file names in turn."""
    found: dict[str, str] = {}
    waiting, room = [code], MAX_OWN_CHARACTERS
    while waiting:
        words = set(re.findall(r"\w+", waiting.pop()))
        for path in sorted(it for it in readers if it not in found and module_names(it) & words):
            try:
                source = decode_source(readers[path]())
            except (SyntaxError, UnicodeDecodeError):  # Python could not import it either
                continue
            if len(source) <= room:
                found[path], room = source, room - len(source)
                waiting.append(source)
    return found
