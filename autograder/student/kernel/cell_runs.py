"""The cells that a kernel has run, and how far each one got."""

import ast
import re
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from autograder.common.progress import shell
from autograder.reading.index import apparent_names
from autograder.reading.statements import Statement, statements_in

FileStamp = tuple[int, int, int] | None
"""Tells one save of a file from the next. None where there is no file."""
LEADING_BLANK_LINES = re.compile(r"\A\s*\n")  # IPython counts a cell's lines from after these


@dataclass(frozen=True, eq=False)
class CellRun:
    """One execution of a cell."""

    id: str | None
    """The cell's id, if the editor sends it."""
    source: str
    saved: FileStamp
    """The saved notebook, as it was when the cell ended."""
    done: tuple[Statement, ...]
    count: int = 0
    """Its execution count."""
    skipped: frozenset[str] = frozenset()
    """The names that it would have defined or changed, had it not failed."""
    error: str = ""
    is_syntax_error: bool = False
    ended: float = field(default_factory=time.time)


@lru_cache(maxsize=4096)
def normalized_code(statement: Statement) -> str:
    """A statement without its comments and spacing."""
    return ast.dump(statement.node)


def defined_names(source: str) -> frozenset[str]:
    """The names that a cell defines. Of one with a syntax error, those that it seems to."""
    if statements := statements_in(source):
        return frozenset(name for it in statements for name in it.binds)
    return apparent_names(source.strip())


def read_cell_run(result: Any, namespace: dict[str, Any], saved: FileStamp) -> CellRun:
    """Work out how far a cell got, from IPython's execution result."""
    id, source = getattr(result.info, "cell_id", None), result.info.raw_cell
    code = LEADING_BLANK_LINES.sub("", source)
    statements = statements_in(code)
    count, error = result.execution_count or 0, result.error_before_exec or result.error_in_exec
    if error is None:
        return CellRun(id, source, saved, statements, count)
    lines = [
        line
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is namespace and frame.f_code.co_name == "<module>"
    ]
    line = lines[-1] if lines else getattr(error, "lineno", None) or 0
    done = (
        () if result.error_before_exec else tuple(it for it in statements if (it.node.end_lineno or 0) < line)
    )
    rest = statements[len(done) :]
    skipped = (
        frozenset(name for it in rest for name in it.binds | it.amends) if statements else defined_names(code)
    )
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    said = ": ".join(filter(None, [type(error).__name__, text.partition("\n")[0][:200]]))
    return CellRun(
        id,
        source,
        saved,
        done,
        count,
        skipped,
        said + f", in line {line}" * bool(line),
        bool(result.error_before_exec),
    )


def watch_cells(before: Callable[[Any], None], after: Callable[[Any], None]) -> None:
    """Have IPython call these before and after every cell, unless it does already."""
    if shell() and after not in shell().events.callbacks["post_run_cell"]:
        shell().events.register("pre_run_cell", before)
        shell().events.register("post_run_cell", after)
