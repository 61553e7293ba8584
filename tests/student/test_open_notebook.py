"""A real kernel behind a notebook that is edited, run and saved as JupyterLab does it."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

import autograder.student
from autograder.edition import open_edition
from autograder.student.check_targets import expand_folders
from autograder.student.commands import load_progress
from autograder.student.saved_answers import SavedAnswers
from tests.kernel import Kernel
from tests.support import COURSE, lesson_notebook, save_lesson

pytestmark = pytest.mark.xdist_group("page")
ROOT = "def root(n):\n    return n ** 0.5"
SCORES = "def attention_scores(q, k):\n    return q @ k.mT / root(q.shape[-1])"
RIGHT = "def attention_scores(q, k):\n    return q @ k.mT / q.shape[-1] ** 0.5"
UNSCALED = "def attention_scores(q, k):\n    return q @ k.mT"
ATTENTION = (
    "def attention(q, k, v):\n    weights = softmax(attention_scores(q, k))\n    return weights @ v, weights"
)
FORGET = "[globals().pop(it) for it in list(globals()) if it not in get_ipython().user_ns_hidden];"
ANSWER = "answer-attention_scores"


class Notebook:
    """Lesson 2 on screen. Nothing reaches the file before `save`."""

    def __init__(self, kernel, path):
        self.kernel, self.path, self.deleted = kernel, path, []
        self.content = json.loads(path.read_bytes())
        self.cells = self.content["cells"]
        self.restart()

    def restart(self):
        self.kernel(
            f"import os; os.chdir({str(self.path.parent)!r}); "
            f"os.environ['JPY_SESSION_NAME'] = {str(self.path)!r}; get_ipython().reset()"
        )
        return self.run("set-up")

    def cell(self, id):
        if not any(it["id"] == id for it in self.cells):
            self.cells.insert(2, self.cells[1] | {"id": id})
        return next(it for it in self.cells if it["id"] == id)

    def run(self, id, source=None):
        self.cell(id)["source"] = source or self.cell(id)["source"]
        deleted, self.deleted = self.deleted, []
        return self.kernel.cells((id, self.cell(id)["source"]), deleted=deleted)[0]

    def delete(self, id):
        self.cells.remove(self.cell(id))
        self.deleted.append(id)

    def save(self):
        time.sleep(0.01)  # a file's time has coarse steps
        self.path.write_text(json.dumps(self.content), encoding="utf-8")

    def check(self, name="attention_scores"):
        return self.run(f"check-{name}")


@pytest.fixture(scope="module")
def kernel():
    startup = Path(autograder.student.__file__).with_name("startup.py")
    with Kernel(env=os.environ | {"PYTHONSTARTUP": str(startup)}) as kernel:
        yield kernel


@pytest.fixture
def page(kernel, tmp_path):
    return Notebook(kernel, save_lesson(tmp_path, "02", solved=False))


def is_a_plain_pass(said):
    return said.startswith("✓") and "saved" not in said and "Later lessons" not in said


def test_any_cell_run_first_says_to_run_the_set_up_cell(kernel, tmp_path):
    for lesson in COURSE.lessons[:4]:
        path = save_lesson(tmp_path, lesson.name)
        kernel(f"import os; os.chdir({str(tmp_path)!r}); os.environ['JPY_SESSION_NAME'] = {str(path)!r}")
        for cell in lesson_notebook(lesson.name)["cells"][2:]:
            if cell["cell_type"] == "code":
                kernel(FORGET)
                said = kernel(cell["source"])
                assert "ERROR" not in said or "Run All Above" in said, cell["source"]
    (tmp_path / "scratch.ipynb").write_text("{}", encoding="utf-8")
    assert kernel("import os; os.environ['JPY_SESSION_NAME'] = 'scratch.ipynb'; typo").startswith(
        "ERROR NameError"
    )


@pytest.mark.parametrize(
    ("id", "broken"),
    [
        (ANSWER, SCORES[:-1]),
        (ANSWER, SCORES.replace("def", "dfe")),
        (ANSWER, f"\n\n1 / 0\n{UNSCALED}"),
        (ANSWER, SCORES.replace("q, k", "q, k: Tensr", 1)),
        ("helper", ROOT.replace(":", "")),
        ("helper", "from math import sqroot as root"),
    ],
)
def test_a_cell_that_did_not_run_is_not_judged_by_its_old_code(page, id, broken):
    page.run("helper", ROOT)
    page.run(ANSWER, SCORES)
    page.run("answer-attention", ATTENTION)
    assert is_a_plain_pass(page.check())
    whole = page.cell(id)["source"]
    page.run(id, broken)
    for _ in range(2):
        assert "That cell did not run" in page.check()
        page.save()
    assert "the reference stood in" in page.check("attention")
    page.cell(id)["source"] = whole  # an Undo
    page.save()
    assert is_a_plain_pass(page.check())
    page.run(id, broken)
    page.run(id, whole)
    assert is_a_plain_pass(page.check())


def test_the_halves_of_a_split_answer_lead_to_undo(page):
    top, bottom = RIGHT.replace("\n", "\n    d = 1\n").rsplit("\n", 1)
    page.run("top half", top)
    page.run(ANSWER, bottom)
    said = page.check()
    assert "That cell did not run" in said and "--keep-answers" in said


def test_progress_agrees_with_status_about_a_broken_cell(page):
    page.run(ANSWER, RIGHT)
    page.run(ANSWER, RIGHT.replace(")", ""))
    assert "✗ attention_scores" in page.run("progress", "progress()")
    page.save()
    assert "✗ attention_scores" in page.run("progress")
    assert "✗ attention_scores" in load_progress(page.path.parent).text()


def test_an_error_beside_the_answer_does_not_count_against_it(page):
    page.run(ANSWER, f"{RIGHT}\nattention_scores(1, 2)")
    page.run("demo", "1 / 0\nimport torch\nq = 3")
    assert is_a_plain_pass(page.check())
    page.run("second try", UNSCALED + "(")
    assert "That cell did not run" in page.check()
    page.delete("second try")
    assert is_a_plain_pass(page.check())


def test_code_that_has_left_the_page_no_longer_passes(page):
    page.run("helper", ROOT)
    page.run(ANSWER, SCORES)
    page.save()
    page.delete("helper")
    assert "`root`, which no cell defines any more" in page.check()
    page.cell("pasted")["source"] = ROOT
    page.save()
    assert is_a_plain_pass(page.check())
    page.run("pasted")
    page.run("pasted", ROOT.replace("root", "renamed"))
    assert "`root`, which no cell defines any more" in page.check()
    page.cell(ANSWER)["source"] = ""
    page.save()
    said = page.check()
    assert said.startswith("○") and "Undo" in said and "--keep-answers" in said


def test_a_warning_comes_only_when_no_autosave_will_put_it_right(page):
    page.cell(ANSWER)["source"] = RIGHT[:-9]  # an autosave in the middle of typing
    page.save()
    page.run(ANSWER, RIGHT)
    assert is_a_plain_pass(page.check())
    page.run("helper", ROOT.replace("0.5", "1"))
    page.run(ANSWER, SCORES)
    page.check()
    page.save()
    page.run("helper", ROOT)
    assert is_a_plain_pass(page.check())
    page.save()
    assert is_a_plain_pass(page.check())
    page.cell("helper")["source"] = ROOT.replace("0.5", "2")
    page.save()
    assert "holds other code than you last ran" in page.check()
    page.run("helper", ROOT)
    page.kernel("os = __import__('os'); os.environ['GPTCOURSE_AUTOSAVE_SECONDS'] = '-30'")  # none comes
    assert "has not been saved" in page.check()
    page.kernel("del os.environ['GPTCOURSE_AUTOSAVE_SECONDS']")


def test_a_save_that_began_before_a_cell_ran_does_not_hide_it(page):
    page.kernel.cells(("count", "pass"))
    page.cell("count")["execution_count"] = int(page.kernel("_gpt_course_page.runs['count'].count"))
    on_its_way = json.dumps(page.content)
    page.run("helper", ROOT)
    page.run(ANSWER, SCORES)
    page.path.write_text(on_its_way, encoding="utf-8")
    assert is_a_plain_pass(page.check())


def test_a_renamed_notebook_is_still_followed(page):
    page.run(ANSWER, RIGHT)
    page.path = page.path.rename(page.path.with_name("mine.ipynb"))
    page.cell(ANSWER)["source"] = UNSCALED
    page.save()
    assert "holds other code than you last ran" in page.check()


@pytest.mark.parametrize("fixed", ["02_single_head.ipynb", "02_single_head-Copy1.ipynb"])
def test_of_two_copies_the_fixed_one_counts_everywhere(kernel, tmp_path, fixed):
    original = save_lesson(tmp_path, "02", solved=False, attention_scores=UNSCALED)
    copy = shutil.copy(original, tmp_path / "02_single_head-Copy1.ipynb")
    page = Notebook(kernel, tmp_path / fixed)
    page.run(ANSWER, RIGHT)
    assert is_a_plain_pass(page.check())
    page.save()
    other = Notebook(kernel, copy if fixed == original.name else original)
    other.save()  # the newer one, as it is once it has been looked at
    assert SavedAnswers(open_edition(tmp_path), tmp_path).path(COURSE.lesson("02")).name == fixed
    assert expand_folders([tmp_path]) == [tmp_path / fixed]
    other.run(ANSWER)
    other.save()
    said = other.run("progress", "progress()")
    assert "✓ attention_scores" in said and f"read from {fixed}" in said
    said = Notebook(kernel, save_lesson(tmp_path, "03")).restart()
    assert "1 run on your own code" in said and f"read from {fixed}" in said


def test_a_pass_in_a_copy_that_does_not_count_says_so(kernel, tmp_path):
    copy = save_lesson(tmp_path, "02", solved=False).rename(tmp_path / "again.ipynb")
    save_lesson(tmp_path, "02", attention_scores=UNSCALED)
    page = Notebook(kernel, copy)
    page.run(ANSWER, RIGHT)
    assert "read 02_single_head.ipynb, not this file" in page.check()


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while True: __import__('time').sleep(60)",
        "while True:\n        try:\n            while True: q @ k.mT\n        except: pass",
    ],
)
@pytest.mark.parametrize("as_on_windows", [False, True])
def test_an_endless_loop_is_named_and_the_reference_stands_in(page, loop, as_on_windows):
    if as_on_windows and "sleep" in loop:
        loop = loop.replace("60", "0.01")  # only Windows wakes a sleeper by that route
    page.kernel(
        "import signal; kill = signal.pthread_kill\n"
        "from autograder.student.kernel import limits as limit, live_answers as live\n"
        "live.limited = lambda seconds, runner: limit.limited(0.3, runner)\n"
        + "del signal.pthread_kill"
        * as_on_windows
    )
    try:
        page.run(ANSWER, f"def attention_scores(q, k):\n    {loop}")
        page.run("answer-attention", ATTENTION)
        said = page.check("attention")
        assert "✓ attention " in said and "`attention_scores`: Your code did not finish" in said
        said = page.run("progress", "progress()")
        assert "✗ attention_scores ✓ attention " in said and "a loop that never ends" in said
        assert "a loop that never ends, at line" in page.check()
    finally:
        page.kernel("live.limited, signal.pthread_kill = limit.limited, kill")
    assert page.kernel("import sys; print(sys.gettrace(), torch.is_grad_enabled())") == "None True"


def test_a_hint_cell_climbs_only_when_it_is_run_on_purpose(page):
    def level(said):
        return said.count("**Hint")

    hint = ("hint", 'hint("attention")')
    assert level(page.run(*hint)) == 1
    for _ in range(2):
        assert level(page.kernel.cells(("set-up", page.cell("set-up")["source"]), hint)[1]) == 1
    assert level(page.kernel.cells(("slow", "__import__('time').sleep(0.1)"), hint)[1]) == 1
    page.restart()
    assert level(page.run(*hint)) == 1
    page.check("attention")
    assert level(page.run(*hint)) == 2
    page.restart()
    assert level(page.run("another", hint[1])) == 3
    assert level(page.run(*hint)) == 2
