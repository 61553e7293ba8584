"""Carrying a student's own cells over into a newer text of a lesson."""

import uuid
from collections import defaultdict

from autograder.reading.cells import DEFINITION
from autograder.reading.stamp import Notebook, fingerprint, stamp


def merged(old: Notebook, new: Notebook) -> Notebook:
    """The new lesson, with every cell that the student wrote or changed, each in its old place."""
    as_built = {*str(stamp(old).get("built", "")).split(), *stamp(new)["built"].split()}
    cells = {cell["id"]: cell for cell in new["cells"]}
    by_source = {fingerprint(cell["source"]): id for id, cell in cells.items()}
    after = defaultdict(list)
    filled = set()
    previous = next(iter(cells))
    for cell in old["cells"]:
        mark = fingerprint(cell["source"])
        if mark in as_built:
            previous = cell["id"] if cell.get("id") in cells else by_source.get(mark, previous)
            continue
        slots = [cell.get("id"), *(f"answer-{name}" for name in DEFINITION.findall(cell["source"]))]
        slot = next((id for id in slots if id in cells and id not in filled), "")
        if slot.startswith(("answer-", "written-", "check-", "set-up")):
            cells[slot] = cells[slot] | {"source": cell["source"]}
            filled.add(slot)
            previous = slot
        else:
            after[previous].append(cell | {"id": uuid.uuid4().hex[:12], "metadata": {}})
    return new | {"cells": [it for id, cell in cells.items() for it in (cell, *after[id])]}
