"""Progress in a log, on a terminal and in a notebook."""

import os
import subprocess
import sys
import threading
import time

import pytest

from autograder.common import progress
from autograder.common.progress import track, working
from tests.kernel import Kernel

SLOW = "import time; from labkit import progress; progress.QUIET_SECONDS = 0.01\n"


@pytest.fixture
def log(monkeypatch):
    """Call it to wait for the next line on standard error."""
    lines, written = [], threading.Semaphore(0)

    class Stream:
        isatty = flush = staticmethod(lambda: False)

        def write(self, text):
            if text.strip():
                lines.append(text)
                written.release()

    def start():
        monkeypatch.setattr(sys, "stderr", Stream())
        return lambda: written.acquire(timeout=60) and lines.pop(0)

    return start


def test_quick_work_shows_nothing_and_leaves_no_thread(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 1e6)
    threads = threading.active_count()
    assert list(track("abc", "Spelling")) == ["a", "b", "c"]
    assert capsys.readouterr() == ("", "")
    assert threading.active_count() == threads


def test_one_long_step_shows_the_innermost_task_and_outer_counts(log):
    next_line = log()
    with working("Everything"), working("Outer", total=2) as task:
        task.detail = "laps"
        for number in track(range(1200), "Inner"):
            if number == 1100:
                assert next_line().startswith("Outer 0 of 2 laps · Inner 1,100 of 1,200 · ")


def test_short_tasks_in_a_row_do_not_stay_silent(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_ticker", progress._Ticker())
    for _ in range(4):
        with working("Short"):
            time.sleep(0.6)
    assert "Short" in capsys.readouterr().err


def test_on_a_terminal_the_bar_stays_off_a_redirected_output():
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    code = SLOW + "for n in progress.track(range(2), 'Counting'): time.sleep(1); print(n)"
    env = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=theirs, env=env)
    assert done.stdout == b"0\n1\n"
    assert "Counting ██████████░░░░░░░░░░ 1 of 2" in os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)


def test_in_a_notebook_the_line_goes_when_its_cell_fails():
    shown = []
    with Kernel() as run:
        run(SLOW + "[time.sleep(1) or 1 / n for n in progress.track([1, 0], 'Dividing')]", shown.append)
        assert any(text.startswith("Dividing") for text in shown)
        assert run("time.sleep(0.7)") == ""
        assert "Dividing" not in run("with progress.working('Next'): time.sleep(0.5)")
