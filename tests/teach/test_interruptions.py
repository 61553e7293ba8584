"""A command that runs out of room or is interrupted says what to do, loses nothing, and can be run again."""

import contextlib
import errno
import resource
import shutil
import sqlite3

import pytest
from typer.testing import CliRunner

from autograder.common.errors import CourseError
from autograder.teach import interruptions
from autograder.teach.classroom import open_classroom
from autograder.teach.commands import app
from autograder.teach.deadlines import load_deadlines
from autograder.teach.demo import demo
from autograder.teach.grade import grade
from autograder.teach.lms import exchange
from tests.teach.classes import FILE, configure, exported, filled, mark_by_hand, teach, write


@contextlib.contextmanager
def no_file_over(size):
    """A full disk, as near as an ordinary user can make one."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {it: it.read_bytes() for it in folder.rglob("*") if it.is_file() and it.name != ".lock"}


@pytest.mark.parametrize("command", ["collect", "feedback", "export"])
def test_without_room_nothing_changes_and_no_draft_is_left(graded, command):
    mark_by_hand(graded, "ann", 1.5)
    download = write(graded.with_name("download"), {f"bo/{FILE}": filled(graded)})
    args = [command, "head", *[download] * (command == "collect")]
    teach(graded, "feedback", "head")
    assert exported(graded)["ann"]["total"] == "10.5"
    before = contents(graded)
    with pytest.raises(OSError, match="too large"), no_file_over(200):
        teach(graded, *args)
    assert contents(graded) == before
    teach(graded, *args)
    assert exported(graded)["ann"]["total"] == "10.5"


def test_init_leaves_no_half_of_a_class(tmp_path):
    with pytest.raises(OSError, match="too large"), no_file_over(200):
        teach(tmp_path, "init", "class")
    assert "Made class" in teach(tmp_path, "init", "class").output


def test_a_gradebook_that_cannot_be_made_is_made_next_time(graded):
    (graded / "gradebook.db").unlink()
    with pytest.raises(CourseError, match="has room, and run this again"), no_file_over(5000):
        teach(graded, "export", "head")
    with pytest.raises(CourseError, match="Nothing has been graded yet"):
        teach(graded, "export", "head")


def test_students_never_fetch_half_a_release(room, tmp_path):
    configure(room, {"exchange": str(tmp_path / "exchange")})
    assignment = open_classroom(room).assignment("head")
    exchange.publish(assignment, {"a.txt": b"old", "b/b.txt": b"old"})
    before = contents(tmp_path / "exchange")
    with pytest.raises(OSError, match="too large"), no_file_over(200):
        exchange.publish(assignment, {"a.txt": b"new", "b/b.txt": b"new" * 100})
    assert contents(tmp_path / "exchange") == before


def test_any_failure_on_a_full_disk_is_put_down_to_that(graded, monkeypatch):
    def fail(*args, **options):
        raise CourseError("The process that runs answers did not start.")

    monkeypatch.setattr(grade, "grade", fail)
    with pytest.raises(CourseError, match="did not start"):
        teach(graded, "grade", "head")
    monkeypatch.setattr(interruptions, "LEAST_FREE_BYTES", shutil.disk_usage(graded).total + 1)
    with pytest.raises(OSError) as caught:
        teach(graded, "grade", "head")
    assert caught.value.errno == errno.ENOSPC


def test_ctrl_c_says_to_run_it_again(graded, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    mark_by_hand(graded, "ann", 1.5)
    with monkeypatch.context() as patch, contextlib.chdir(graded):
        patch.setattr(grade, "save_result", interrupt)
        result = CliRunner().invoke(app, ["grade", "head", "--again", "--json", "--student", "ann"])
    assert result.exit_code == 130 and "run this again" in result.stderr and not result.stdout
    row = exported(graded)["ann"]
    assert (row["total"], row["status"]) == ("10.5", "final")


def test_extensions_in_a_gradebook_that_cannot_be_read_are_not_taken_for_none(graded, monkeypatch):
    """The assignment would count as closed, and its solutions be released."""
    configure(graded, deadline="2020-03-01 12:00 UTC")
    assignment, connect = open_classroom(graded).assignment("head"), sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path: connect(path, timeout=0))
    with contextlib.closing(connect(graded / "gradebook.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(CourseError, match="held by another program"):
            load_deadlines(assignment)
    (graded / "gradebook.db").write_bytes(b"Not a database." * 100)
    with pytest.raises(CourseError, match="Restore it from a backup"):
        load_deadlines(assignment)


def test_an_interrupted_demo_carries_on_in_its_folder(tmp_path, monkeypatch):
    def stop(assignment):
        raise CourseError("Got as far as releasing.")

    monkeypatch.setattr(demo, "release", stop)
    teach(tmp_path, "init", "real")
    for folder, said in (("demo", "as far as"), ("demo", "as far as"), ("real", "exists already")):
        with pytest.raises(CourseError, match=said):
            teach(tmp_path, "demo", folder)
