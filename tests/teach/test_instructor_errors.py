"""What a hurried instructor gets wrong."""

import shutil
from dataclasses import replace

import pytest

from autograder.common.errors import CourseError
from autograder.teach.classroom import open_classroom
from autograder.teach.grade.results import load_result, save_result
from tests.support import lesson_notebook
from tests.teach.classes import FILE, collect, configure, filled, teach, write

TWO = {"assignments": {"shapes": {"lessons": [1]}, "head": {"lessons": [2]}}}
FIRST = "01_tensor_shapes"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (".", "the class itself"),
        ("submitted", "needs no collecting"),
        ("release/head.zip", "the class's own"),
        ("source", "the class's own"),
        ("../head.zip", "is a release"),
        ("../head", "is a release"),
    ],
)
def test_what_is_no_download_adds_no_students(room, source, cause):
    shutil.unpack_archive(shutil.copy(room / "release/head.zip", room.parent), room.parent)
    with pytest.raises(CourseError, match=cause):
        teach(room, "collect", "head", source)
    assert not list(room.glob("originals/*"))


def test_a_later_assignments_download_does_not_replace_the_earlier_hand_ins(room):
    configure(room, TWO)
    write(room.parent / "in/ann", {FILE: filled(room), f"{FIRST}.ipynb": lesson_notebook(FIRST)})
    with pytest.raises(CourseError, match="hand-ins for head"):
        teach(room, "collect", "shapes", "../in")
    assert not list(room.glob("originals/*"))
    assert "1 new" in teach(room, "collect", "head", "../in").output
    assert "1 new" in teach(room, "collect", "shapes", "../in", "--anyway").output


def test_an_earlier_assignments_download_is_refused_but_one_wrong_hand_in_is_not(room):
    configure(room, TWO)
    wrong = {f"ann/{FIRST}.ipynb": lesson_notebook(FIRST)}
    with pytest.raises(CourseError, match="hand-ins for shapes"):
        collect(room, wrong)
    said = collect(room, wrong | {f"bo/{FILE}": filled(room)})
    assert "2 new" in said and "Needs attention: ann" in said and "no notebook" not in said


def test_blank_later_lessons_are_no_sign_of_another_assignment(room):
    configure(room, TWO)
    files = {f"ann/{FILE}": filled(room, solved=False), f"ann/{FIRST}.ipynb": lesson_notebook(FIRST)}
    assert "1 new" in collect(room, files, "shapes")


def test_an_unreadable_hand_in_comes_with_the_ways_forward(graded):
    assert "put a good notebook into submitted/STUDENT/head/" in teach(graded, "export", "head").output


def test_a_late_hand_in_that_no_policy_covers_comes_with_the_ways_forward(graded):
    configure(graded, deadline="2020-03-01 12:00 UTC")
    assert "To count a late hand-in" in teach(graded, "grade", "head").output


def test_an_exercise_that_was_not_judged_comes_with_the_ways_forward(graded):
    assignment = open_classroom(graded).assignment("head")
    save_result(
        assignment, "ann", replace(load_result(assignment, "ann"), undecided={"Head": "It needs einops."})
    )
    assert "ask the student for any .py file" in teach(graded, "export", "head").output
    configure(graded, accept="ann")
    assert "ann: Not graded as it now stands" in teach(graded, "export", "head").output


def test_a_late_penalty_may_have_a_percent_sign(room):
    configure(room, deadline="2020-03-01 12:00 UTC", late={"percent_per_day": "10%"})
    assert open_classroom(room).assignment("head").settings.late.percent_per_day == 10


def test_a_sheet_in_place_of_a_download_is_not_called_a_damaged_zip(room):
    with pytest.raises(CourseError, match="neither a zip nor a folder"):
        teach(room, "collect", "head", write(room.parent, {"sheet.csv": "Student,ID"}) / "sheet.csv")


@pytest.mark.parametrize("name", ["{0}_{1}_9_work.ipynb", "{0}_{1}_assignsubmission_file/work.ipynb"])
def test_a_download_deep_in_folders_is_not_taken_for_one_student(room, name):
    files = {f"term/week 1/{name.format(*it)}": filled(room) for it in (("ann", 1), ("bo", 2))}
    assert "Collected 2 students" in collect(room, files, as_zip=True)
