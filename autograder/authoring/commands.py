"""`gptcourse build`."""

from typing import Annotated

import typer

from autograder.common.terminal import course_command


def build(
    lessons: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if a notebook is stale.")
    ] = False,
) -> None:
    """Make lessons/*.ipynb from their sources (for authors)."""
    from autograder.authoring.build import stale_lessons
    from autograder.common.files import write_atomically
    from autograder.course import load_course

    course = load_course()
    stale = stale_lessons(course, [course.lesson(name) for name in lessons or ()] or course.lessons)
    for path, text in stale.items():
        if not check:
            write_atomically(path, text)
        print(f"{path.name} is stale: run `{course_command('build')}`." if check else f"Built {path.name}")
    if check and stale:
        raise typer.Exit(1)
