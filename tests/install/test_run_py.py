"""run.py's own logic, with the commands that it would run written down instead."""

import os
import shutil
from pathlib import Path

import pytest

from autograder.course import ROOT
from autograder.files import load_module


@pytest.fixture
def run(tmp_path, monkeypatch):
    for name in ("run.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    module = load_module(tmp_path / "run.py")
    module.installs, module.interrupt = [], False

    def call(command, **options):
        if "venv" in command:
            Path(module.PYTHON).parent.mkdir(parents=True, exist_ok=True)
            Path(module.PYTHON).touch()
        elif "install" in command:
            module.installs.append(command[-1])
            if module.interrupt:
                Path(module.VENV, "half a package").touch()
                raise KeyboardInterrupt
        return 0

    monkeypatch.setattr(module.subprocess, "call", call)
    return module


def test_it_installs_once_and_again_when_the_requirements_change(run, tmp_path):
    for extras in ("", "", "[test]", "", "[test]"):
        run.install(extras)
    assert run.installs == [".", ".[test]"]
    (tmp_path / "constraints.txt").write_text("torch", encoding="utf-8")
    run.install("")
    assert run.installs == [".", ".[test]", "."]


def test_an_interrupted_install_is_made_afresh(run):
    run.interrupt = True
    with pytest.raises(SystemExit, match="Run this again"):
        run.main(["test"])
    run.interrupt = False
    assert run.main(["test"]) == 0
    assert run.installs == [".[test]", ".[test]"]
    assert "half a package" not in os.listdir(run.VENV)


def test_an_old_python_gets_one_line(run, monkeypatch):
    monkeypatch.setattr(run.sys, "version_info", (3, 9, 0))
    with pytest.raises(SystemExit, match=r"^gpt-course needs Python 3\.11 or later[^\n]*$"):
        run.main([])
    assert run.installs == []
