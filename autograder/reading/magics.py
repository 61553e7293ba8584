"""A cell's IPython syntax, turned into Python with the same line numbers."""

import ast
import re
import textwrap
import threading
import warnings

MAGIC = re.compile(r"^([ \t]*)(?:[%!?]|[\w, ]+=[ \t]*[%!]|[\w.]+\?\??[ \t]*$).*$")
TIMED = re.compile(r"^([ \t]*(?:[\w, ]+=[ \t]*)?)%time[ \t]+")
RUN = re.compile(r"^([ \t]*)%run[ \t]+(?:-\w+[ \t]+)*[\"']?(?:\./)?([\w./-]+).*")
ENV = re.compile(r"([ \t]*)%(?:set_)?env[ \t]+(\w+)[ \t]*[= ](.*)")
KEPT_OUTPUT = re.compile(r"([ \t]*\w+[ \t]*)=[ \t]*!")
PROMPT = re.compile(r"^[ \t]*(?:>>>|\.\.\.:?|In \[\d+\]:)(?: |$)", re.MULTILINE)
TRANSPARENT_CELL_MAGIC = re.compile(r"\A(\s*)%%(?:time|capture|prun)\b.*")
WRITE_FILE = re.compile(r"\s*%%(?:writefile|file) +(-a +|--append +)?[\"']?(?:\./)?([\w/]+\.py)[\"']? *\n")
MOST_MAGICS = 200
PARSING = threading.RLock()


def parse_python(source: str) -> ast.Module:
    """`ast.parse`, one thread at a time: Python 3.11 raises `SystemError` if two build a tree at once."""
    with PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def parse_without_magics(source: str) -> tuple[list[str], ast.Module]:
    """Parse a cell into its lines and their tree, rewriting each `%magic` or `!shell` line."""
    while TRANSPARENT_CELL_MAGIC.match(source):
        source = TRANSPARENT_CELL_MAGIC.sub(r"\1", source)
    if source.lstrip().startswith((">>>", "In [")):
        source = PROMPT.sub("", source)
    lines = [] if source.lstrip().startswith("%%") else textwrap.dedent(source).split("\n")
    for _ in range(MOST_MAGICS):
        try:
            return lines, parse_python("\n".join(lines))
        except SyntaxError as error:
            row = (error.lineno or 0) - 1
            if not 0 <= row < len(lines) or not MAGIC.match(lines[row]):
                raise
            rewrite(lines, row)
    raise SyntaxError(f"more than {MOST_MAGICS} magic or shell lines in one cell")


def rewrite(lines: list[str], row: int) -> None:
    """Replace the magic in `lines[row]` with Python.

    `%time`, `%run` and `%env` keep their effect, and `lines = !command` gives no lines. The rest is `pass`.
    """
    line = lines[row]
    if TIMED.match(line):
        lines[row] = TIMED.sub(r"\1", line)
        return
    if run := RUN.match(line):
        path = run[2] if "." in run[2] else f"{run[2]}.py"
        lines[row] = f"{run[1]}exec(open({path!r}).read())"
    elif setting := ENV.fullmatch(line):
        lines[row] = f"{setting[1]}import os; os.environ[{setting[2]!r}] = {setting[3].strip()!r}"
    elif kept := KEPT_OUTPUT.match(line):  # the event tells grading that the answer wanted another process
        lines[row] = f"{kept[1]}= __import__('sys').audit('os.system', b'') or []"
    else:
        lines[row] = MAGIC.sub(r"\1pass", line)
    while line.endswith("\\") and (row := row + 1) < len(lines):
        line, lines[row] = lines[row], ""


def files_written_by(cells: list[str]) -> dict[str, str]:
    """The Python files that `%%writefile` cells leave behind, by path."""
    files: dict[str, str] = {}
    for source in cells:
        if found := WRITE_FILE.match(source):
            appends, path = found.groups()
            files[path] = (files.get(path, "") if appends else "") + source[found.end() :] + "\n"
    return files
