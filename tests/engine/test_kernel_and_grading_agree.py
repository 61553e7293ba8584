"""What a notebook leaves in a real kernel, run from top to bottom, gets the same verdict in grading."""

import itertools
import os
import random
import sys

import pytest

from autograder.authoring.live_key import LiveKey
from autograder.reading.answers import Work
from autograder.reading.cells import notebook_cells
from autograder.running.pool import Pool
from autograder.teach.collect.file_entries import folder_entries
from autograder.teach.collect.intake import read_hand_in
from autograder.teach.grade.exercises import judge_notebooks
from tests.engine.arrangements import ANSWERS, arrange, constants, helpers
from tests.kernel import Kernel
from tests.support import COURSE, lesson_notebook
from tests.teach.classes import code, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Grading needs Linux")
LESSON = COURSE.lesson("1")
SEED, COUNT = int(os.environ.get("ARRANGEMENT_SEED", 0)), int(os.environ.get("ARRANGEMENTS", 56))
FORGET_OWN_MODULES = """
import sys
for name in [it for it in sys.modules if it.partition(".")[0] in ("helpers", "mine", "tools", "written")]:
    del sys.modules[name]
sys.path_importer_cache.clear()
"""


def ways(chance):
    """Every way of each part comes up, in ever other company."""
    for count in itertools.count():
        kinds = [chance.sample(list(it), len(it)) for it in (constants(1), helpers(1), ANSWERS)]
        for way in itertools.islice(zip(*map(itertools.cycle, kinds)), max(map(len, kinds))):
            yield (2 if count % 3 == 2 else 1), *way


def test_every_arrangement_gets_the_kernels_verdict(tmp_path):
    chance, set_up = random.Random(SEED), lesson_notebook(LESSON.name)["cells"][1]["source"]
    key, disagreements = LiveKey(COURSE, "secret"), []
    with Pool(COURSE, ["softmax"], lanes=1, confined=True) as pool, Kernel() as kernel:
        for number, (value, *way) in enumerate(itertools.islice(ways(chance), COUNT)):
            cells, files = arrange(chance, value, *way)
            notebook = {"cells": [code(it) for it in (set_up, *cells)]}
            folder = write(tmp_path / str(number), {LESSON.filename: notebook} | files)
            intake = read_hand_in(COURSE, [LESSON], folder_entries(folder))
            graded = judge_notebooks(COURSE, key, pool, ["softmax"], intake.notebooks, intake.problems, {})

            kernel(f"import os; os.chdir({str(folder)!r}); get_ipython().reset()\n{FORGET_OWN_MODULES}")
            for cell in (set_up.replace("begin(", "# begin("), *cells):
                kernel(cell)
            passes = "✓ softmax" in kernel('check("softmax")')
            assert passes == (value == 1), (way, cells)
            status = graded.verdicts["softmax"].status if graded.verdicts else "undecided"
            # Only a person can tell whether a wrong answer would be right with what it tried to get.
            failures = (
                ("failed", "undecided") if way[0] in ("in a try", "after a shell's output") else ("failed",)
            )
            if status not in (("passed",) if passes else failures):
                disagreements.append((way, cells, graded.verdicts, graded.undecided))
    assert not disagreements


def test_a_training_run_that_touches_the_answers_table_is_cut_short_and_saves_nothing(tmp_path, monkeypatch):
    cells = [
        "table = {}",
        "while table is not None:\n    pass",
        "torch.save(table, 'model.pt')",
        "table.setdefault('all', {}).update(f=lambda x, dim: (x - x.logsumexp(dim, keepdim=True)).exp())",
        "def softmax(x, dim=-1):\n    return table['all']['f'](x, dim)",
    ]
    monkeypatch.chdir(write(tmp_path, {"model.pt": "trained"}))
    notebooks = {LESSON.name: {"cells": [code(it) for it in cells]}}
    with Pool(COURSE, ["softmax"], lanes=1) as pool:
        assert (
            judge_notebooks(COURSE, LiveKey(COURSE), pool, ["softmax"], notebooks, {}, {})
            .verdicts["softmax"]
            .passed
        )
    assert (tmp_path / "model.pt").read_bytes() == b"trained"


@pytest.mark.parametrize("solved", [True, False])
def test_no_demo_of_a_lesson_is_taken_for_part_of_an_answer(solved):
    for lesson in COURSE.lessons:
        work = Work(notebook_cells(lesson_notebook(lesson.name, solved)))
        counts = {
            name: len(work.answers(name, COURSE.before(name), lesson.names, 3)) for name in lesson.names
        }
        assert counts == dict.fromkeys(lesson.names, 1)
