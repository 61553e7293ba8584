"""`teach export`: a plain CSV, and the instructor's own LMS sheet filled in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from autograder.files import write_whole
from autograder.teach.chores import counted
from autograder.teach.classroom import Plan
from autograder.teach.marks import Marks, Total, class_marks, warnings_for
from autograder.teach.sheets import BOM, Sheet, as_text, csv_text, plain, read_sheet
from labkit.errors import CourseError

HEADER = ("student", "name", "status", "total", "max_points")
DETAILS = ("before_penalty", "late_penalty", "days_late", "unmarked", "handed_in")


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def plain_row(plan: Plan, marks: Marks) -> list[str]:
    total, record = marks.total, marks.total.record
    status = "needs attention" if total.attention else "unmarked answers" if total.unmarked else "final"
    earned, penalty = (None, None) if total.attention else (total.earned, total.penalty)
    figures = [total.points, sum(plan.points.values()), earned, penalty, total.days_late, total.unmarked]
    parts = [marks.scores[name].points if name in marks.scores else None for name in plan.points]
    return [
        *map(as_text, [record.student, record.name, status]),
        *map(number, figures),
        record.time.isoformat() if record.time else "",
        *map(number, parts),
        as_text(" ".join([*total.attention, *total.notes])),
    ]


def name_words(name: str) -> str:
    """The same for "Lee, Ann" and "ann_lee"."""
    return " ".join(sorted(re.findall(r"[^\W_]+", name.casefold())))


def match(sheet: Sheet, totals: Sequence[Total]) -> dict[str, int]:
    """Each student's one row: by the LMS's id or, for a folder's name, by account and then by name."""
    index: dict[str, set[int]] = defaultdict(set)
    for at, row in enumerate(sheet.rows):
        keys = [
            sheet.lms_id(row),
            f"name:{name_words(sheet.name(row))}",
            *(f"account:{it}" for it in sheet.accounts(row)),
        ]
        for key in keys if sheet.lms_id(row) else ():
            index[key].add(at)
    found = {}
    for record in (it.record for it in totals):
        name = record.name or record.student
        rows = (
            index[record.lms]
            if record.lms
            else index[f"account:{plain(name)}"] or index[f"name:{name_words(name)}"]
        )
        if len(rows) == 1:
            found[record.student] = min(rows)
    claims = Counter(found.values())
    return {student: at for student, at in found.items() if claims[at] == 1}


def maximum_of(sheet: Sheet, written: str) -> float:
    if not written:
        where = "the row Points Possible" if sheet.lms == "canvas" else "the column Maximum Grade"
        raise CourseError(f"{sheet.path} does not say what it marks out of, in {where}. Download it again.")
    if not re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}))?", written):
        raise CourseError(
            f"{sheet.path} marks it out of {written!r}. Set the assignment to points in the LMS."
        )
    return float(written.replace(",", "."))


def fill(
    plan: Plan, sheet: Sheet, column: int, totals: Sequence[Total], rows: dict[str, int]
) -> Iterator[str]:
    """Sets the grades in the sheet. A student without one keeps whatever the sheet has."""
    most, scaled_to = sum(plan.points.values()), set()
    for total in totals:
        if total.record.student in rows and total.points is not None:
            row = sheet.rows[rows[total.record.student]]
            written = sheet.maximum(row, column)
            maximum = maximum_of(sheet, written) or most
            scaled_to |= {maximum} - {most}
            has_comma = "," in written or "." not in written and sheet.delimiter == ";"
            row[column] = number(total.points * maximum / (most or 1)).replace(".", "," if has_comma else ".")
    for maximum in scaled_to:
        yield f"The sheet marks out of {maximum:g}, so scores out of {most:g} were scaled to that."
    taken = set(rows.values())
    if absent := [sheet.name(it) for at, it in enumerate(sheet.rows) if sheet.lms_id(it) and at not in taken]:
        yield f"In the sheet with no hand-in, and left as they were: {'; '.join(absent)}."


def export(plan: Plan, sheet_path: Path | None, asked_column: str | None, out: Path | None) -> Iterator[str]:
    """Yields what to tell the instructor."""
    sheet = read_sheet(sheet_path) if sheet_path else None
    column = sheet.column(plan.name, asked_column) if sheet else 0
    folder = plan.root / "exports"
    target = out or folder / (f"{plan.name}-{sheet.lms}.csv" if sheet else f"{plan.name}.csv")
    if target.suffix.lower() != ".csv" or sheet_path and target.resolve() == sheet_path.resolve():
        raise CourseError(f"The export would be written to {target}. Name another .csv file with --out.")
    totals, lines = [], {}
    for marks in class_marks(plan, "Reading marks"):
        totals.append(marks.total)
        lines[marks.total.record.student] = plain_row(plan, marks)

    def write_plain(path: Path, students: Sequence[str]) -> None:
        rows = [[*HEADER, *DETAILS, *plan.points, "notes"], *(lines[it] for it in students)]
        # Excel reads UTF-8 only after a byte-order mark, which other readers can do without.
        text = csv_text(rows)
        write_whole(path, (BOM * (not text.isascii()) + text).encode(errors="replace"))

    yield from warnings_for(plan, totals)
    if not sheet:
        write_plain(target, list(lines))
        yield f"Wrote {counted(len(lines), 'student')} to {target}."
        return
    rows = match(sheet, totals)
    if not rows:
        raise CourseError(
            f"No student in {sheet.path} matches a hand-in, such as {totals[0].record.student}. "
            "Is it the sheet of this class and, for Moodle, of this assignment?"
        )
    yield from list(fill(plan, sheet, column, totals, rows))
    write_whole(target, sheet.as_bytes())
    leftover = target.with_name(f"{target.stem}-unmatched.csv")
    leftover.unlink(missing_ok=True)
    if unmatched := [it for it in lines if it not in rows]:
        write_plain(leftover, unmatched)
        yield f"No single row of the sheet matches {', '.join(unmatched)}. Their marks are in {leftover}."
    filled = sum(it.points is not None and it.record.student in rows for it in totals)
    title = sheet.header[column].strip()
    yield f"Wrote {counted(filled, 'grade')} under {title!r}. Import {target} into {sheet.lms.title()}."
