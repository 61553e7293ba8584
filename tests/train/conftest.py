from dataclasses import replace

import pytest
import torch
from typer.testing import CliRunner

from autograder.cli import app
from solutions.speedrun.recipe import PRESETS


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def tiny_presets(monkeypatch):
    tiny = replace(PRESETS["quick"], n_layer=1, n_embd=8, ngram_rows=16, batch_size=2, steps=12)
    monkeypatch.setitem(PRESETS, "quick", tiny)
    monkeypatch.setitem(PRESETS, "best", replace(tiny, steps=14))


@pytest.fixture
def corpus(tmp_path):
    """The text that the kept checkpoint was trained on."""
    path = tmp_path / "my córpus.txt"
    path.write_text("".join(f"{n} foxes 狐 ran 🦊.\n" for n in range(200)), encoding="utf-8")
    return path


@pytest.fixture
def command(tiny_presets):
    """Run `gptcourse` in this process. A CourseError is raised here."""
    return lambda *args: CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
