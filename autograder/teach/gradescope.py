"""`teach gradescope`: the zip of a Gradescope autograder."""

from pathlib import Path

from autograder.authoring.library import SOLUTIONS
from autograder.course import PACKAGE, load_course
from autograder.files import write_whole
from autograder.teach.bundle import INSTRUCTORS_ONLY, portable, requirements
from autograder.teach.classroom import Plan
from autograder.teach.folders import package_files, zipped
from autograder.teach.in_gradescope import SETTINGS, Settings
from autograder.teach.open_work import secret_references
from autograder.teach.templating import render


def write_autograder(plan: Plan, may_run_unconfined: bool) -> Path:
    settings = Settings(
        course=portable(plan.classroom.course),
        lessons=tuple(it.name for it in plan.lessons),
        exercises=tuple(plan.exercises),
        secret=tuple(secret_references(plan, releasing=True)),
        seed=plan.seed,
        may_run_unconfined=may_run_unconfined,
    )
    files = {name: render(f"{name}.txt") for name in ("setup.sh", "run_autograder")}
    files |= {SETTINGS: settings.model_dump_json(indent=1).encode()}
    files |= {"requirements.txt": requirements(INSTRUCTORS_ONLY)}  # all that a student may have imported
    files |= package_files(PACKAGE, without=("bundled",)) | package_files(PACKAGE.parent / "labkit")
    files |= package_files(SOLUTIONS) | {"course.yml": load_course().model_dump_json().encode()}
    for folder in filter(None, (it.folder for it in plan.course.exercises.values())):
        files |= {f"exercises/{name}": data for name, data in package_files(folder).items()}
    path = plan.root / "gradescope" / f"{plan.name}.zip"
    write_whole(path, zipped(files))
    return path
