"""Commands that messages print, pasted into a new shell in some other folder."""

import os
import re
import shutil
import subprocess

import pytest

from autograder.common.terminal import command_line
from autograder.student.commands import load_progress
from tests.kernel import Kernel
from tests.support import gptcourse, save_lesson

pytestmark = [pytest.mark.skipif(os.name == "nt", reason="pastes into sh"), pytest.mark.xdist_group("advice")]


def pasted(command):
    done = subprocess.run(
        ["sh", "-c", command], cwd="/", env={"PATH": os.defpath}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_advice_of_check_hint_and_export(tmp_path):
    folder = tmp_path / "Ann's work $HOME"
    wrong = "def attention_scores(q, k):\n    return q @ k.mT"
    path = save_lesson(folder, "02", solved=False, attention_scores=wrong, attention=" ")
    said = gptcourse("check", cwd=folder).stdout
    hint = re.search("Next: (.*)", said)[1]
    pasted(hint), pasted(hint)
    assert "def attention_scores" in pasted(pasted(hint).splitlines()[-1].strip("`"))
    message = load_progress(folder).verdicts["attention"].cause
    pasted(re.search("`([^`]* reset [^`]*)`", message)[1])
    assert "def attention(" in path.read_text("utf-8") and "q @ k.mT" in path.read_text("utf-8")
    run = re.search("Try: (.*)", gptcourse("export", cwd=folder).stdout)[1]
    assert "Train a GPT" in pasted(f"{run} --help")  # it has imported torch by then


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An unpacked release."""
    tmp_path = tmp_path_factory.mktemp("class")
    gptcourse("teach", "init", ".", cwd=tmp_path)
    settings = "format: 1\nname: Class\nassignments: {shapes: {lessons: [1]}}"
    (tmp_path / "course.yml").write_text(settings, encoding="utf-8")
    gptcourse("teach", "release", "shapes", cwd=tmp_path)
    shutil.unpack_archive(tmp_path / "release/shapes.zip", tmp_path / "my class")
    return tmp_path / "my class/shapes"


def test_a_check_in_a_release_names_what_grading_cannot_give(folder):
    (folder / "one.txt").write_text("1", encoding="utf-8")
    body = "def normalize_rows(counts):\n    return {} * counts / counts.sum(-1, keepdim=True)"
    read = "int(open('one.txt').read())"
    with Kernel() as run:
        run.open(folder, "01")
        for answer in (body.format(read), f"ONE = {read}\n{body.format('ONE')}"):
            run(answer)
            assert "cannot give this answer the file `one.txt`" in run('check("normalize_rows")')
        run(body.format(1))
        assert "cannot give" not in run('check("normalize_rows")')


def test_a_release_names_its_own_copy(folder):
    save_lesson(folder, "01", solved=False, softmax="def softmax(x, dim=-1):\n    return x")
    hint = re.search("Next: (.*)", gptcourse("check", cwd=folder).stdout)[1]
    assert str(folder / "autograder") in hint
    assert "Hint 1 of 2" in pasted(hint)


def test_on_windows_a_line_never_starts_with_a_quote():
    line = command_line(r"C:\Ann Lee\.venv\Scripts\python.exe", r"C:\Ann Lee\my_gpt.py", "-h", windows=True)
    assert line == r'C:\"Ann Lee"\.venv\Scripts\python.exe "C:\Ann Lee\my_gpt.py" -h'
