"""`handin`: one zip with an assignment's notebooks and the earlier ones, checked as it will be read."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labkit.errors import CourseError

if TYPE_CHECKING:
    from autograder.edition import Edition


def handin(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The assignment's folder.")] = Path("."),
) -> None:
    """Make the zip to hand in for an assignment, and check the answers in it."""
    from autograder.edition import open_edition
    from autograder.files import write_whole

    edition = open_edition(folder)
    if not edition.manifest:
        raise CourseError(
            "There is no assignment here. Run this in the folder that your instructor gave you."
        )
    files = gather(edition, folder)
    missing = [lesson.filename for lesson in edition.lessons if lesson.filename not in files]
    if len(missing) == len(edition.lessons):
        raise CourseError(f"There is nothing to hand in: {folder.resolve()} has no {' or '.join(missing)}.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    path = folder / f"{edition.manifest.assignment}-handin.zip"
    write_whole(path, buffer.getvalue())
    verify(edition, path)
    print(f"\nMade {path.resolve()}, with {', '.join(files)}.")
    if missing:
        print(f"It lacks {', '.join(missing)}. Put that right and run this again, or hand it in as it is.")
        raise typer.Exit(1)
    print(f"Hand that file in: nothing has been sent yet. {edition.manifest.deadline}".strip())


def gather(edition: "Edition", folder: Path) -> dict[str, bytes]:
    """Each lesson under its usual name: from this folder, or else from an earlier assignment's beside it."""
    from autograder.judging.recorded import MANIFEST
    from autograder.student.finding import Candidate, candidate, choose

    found: list[Candidate] = []
    earlier = {it.parent for it in folder.resolve().parent.glob(f"*/{MANIFEST}")} - {folder.resolve()}
    for path in sorted(folder.glob("*.ipynb")):
        try:
            found.append(candidate(edition.course, path.name, path.read_bytes()))
        except CourseError as error:
            print(f"Not included: {error}")
    for lesson in (it for it in edition.course.lessons if it not in edition.lessons):
        for path in (it for place in sorted(earlier) for it in place.glob(f"{lesson.name}*.ipynb")):
            try:
                found.append(
                    candidate(edition.course, f"../{path.parent.name}/{path.name}", path.read_bytes())
                )
            except CourseError as error:
                print(f"Not included: {error}")
    chosen = choose(found)
    for lesson, (_, remark) in chosen.items():
        if remark and lesson in edition.lessons:
            print(remark)
    return {
        it.filename: (folder / chosen[it][0].path).read_bytes()
        for it in edition.course.lessons
        if it in chosen
    }


def verify(edition: "Edition", path: Path) -> None:
    """Judge what is in the zip, away from the student's other files, as grading does."""
    from autograder.reading.cells import parse_notebook
    from autograder.showing.text import verdict_text
    from autograder.student.commands import working
    from autograder.student.finding import own_words, tag_of
    from autograder.student.saved import Saved
    from autograder.student.standing import marking

    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path) as archive:
        archive.extractall(unpacked := Path(scratch, "hand-in"))
        points = most = 0.0
        with marking(Saved(edition, unpacked), working) as marker:
            for lesson in edition.lessons:
                verdicts = [marker.verdict(name) for name in lesson.names]
                earned, worth = sum(it.points for it in verdicts), sum(it.max_points for it in verdicts)
                points, most = points + earned, most + worth
                working("")
                print(f"{lesson.name}    {earned:g} of {worth:g} points", flush=True)
                for verdict in (it for it in verdicts if not it.passed):
                    print("  " + verdict_text(verdict).partition("\n")[0])
                if lesson.filename in archive.namelist():
                    for cell in parse_notebook(archive.read(lesson.filename), lesson.filename)["cells"]:
                        if tag_of(cell).startswith("written-") and not own_words(cell["source"]):
                            print(f"  {tag_of(cell).partition('-')[2]}: no written answer in its cell")
    print(f"The saved answers earn {points:g} of {most:g} points on these checks, before written questions.")
