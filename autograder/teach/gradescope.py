"""A Gradescope autograder: making its zip, and what its `run_autograder` runs."""

import json
import sys
from pathlib import Path
from typing import Any

from autograder.authoring.library import SOLUTIONS
from autograder.authoring.live_key import LiveKey
from autograder.course import PACKAGE, Course, Strict, load_course
from autograder.files import write_whole
from autograder.running.availability import require_confinement
from autograder.running.pool import Pool
from autograder.showing.text import message
from autograder.teach.bundle import INSTRUCTORS_ONLY, portable, requirements
from autograder.teach.chores import package_files, zipped
from autograder.teach.classroom import Plan
from autograder.teach.entries import folder_entries
from autograder.teach.intake import take_in
from autograder.teach.marking import mark
from autograder.teach.templating import render
from labkit.errors import CourseError

SETTINGS = "assignment.json"
UNUSED = (*INSTRUCTORS_ONLY, "jupyterlab", "pytest")


class Settings(Strict):
    course: Course
    lessons: tuple[str, ...]
    exercises: tuple[str, ...]
    seed: str
    may_run_unconfined: bool


def write_autograder(plan: Plan, may_run_unconfined: bool) -> Path:
    settings = Settings(
        course=portable(plan.classroom.course),
        lessons=tuple(it.name for it in plan.lessons),
        exercises=tuple(plan.exercises),
        seed=plan.seed,
        may_run_unconfined=may_run_unconfined,
    )
    files = {name: render(f"{name}.txt") for name in ("setup.sh", "run_autograder")}
    files |= {SETTINGS: settings.model_dump_json(indent=1).encode(), "requirements.txt": requirements(UNUSED)}
    files |= package_files(PACKAGE, without=("bundled",)) | package_files(PACKAGE.parent / "labkit")
    files |= package_files(SOLUTIONS) | {"course.yml": load_course().model_dump_json().encode()}
    for folder in filter(None, (it.folder for it in plan.course.exercises.values())):
        files |= {f"exercises/{name}": data for name, data in package_files(folder).items()}
    path = plan.root / "gradescope" / f"{plan.name}.zip"
    write_whole(path, zipped(files))
    return path


def results(settings: Settings, submission: Path) -> dict[str, Any]:
    course, confined = settings.course, True
    try:
        require_confinement()
    except CourseError as error:
        if not settings.may_run_unconfined:
            raise CourseError(
                f"{str(error).partition('. ')[0]}. Instructor: grade with `gptcourse teach grade`, "
                "or make this autograder with --unconfined, which lets students' code read its solutions."
            ) from None
        confined = False
    lessons = [course.lesson(it) for it in settings.lessons]
    with Pool(course, course.before(lessons[-1].names[-1]) + lessons[-1].names, 1, confined) as pool:
        intake = take_in(course, lessons, folder_entries(submission))
        result = mark(
            course,
            LiveKey(course, settings.seed),
            pool,
            settings.exercises,
            intake.notebooks,
            intake.problems,
            {},
        )
    tests = []
    for name in settings.exercises:
        verdict = result.verdicts.get(name)
        output = (
            message(verdict) if verdict else f"Not graded: {result.problems[course.lesson_of(name).name]}"
        )
        points = {"score": verdict.points if verdict else 0, "max_score": course.exercise(name).points}
        tests.append(
            {"name": name, **points, "output": output, "output_format": "text", "visibility": "visible"}
        )
    said = [
        f"Needs attention: {it} Put that right, and hand in again."
        for it in dict.fromkeys(result.problems.values())
    ]
    return {"output": "\n".join([*said, *intake.notes]), "output_format": "text", "tests": tests}


def main() -> None:
    """In the source folder, given the folder that holds submission/ and results/.

    If grading fails there is no results.json, and Gradescope reports an error and no score.
    """
    root = Path(sys.argv[1])
    target = root / "results" / "results.json"
    target.unlink(missing_ok=True)
    try:
        found = results(Settings.model_validate_json(Path(SETTINGS).read_bytes()), root / "submission")
    except CourseError as error:
        sys.exit(str(error))
    write_whole(target, json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
