"""The Gradescope zip's scripts, run on Gradescope's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from autograder.common.errors import CourseError
from autograder.running.confinement import availability
from autograder.teach.grade.results import Graded
from autograder.teach.lms import gradescope_runner
from tests.support import COURSE
from tests.teach.classes import FILE, FULL, NO_SCALE, READS_REFERENCE, filled, teach, write, zip_of

HIDE_LANDLOCK = """
import ctypes, errno, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | errno.ENOSYS), (6, 0, 0, 0x7FFF0000)]
program = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *it) for it in steps))
assert ctypes.CDLL(None).prctl(38, 1, 0, 0, 0) == 0
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0) == 0
os.execvp("bash", ["bash", sys.argv[1]])
"""
"""Runs a script as under a kernel that has no Landlock."""


def test_the_scripts_grade_a_hand_in_with_and_without_landlock(room, tmp_path):
    teach(room, "gradescope", "head")
    root = tmp_path / "autograder"
    with zipfile.ZipFile(room / "gradescope/head.zip") as archive:
        archive.extractall(root / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert (room / "secret.txt").read_bytes().strip() not in archive.read("assignment.json")
    shutil.copy(root / "source/run_autograder", root)
    reads = f"class Bottleneck(nn.Module):\n    open({str(root / 'source/solutions/block/notes.md')!r})"
    leaks = READS_REFERENCE + "raise ValueError(text)"
    notebook = filled(room, attention_scores=NO_SCALE, attention=leaks, Bottleneck=reads)
    write(root / "submission", {"head-handin.zip": zip_of({FILE: notebook})})
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", root / "source/setup.sh"], cwd=root, env=env, check=True)
    runners = {"Permission": ["bash"]} if availability.landlock_version() else {}
    if not availability.lacking_for_jail():
        runners["FileNotFound"] = [sys.executable, "-c", HIDE_LANDLOCK]
    assert runners
    for refusal, runner in runners.items():
        subprocess.run([*runner, root / "run_autograder"], cwd=root, env=env, check=True)
        tests = json.loads((root / "results/results.json").read_bytes())["tests"]
        assert {it["name"]: it["max_score"] for it in tests} == FULL
        assert {it["name"]: it["score"] for it in tests} == dict.fromkeys(FULL, 0) | {"Head": FULL["Head"]}
        assert "no scale" in tests[0]["output"] and refusal in tests[2]["output"]
        assert "ValueError" in tests[1]["output"] and "def attention_scores" not in tests[1]["output"]
    (jail,) = root.glob("jail/gptcourse-jail-*")
    inside = jail / (root / "source").relative_to("/")
    assert sorted(it.name for it in inside.iterdir()) == ["autograder", "labkit"]
    assert sorted(it.name for it in (inside / "autograder").iterdir()) == [
        "bundled",
        "checks",
        "common",
        "kit",
    ]
    assert [it.name for it in (inside / "autograder/bundled").iterdir()] == ["data"]
    shutil.rmtree(jail)


def test_what_grading_could_not_judge_is_told_to_the_student():
    result = Graded(undecided={"attention": "It imports pandas, which grading lacks."})
    report = gradescope_runner.results_json(COURSE, ["attention"], result, [])
    assert report["tests"][0]["output"] == "Not graded: It imports pandas, which grading lacks."
    assert report["output"].startswith("Needs attention: attention was not graded")


def test_without_confinement_it_grades_only_if_the_instructor_said_so(room, tmp_path, monkeypatch):
    def results(*options):
        teach(room, "gradescope", "head", *options)
        with zipfile.ZipFile(room / "gradescope/head.zip") as archive:
            settings = gradescope_runner.GradescopeSettings.model_validate_json(
                archive.read("assignment.json")
            )
        return gradescope_runner.grade_submission(
            settings, write(tmp_path / "submission", {"work.pdf": "%PDF"})
        )

    monkeypatch.setattr(availability, "landlock_version", lambda: 0)
    monkeypatch.delenv("GPTCOURSE_JAIL", raising=False)
    with pytest.raises(CourseError, match="--unconfined"):
        results()
    assert "work.pdf is a PDF" in results("--unconfined")["output"]
