"""`teach gradescope`: the zip of a Gradescope autograder."""

from pathlib import Path

from autograder.authoring.library import SOLUTIONS
from autograder.common.files import write_atomically, zipped
from autograder.common.layout import BUNDLED, OWN_EXERCISES
from autograder.course import load_course
from autograder.teach.classroom import Assignment
from autograder.teach.folders import package_files
from autograder.teach.lms.gradescope_runner import SETTINGS, GradescopeSettings
from autograder.teach.release.secrecy import secret_references
from autograder.teach.release.support_files import (
    INSTRUCTORS_ONLY,
    course_files,
    requirements,
    with_relative_folders,
)
from autograder.teach.templating import render


def write_autograder(assignment: Assignment, may_run_unconfined: bool) -> Path:
    settings = GradescopeSettings(
        course=with_relative_folders(assignment.classroom.course),
        lessons=tuple(it.name for it in assignment.lessons),
        exercises=tuple(assignment.exercises),
        secret=tuple(secret_references(assignment, releasing=True)),
        seed=assignment.seed,
        may_run_unconfined=may_run_unconfined,
    )
    files = {name: render(f"{name}.txt") for name in ("setup.sh", "run_autograder")}
    files |= {SETTINGS: settings.model_dump_json(indent=1).encode()}
    files |= {"requirements.txt": requirements(INSTRUCTORS_ONLY)}  # all that a student may have imported
    files |= course_files() | package_files(SOLUTIONS)
    files[f"{BUNDLED}/course.yml"] = load_course().model_dump_json().encode()
    for folder in filter(None, (it.folder for it in assignment.course.exercises.values())):
        files |= {f"{OWN_EXERCISES}/{name}": data for name, data in package_files(folder).items()}
    path = assignment.root / "gradescope" / f"{assignment.name}.zip"
    write_atomically(path, zipped(files))
    return path
