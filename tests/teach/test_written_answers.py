"""Which text in a notebook is the student's answer, whichever release they worked in."""

import json
import shutil

import pytest

from autograder.reading.written_answers import tag_of
from autograder.teach.classroom import open_classroom
from autograder.teach.collect.notebooks import normalize_notebook
from autograder.teach.grade.written_answers import written_answers
from tests.teach.classes import FILE, configure, edited, filled, markdown, nbgrader, teach, write
from tests.teach.marking import PIXEL


def answer(folder, notebook):
    assignment = open_classroom(folder).assignment("head")
    return written_answers(assignment, assignment.lessons[0], normalize_notebook(notebook))["why_scale"]


def bare(notebook):
    """As some editors save it."""
    return {"cells": [{"cell_type": it["cell_type"], "source": it["source"]} for it in notebook["cells"]]}


def reword(path, word):
    """Changes all the prose and every demo."""
    notebook = json.loads(path.read_bytes())
    for cell in (it for it in notebook["cells"] if not tag_of(it)):
        cell["source"] = f"# {word}\n" + "".join(cell["source"]).replace(" the ", f" the {word} ")
    write(path.parent, {path.name: notebook})


def question_of(notebook):
    return notebook["cells"][[tag_of(it) for it in notebook["cells"]].index("written-why_scale") - 1]


def test_no_release_turns_an_earlier_one_into_an_answer(room):
    reword(room / "source/head" / FILE, "first")
    nbgrader(room, "generate_assignment", "head", "--force")
    copies = [filled(room, written="")]
    reword(room / "release/head" / FILE, "second")
    copies.append(filled(room, written=""))
    configure(room, deadline="2999-01-01 10:00 UTC", points={"why_scale": 1}, leave_out=["Bottleneck"])
    teach(room, "release", "head")
    shutil.rmtree(room / "backups")
    for notebook in copies:
        assert answer(room, notebook) == answer(room, bare(notebook)) == ""
        question_of(notebook)["source"] += "\n\nIt keeps\nthem small."
        assert answer(room, notebook) == answer(room, bare(notebook)) == "It keeps\nthem small."


def test_nor_in_a_class_that_kept_no_history(room):
    shutil.rmtree(room / "history")
    notebook = filled(room, written="")
    for cell in notebook["cells"]:
        cell["source"] = cell["source"].replace("*2 points", "*0.5 points")
        cell["source"] = cell["source"].replace("`head`.** ", "`head`.** Due Mon 2027-03-01 23:59 UTC.")
    reword(room / "release/head" / FILE, "new")
    assert answer(room, bare(notebook)) == ""


def test_a_notebooks_own_stamp_tells_the_text_of_another_version_of_the_course(room, monkeypatch):
    notebook = filled(room, written="")
    shutil.rmtree(room / "history")
    monkeypatch.setattr("autograder.teach.release.history.ROOT", room)
    reword(room / "release/head" / FILE, "new")
    assert answer(room, notebook) == ""
    assert answer(room, edited(notebook, lambda cells: [*cells, markdown("Mine.")])) == "Mine."


@pytest.mark.parametrize(("typed", "counts"), [("YOUR ANSWER HERE", False), ("They grow.", True)])
def test_a_sentence_that_the_instructor_began_is_no_answer(room, typed, counts):
    write(room / "release/head", {FILE: filled(room, written="The scores:\n\nYOUR ANSWER HERE")})
    text = f"The scores:\n\n{typed}"
    assert answer(room, filled(room, written=text)) == (text if counts else "")


def test_pasted_pictures_come_with_the_answer_and_cut_off_no_words(room):
    large = "A" * 80_000
    notebook = filled(room, written="![a](attachment:my%20plot.png) ![b](attachment:b (1).png) After.")
    (cell,) = (it for it in notebook["cells"] if tag_of(it) == "written-why_scale")
    cell["attachments"] = {"my plot.png": {"image/png": [PIXEL]}, "b (1).png": {"image/gif": large}, "c": 3}
    assert answer(room, notebook) == (
        f"![a](data:image/png;base64,{PIXEL}) ![b](data:image/gif;base64,{large}) After."
    )
