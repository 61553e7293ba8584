"""`gptcourse teach`. Each command imports what it needs, so that the others start quickly."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from labkit.errors import CourseError

if TYPE_CHECKING:
    from autograder.teach.classroom import Plan

app = typer.Typer(
    help="Release, collect and grade a class. Begin with `gptcourse teach init DIR`, and work in DIR.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Assignment = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="Its name in course.yml.")]
NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The class folder to make.")]


@contextmanager
def working_on(assignment: str) -> "Iterator[Plan]":
    from autograder.teach.classroom import open_classroom

    classroom = open_classroom(Path.cwd())
    if sys.stderr.isatty():
        print("...", end="\r", file=sys.stderr, flush=True)
    with classroom.locked():
        yield classroom.plan(assignment)


def tell(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """File names in these lines are students' text."""
    from autograder.showing.text import printable

    for line in lines:
        print(printable(line).replace("\n", " "), file=stream, flush=True)


@app.command()
def init(folder: NewFolder) -> None:
    """Make a class folder, with its secret seed and a course.yml to edit."""
    from autograder.course import load_course
    from autograder.teach.creating import create_class

    create_class(folder)
    names = list(load_course().assignments)
    print(
        f"Made {folder}, with the assignments {', '.join(names)}. Set deadlines and points in its course.yml."
    )
    print(f"Keep the folder from students. Next, in it: gptcourse teach release {names[0]}")


@app.command()
def release(assignment: Assignment) -> None:
    """Write release/ASSIGNMENT and its zip, and publish it if there is an exchange."""
    with working_on(assignment) as plan:
        print(f"Building {plan.name}...", flush=True)
        from autograder.teach import release

        tell(release.release(plan))


@app.command()
def collect(
    assignment: Assignment,
    source: Annotated[
        Path | None, typer.Argument(metavar="[ZIP_OR_FOLDER]", help="Default: the exchange.")
    ] = None,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Even if it looks like the wrong download.")
    ] = False,
) -> None:
    """Take in a Canvas or Moodle zip, a folder with a subfolder for each student, or the exchange."""
    from autograder.teach import collect

    with working_on(assignment) as plan:
        tell(collect.collect(plan, source, anyway))


@app.command()
def grade(
    assignment: Assignment,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
    student: Annotated[list[str] | None, typer.Option(help="Only this student. Can be repeated.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also redo what has not changed.")] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run students' code with all your rights. Unsafe.")
    ] = False,
) -> None:
    """Grade whatever has changed. Marks and comments made by hand are kept."""
    from autograder.course import suggest
    from autograder.teach import grading
    from autograder.teach.results import json_records
    from autograder.teach.submissions import students

    with working_on(assignment) as plan:
        names = students(plan)
        if not names:
            raise CourseError(f"There is nothing to grade. Run `gptcourse teach collect {plan.name}` first.")
        for name in set(student or ()) - set(names):
            raise CourseError(f"Nothing was collected from {name!r}. {suggest(name, names[:2000])}"[:300])
        names = sorted(set(student or names))
        print(f"Grading {plan.name}{', unconfined' * unconfined}...", file=sys.stderr, flush=True)
        count = grading.grade(plan, names, confined=not unconfined, again=again)

        from autograder.teach.marks import class_marks, warnings_for

        totals, separator = [], "[\n"
        for marks in class_marks(plan, "Adding up", names):
            totals.append(marks.total)
            for record in json_records(plan, marks.total.record.student, marks.result) if as_json else ():
                print(separator + json.dumps(record), end="")
                separator = ",\n"
        if as_json:
            print("[]" if separator == "[\n" else "\n]")
        summary = f"Graded {count}; {len(totals) - count} unchanged. Next: gptcourse teach export {plan.name}"
        tell([*warnings_for(plan, totals, whole_class=not student), summary], sys.stderr if as_json else None)


@app.command()
def feedback(
    assignment: Assignment,
    publish: Annotated[bool, typer.Option("--publish", help="Also send the pages to the exchange.")] = False,
) -> None:
    """Write a page for each student that explains every lost point."""
    with working_on(assignment) as plan:
        print(f"Writing feedback on {plan.name}...", file=sys.stderr, flush=True)
        from autograder.teach.feedback import write_feedback

        tell(write_feedback(plan, publish))


@app.command()
def report(assignment: Assignment) -> None:
    """Write one page of scores, pass rates, common misconceptions, and who needs attention."""
    with working_on(assignment) as plan:
        print(f"Writing the report on {plan.name}...", file=sys.stderr, flush=True)
        from autograder.teach.report import write_report

        tell(write_report(plan))


@app.command()
def export(
    assignment: Assignment,
    sheet: Annotated[
        Path | None, typer.Argument(metavar="[SHEET]", help="A Canvas gradebook or Moodle worksheet, as CSV.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The title of the column to fill.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: a file in exports/.")] = None,
) -> None:
    """Write the grades as a plain CSV, or into a copy of your LMS's sheet."""
    with working_on(assignment) as plan:
        print(f"Exporting {plan.name}...", file=sys.stderr, flush=True)
        from autograder.teach import export

        tell(export.export(plan, sheet, column, out))


@app.command()
def close(
    assignment: Assignment, reopen: Annotated[bool, typer.Option("--reopen", help="Undo closing.")] = False
) -> None:
    """Take no more hand-ins, so that later releases may carry this assignment's reference code."""
    from autograder.files import write_whole
    from autograder.teach.deadlines import calendar_of, closed_file
    from autograder.teach.moments import show_moment, timestamp_text

    with working_on(assignment) as plan:
        if reopen:
            closed_file(plan).unlink(missing_ok=True)
            state = "still past its cut-off" if calendar_of(plan).is_closed else "open"
            return print(f"{plan.name} is {state}. Releases made while it was closed hold its solutions.")
        calendar, now = calendar_of(plan), datetime.now(UTC)
        write_whole(closed_file(plan), timestamp_text(calendar.closed or now))
        for name, moment in {"everybody": plan.settings.deadline, **calendar.extensions}.items():
            if moment and moment > now:
                print(f"It was not due for {name} until {show_moment(moment)}. To undo this, add --reopen.")
        return print(
            f"Closed {plan.name}. Close it in your LMS too: later releases will now hold its solutions."
        )


@app.command()
def gradescope(
    assignment: Assignment,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Grade even where Gradescope's machine cannot confine code.")
    ] = False,
) -> None:
    """Write an autograder zip for Gradescope."""
    from autograder.teach.gradescope import write_autograder

    with working_on(assignment) as plan:
        path = write_autograder(plan, unconfined)
        worth = sum(plan.points[name] for name in plan.exercises)
        print(
            f"Wrote {path}, worth {worth:g} points. It holds the solutions: upload it only as the autograder."
        )


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The class folder to make.")] = Path(
        "demo-class"
    ),
    students: Annotated[int, typer.Option(min=1, max=9999, help="How many to simulate.")] = 60,
) -> None:
    """Make a class of simulated students, released and collected, to try the other commands on."""
    from autograder.teach.classroom import open_classroom
    from autograder.teach.creating import create_class

    due = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days=2)
    create_class(folder, simulated_deadline=due)
    print(f"Simulating {students} students...", flush=True)
    from autograder.teach import collect, release, simulate

    classroom = open_classroom(folder)
    plan = classroom.plan(next(iter(classroom.settings.assignments)))
    tell(release.release(plan))
    simulate.simulate(plan, students, plan.root / "simulated-hand-ins", due)
    tell(collect.collect(plan, plan.root / "simulated-hand-ins"))
    print(f"This simulated class is in {folder}. Run that there, then `report`, `feedback` and `export`.")
