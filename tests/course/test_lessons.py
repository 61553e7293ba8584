"""The course lints itself, and every lesson runs."""

import ast
import json
import re

import nbformat
import pytest

from autograder.authoring.blanks import blank_cell
from autograder.authoring.build import LESSONS, stale_lessons
from autograder.authoring.library import Library
from autograder.common.layout import ROOT
from tests.support import COURSE, execute, gptcourse, save_lesson

LIBRARY = Library(COURSE)
NAMES = [lesson.name for lesson in COURSE.lessons]
TAUGHT = {
    "super().__init__()",
    "model.training",
    "model.train()",
    "optimizer.zero_grad()",
    "loss.backward()",
    "optimizer.step()",
    "torch.multinomial(probs,1)",
    "schedule(step)",
    "on_step(step,loss)",
    "self.state[weight]",
}
"""All that the references share with the lessons: PyTorch's idioms, and calls that a statement specifies."""


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_notebooks_are_current_and_valid():
    assert list(stale_lessons(COURSE, list(COURSE.lessons))) == []
    assert sorted(path.stem for path in LESSONS.glob("*.ipynb")) == NAMES
    assert sorted(path.stem for path in (LESSONS / "src").glob("*.py")) == NAMES
    for path in LESSONS.glob("*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        assert outputs(notebook) == []


def computed_values(source):
    """What each statement of this code works out, if it is more than a word or two."""
    nodes = [
        it
        for it in ast.walk(ast.parse(source))
        if isinstance(it, ast.Return | ast.Assign | ast.AugAssign | ast.Expr)
    ]
    values = [it.value for it in nodes if it.value and not isinstance(it.value, ast.Constant)]
    return {text for it in values if len(text := squeezed(ast.unparse(it))) > 12}


def squeezed(text):
    return "".join(text.split()).replace("'", '"')


def test_no_notebook_holds_a_line_of_any_solution():
    notebooks = [json.loads((LESSONS / it.filename).read_bytes()) for it in COURSE.lessons]
    text = squeezed("".join("".join(cell["source"]) for it in notebooks for cell in it["cells"]))
    for name in COURSE.exercises:
        values = computed_values(LIBRARY.reference(name).source)
        assert values and {it for it in values if it in text} <= TAUGHT, name


def test_every_question_has_a_model_answer():
    for lesson in COURSE.lessons:
        assert lesson.questions
        assert all(LIBRARY.notes(question.name).model_answer for question in lesson.questions)


def test_what_students_get_never_imports_the_solutions():
    for folder in ("labkit", "lessons/src", "autograder/checks", "autograder/kit"):
        for path in (ROOT / folder).rglob("*.py"):
            assert not re.search(r"^\s*(from|import) solutions", path.read_text("utf-8"), re.MULTILINE), path


def test_every_blank_is_to_do():
    result = gptcourse("check", LESSONS, "--json")
    assert result.returncode == 1
    assert {
        it["exercise"]: (it["status"], it["points"]) for it in json.loads(result.stdout)
    } == dict.fromkeys(COURSE.exercises, ("todo", 0))


@pytest.mark.parametrize("lesson", NAMES)
def test_a_blank_lesson_runs_to_its_end_and_says_what_is_to_do(tmp_path, lesson):
    shown = outputs(execute(save_lesson(tmp_path, lesson, solved=False)))
    texts = [it.get("data", {}).get("text/plain", "") for it in shown]
    assert [it for it in shown if it.output_type == "error"] == []
    assert all(f"○ {name}    to do" in "".join(texts) for name in COURSE.lesson(lesson).names)
    assert any(text.startswith("○ To do. This cell needs") for text in texts)


def test_the_cells_that_build_on_one_skipped_exercise_say_so(tmp_path):
    path = save_lesson(tmp_path, "06_full_model", init_weights=blank_cell(LIBRARY, "init_weights"))
    (tables,) = [it for it in execute(path).cells if it.source.startswith("position_tables(")]
    assert tables.outputs[-1].data["text/plain"].startswith("○ To do. This cell needs `init_weights`")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.mark.xdist_group("solved lessons")
@pytest.mark.parametrize("lesson", NAMES)
def test_solved_lessons_run_in_order_on_the_students_own_answers(workspace, lesson):
    for earlier in NAMES[: NAMES.index(lesson) + 1]:
        path = save_lesson(workspace, earlier)
    # The benchmarks time lesson 8's whole run.
    path.write_bytes(path.read_bytes().replace(b"steps=5500", b"steps=600"))
    shown = outputs(execute(path))
    text = "".join(it.get("data", {}).get("text/plain", "") for it in shown)
    assert all(f"✓ {name}  " in text for name in COURSE.lesson(lesson).names)
    assert "To do." not in text
    assert "reference st" not in text
    assert not re.search(r" · \d+ s", text), "a progress line was left behind"
    assert [it for it in shown if it.get("name") == "stderr"] == []
    assert any("image/png" in it.get("data", {}) or "image/svg+xml" in it.get("data", {}) for it in shown)
