"""Carrying a student's own cells over into a fresh text of a lesson."""

import ast
import re
import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from autograder.common.wording import counted
from autograder.reading.build_stamp import Notebook, fingerprint, read_stamp
from autograder.reading.cells import FENCED
from autograder.reading.statements import statements_in
from autograder.student.kernel.cell_runs import defined_names
from autograder.student.kernel.open_notebook import is_demo
from autograder.student.similar_cells import most_similar

CellJson = dict[str, Any]
EXERCISE_HEADING = "### Exercise: "
STATEMENT = re.compile(r"^### (Exercise: |Question$)", re.MULTILINE)
REWORDED = 0.4
"""The share of its words that a cell keeps from one version of a lesson to the next."""
DOUBLED = "doubled-"
"""How the id of a note between a student's edit and the lesson's own cell begins."""
DOUBLED_TITLE = "Two versions of one cell"
DOUBLED_NOTE = (
    f"**{DOUBLED_TITLE}.** Above is your edit. Below is the lesson's present version, which runs after it "
    "and so overrides it. Copy your change into the cell below, then delete the cell above and this note."
)


def compiles(source: str) -> bool:
    """Whether this is whole code, unlike either half of a definition that has been split."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def split_merged_cell(cell: CellJson, missing: Sequence[CellJson]) -> Iterator[CellJson]:
    """A cell in pieces, if the lesson's `missing` cells have been merged into it."""
    source = cell["source"]
    for given in missing:
        if found := re.search(rf"(\A|\n\n){re.escape(given['source'].strip())}(\n\n|\s*\Z)", source):
            yield from split_merged_cell(cell | {"source": source[: found.start()].rstrip("\n")}, missing)
            yield given
            below = {"source": source[found.end() :].lstrip("\n"), "id": given["id"]}
            yield from split_merged_cell(cell | below, missing)
            return
    if source.startswith(
        EXERCISE_HEADING
    ):  # a statement that has since been reworded, by us or by the student
        name = source.split("`")[1] if "`" in source else ""
        for start in (it.end() for it in re.finditer(r"\n\n+(?=\S)", source)):
            rest = source[start:]
            if name in defined_names(rest) and (statements_in(rest) or rest.startswith(("def ", "class "))):
                yield cell | {"source": source[:start].rstrip(), "cell_type": "markdown"}
                yield cell | {"source": rest, "cell_type": "code"}
                return
    if source.strip():
        yield cell


def join_split_cells(cells: Sequence[CellJson], exercises: set[str], built: set[str]) -> Iterator[CellJson]:
    """The cells, with each answer that was split in the middle of its code whole again."""
    at = 0
    while at < len(cells):
        cell, count, source = cells[at], 1, cells[at]["source"]
        for more, part in enumerate(cells[at + 1 : at + 8], 2):
            if {cell["cell_type"], part["cell_type"]} != {"code"} or fingerprint(part["source"]) in built:
                break
            if compiles(source) and compiles(part["source"]):
                break
            ways = [source + glue + part["source"] for glue in ("\n", "")]
            source = next(filter(compiles, ways[:: -1 if source.endswith(" ") else 1]), ways[0])
            if compiles(source) and defined_names(source) & exercises:
                cell, count = cell | {"source": source}, more
        yield cell
        at += count


def match_cells(cells: Sequence[CellJson], fresh: dict[str, CellJson]) -> dict[int, str]:
    """The id of the fresh cell that each of the student's `cells` replaces, by its index."""

    def code(cell: CellJson) -> str:
        return "\n".join(FENCED.findall(cell["source"])) or cell["source"]

    found: dict[int, str] = {}
    for id in fresh:
        kind, _, name = id.partition("-")
        free = [at for at in range(len(cells)) if at not in found]
        same = [at for at in free if cells[at].get("id") == id]
        if kind == "answer":
            fits = [at for at in [*same, *free] if name in defined_names(cells[at]["source"])]
            fits = [at for at in fits if cells[at]["source"] == code(cells[at])]  # notes may quote code
            fits.sort(key=lambda at: (at not in same, cells[at]["cell_type"] != "code"))
        elif kind == "written":  # a merged one has its statement's id
            fits = same or [at for at in free if cells[at].get("id") == f"statement-{name}"]
        elif is_demo(fresh[id]):  # an edit stands if it still makes all that the cells below may need
            needed = defined_names(fresh[id]["source"])
            whole = [at for at in same if is_demo(cells[at]) and statements_in(cells[at]["source"])]
            fits = [at for at in whole if needed <= defined_names(cells[at]["source"])]
        else:
            call = {"check": "check(", "set": "begin("}.get(kind)
            fits = [at for at in same if call and call in cells[at]["source"]]
        found |= dict.fromkeys(fits[:1], id)
    return found


def counterpart(cell: CellJson, missing: Sequence[CellJson], in_its_place: str | None) -> str | None:
    """The id of the cell, among the lesson's `missing` ones, of which this is another version."""
    sources = {it["id"]: it["source"] for it in missing if it["cell_type"] == cell["cell_type"]}
    if cell.get("id") in sources:
        return cell["id"]
    if not str(cell.get("id")).startswith("text-"):  # a copy that the student made may stand anywhere
        in_its_place = None
    return most_similar(cell["source"], sources, REWORDED) or (
        in_its_place if in_its_place in sources else None
    )


def merge_notebooks(old: Notebook, new: Notebook) -> Notebook:
    """The new lesson, with all that the student wrote or changed in its old place.

    An exercise whose cell no longer defines it gets its blank back. An edited demo cell stays in force,
    unless the lesson's own has changed too. Then it stands just above that, with a note between them.
    """
    built = {*str(read_stamp(old).get("built", "")).split(), *read_stamp(new)["built"].split()}
    cells = {cell["id"]: cell for cell in new["cells"]}
    by_source = {fingerprint(cell["source"]): id for id, cell in cells.items() if "written-" not in id}
    present = {fingerprint(cell["source"]) for cell in old["cells"]}
    # A blank is not among them: an answer that is under way may still begin with all of it.
    missing = [cells[id] for digest, id in by_source.items() if digest not in present and "answer-" not in id]
    exercises = {id.removeprefix("answer-") for id in cells if id.startswith("answer-")}
    pieces: list[CellJson] = []
    for cell in (it for it in old["cells"] if it["source"].strip()):
        is_task = STATEMENT.search(cell["source"]) or defined_names(cell["source"]) & exercises
        pieces += (
            split_merged_cell(cell, missing)
            if is_task and fingerprint(cell["source"]) not in built
            else [cell]
        )
    pieces = list(join_split_cells([{"cell_type": "code"} | it for it in pieces], exercises, built))
    own = [at for at, cell in enumerate(pieces) if fingerprint(cell["source"]) not in built]
    slots = {own[at]: id for at, id in match_cells([pieces[at] for at in own], cells).items()}
    before: dict[str, list[CellJson]] = defaultdict(list)
    after: dict[str, list[CellJson]] = defaultdict(list)
    unmatched = [it for it in missing if it["id"].startswith("text-") and it["id"] not in slots.values()]
    previous, following = next(iter(cells)), dict(pairwise(cells))
    for at, cell in enumerate(pieces):
        if at in slots:
            previous = slots[at]
            is_prose = cells[previous]["cell_type"] == "markdown"
            kept = ("source", "attachments") if is_prose else ("source",)
            cells[previous] = cells[previous] | {key: cell[key] for key in kept if key in cell}
        elif at not in own:
            known = by_source.get(fingerprint(cell["source"]), cell.get("id"))
            previous = (
                known if known in cells else counterpart(cell, unmatched, following.get(previous)) or previous
            )
        elif is_demo(cell) and (twin := counterpart(cell, unmatched, following.get(previous))):
            note = own_cell({"cell_type": "markdown", "source": DOUBLED_NOTE})
            before[twin] += [own_cell(cell), note | {"id": DOUBLED + note["id"]}]
            previous = twin
        else:
            after[previous].append(own_cell(cell))
    return new | {"cells": [it for id, cell in cells.items() for it in (*before[id], cell, *after[id])]}


def doubled_advice(merged: Notebook) -> str:
    """What to do about the edits that a merge could not keep in force, after a space. Empty if none."""
    if count := sum(it["id"].startswith(DOUBLED) for it in merged["cells"]):
        return f' The lesson overrides {counted(count, "edited cell")}: search it for "{DOUBLED_TITLE}".'
    return ""


def own_cell(cell: CellJson) -> CellJson:
    """A student's cell with a new id, no nbgrader metadata, and the fields that its type must have."""
    fields: CellJson = {"execution_count": None, "outputs": []} if cell["cell_type"] == "code" else {}
    kept = ["cell_type", "source", *(fields or ["attachments"])]
    return (
        fields
        | {key: cell[key] for key in kept if key in cell}
        | {"id": uuid.uuid4().hex[:12], "metadata": {}}
    )
