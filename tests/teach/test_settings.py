"""course.yml, deadlines and late policies."""

from datetime import UTC, datetime

import pytest

from autograder.common.errors import CourseError
from autograder.teach.classroom import open_classroom
from autograder.teach.deadlines import load_deadlines
from autograder.teach.times import format_time, parse_time
from tests.teach.classes import configure, teach, write


@pytest.fixture
def new(tmp_path):
    teach(tmp_path, "init", "my class")
    return tmp_path / "my class"


def test_a_new_class_has_the_default_assignments_and_a_private_secret(new):
    classroom = open_classroom(new)
    lessons = {
        name: [it.number for it in classroom.assignment(name).lessons]
        for name in ("attention", "model", "training")
    }
    assert lessons == {"attention": [1, 2, 3, 4], "model": [5, 6], "training": [7, 8]}
    assert not any(it.deadline for it in classroom.settings.assignments.values())
    assert (new / "secret.txt").stat().st_mode & 0o077 == 0
    secret = (new / "secret.txt").read_bytes()
    with pytest.raises(CourseError, match="exists already"):
        teach(new, "init", ".")
    assert (new / "secret.txt").read_bytes() == secret


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 23:30 America/Los_Angeles",
        "2027-03-01 11:30 PM america/los angeles",
        "2027-03-01T23:30:00-08:00",
        "2027-03-01 23:30 -0800",
        "2027-03-01 23:30 UTC-8",
        "2027-03-02 07:30:00.123 UTC",
        "2027-03-02T07:30Z",
    ],
)
def test_a_time_with_a_clear_zone_is_read(text):
    assert parse_time(text) == datetime(2027, 3, 2, 7, 30, tzinfo=UTC)
    assert "Tue 2027-03-02 07:30 UTC" in format_time(parse_time(text))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("deadline: 2027-03-01 23:59:00", "deadline.*no clear time zone"),
        ("deadline: 2027-03-01 23:59 PST", "no clear time zone"),
        ("deadline: 2027-03-01 23:59 Europe/Londn", "no clear time zone"),
        ("deadline: 2027-03-01", "not a date with a time"),
        ("deadline: 01/03/2027 23:59 UTC", "not a date with a time"),
        ("deadline: 2027-02-30 23:59 UTC", "no real date"),
        ("deadline: 2027-03-14 02:30 America/New_York", "clocks change"),
        ("dedline: 2027-03-01 23:59 UTC", "assignments.attention.dedline"),
        ("late: {percent_per_day: 10}", "need a `deadline`"),
        ("points: {softmx: 2}", "Did you mean 'softmax'"),
        ("points: {softmax: -1}", "points.softmax"),
        ("lessons: [1]", "lessons is given 2 times"),
        ("hints: [", "not valid YAML"),
        ("\thints: false", "line 15: there is a tab"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(new, line, cause):
    text = (new / "course.yml").read_text(encoding="utf-8")
    write(new, {"course.yml": text.replace("# hints: false", line)})
    with pytest.raises(CourseError, match=cause):
        open_classroom(new)


def test_every_commented_example_in_a_new_class_is_valid(new):
    text = (new / "course.yml").read_text(encoding="utf-8").replace("    # ", "    ")
    write(new, {"course.yml": "\ufeff" + text.replace("some_student", "007").replace("\n", "\r\n")})
    assignment = open_classroom(new).assignment("attention")
    assert list(assignment.settings.extensions) == ["007"] and assignment.points["softmax"] == 5
    assert "deal_cards" not in assignment.points


@pytest.mark.parametrize(
    ("student", "time", "share"),
    [
        ("ann", "2020-03-01 12:15", 0),
        ("ann", "2020-03-01 12:16", 0.1),
        ("ann", "2020-03-03 12:00", 0.2),
        ("ann", "2020-03-03 12:16", 1),
        ("bo", "2020-03-05 12:00", 0),
        ("bo", "2020-03-06 12:00", 0.1),
    ],
)
def test_lateness(new, student, time, share):
    late = {"percent_per_day": 10, "days": 2, "grace_minutes": 15}
    configure(new, deadline="2020-03-01 12:00 UTC", late=late, extensions={"Bo": "2020-03-05 12:00 UTC"})
    calendar = load_deadlines(open_classroom(new).assignment("head"))
    assert calendar.lateness({student}, parse_time(f"{time} UTC")).share == pytest.approx(share)


def test_an_assignment_is_closed_only_when_nobody_can_hand_it_in(new):
    def is_closed(**settings):
        configure(new, **settings)
        return load_deadlines(open_classroom(new).assignment("head")).is_closed

    past = {"deadline": "2020-03-01 12:00 UTC"}
    assert is_closed(**past) and is_closed(**past, late={"percent_per_day": 10})
    assert not is_closed() and not is_closed(**past, extensions={"bo": "2999-01-01 00:00 UTC"})
    assert not is_closed(**past, late={"percent_per_day": 0})
    teach(new, "close", "head")
    assert is_closed()
    teach(new, "close", "head", "--reopen")
    assert not is_closed()
    assert "was not closed" in teach(new, "close", "head", "--reopen").output


def test_a_class_name_that_cannot_name_a_folder_is_refused_in_words(new):
    configure(new, {"name": "CS 101"})
    with pytest.raises(CourseError, match="only letters, digits"):
        open_classroom(new)
