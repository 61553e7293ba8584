"""A built wheel works outside the checkout, in a path with spaces and other letters."""

import json
import subprocess
import sys

from autograder.common.layout import ROOT
from tests.support import COURSE, gptcourse, save_lesson


def test_start_check_train_and_teach_from_a_wheel(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    site, home = tmp_path / "mes paquets é", tmp_path / "my cours 课"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    home.mkdir()
    # The checkout is installed too, so take it off the path of every Python that starts.
    hide = f"import sys\nsys.path[:] = [it for it in sys.path if it != {str(ROOT)!a}]"
    (site / "sitecustomize.py").write_text(hide, encoding="utf-8")

    def run(*args, cwd=home):
        result = gptcourse(*args, cwd=cwd, env={"PYTHONPATH": str(site)})
        assert result.returncode == 0, result.stderr
        return result.stdout

    run("start", "--no-lab")
    assert len(list((home / "work").glob("*.ipynb"))) == len(COURSE.lessons)
    assert "6 passed" in run("check", save_lesson(home / "work", "01"))
    assert json.loads(run("train", "--corpus", "chinese", "--out", "rün", "--json"))["steps"] > 0

    run("teach", "init", "class")
    run("teach", "release", "attention", cwd=home / "class")
    save_lesson(home / "in" / "simulated-é", "01")
    run("teach", "collect", "attention", home / "in", cwd=home / "class")
    graded = json.loads(run("teach", "grade", "attention", "--json", cwd=home / "class"))
    assert [it["exercise"] for it in graded if it["status"] == "passed"] == COURSE.lesson("01").names
    assert list(site.glob("autograder/teach/grade/__pycache__/grade.*"))
