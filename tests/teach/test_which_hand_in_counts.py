"""Which work counts: corrections, older downloads, damaged files, odd times, and work after the close."""

import io
import json
import os
import shutil
import zipfile
from datetime import UTC, datetime

import pytest

from autograder.teach.classroom import open_classroom
from autograder.teach.collect.own_files import embedded_files
from autograder.teach.collect.records import grading_inputs_digest, load_record
from autograder.teach.collect.submitted import sync_submitted
from autograder.teach.collect.timeline import AFTER_CLOSE
from autograder.teach.deadlines import load_deadlines
from tests.support import lesson_notebook
from tests.teach.classes import (
    FILE,
    LESSON,
    NO_SCALE,
    as_bytes,
    code,
    collect,
    configure,
    exported,
    filled,
    mark_by_hand,
    markdown,
    teach,
    write,
    zip_of,
)
from tests.teach.test_whole_cycle import KEPT

TERMS = {"deadline": "2020-03-01 12:00 UTC", "late": {"percent_per_day": 10, "days": 3}}
FIRST = "01_tensor_shapes"
USES_HELPER = "from helpers import scale\ndef attention_scores(q, k):\n    return q @ k.mT * scale(q)"
CUT_SHORT = '{"cells": [{"so'


def record(room, student="ann"):
    assignment = open_classroom(room).assignment("head")
    return sync_submitted(assignment, load_record(assignment, student), load_deadlines(assignment))


def counting(room, student="ann", name=FILE):
    record(room, student)
    return (room / "submitted" / student / "head" / name).read_text(encoding="utf-8")


def helpers(room, student="ann"):
    return embedded_files(json.loads(counting(room, student)))


def drop(room, files, student="ann"):
    write(room / "submitted" / student / "head", files)
    return record(room, student)


def collect_zip(room, files, day=1):
    """Collects a zip whose files are dated that day, as Moodle dates them with the download."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2020, 3, day, 9, 0, 0)), as_bytes(content))
    return teach(room, "collect", "head", write(room.parent, {"d.zip": buffer.getvalue()}) / "d.zip").output


@pytest.mark.parametrize("name", [FILE, "a by email.ipynb", "week 2/mine", "head-handin.zip"])
def test_a_correction_counts_even_with_fewer_answers_until_newer_work_comes(room, name):
    def correct(written):
        notebook = filled(room, solved=False, attention_scores=f"{NO_SCALE}  # {written}")
        drop(room, {name: zip_of({FILE: notebook}) if name.endswith(".zip") else notebook})
        return counting(room)

    download = {f"ann/{FILE}": filled(room), "ann/timestamp.txt": "2020-03-01 11:00 UTC"}
    collect(room, download)
    assert all(it in correct(it) for it in ("One.", "Two.", "One.", "One."))
    assert "1 unchanged" in collect(room, download) and "One." in counting(room)
    collect(room, download | {"ann/timestamp.txt": "2020-03-02 11:00 UTC"})
    assert "One." in counting(room) and record(room).time.day == 1
    collect(room, {f"ann/{FILE}": filled(room, written="New."), "ann/timestamp.txt": "2020-03-03 11:00 UTC"})
    assert "New." in counting(room) and "has replaced" in record(room).remarks[0]


def test_corrections_of_one_lesson_each_add_up(room):
    configure(room, lessons=[1, 2])
    first = lesson_notebook(FIRST)
    collect(room, {f"ann/{FILE}": filled(room), f"ann/{FIRST}.ipynb": first})
    drop(room, {"two.ipynb": filled(room, written="Mended.")})
    assert "softmax" in counting(room, name=f"{FIRST}.ipynb")
    first["cells"].append({"cell_type": "markdown", "source": "Also mended."})
    assert not drop(room, {"one.ipynb": first}).problems
    assert "Mended." in counting(room) and "Also mended." in counting(room, name=f"{FIRST}.ipynb")


def test_a_correction_that_cannot_be_read_needs_attention_and_loses_nothing(room):
    collect(room, {f"ann/{FILE}": filled(room)})
    assert not drop(room, {"note.txt": "Emailed on Monday."}).problems
    assert "cut short" in drop(room, {"email.ipynb": CUT_SHORT}).problems[LESSON]
    configure(room, accept="ann")
    assert "Because." in counting(room) and not record(room).problems
    configure(room)
    assert record(room).problems
    assert not drop(room, {"email.ipynb": filled(room, written="Whole.")}).problems
    for name in ("answers.py", f"{LESSON}.py", "attention_scores.py"):
        assert f"{name} was put into submitted/" in drop(room, {name: NO_SCALE}).problems[LESSON]
    imports = filled(room, solved=False, attention_scores="from mine import attention_scores")
    collect(room, {f"bo/{FILE}": imports, "bo/mine.py": NO_SCALE})
    assert not (record(room, "bo").problems or drop(room, {"mine.py": f"{NO_SCALE} / 2"}, "bo").problems)


def test_helper_files_follow_their_notebook(room):
    notebook = filled(room, attention_scores=USES_HELPER, Head="import kit.sizes")
    files = {f"ann_1_10_{FILE}": notebook, "ann_1_11_helpers-1.py": "old = 1"}
    inner = zip_of({f"w/{FILE}": notebook, "w/helpers.py": "b = 1", "w/kit/sizes.py": "c = 1"})
    collect(room, files | {"bo_2_12_head-handin.zip": inner}, as_zip=True)
    assert helpers(room, "ann_1") == {"helpers.py": "old = 1"} and not record(room, "ann_1").notes
    drop(room, {"helpers (1).py": "new = 1"}, "ann_1")
    drop(room, {"fixed.ipynb": filled(room, attention_scores=USES_HELPER, written="Fixed.")}, "ann_1")
    assert helpers(room, "ann_1") == {"helpers.py": "new = 1"} and "Fixed." in counting(room, "ann_1")
    assert helpers(room, "bo_2") == {"helpers.py": "b = 1", "kit/sizes.py": "c = 1"}
    drop(room, {"sizes.py": "c = 2"}, "bo_2")
    assert helpers(room, "bo_2")["kit/sizes.py"] == "c = 2"


def test_a_correction_in_a_class_kept_by_an_earlier_version(tmp_path):
    shutil.unpack_archive(KEPT, tmp_path)
    worse = filled(tmp_path, solved=False, attention_scores=f"{NO_SCALE}  # mended")
    assert drop(tmp_path, {"a.zip": zip_of({FILE: worse})}).time.year == 2020
    assert "# mended" in counting(tmp_path)


def test_a_correction_that_an_earlier_version_kept_and_ignored_needs_attention(tmp_path):
    shutil.unpack_archive(KEPT, tmp_path)
    mended = {"a.zip": zip_of({FILE: filled(tmp_path, solved=False, attention_scores=f"{NO_SCALE}  # new")})}
    for student, files in {"ann": mended, "bo": {"note.txt": "Emailed."}}.items():
        originals = tmp_path / "originals" / student / "head"
        write(shutil.copytree(tmp_path / "submitted" / student / "head", originals / "kept"), files)
        kept = json.loads((originals / "record.json").read_bytes())
        kept["versions"].append(
            kept["versions"][0] | {"folder": "kept", "amends": kept["versions"][0]["folder"]}
        )
        write(originals, {"record.json": kept})
    (doubt,) = record(tmp_path).doubts
    assert "copy a.zip from originals/ann/head/kept/" in doubt and not record(tmp_path, "bo").doubts
    assert not drop(tmp_path, mended).doubts and "# new" in counting(tmp_path)


def test_work_that_is_pasted_into_a_placeholder_counts(room):
    collect(room, {f"ann/{FILE}": CUT_SHORT})
    placeholder = json.loads(counting(room))
    placeholder["cells"].append(code(NO_SCALE))
    assert not drop(room, {FILE: placeholder}).problems
    assert [it["source"] for it in json.loads(counting(room))["cells"]] == ["", NO_SCALE]


def test_files_in_no_assignments_folder_are_named_and_hold_up_the_grade_that_they_could_change(graded):
    misplaced = [f"ann/HEAD 2/{FILE}", f"zed/{FILE}", FILE]
    write(graded / "submitted", dict.fromkeys(misplaced, filled(graded)) | {"bo/note.txt": "Ill."})
    said = teach(graded, "export", "head").output
    assert all(f"submitted/{it} is in no assignment's folder" in said for it in [*misplaced, "bo/note.txt"])
    assert [exported(graded)[it]["total"] for it in ("ann", "bo")] == ["", "7"]
    shutil.rmtree(graded / "submitted/ann/HEAD 2")
    assert not record(graded).doubts


@pytest.mark.parametrize("order", [(1, 2, 1), (2, 1), (1, 3, 2), (2, 1, 2, 1)])
def test_an_older_download_undoes_nothing(room, order):
    for day in order:
        notebook = filled(room, written=f"Day {day}.")
        # Canvas's zip is dated against its numbers, which decide.
        collect_zip(room, {f"cy_3_90{day}_{FILE}": notebook, f"team_1_4_91{day}_{FILE}": notebook}, 9 - day)
        said = collect_zip(room, {f"Bo_2_assignsubmission_file/{FILE}": notebook}, day)
        folder = write(room.parent / "in", {f"ann/{FILE}": notebook})
        os.utime(folder / "ann" / FILE, (0, datetime(2020, 3, day, tzinfo=UTC).timestamp()))
        teach(room, "collect", "head", folder)
    assert all(f"Day {max(order)}." in counting(room, it) for it in ("ann", "Bo_2", "cy_3", "team_1"))
    assert "still counts, for Bo_2" in said and "1 unchanged" in said


def test_a_student_can_go_back_to_earlier_work_in_moodle(room):
    for day, written in enumerate(["First.", "Second.", "First."], 1):
        collect_zip(room, {f"Bo_2_assignsubmission_file/{FILE}": filled(room, written=written)}, day)
    assert "First." in counting(room, "Bo_2")


def test_work_that_cannot_be_read_beside_an_unfinished_lesson_needs_attention(room):
    lessons = {
        "blank": filled(room, solved=False),
        "half": filled(room, solved=False, attention_scores=USES_HELPER),
        "done": filled(room, written=""),
    }
    damaged = {"hw.ipynb": CUT_SHORT, "hw": CUT_SHORT, "a.zip": "PK", "a.pdf": "%PDF", "a.7z": "7z"}
    script = "class Head: ..."
    damaged |= {f"{LESSON}-1.ipynb": "", "hw.py": script, "hw.txt": script}
    damaged |= {f"{LESSON}.py": script, "Head.py": script}  # words of the notebook name these
    stray = {"photo.jpg": "JFIF", "helpers.py": "scale = 1", "0.ipynb": "", "attention.py": "a = 1"}
    harmless = {"Untitled.ipynb": {"cells": []}, "README.md": "", "model.safetensors": "", f"{FIRST}.pdf": ""}
    files, expected = {}, set()
    for state, notebook in lessons.items():
        for name, content in (damaged | stray | harmless).items():
            files |= {f"{state} {name}/{FILE}": notebook, f"{state} {name}/{name}": content}
            if name in {"blank": damaged | stray, "half": damaged, "done": ()}[state]:
                expected.add(f"{state} {name}")
    said = collect(room, files).splitlines()
    assert {it.split(": ")[1] for it in said if it.startswith("Needs attention")} == expected
    configure(room, accept="half a.pdf")
    assert "from helpers" in counting(room, "half a.pdf")
    found = drop(
        room, {FILE: lessons["half"]} | {f"{it}.pdf": "%PDF" for it in ("1a", "2", "3", "a")}, "many"
    )
    assert found.notes == ("Not used: a.pdf is a PDF, not a notebook.",)


def test_a_blank_question_waits_for_a_marker_if_another_file_may_answer_it(room):
    blank = filled(room, written="")
    beside = {"answers.md": "Because.", "a.pdf": "%PDF", "a.jpg": "JFIF"}
    beside |= {"words.ipynb": {"cells": [markdown("Because.")]}}
    harmless = {"a.py": "a = 1", "0.txt": "", "code.ipynb": {"cells": [code("1")]}, f"{FIRST}.pdf": "%PDF"}
    shutil.copytree(room / "release/head", room.parent / "in/bo")
    files = {f"bo/{name}": it for name, it in (harmless | {FILE: blank}).items()}
    files |= {f"ann/{FILE}": blank, "ann/a.pdf": "%PDF", f"cy/{FILE}": filled(room), "cy/a.pdf": "%PDF"}
    teach(room, "collect", "head", write(room.parent / "in", files))
    assert not record(room, "cy").answered_apart
    teach(room, "grade", "head", "--student", "ann", "--student", "bo")
    rows = exported(room)
    assert (rows["ann"]["status"], rows["bo"]["status"]) == ("unmarked answers", "final")
    assert "may be answered in originals/ann/head/" in rows["ann"]["notes"]
    mark_by_hand(room, "ann", 2)
    assert [exported(room)["ann"][it] for it in ("total", "status")] == ["11", "final"]
    for name, content in beside.items():
        assert drop(room, {FILE: blank, name: content}, name).answered_apart == ("why_scale",)


def test_of_two_copies_with_as_many_answers_the_one_that_earns_more_counts(room):
    collect(room, {f"ann/{FILE}": filled(room, attention_scores=NO_SCALE), "ann/Copy.ipynb": filled(room)})
    assert json.dumps(NO_SCALE) not in counting(room) and "Copy.ipynb" in record(room).notes[0]


def test_work_first_seen_after_the_close_waits_for_a_person(room):
    def doubts(student="ann_1", **settings):
        configure(room, **settings)
        return record(room, student).doubts

    before = {f"ann_1_10_{FILE}": filled(room), f"bo_2_11_{FILE}": filled(room)}
    collect(room, before)
    write(room / "submitted/cy/head", {FILE: filled(room)})
    teach(room, "close", "head")
    after = {f"ann_1_20_{FILE}": filled(room, written="Later."), f"bo_2_21_{FILE}": filled(room)}
    timed = {f"di/{FILE}": filled(room), "di/timestamp.txt": "2020-03-01 11:00 UTC"}
    assert collect(room, after | timed).count("Needs attention") == 1
    assert doubts() == drop(room, {FILE: filled(room)}, "ed").doubts == (AFTER_CLOSE,)
    assert not (doubts("bo_2") or doubts("cy") or doubts("di"))
    assert not doubts(handed_in={"ann_1": "2020-03-01 11:00 UTC"}) and "Later." in counting(room, "ann_1")
    assert not doubts(handed_in={"ann_1": "2999-01-01 11:00 UTC"}) and "Because." in counting(room, "ann_1")
    configure(room)
    teach(room, "close", "head", "--reopen")
    assert not doubts() and "Later." in counting(room, "ann_1")


def test_odd_times_stop_nobody_and_drop_nobody(graded):
    configure(graded, **TERMS)
    stamps = {"pst": "2020-03-01 11:00 PST", "empty": "", "utf16": "2020".encode("utf-16"), "long": "x" * 999}
    stamps |= {"year": "0001-01-01 00:00 +05:00", "two": "2020-03-04 11:00 UTC"}
    files = {f"{it}/timestamp.txt": text for it, text in stamps.items()} | {
        f"{it}/a.pdf": "" for it in stamps
    }
    collect(graded, files | {"two/head/timestamp.txt": "2020-02-01 11:00 UTC"})
    write(
        graded / "submitted",
        {"ann/head/timestamp.txt": b"\xff?", "bo/head/timestamp.txt": "2020-03-02 10:00:00"},
    )
    teach(graded, "grade", "head")
    rows = exported(graded)
    assert all("timestamp.txt" in rows[it]["notes"] and not rows[it]["total"] for it in [*stamps, "ann"])
    assert (rows["bo"]["total"], rows["bo"]["days_late"]) == ("6.3", "1") and "as UTC" in rows["bo"]["notes"]
    configure(graded, **TERMS, accept="ann")
    assert exported(graded)["ann"]["total"] == "9"
    assert not drop(graded, {"timestamp.txt": "2020-03-01 11:00 UTC"}).doubts


def test_accepting_one_student_changes_only_their_inputs(graded):
    def inputs(**settings):
        configure(graded, **settings)
        return [
            grading_inputs_digest(open_classroom(graded).assignment("head"), record(graded, it))
            for it in ("ann", "bo")
        ]

    (ann, bo), (accepted, same) = inputs(), inputs(accept="ann")
    assert ann != accepted and bo == same
