"""run.py as students run it, in a real environment, with stand-ins for pip and for the course."""

import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from autograder.common.layout import ROOT

MIRROR = "global.find-links='wheels'"


class Clone:
    def __init__(self, home):
        self.home, self.path = home, home / "my cours é"
        (self.path / "autograder").mkdir(parents=True)
        for name in ("run.py", "installer.py", "pyproject.toml"):
            shutil.copy(ROOT / name, self.path)
        self.write("constraints.txt", "torch==2.13.0\n")
        self.write("autograder/cli.py", "")
        self.write("autograder/__main__.py", "import torch, jupyterlab.labapp; print('started')")
        shutil.copy(Path(__file__).with_name("stand_in_pip.py"), home / "pip.py")
        venv.create(self.path / ".venv", symlinks=True)
        (self.site / "pip-1.dist-info").mkdir()
        self.write(self.site / "pip-1.dist-info/INSTALLER", "pip")

    @property
    def site(self):
        return next(self.path.glob(".venv/lib/*/site-packages"))

    @property
    def asked(self):
        return (self.path / "asked").read_text(encoding="utf-8").split()

    def write(self, name, text):
        (self.path / name).write_text(text, encoding="utf-8")

    def start(self, *arguments, trouble="", settings=MIRROR):
        env = {"PYTHONPATH": str(self.home), "PATH": str(self.home), "TROUBLE": trouble, "SETTINGS": settings}
        env["HOME"] = str(self.home)
        return subprocess.Popen(
            [sys.executable, self.path / "run.py", *arguments],
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )

    def run(self, *arguments, **options):
        """Whether the course started, with nothing else on stdout, and what was said on stderr."""
        printed, said = self.start(*arguments, **options).communicate(timeout=120)
        return printed == "started\n", said


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def test_it_installs_once_and_again_when_the_requirements_change(clone):
    assert clone.run()[0]
    assert clone.run() == (True, "")
    for arguments in (["test"], [], ["test"]):
        clone.run(*arguments)
    assert clone.asked == [".", ".[test]"]
    clone.write("constraints.txt", "torch==2.13.0\nnumpy==2\n")
    assert clone.run()[0]
    assert clone.asked == [".", ".[test]", "."]


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_install_that_is_stopped_inside_a_package_is_finished_next_time(clone, stop):
    started, said = clone.run(trouble=stop)
    assert not started
    assert said.endswith("Run this again to finish installing.\n") == (stop == "SIGINT")
    assert clone.run()[0]


def test_a_first_install_that_fails_says_so(clone):
    started, said = clone.run(trouble="offline")
    assert not started
    assert "Check the network" in said


def test_the_network_is_not_blamed_when_it_works(clone):
    started, said = clone.run(trouble="conflict")
    assert not started
    assert "The installation failed" in said and "network" not in said


def move_deep(clone):
    """To where the system's limit on a path leaves room for Python, and not for torch's deepest folder."""
    deep = clone.home
    while (room := os.pathconf("/", "PC_PATH_MAX") - 150 - len(os.fsencode(deep))) > 1:
        deep /= "d" * min(room - 1, 200)
    deep.parent.mkdir(parents=True)
    clone.path = clone.path.rename(deep)


def test_a_folder_too_deep_for_torch_is_installed_through_a_short_link(clone):
    move_deep(clone)
    started, said = clone.run()
    assert started, said
    assert [it.resolve() for it in clone.home.glob(".gptcourse/*")] == [clone.path]
    assert clone.run() == (True, "")


def test_where_no_link_can_be_made_the_long_path_is_named_before_any_download(clone):
    move_deep(clone)
    (clone.home / ".gptcourse").touch()
    started, said = clone.run()
    assert not started
    assert "Move the folder to a short path" in said and "network" not in said
    assert not (clone.path / "asked").exists()


@pytest.mark.parametrize("trouble", ["offline", "SIGKILL"])
def test_failing_to_install_the_tests_leaves_the_course_working(clone, trouble):
    clone.run()
    clone.run("test", trouble=trouble)
    assert clone.run(trouble="offline") == (True, "")


def test_an_update_while_offline_goes_on_with_what_is_installed_and_is_made_later(clone):
    clone.run()
    clone.write("constraints.txt", "torch==2.13.0\nnumpy==2\n")
    started, said = clone.run(trouble="offline")
    assert started
    assert "retries: 1" in said
    assert "Going on with those that are installed" in said
    assert clone.run()[0]
    assert clone.run() == (True, "")
    assert clone.asked == [".", ".", "."]


def test_a_moved_folder_works_offline(clone):
    clone.run()
    clone.path = clone.path.rename(clone.home / "elsewhere")
    started, said = clone.run(trouble="offline")
    assert started
    assert said.startswith("This folder has moved.")
    assert clone.run() == (True, "")


def test_a_second_run_waits_even_for_the_pip_of_one_that_was_killed(clone):
    with clone.start(trouble="slow") as first:
        try:
            next(line for line in first.stderr if line.startswith("Collecting"))
            first.kill()
            first.wait()
            second = clone.start()
            assert "Waiting" in second.stderr.readline()
        finally:
            clone.write("go on", "")
        assert second.communicate(timeout=120)[0] == "started\n"


def test_an_environment_whose_python_has_gone_is_made_afresh(clone):
    clone.run()
    (clone.path / ".venv/bin/python").unlink()
    assert clone.run()[0]
    assert not (clone.site / "pip-1.dist-info").exists()


def test_a_folder_that_venv_only_links_to_is_never_emptied(clone):
    elsewhere = (clone.path / ".venv").rename(clone.home / "elsewhere")
    (clone.path / ".venv").symlink_to(elsewhere)
    assert clone.run()[0]
    (elsewhere / "bin/python").unlink()
    started, said = clone.run()
    assert not started
    assert "Remove the link" in said
    assert (clone.site / "torch.py").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere PyPI's torch has no CUDA")
@pytest.mark.parametrize(
    ("settings", "gpu", "trouble", "asked", "torch"),
    [
        ("global.timeout='60'", False, "", ["torch", "."], "torch-2.13.0+cpu"),
        ("", False, "no CPU build", ["torch", "."], "torch-2.13.0"),
        ("", True, "", ["."], "torch-2.13.0"),
        (MIRROR, False, "", ["."], "torch-2.13.0"),
        (":env:.index-url='mirror'", False, "", ["."], "torch-2.13.0"),
    ],
)
def test_linux_gets_the_cpu_torch_or_is_told_the_size(clone, settings, gpu, trouble, asked, torch):
    if gpu:
        (clone.home / "nvidia-smi").touch(mode=0o755)
    started, said = clone.run(settings=settings, trouble=trouble)
    assert started
    assert clone.asked == asked
    assert [it.stem for it in clone.site.glob("torch-*")] == [torch]
    assert ("3 GB" in said) == (not torch.endswith("cpu"))


@pytest.mark.parametrize("version", [(3, 10, 13), (3, 15, 0)])
def test_a_python_that_cannot_run_the_course_gets_one_line(monkeypatch, version):
    monkeypatch.setitem(sys.modules, "installer", None)
    monkeypatch.setattr(sys, "version_info", version)
    with pytest.raises(SystemExit, match=r"^gpt-course needs Python 3\.11 to 3\.14[^\n]*$"):
        runpy.run_path(str(ROOT / "run.py"))
