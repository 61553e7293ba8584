"""What a Gradescope autograder's `run_autograder` runs."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autograder.authoring.live_key import LiveKey
from autograder.common.errors import CourseError
from autograder.common.files import write_atomically
from autograder.course import Course, StrictModel
from autograder.running.confinement.availability import obstacle
from autograder.running.pool import Pool
from autograder.showing.text import message
from autograder.teach.collect.file_entries import folder_entries
from autograder.teach.collect.intake import read_hand_in
from autograder.teach.grade.exercises import judge_notebooks
from autograder.teach.grade.results import Graded
from autograder.teach.grade.withholding import for_student

SETTINGS = "assignment.json"


class GradescopeSettings(StrictModel):
    course: Course
    lessons: tuple[str, ...]
    exercises: tuple[str, ...]
    secret: tuple[str, ...]
    """The exercises whose references students must not see."""
    seed: str
    may_run_unconfined: bool


def grade_submission(settings: GradescopeSettings, submission: Path) -> dict[str, Any]:
    course, because = settings.course, obstacle()
    if because and not settings.may_run_unconfined:
        raise CourseError(
            f"Student code cannot be confined on this machine, because {because}, so nothing was run. "
            "Instructor: grade with `gptcourse teach grade`, or make this autograder with --unconfined, "
            "which lets students' code read its solutions."
        )
    if because:
        print(f"Grading unconfined, because {because}.", file=sys.stderr)
    lessons = [course.lesson(it) for it in settings.lessons]
    with Pool(course, course.before(lessons[-1].names[-1]) + lessons[-1].names, 1, not because) as pool:
        intake = read_hand_in(course, lessons, folder_entries(submission)).accepted()
        key = LiveKey(course, settings.seed)
        result = judge_notebooks(course, key, pool, settings.exercises, intake.notebooks, intake.problems, {})
    result = for_student(course, result, settings.secret)
    return results_json(course, settings.exercises, result, intake.notes)


def results_json(
    course: Course, exercises: Sequence[str], result: Graded, notes: Sequence[str]
) -> dict[str, Any]:
    """The contents of results.json.

    Gradescope has no score for "not graded", so such an exercise gets 0, and the student is told why.
    """
    tests = []
    for name in exercises:
        verdict = result.verdicts.get(name)
        if verdict:
            output = message(verdict)
        else:
            output = (
                f"Not graded: {result.undecided.get(name) or result.problems[course.lesson_of(name).name]}"
            )
        points = {"score": verdict.points if verdict else 0, "max_score": course.exercise(name).points}
        tests.append(
            {"name": name, **points, "output": output, "output_format": "text", "visibility": "visible"}
        )
    said = [
        f"Needs attention: {it} Put that right, and hand in again."
        for it in dict.fromkeys(result.problems.values())
    ]
    said += [
        f"Needs attention: {name} was not graded, so its 0 is not a mark. {cause} "
        "Hand in again without that, or ask your instructor to mark it."
        for name, cause in result.undecided.items()
    ]
    return {"output": "\n".join([*said, *notes]), "output_format": "text", "tests": tests}


def main() -> None:
    """Grade one submission, from the source folder.

    The argument is the folder that holds submission/ and results/. If grading fails there is no results.json,
    and Gradescope reports an error and no score.
    """
    root = Path(sys.argv[1])
    target = root / "results" / "results.json"
    target.unlink(missing_ok=True)
    try:
        found = grade_submission(
            GradescopeSettings.model_validate_json(Path(SETTINGS).read_bytes()), root / "submission"
        )
    except CourseError as error:
        sys.exit(str(error))
    write_atomically(target, json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
