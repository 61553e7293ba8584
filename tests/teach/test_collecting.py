"""LMS downloads, resubmissions and limits."""

import zipfile

import pytest

from autograder.common.errors import CourseError
from autograder.teach.classroom import open_classroom
from autograder.teach.collect import hand_in_files
from autograder.teach.collect.records import list_students, load_record
from tests.support import lesson_notebook
from tests.teach.classes import FILE, LESSON, as_bytes, collect, configure, filled, teach, write, zip_of

DUE = "2020-03-01 12:00 UTC"


def record(room, student):
    return load_record(open_classroom(room).assignment("head"), student)


def counting(room, student):
    return (room / "submitted" / student / "head" / FILE).read_text(encoding="utf-8")


def hand_in(room, written, time):
    return collect(room, {f"ann/{FILE}": filled(room, written=written), "ann/timestamp.txt": f"{time} UTC"})


@pytest.mark.parametrize(
    ("path", "student", "lms"),
    [
        (f"leeann_101_9001_{FILE}", "leeann_101", "canvas:101"),
        (f"leeann_LATE_101_9001_{LESSON}-1.ipynb", "leeann_101", "canvas:101"),
        (f"submissions/lee_ann_101_9001_{FILE}", "lee_ann_101", "canvas:101"),
        (f"Zoë O'Neil_55_assignsubmission_file/{FILE}", "Zoë_O_Neil_55", "moodle:55"),
        (f"Ann Lee_55_assignsubmission_file_/{FILE}", "Ann_Lee_55", "moodle:55"),
        (f"Ann Lee_55_assignsubmission_file_{FILE}", "Ann_Lee_55", "moodle:55"),
        (f"all\\ann\\{FILE}", "ann", ""),
    ],
)
def test_a_zip_says_whose_file_is_whose(room, path, student, lms):
    collect(room, {path: (notebook := filled(room))}, as_zip=True)
    assert list_students(open_classroom(room).assignment("head")) == [student]
    found = record(room, student)
    assert (found.lms, found.marked_late, found.problems, found.notes) == (lms, "LATE" in path, {}, ())
    (original,) = (room / "originals").rglob("*.ipynb")
    assert original.read_bytes() == as_bytes(notebook)


def test_a_student_cannot_set_the_time_through_the_lms(room):
    files = {FILE: filled(room), "timestamp.txt": "2001-01-01 00:00:00 UTC"}
    collect(room, {f"Ann_5_assignsubmission_file/{name}": it for name, it in files.items()}, as_zip=True)
    assert record(room, "Ann_5").time is None


def test_an_identical_resubmission_keeps_the_earlier_time_and_a_changed_one_does_not(room):
    configure(room, deadline=DUE, late={"percent_per_day": 10, "days": 3})
    hand_in(room, "First.", "2020-03-01 11:00")
    hand_in(room, "First.", "2020-03-02 11:00")
    assert (room / "submitted/ann/head/timestamp.txt").read_bytes() == b"2020-03-01 11:00:00 UTC"
    hand_in(room, "Second.", "2020-03-03 11:00")
    assert record(room, "ann").time.day == 3 and "Second." in counting(room, "ann")
    hand_in(room, "Past the cut-off.", "2020-03-09 11:00")
    assert "Second." in counting(room, "ann") and "after the cut-off" in record(room, "ann").notes[0]
    configure(room, deadline=DUE, extensions={"Ann": "2020-03-10 00:00 UTC"})
    assert "1 unchanged" in hand_in(room, "First.", "2020-03-01 11:00")
    assert "Past the cut-off." in counting(room, "ann")
    assert len(list((room / "originals").rglob("*.ipynb"))) == 4


def test_a_resubmission_of_one_notebook_keeps_the_others(room):
    configure(room, lessons=[1, 2])
    first = {"ann_1_10_01.ipynb": lesson_notebook("01_tensor_shapes"), f"ann_1_11_{FILE}": filled(room)}
    collect(room, first, as_zip=True)
    collect(room, {f"annlee_1_12_{FILE}": filled(room, written="Better.")}, as_zip=True)
    assert "Better." in counting(room, "ann_1")
    assert (room / "submitted/ann_1/head/01_tensor_shapes.ipynb").exists()


def test_a_file_that_the_instructor_adds_counts_and_survives_collecting_again(graded):
    write(graded / "submitted/cy/head", {"by email.ipynb": filled(graded)})
    collect(graded, {f"cy/{FILE}": b"%PDF-1.7", "cy/timestamp.txt": "2020-03-03 10:00:00 UTC"})
    assert not record(graded, "cy").problems and record(graded, "cy").time.day == 3
    assert "Because." in counting(graded, "cy") and list((graded / "originals/cy").rglob("by email.ipynb"))


def test_escaping_paths_and_links_are_refused_and_the_rest_is_collected(room):
    inner = zip_of({f"../../{FILE}": filled(room)})
    files = {
        f"ann/{FILE}": filled(room),
        "bo/work.zip": inner,
        "../out.ipynb": "x",
        "ann/../../out.ipynb": "x",
    }
    said = collect(room, files | {"stray.txt": "x"}, as_zip=True)
    assert said.count("Not collected") == 3 and "leads out" in record(room, "bo").problems[LESSON]
    assert not list(room.parent.rglob("out.ipynb")) and not record(room, "ann").problems
    source = write(room.parent / "links", {"cy/notes.txt": "x"})
    (source / "cy" / FILE).symlink_to(room / "source/head" / FILE)
    teach(room, "collect", "head", source)
    assert "not a notebook" in record(room, "cy").problems[LESSON]


def test_what_is_past_a_limit_needs_attention(room, monkeypatch):
    monkeypatch.setattr(hand_in_files, "MAX_FILE_BYTES", 1_000_000)
    monkeypatch.setattr(hand_in_files, "MAX_BYTES", 3_000_000)
    nested = zip_of({FILE: filled(room)})
    for _ in range(hand_in_files.MAX_ZIP_DEPTH):
        nested = zip_of({"inner.zip": nested})
    files = {
        f"notebook/{FILE}": b" " * 2_000_000,
        "bomb/a.zip": zip_of({FILE: b" " * 4_000_000}),
        "deep/a.zip": nested,
        "large/data.bin": bytes(4_000_000),
        "many/a.zip": zip_of({f"{it}.ipynb": "" for it in range(hand_in_files.MAX_NOTEBOOKS + 1)}),
    }
    collect(room, files, as_zip=True)
    assert all("limit of" in record(room, it.partition("/")[0]).problems[LESSON] for it in files)
    assert not list(room.rglob("data.bin"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"PK\3\4 cut short", "not a whole zip"), (zip_of({FILE: "{}"}), "holds no submissions")],
)
def test_a_wrong_download_is_named(room, content, cause):
    write(room.parent, {"download.zip": content})
    with pytest.raises(CourseError, match=cause):
        teach(room, "collect", "head", "../download.zip")


def test_a_hand_in_that_cannot_be_copied_stops_nobody_else(room):
    files = {
        f"ann/{'x' * 300}": "",
        "bo/a": "",
        "bo/a/b": "",
        f"cy/{FILE}": filled(room),
        f"di/{FILE}": "intact",
    }
    write(room.parent, {"all.zip": zip_of(files)})
    with zipfile.ZipFile(room.parent / "all.zip", "a") as archive:
        archive.writestr(f"ed/{FILE}", "{}", zipfile.ZIP_BZIP2)
    assert teach(room, "collect", "head", "../all.zip").output.count("Needs attention") == 4
    assert not record(room, "cy").problems
