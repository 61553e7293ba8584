"""Canvas's and Moodle's downloads and sheets, in the forms that their source writes and reads."""

import csv
import io
import shutil
import zipfile
from datetime import datetime

import pytest

from autograder.common.errors import CourseError
from autograder.teach.classroom import open_classroom
from autograder.teach.collect.records import list_students
from autograder.teach.collect.timeline import NOT_COLLECTED, NOT_IN_WORKSHEET
from autograder.teach.lms.csv_table import csv_text
from autograder.teach.lms.moodle import read_status
from autograder.teach.report.export import open_grade_sheet, store_moodle_statuses
from autograder.teach.times import parse_time, require_zone
from tests.teach.classes import (
    FILE,
    as_bytes,
    collect,
    configure,
    exported,
    filled,
    gradebook,
    mark_by_hand,
    teach,
    write,
)
from tests.teach.test_which_hand_in_counts import collect_zip, record

TERMS = {"deadline": "2020-03-01 23:59 UTC", "late": {"percent_per_day": 10, "days": 3}}
WORKSHEET = ("Identifier", "Full name", "Status", "Grade", "Maximum grade", "Last modified (submission)")
SUBMITTED = "Submitted for grading"
IN_TIME = SUBMITTED, "1 March 2020, 10:00"
LATE = f"{SUBMITTED} - 1 day 10 hours late", "3 March 2020, 10:00"
DRAFT = "Draft (not submitted)", IN_TIME[1]
MOODLE_FOLDERS = (
    "Ada Red_5",
    "Ann Lee_6",
    "Ann Lee_8",
    "Participant_9",
    "Team Red_7",
    "R&D_3",
    "Default group",
)
CANVAS_FILES = ("redada_101_9001_", "team_7_102_9002_", "ozcy_103_9003_104_", "lab_5_LATE_105_9004_")


def graded_class(released, folder, paths):
    """Everybody has 9 points of 11."""
    shutil.copytree(released, folder)
    collect(folder, dict.fromkeys(paths, filled(folder)), as_zip=True)
    teach(folder, "grade", "head")
    return folder


@pytest.fixture(scope="module")
def everybody(released, tmp_path_factory):
    paths = [f"{it.replace('&', '')}_assignsubmission_file/{FILE}" for it in MOODLE_FOLDERS]
    paths += [it + FILE for it in (*CANVAS_FILES, "LATE_anon_Qx7Lp_9005_")]
    return graded_class(released, tmp_path_factory.mktemp("lms") / "class", [*paths, f"lee/{FILE}"])


@pytest.fixture
def folder(everybody, tmp_path):
    return shutil.copytree(everybody, tmp_path / "class")


def fill(folder, rows, delimiter=","):
    """The grades that an import would read, by the row's number, and what `export` said."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    write(folder.parent, {"sheet.csv": buffer.getvalue()})
    said = teach(folder, "export", "head", "../sheet.csv", "--out", "../out.csv").output
    with (folder.parent / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    ids = (it.get("ID", it.get("Identifier")).removeprefix("Participant ") for it in rows)
    return {int(id): it.get("Grade", it.get("head (1)")) for id, it in zip(ids, rows) if id}, said


def gradebook_of(*students):
    header = [
        ["LastName", "FirstName", "ID", "SIS Login ID", "head (1)"],
        ["  Points Possible", "", "", "", "11.00"],
    ]
    return header + [[*name.split(", "), id, login, grade] for name, id, login, grade in students]


def worksheet_of(*students, maximum="11.00"):
    rows = [[f"Participant {id}", name, status, "", maximum, time] for id, name, status, time in students]
    return [WORKSHEET, *rows]


def test_a_canvas_name_with_two_readings_is_settled_by_the_sheet_or_refused(folder):
    people = {101: "Red, Ada", 102: "Ek, Bo", 103: "Oz, Cy", 9003: "Um, Di", 105: "Ng, Ed", 5: "Wu, Flo"}
    rows = [(name, id, "", "") for id, name in people.items()]
    assert fill(folder, gradebook_of(*rows))[0] == {101: "9", 102: "9", 103: "9", 9003: "", 105: "9", 5: ""}
    grades, said = fill(folder, gradebook_of(*rows, ("Ash, Gil", 7, "", "")))
    assert grades[7] == grades[102] == "" and "team_7" in said


@pytest.mark.parametrize("kept", ["EX", "ex", "N/A"])
def test_canvas_keeps_an_excuse_and_nobody_waits_for_its_test_student(folder, kept):
    grades, said = fill(folder, gradebook_of(("Red, Ada", 101, "", kept), ("Student, Test", 99, "", "")))
    assert grades == {101: kept, 99: ""} and "Red, Ada" in said and "Student, Test" not in said


def test_a_folder_that_is_one_persons_login_and_anothers_name_is_refused(folder):
    rows = [("Red, Ada", 101, "", ""), ("Park, Jo", 201, "lee", "")]
    assert fill(folder, gradebook_of(*rows))[0][201] == "9"
    assert fill(folder, gradebook_of(*rows, ("Lee, ", 202, "", "")))[0] == {101: "9", 201: "", 202: ""}


def test_anonymous_work_keeps_its_marks_when_canvas_reveals_the_name(folder):
    mark_by_hand(folder, "anon_Qx7Lp", 2)
    sheet = gradebook_of(("Red, Ada", 101, "", ""), ("Yu, Hal", 106, "", ""))
    grades, said = fill(folder, sheet)
    assert grades[106] == "" and "anonymous" in said
    for name in ("yuhal_LATE_106_9005_", "LATE_anon_Qx7Lp_9005_"):
        assert "0 new" in collect(folder, {name + FILE: filled(folder)}, as_zip=True)
    teach(folder, "grade", "head")
    assert fill(folder, sheet)[0][106] == "11"


def test_a_student_has_the_name_that_moodle_last_showed(folder):
    for name in ("Ida Blind", "Ida Seen", "Participant"):
        collect(folder, {f"{name}_9_assignsubmission_file/{FILE}": filled(folder)}, as_zip=True)
    configure(folder, handed_in={"Ida Blind": "2020-03-01 12:00 UTC"})
    teach(folder, "grade", "head")
    row = exported(folder)["Participant_9"]
    assert (row["name"], row["handed_in"][:10]) == ("Ida Seen", "2020-03-01")


def test_groups_whose_names_end_alike_stay_apart(room):
    for name in ("red_1_101_9001_", "blue_1_102_9002_"):
        collect(room, {name + FILE: filled(room)})
    assert list_students(open_classroom(room).assignment("head")) == ["blue_1", "red_1"]


def test_a_moodle_teams_grade_goes_to_its_members_only(folder):
    teams = {21: "Team Red", 22: "Team Red", 7: "Team Blue", 23: "R&D", 3: "Team Blue", 24: "Default group"}
    rows = [[f"Participant {id}", "Jo Red", team, "", "11"] for id, team in teams.items()]
    grades, _ = fill(folder, [["Identifier", "Full name", "Group", "Grade", "Maximum grade"], *rows])
    assert grades == {21: "9", 22: "9", 7: "", 23: "9", 3: "", 24: "9"}
    configure(folder, **TERMS, extensions={"bo blue": "2020-03-02 23:59 UTC"})
    header, *members = worksheet_of((21, "Bo Blue", *LATE), (22, "Bi Blue", *LATE))
    grades, said = fill(folder, [[*header, "Group"], *([*it, "Team Red"] for it in members)])
    assert grades == {21: "8.1", 22: "8.1"} and "under that name" not in said


@pytest.mark.parametrize(
    ("maximum", "delimiter", "grade"),
    [("10", ";", "8.18"), ("10,000", "\t", "8.18"), ("22.00000", ",", "18")],
)
def test_moodle_gets_commas_and_decimal_points(folder, maximum, delimiter, grade):
    people = [(9, "Ida Blind", SUBMITTED, "-"), (7, "Cy Blue", "No submission", "-")]
    rows = worksheet_of(*people, maximum=maximum)
    rows[2][3] = "4,5"
    assert fill(folder, rows, delimiter)[0] == {9: grade, 7: "4.5"}


def test_the_worksheets_lateness_is_in_every_total_from_then_on(folder):
    configure(folder, **TERMS)
    extended = f"{SUBMITTED} - Extension granted until: Sunday, 8 March 2020, 11:59 PM"
    people = [
        (5, "Ada Red", f"{SUBMITTED} - 1 day 2 hours late - Graded", "Monday, 2 March 2020, 8:59 PM"),
        (6, "Ann Lee", extended, "Saturday, 7 March 2020, 1:00 PM"),
        (8, "Ann Lee", "Draft (not submitted)", "Sunday, 1 March 2020, 1:00 PM"),
        (9, "", "Reopened - 9 days late", "Tuesday, 10 March 2020, 11:59 PM"),
    ]
    grades, said = fill(folder, worksheet_of(*people))
    assert grades == {5: "7.2", 6: "9", 8: "", 9: ""} and "Ada Red, by 2 days" in said and "a draft" in said
    older = worksheet_of((5, "Ada Red", SUBMITTED, "Sunday, 1 March 2020, 1:00 PM"))
    assert fill(folder, older)[0] == {5: "7.2"} and exported(folder)["Ada_Red_5"]["total"] == "7.2"
    teach(folder, "feedback", "head", "--student", "Ada Red")
    assert "7.2 of 11" in (folder / "feedback/head/Ada_Red_5.html").read_text(encoding="utf-8")
    with gradebook(folder) as book:
        assert book.find_submission("head", "Ada_Red_5").late_submission_penalty == pytest.approx(1.8)
    configure(folder, **TERMS, accept=["8", "9"], extensions={"Ada Red": "2020-03-02 23:59 UTC"})
    assert fill(folder, worksheet_of(*people))[0] == {5: "8.1", 6: "9", 8: "9", 9: "9"}
    collect(folder, {f"Ada Red_5_assignsubmission_file/{FILE}": filled(folder, written="New.")}, as_zip=True)
    teach(folder, "grade", "head")
    grades, said = fill(folder, worksheet_of(*people))
    assert grades[5] == "" and "new worksheet" in said


@pytest.mark.parametrize(
    ("steps", "day", "doubts"),
    [
        ([IN_TIME, "same", LATE], 1, ()),
        ([IN_TIME, LATE], 1, (NOT_COLLECTED,)),
        ([IN_TIME, "early", LATE], 1, (NOT_COLLECTED,)),
        ([IN_TIME, LATE, "same"], 1, ()),
        ([IN_TIME, LATE, "new", LATE], 3, ()),
        ([DRAFT, "same", LATE], 3, ()),
        ([DRAFT, IN_TIME, DRAFT], 1, ()),
        ([IN_TIME, "new", IN_TIME], None, (NOT_IN_WORKSHEET,)),
        ([IN_TIME, "new", (*IN_TIME, "9 March 2020, 10:00")], 1, ()),
        ([LATE, "new", LATE], 3, ()),  # the first download is dated before the row
    ],
)
def test_downloads_and_worksheets_in_any_order(room, steps, day, doubts):
    def download(written, day):
        collect_zip(room, {f"Bo_2_assignsubmission_file/{FILE}": filled(room, written=written)}, day)

    configure(room, **TERMS)
    download("same", 2)
    assignment = open_classroom(room).assignment("head")
    for step in steps:
        if isinstance(step, str):
            download(*{"early": ("same", 2)}.get(step, (step, 4)))
            continue
        rows = [[*WORKSHEET, "Last modified (grade)"], ["Participant 2", "Bo", step[0], "", "11", *step[1:]]]
        sheet = open_grade_sheet(write(room.parent, {"s.csv": csv_text(rows)}) / "s.csv")
        store_moodle_statuses(assignment, sheet, [record(room, "Bo_2")], {"Bo_2": [0]})
    found = record(room, "Bo_2")
    assert (found.time and found.time.day, found.doubts) == (day, doubts)


def test_a_due_date_that_moodle_lacks_needs_its_time_zone(folder):
    configure(folder, **TERMS)
    sheet = worksheet_of((5, "Ada Red", SUBMITTED, "Tuesday, March 3, 2020, 07:00"))
    grades, said = fill(folder, sheet)
    assert grades == {5: ""} and "moodle_time_zone" in said
    configure(folder, {"moodle_time_zone": "Asia/Tokyo"}, **TERMS)
    assert exported(folder)["Ada_Red_5"]["total"] == "8.1"


@pytest.mark.parametrize(
    ("zone", "status", "clock", "times"),
    [
        ("UTC", "", "2 March 2020, 9:00 AM", ["03-01 23:59"]),
        ("UTC", " - 2 hours 5 mins late", "1 March 2020, 9:04 PM", ["03-02 02:04"]),
        ("UTC", " - 1 day late", "2 March 2020, 7:29\u202fPM", ["03-03 00:29"]),
        ("UTC", " - 20 secs late", "1 March 2020, 11:59 PM", ["03-01 23:59"]),
        ("UTC", " - 2 days late", "-", ["03-03 23:59"]),
        ("Europe/Paris", " - 1 hour late", "2 March 2020, 12:59 AM", ["03-01 23:59"]),
        ("Europe/Paris", " - 3 hours late", "1 March 2020, 8:00 PM", ["03-01 19:00", "03-02 01:59"]),
    ],
)
def test_a_worksheets_time_does_not_depend_on_the_sites_zone(zone, status, clock, times):
    deadline = datetime(2020, 3, 1, 23, 59, tzinfo=require_zone(zone))
    found = read_status(SUBMITTED + status, clock).possible_times(deadline, None)
    assert [it.replace(second=0) for it in found] == [parse_time(f"2020-{it} UTC") for it in times]


def test_a_name_in_the_settings_that_fits_two_students_is_not_guessed(folder):
    configure(folder, **TERMS, extensions={"ann lee": "2020-03-09 12:00 UTC"})
    rows = exported(folder)
    assert {name for name, it in rows.items() if not it["total"]} == {"Ann_Lee_6", "Ann_Lee_8"}
    assert "could be Ann_Lee_6 or Ann_Lee_8" in rows["Ann_Lee_6"]["notes"]


def test_a_sheet_that_fits_nobody_stores_nothing(folder):
    with pytest.raises(CourseError, match="No student"):
        fill(folder, worksheet_of((77, "Jo Park", "Draft (not submitted)", "-")))
    assert not (folder / "statuses").exists()


def test_a_zip_that_does_not_give_its_encoding(room):
    names = {
        "Jose\u0301".encode(): "aaaaaa",
        "张伟".encode(): "bbbbbb",
        "表示者".encode("shift_jis"): "cccccc",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for stand_in in names.values():
            archive.writestr(f"{stand_in}/{FILE}", as_bytes(filled(room)))
    data = buffer.getvalue()
    for name, stand_in in names.items():
        data = data.replace(f"{stand_in}/".encode(), name + b"/")
    said = teach(room, "collect", "head", write(room.parent, {"a.zip": data}) / "a.zip").output
    (garbled,) = set(list_students(open_classroom(room).assignment("head"))) - {"José", "张伟"}
    assert "3 new" in said and "cannot be decoded" in said and f"wrong: {garbled}." in said
