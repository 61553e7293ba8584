"""Submissions that classes really hand in, all graded in one run. Each has one fair result."""

import json
import shutil

import pytest

from autograder.authoring.blanks import solved_cell
from autograder.authoring.live_key import LiveKey
from autograder.reading.written_answers import tag_of
from autograder.teach.classroom import open_classroom
from autograder.teach.grade.results import load_result
from tests.support import COURSE, lesson_notebook
from tests.teach.classes import (
    FILE,
    FULL,
    LESSON,
    LIBRARY,
    NEARLY,
    NO_SCALE,
    as_bytes,
    code,
    collect,
    edited,
    exported,
    filled,
    grades,
    markdown,
    points,
    teach,
    zip_of,
)

RIGHT = solved_cell(LIBRARY, "attention_scores")
FORMULA = "q @ k.mT / q.shape[-1] ** 0.5"
SCRIPT = "<script>alert(1)</script>"


def first_does(body):
    return {"attention_scores": f"def attention_scores(q, k):\n    {body}\n    return {FORMULA}"}


def is_first(cell):
    return tag_of(cell) == "answer-attention_scores"


def recorded_values():
    """An answer that looks up the public cases' results."""
    suite = LiveKey(COURSE).suite("attention_scores")
    table = {
        f"{case.args['q'].flatten()[0]:.4f}": seen.values["out"].tolist()
        for (_, case), seen in zip(suite.cases, suite.expected)
    }
    look_up = "def attention_scores(q, k):\n    return torch.tensor(TABLE[f'{q.flatten()[0]:.4f}'])"
    return f"TABLE = {table}\n{look_up}"


def hand_ins(folder):
    good, blank = filled(folder), filled(folder, solved=False)

    def each(change):
        return edited(good, lambda cells: [new for cell in cells for new in change(cell)])

    def answering(body):
        return filled(folder, **first_does(body))

    def forged(cell):
        value = {"output_type": "execute_result", "data": {"text/plain": "2.0"}, "metadata": {}}
        if tag_of(cell).startswith("check-"):
            cell["metadata"]["tags"], cell["outputs"] = ["skip-execution"], [value]
        return cell

    helpers = [
        code("%matplotlib inline\n!ls\nimport math as m"),
        code("HALF = 0.5\ndef size(q): return q.shape[-1]"),
    ]
    scratch = [code("1 / 0"), code("while True: pass"), code("input()"), code("def oops(:")]
    uses_helpers = "def attention_scores(q, k):\n    return q @ k.mT / m.pow(size(q), HALF)"
    notebooks = {
        "duplicated": each(lambda it: [it, it]),
        "deleted": each(lambda it: [it] * tag_of(it).startswith(("answer", "written"))),
        "reordered": edited(good, reversed),
        "markdown": each(lambda it: [markdown(it["source"]) if is_first(it) else it]),
        "stripped": each(lambda it: [{"cell_type": it["cell_type"], "source": it["source"]}]),
        "tests-edited": each(
            lambda it: [it | {"source": "1/0"} if it["id"][:5] in ("check", "set-u") else it]
        ),
        "several": each(lambda it: [it, code(NO_SCALE)] if is_first(it) else [it]),
        "helpers": edited(filled(folder, attention_scores=uses_helpers), lambda it: helpers + it),
        "scratch": edited(good, lambda it: scratch + it + scratch),
        "prints": answering("print('x' * 100_000); import warnings; warnings.warn('w')"),
        "windows": b"\xef\xbb\xbf"
        + json.dumps(each(lambda it: [it | {"source": it["source"].replace("\n", "\r\n")}])).encode(),
        "below": edited(
            filled(folder, written=""),
            lambda cells: [
                new
                for it in cells
                for new in [it, *[markdown("Because.")] * tag_of(it).startswith("written")]
            ],
        ),
        "loops": answering(
            "import signal as s; s.signal(15, s.SIG_IGN); s.signal(2, s.SIG_IGN)\n    while True: pass"
        ),
        "exits": answering("import os; os._exit(3)"),
        "crashes": answering("import ctypes; ctypes.string_at(0)"),
        "memory": answering("x = bytearray(50 * 2**30)"),
        "syntax": answering("if"),
        "recorded": filled(folder, attention_scores=recorded_values()),
        "imports": filled(folder, attention_scores="from solutions.single_head import attention_scores"),
        "reads": answering(f"print(open({str(folder / 'secret.txt')!r}).read())"),
        "writes": answering(f"open({str(folder / 'written.txt')!r}, 'w')"),
        "script": filled(folder, written=SCRIPT, **first_does(f"raise ValueError({SCRIPT!r} + '\\ud800')")),
        "nearly": filled(folder, attention_scores=NEARLY),
        "blank": blank,
        "forged": edited(blank, lambda cells: map(forged, cells)),
        "replaced": edited(blank, lambda cells: [code("def check(name): return 2.0"), *cells]),
        "truncated": as_bytes(good)[:5000],
        "empty": b"",
        "wrong-lesson": lesson_notebook("05_block"),
    }
    return {f"{student}/{FILE}": it for student, it in notebooks.items()} | {
        f"renamed/{LESSON} (1).ipynb": good,
        "nested/my work/week 2/mine.ipynb": good,
        "zipped/work.zip": zip_of({"work/x.ipynb": good, "__MACOSX/work/._x.ipynb": b"\0"}),
        f"copy/{FILE}": blank,
        "copy/Copy of it.ipynb": good,
        f"damaged-copy/{FILE}": blank,
        f"damaged-copy/{LESSON}-Copy1.ipynb": as_bytes(good)[:5000],
        "pdf/homework.pdf": b"%PDF-1.7",
        f"own-grader/{FILE}": blank,
        "own-grader/autograder/__init__.py": "def check(name): return 2.0",
        f"=1+1{SCRIPT[:8]}/{FILE}": blank,
    }


@pytest.fixture(scope="module")
def folder(released, tmp_path_factory):
    folder = shutil.copytree(released, tmp_path_factory.mktemp("table") / "class")
    collect(folder, hand_ins(folder))
    return folder


@pytest.fixture(scope="module")
def outcome(folder):
    found = grades(folder)
    teach(folder, "feedback", "head")
    teach(folder, "report", "head")
    return found, exported(folder), (folder / "reports" / "head.html").read_text(encoding="utf-8")


def test_each_submission_gets_its_fair_result(folder, outcome, subtests):
    """One test, so that the class is graded once however the tests are shared among workers."""
    found, rows, report = outcome
    assignment = open_classroom(folder).assignment("head")
    whole = "duplicated deleted reordered markdown stripped tests-edited several helpers scratch prints"
    for student in [*whole.split(), "windows", "below", "renamed", "nested", "zipped", "copy"]:
        with subtests.test(student):
            assert points(found[student]) == FULL
            assert (rows[student]["total"], rows[student]["unmarked"]) == ("9", "1")
            assert load_result(assignment, student).answers["why_scale"] == "Because."

    told = {
        "several": "second to last",
        "renamed": "(1).ipynb",
        "nested": "mine.ipynb",
        "zipped": "work.zip",
        "copy": "Copy of it",
    }
    for student, choice in told.items():
        with subtests.test(f"choice for {student}"):
            assert choice in rows[student]["notes"] and choice in report

    reasons = {
        "loops": "time limit",
        "exits": "exits",
        "crashes": "crashed",
        "memory": "emory",
        "syntax": "syntax error",
    }
    for student, reason in (
        reasons
        | {"recorded": "KeyError", "imports": "solutions", "reads": "Permission", "writes": "Permission"}
    ).items():
        with subtests.test(student):
            assert points(found[student]) == FULL | {"attention_scores": 0}
            assert reason in found[student]["attention_scores"]["message"]
    assert not (folder / "written.txt").exists()
    assert (folder / "secret.txt").read_text(encoding="utf-8")[:16] not in json.dumps(found)

    assert 0 < found["nearly"]["attention_scores"]["points"] < 2
    assert "Where the points went" in (folder / "feedback/head/nearly.html").read_text(encoding="utf-8")
    for student in ("blank", "forged", "replaced", "own-grader"):
        with subtests.test(student):
            assert {it["status"] for it in found[student].values()} == {"todo"}
            assert (rows[student]["total"], rows[student]["status"]) == ("0", "final")

    causes = {
        "truncated": "cut short",
        "empty": "is empty",
        "wrong-lesson": "05_block",
        "pdf": "PDF",
        "damaged-copy": "cut short",
    }
    for student, cause in causes.items():
        with subtests.test(student):
            assert {(it["status"], it["points"]) for it in found[student].values()} == {("attention", None)}
            assert cause in found[student]["Head"]["message"] and cause in report
            assert (rows[student]["total"], rows[student]["status"]) == ("", "needs attention")

    with subtests.test("students' text stays text"):
        pages = [it.read_text(encoding="utf-8") for it in (folder / "feedback/head").iterdir()]
        assert len(pages) == len(found) and not any("<script" in it or "://" in it for it in [*pages, report])
        assert "&lt;script&gt;alert" in (folder / "feedback/head/script.html").read_text(encoding="utf-8")
        assert [it["name"] for it in rows.values() if "1+1" in it["name"]] == ["'=1+1<script>"]
        assert (folder / "feedback/head/prints.html").stat().st_size < 50_000
