"""The `gptcourse` command. Each command imports what it needs, so that most start without torch."""

import importlib
import io
import sys
from importlib.util import find_spec

import typer

from autograder.student import commands
from labkit.errors import CourseError

app = typer.Typer(
    help="Build a GPT from scratch. Begin with `gptcourse start`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in commands.COMMANDS:
    app.command()(command)
# A release carries only the student's half.
for package, names in {"train": ["train", "sample"], "authoring": ["build"], "teach": []}.items():
    if find_spec(f"autograder.{package}") and find_spec(f"autograder.{package}.commands"):
        module = importlib.import_module(f"autograder.{package}.commands")
        for name in names:
            app.command()(getattr(module, name))
        if not names:
            app.add_typer(module.app, name=package)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="gptcourse")
    except (CourseError, OSError) as error:
        print(f"gptcourse: {error}", file=sys.stderr)
        sys.exit(2)
