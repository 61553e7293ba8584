"""Students' names, however they were typed or saved."""

import re
import unicodedata

from autograder.teach.digests import digest


def normalize_name(text: str) -> str:
    """A name in one form, whatever its case, its spacing, and whether an accent is a character of its own."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().replace("’", "'")


def name_words(name: str) -> str:
    """A name's words in sorted order, which are the same for "Lee, Ann" and "ann_lee"."""
    return " ".join(sorted(re.findall(r"[^\W_]+", normalize_name(name))))


def safe_id(name: str) -> str:
    """A name that is harmless in a path, a glob and Formgrader's pages, and is no other student's."""
    name = unicodedata.normalize("NFC", name)
    safe = re.sub(r"[^\w.@ -]", "_", name)[:60].strip(".@ -")
    return safe if safe == name else f"{safe}_{digest(name)[:6]}"


def name_letters(name: str) -> str:
    """A name's letters, as an LMS puts them into a file name: "O'Neil, Zoë" gives "oneilzoë"."""
    return "".join(re.findall(r"[^\W_]+", normalize_name(name)))
