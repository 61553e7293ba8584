"""`teach export`: a plain CSV, and the instructor's own LMS sheet filled in."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from autograder.common.errors import CourseError
from autograder.common.files import write_whole
from autograder.common.wording import counted
from autograder.teach.classroom import Plan
from autograder.teach.collect.originals import file_names
from autograder.teach.collect.records import Record, load_record, students
from autograder.teach.gradebook.totals import Marks, class_marks, warnings_for
from autograder.teach.lms.canvas import ANONYMOUS, Gradebook
from autograder.teach.lms.gradesheet import GradeSheet, uncontested
from autograder.teach.lms.moodle import Worksheet
from autograder.teach.lms.sheet import BOM, as_text, csv_text, number, read_sheet
from autograder.teach.lms.statuses import load_statuses, save_statuses, with_status

HEADER = ("student", "name", "status", "total", "max_points")
DETAILS = ("before_penalty", "late_penalty", "days_late", "unmarked", "handed_in")
REVEAL = (
    "Canvas imports no grades while students are anonymous. Once it shows their names, download the "
    "submissions again and collect them: every mark stays with its work."
)


def plain_row(plan: Plan, marks: Marks) -> list[str]:
    total, record = marks.total, marks.total.record
    status = "needs attention" if total.attention else "unmarked answers" if total.unmarked else "final"
    earned, penalty = (None, None) if total.attention else (total.earned, total.penalty)
    figures = [total.points, plan.max_points, earned, penalty, total.days_late, total.unmarked]
    parts = [marks.scores[name].points if name in marks.scores else None for name in plan.points]
    return [
        *map(as_text, [record.student, record.name, status]),
        *map(number, figures),
        record.time.isoformat() if record.time else "",
        *map(number, parts),
        as_text(" ".join([*total.attention, *total.notes])),
    ]


def open_grade_sheet(path: Path) -> GradeSheet:
    for kind in (Gradebook, Worksheet):
        if sheet := read_sheet(path, kind.headings):
            return kind(sheet)
    raise CourseError(
        f"{path} is neither a Canvas gradebook (with the columns Student and ID) nor a Moodle worksheet "
        "(Identifier and Grade). Download it as CSV, with the LMS's language set to English."
    )


def match(plan: Plan, sheet: GradeSheet, records: Sequence[Record]) -> dict[str, list[int]]:
    """The rows of each student or team whose rows are certain."""
    rows = {}
    for record in records:
        (lms, _, lms_id), name = record.lms.partition(":"), record.name or record.student
        if lms == sheet.lms:
            hand_ins = (file_names(plan, record, it) for it in reversed(record.hand_ins))
            rows[record.student] = sheet.rows_of_download(lms_id, name, hand_ins)
        elif not lms:
            rows[record.student] = sheet.rows_of_folder(name)
    rows = uncontested(rows)
    if records and not rows:
        advice = "Is it the sheet of this class and, for Moodle, of this assignment?"
        advice = REVEAL if records[0].lms.startswith(ANONYMOUS) else advice
        raise CourseError(
            f"No student in {sheet.sheet.path} matches a hand-in, such as {records[0].student}. {advice}"
        )
    return rows


def keep_statuses(
    plan: Plan, sheet: Worksheet, records: Sequence[Record], rows: Mapping[str, Sequence[int]]
) -> None:
    """Stores what the worksheet says of drafts, times and extensions, for every later total."""
    statuses = load_statuses(plan)
    for record in (it for it in records if it.student in rows and it.versions):
        status = sheet.status(rows[record.student])
        # Work that came another way, such as by email, is not the draft or the gap that Moodle has.
        if status and (record.lms or status.state == "submitted"):
            known = statuses.get(record.student, {})
            statuses[record.student] = with_status(known, record.hand_ins[-1].folder, status)
    save_statuses(plan, statuses)


def export(plan: Plan, sheet_path: Path | None, asked_column: str | None, out: Path | None) -> Iterator[str]:
    """Yields what to tell the instructor."""
    if asked_column and not sheet_path:
        raise CourseError("--column is for an LMS's sheet. Name the sheet too, after the assignment.")
    sheet = open_grade_sheet(sheet_path) if sheet_path else None
    column = sheet.column(plan.name, asked_column) if sheet else 0
    folder = plan.root / "exports"
    target = out or folder / (f"{plan.name}-{sheet.lms}.csv" if sheet else f"{plan.name}.csv")
    if target.suffix.lower() != ".csv" or sheet_path and target.resolve() == sheet_path.resolve():
        raise CourseError(f"The export would be written to {target}. Name another .csv file with --out.")
    records = [load_record(plan, it) for it in students(plan) if sheet]
    rows = match(plan, sheet, records) if sheet else {}
    if isinstance(sheet, Worksheet):
        keep_statuses(plan, sheet, records, rows)
    totals, lines = [], {}
    for marks in class_marks(plan):
        totals.append(marks.total)
        lines[marks.total.record.student] = plain_row(plan, marks)

    def write_plain(path: Path, names: Sequence[str]) -> None:
        rows = [[*HEADER, *DETAILS, *plan.points, "notes"], *(lines[it] for it in names)]
        # Excel reads UTF-8 only after a byte-order mark, which other readers can do without.
        text = csv_text(rows)
        write_whole(path, (BOM * (not text.isascii()) + text).encode(errors="replace"))

    yield from warnings_for(plan, totals)
    if not sheet:
        write_plain(target, list(lines))
        yield f"Wrote {counted(len(lines), 'student')} to {target}."
        return
    for total in (it for it in totals if it.days_late and not it.attention):
        who, days = total.record.name or total.record.student, counted(total.days_late, "day")
        yield f"Late: {who}, by {days}, which costs {total.penalty:g} of {total.earned:g} points."
    points = {it.record.student: it.points for it in totals}
    said = list(sheet.fill(column, rows, points, plan.max_points))
    write_whole(target, sheet.as_bytes())
    leftover = target.with_name(f"{target.stem}-unmatched.csv")
    leftover.unlink(missing_ok=True)
    if unmatched := [it for it in lines if it not in rows]:
        write_plain(leftover, unmatched)
        yield f"No single row of the sheet matches {', '.join(unmatched)}. Their marks are in {leftover}."
        if any(it.lms.startswith(ANONYMOUS) for it in records):
            yield REVEAL
    yield from said
    yield f"Import {target} into {sheet.lms.title()}."
