"""A release made by one version of the course, opened where another is installed."""

import json
import shutil
import subprocess
import sys

import pytest

from autograder.common.errors import OtherVersion
from autograder.edition import open_edition
from tests.support import gptcourse, save_lesson

pytestmark = pytest.mark.xdist_group("other versions")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its own copy of the engine words one message differently, which shows whose engine ran."""
    room = tmp_path_factory.mktemp("an: old class")
    gptcourse("teach", "init", ".", cwd=room)
    (room / "course.yml").write_text(
        "format: 1\nname: Old\nassignments: {shapes: {lessons: [1]}}", encoding="utf-8"
    )
    made = gptcourse("teach", "release", "shapes", cwd=room)
    assert made.returncode == 0, made.stderr
    shutil.unpack_archive(room / "release/shapes.zip", room / "home")
    folder = room / "home/shapes"
    assert open_edition(shutil.copytree(folder, room / "same version")).manifest
    engine = folder / "autograder/judging/explain.py"
    engine.write_bytes(engine.read_bytes().replace(b"Is a `return` missing", b"Old words"))
    save_lesson(folder, "01", deal_cards="def deal_cards(deck, n_player):\n    deck + 1")
    return folder


def test_commands_hand_over_to_the_releases_own_copy(release):
    result = gptcourse("check", release, "--json")
    failed = [it for it in json.loads(result.stdout) if it["status"] != "passed"]
    assert result.returncode == 1
    assert [(it["exercise"], "Old words" in it["message"]) for it in failed] == [("deal_cards", True)]
    assert "Hint 1 of 2" in gptcourse("hint", "softmax", cwd=release).stdout


def test_pytest_uses_the_releases_own_copy(release):
    command = [
        sys.executable,
        "-P",
        "-m",
        "pytest",
        "shapes/01_tensor_shapes.ipynb",
        "-k",
        "deal_cards",
        "-x",
    ]
    said = subprocess.run(command, cwd=release.parent, capture_output=True, encoding="utf-8").stdout
    assert "Old words" in said
    assert "1 failed" in said


def test_the_installed_checks_never_judge_it(release):
    with pytest.raises(OtherVersion, match="in that folder"):
        open_edition(release)
