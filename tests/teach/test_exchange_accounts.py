"""The exchange between Unix accounts, which this test makes and removes. It needs root."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from autograder.common.layout import PACKAGE
from tests.teach.classes import FILE, NO_SCALE, configure, filled, teach, write

pytestmark = pytest.mark.skipif(
    not shutil.which("useradd") or os.getuid() != 0, reason="only root on Linux can make accounts"
)


@dataclass(frozen=True)
class Account:
    name: str
    home: Path

    def run(self, *command, cwd=".", check=True):
        """With the strictest usual umask."""
        libraries = os.pathsep.join([str(PACKAGE.parent), sysconfig.get_path("purelib")])
        env = {"HOME": str(self.home), "USER": self.name, "PYTHONPATH": libraries, "PATH": os.defpath}
        options = {"user": self.name, "group": self.name, "extra_groups": [], "umask": 0o077}
        done = subprocess.run(
            command, cwd=self.home / cwd, env=env, capture_output=True, encoding="utf-8", **options
        )
        assert not (check and done.returncode), done.stderr[-3000:]
        return done

    def own(self, files):
        write(self.home, files)
        subprocess.run(["chown", "-R", f"{self.name}:", self.home], check=True)


@pytest.fixture
def accounts():
    with ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        top.chmod(0o1777)
        made = []
        for role in ("prof", "ann", "bo"):
            name = f"{role}_{uuid.uuid4().hex[:8]}"
            subprocess.run(["useradd", "--no-create-home", "--user-group", name], check=True)
            stack.callback(subprocess.run, ["userdel", name], check=True)
            (top / name).mkdir(mode=0o700)
            made.append(Account(name, top / name))
            made[-1].own({})
        yield made


def python_for(account):
    """This one may lie in root's home."""
    for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
        with suppress(OSError):
            if not account.run(
                python, "-c", "import autograder.common.files, nbformat", check=False
            ).returncode:
                return python
    pytest.skip("other accounts cannot read this installation")


def test_each_student_gets_their_own_feedback_and_nothing_of_anothers(released, accounts):
    prof, ann, bo = accounts
    python, exchange = python_for(prof), prof.home.parent / "srv/nbgrader/exchange"
    room = shutil.copytree(released, prof.home / "class")
    configure(room, {"exchange": str(exchange)})
    prof.own({})

    def as_prof(*args):
        return prof.run(python, "-m", "autograder", "teach", *args, cwd="class").stdout

    as_prof("release", "head")
    readme = (room / "release/head/README.md").read_text(encoding="utf-8")
    assert "nbgrader" in (room / "release/head/requirements.txt").read_text(encoding="utf-8")
    for student, notebook in ((ann, filled(room)), (bo, filled(room, attention_scores=NO_SCALE))):
        student.run("cp", "-r", exchange / "test/outbound/head", ".")
        student.run("sh", "-c", readme[readme.index("cd ..") : readme.index("jupyter lab")], cwd="head")
        student.own({f"head/{FILE}": notebook})
        student.run(python, "-m", "nbgrader", "submit", "head")
    inbound = exchange / "test/inbound"
    for name, mode in ((ann.name, "755"), ("cy", "700")):  # one under another's name, one unreadable
        bo.run("mkdir", "-m", mode, inbound / f"{name}+head+2099-01-01 00:00:00.0 UTC+x")

    said = as_prof("collect", "head")
    assert f"not made by {ann.name}" in said and "cannot be read" in said and "Collected 3 students" in said
    teach(room, "grade", "head")
    prof.own({})
    assert "Published 2" in as_prof("feedback", "head", "--publish")
    for student, total in ((ann, 9), (bo, 7)):
        student.run(python, "-m", "nbgrader", "fetch_feedback", "head")
        (page,) = student.home.glob("head/feedback/*/*.html")
        assert f"{total} of 11 points" in page.read_text(encoding="utf-8")
    for command in (
        ["ls", inbound],
        ["ls", exchange / "test/feedback"],
        ["ls", room],
        ["touch", exchange / "test/outbound/head" / FILE],
        ["mv", exchange / "test", exchange / "other"],
    ):
        assert bo.run(*command, check=False).returncode, command
