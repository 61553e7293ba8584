"""`reset --keep-answers` after each slip of the hand that JupyterLab allows."""

import json

import nbformat
import pytest

from autograder.reading.build_stamp import fingerprint
from autograder.student import workspace
from autograder.student.merge_notebooks import DOUBLED_NOTE, merge_notebooks
from tests.support import COURSE, lesson_notebook, save_lesson

MINE = "@torch.enable_grad()\ndef attention_scores(q, k):\n    d = q.shape[-1]\n    return q @ k.mT / d**0.5"
ANSWER, STATEMENT, CHECK = (f"{it}-attention_scores" for it in ("answer", "statement", "check"))


def cells(notebook):
    return [(it["cell_type"], it["source"]) for it in notebook["cells"]]


def index(notebook, id):
    return [it["id"] for it in notebook["cells"]].index(id)


def edit(notebook, id, /, **fields):
    notebook["cells"][index(notebook, id)] |= fields


def merge(notebook, first, count, kind):
    at = index(notebook, first)
    source = "\n\n".join(it["source"] for it in notebook["cells"][at : at + count])
    notebook["cells"][at : at + count] = [notebook["cells"][at] | {"cell_type": kind, "source": source}]


def split(notebook, *marks):
    at, cuts = index(notebook, ANSWER), [0, *map(MINE.index, marks), len(MINE)]
    parts = [MINE[a:b].strip("\n") for a, b in zip(cuts, cuts[1:])]
    cell = notebook["cells"][at]
    notebook["cells"][at : at + 1] = [cell | {"source": it, "id": f"new{n}"} for n, it in enumerate(parts)]


def after_reset(notebook):
    result = merge_notebooks(
        notebook, lesson_notebook(notebook["metadata"]["gpt_course"]["lesson"], solved=False)
    )
    nbformat.validate(nbformat.from_dict(result))
    assert cells(
        merge_notebooks(result, lesson_notebook(result["metadata"]["gpt_course"]["lesson"], False))
    ) == cells(result)
    return cells(result)


@pytest.mark.parametrize(
    "slip",
    [
        lambda it: merge(it, STATEMENT, 2, "markdown"),
        lambda it: merge(it, STATEMENT, 2, "code"),
        lambda it: merge(it, ANSWER, 2, "code"),
        lambda it: merge(it, STATEMENT, 8, "markdown"),
        lambda it: split(it, "def "),
        lambda it: split(it, "    return"),
        lambda it: split(it, "return"),
        lambda it: split(it, "    d =", "k.mT"),
        lambda it: edit(it, ANSWER, cell_type="markdown"),
        lambda it: edit(it, ANSWER, cell_type="raw", id="other"),
        lambda it: edit(it, CHECK, source=""),
        lambda it: edit(it, "set-up", source=" \n"),
    ],
)
def test_the_answer_is_back_in_its_own_cell(slip):
    notebook = lesson_notebook("02", solved=False, attention_scores=MINE)
    before = cells(notebook)
    slip(notebook)
    assert after_reset(notebook) == before


@pytest.mark.parametrize("lesson", [it.name for it in COURSE.lessons])
def test_every_blank_comes_back(lesson):
    fresh = lesson_notebook(lesson, solved=False)
    for slip in (
        lambda it, name: edit(it, f"answer-{name}", source=""),
        lambda it, name: merge(it, f"statement-{name}", 2, "markdown"),
    ):
        notebook = json.loads(json.dumps(fresh))
        for name in COURSE.lesson(lesson).names:
            slip(notebook, name)
        assert cells(merge_notebooks(notebook, fresh)) == cells(fresh)


@pytest.mark.parametrize("left", ["# my notes", "    return q @ k.mT", "def scores(q, k): return q"])
def test_what_is_left_in_the_cell_is_kept_beside_the_blank(left):
    fresh = cells(lesson_notebook("02", solved=False))
    result = after_reset(lesson_notebook("02", solved=False, attention_scores=left))
    assert [it for it in result if it != ("code", left)] == fresh
    assert len(result) == len(fresh) + 1


def test_cells_that_were_not_split_or_merged_stay_as_they_are():
    notebook = lesson_notebook("02", solved=False, attention_scores=f"{MINE}\n    ")
    at = index(notebook, ANSWER)
    notebook["cells"].insert(at + 1, notebook["cells"][at] | {"id": "mine", "source": "print(1)"})
    demo = next(it for it in notebook["cells"] if it["metadata"].get("tags") == ["demo"])
    demo["source"] += "\n\nprint(2)"
    assert set(cells(notebook)) <= set(after_reset(notebook))


def test_an_answer_is_found_below_a_statement_that_was_reworded():
    notebook = lesson_notebook("02", solved=False, attention_scores=MINE)
    statement = notebook["cells"][index(notebook, STATEMENT)]["source"].replace("\n\n", "\n\nMy note.\n\n", 1)
    edit(notebook, STATEMENT, source=statement)
    merge(notebook, STATEMENT, 2, "code")
    assert {("markdown", statement.strip()), ("code", MINE)} <= set(after_reset(notebook))


def test_a_written_answer_keeps_its_picture_and_survives_a_merge():
    notebook, name = lesson_notebook("02", solved=False), COURSE.lesson("02").questions[0].name
    picture = {"a.png": {"image/png": "AAAA"}}
    edit(notebook, f"written-{name}", source="Mine: ![](attachment:a.png)")
    before = cells(notebook)
    merge(notebook, f"statement-{name}", 2, "markdown")
    edit(notebook, f"statement-{name}", attachments=picture, id="as JupyterLab renames it")
    result = merge_notebooks(notebook, lesson_notebook("02", solved=False))
    assert cells(result) == before
    assert result["cells"][index(result, f"written-{name}")]["attachments"] == picture


def test_a_copy_is_reset_by_its_name(tmp_path):
    copy = save_lesson(tmp_path, "02", solved=False, attention_scores=" ").rename(tmp_path / "my copy.ipynb")
    original = save_lesson(tmp_path, "02").read_bytes()
    workspace.reset(tmp_path, copy.name, keep_answers=True)
    assert cells(json.loads(copy.read_bytes())) == cells(lesson_notebook("02", solved=False))
    assert (tmp_path / "02_single_head.ipynb").read_bytes() == original


def demo_with(notebook, text):
    return next(it for it in notebook["cells"] if it["cell_type"] == "code" and text in it["source"])


def test_an_edited_demo_cell_stays_in_force():
    notebook = lesson_notebook("08", solved=False)
    for old, new in {'load("tales")': 'load("python")', "steps=5500": "steps=21"}.items():
        demo = demo_with(notebook, old)
        demo["source"] = demo["source"].replace(old, new)
    assert after_reset(notebook) == cells(notebook)


@pytest.mark.parametrize("left", ["my_gpt = new_gpt(", "my_gpt = new_gpt()"])
def test_a_damaged_demo_cell_comes_back_below_what_is_left(left):
    notebook = lesson_notebook("08", solved=False)
    expected, demo = cells(notebook), demo_with(notebook, "steps=5500")
    demo["source"], at = left, index(notebook, demo["id"])
    expected[at:at] = [("code", left), ("markdown", DOUBLED_NOTE)]
    assert after_reset(notebook) == expected


def test_an_update_keeps_cells_beside_those_that_it_rewords_and_says_which_are_doubled(tmp_path):
    old = lesson_notebook("08", solved=False)
    expected = cells(old)
    corpus, helper = demo_with(old, 'load("tales")'), demo_with(old, "def train_and_watch")
    for number, demo in enumerate([corpus, helper]):
        demo |= {"id": f"text-old{number}", "source": demo["source"] + "\nprint('as it used to be')"}
        old["metadata"]["gpt_course"]["built"] += " " + fingerprint(demo["source"])
    corpus["source"] = corpus["source"].replace('"tales"', '"python"')
    below, above = index(old, helper["id"]) + 1, index(old, corpus["id"])
    old["cells"].insert(below, helper | {"id": "mine", "metadata": {}, "source": "print(train_and_watch)"})
    expected.insert(below, ("code", "print(train_and_watch)"))
    expected[above:above] = [("code", corpus["source"]), ("markdown", DOUBLED_NOTE)]
    path = tmp_path / "08_training.ipynb"
    path.write_text(json.dumps(old), encoding="utf-8")
    (said,) = workspace.update_lesson(path, lesson_notebook("08", solved=False))
    assert "overrides 1 edited cell" in said
    assert cells(json.loads(path.read_bytes())) == expected
