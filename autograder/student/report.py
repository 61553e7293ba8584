"""`gptcourse check`: judging many files at once, and reporting as they finish."""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autograder.judging.verdict import WAITING, Verdict
from autograder.showing.text import message, verdict_text
from autograder.student.checking import Target, expand, pool_for, target
from labkit.errors import CourseError


def check_files(
    paths: Sequence[Path], quiet: bool, working: Callable[[str], None]
) -> tuple[list[dict[str, Any]], bool]:
    """The records of `--json`, and whether every file could be read and some exercise was found."""
    targets, complete = [], True
    for path in expand(paths):
        try:
            targets.append(target(path))
            if not targets[-1].names:
                print(f"gptcourse: {path} defines none of the course's exercises.", file=sys.stderr)
        except (CourseError, OSError) as error:
            print(f"gptcourse: {error}", file=sys.stderr)
            complete = False
    targets = [it for it in targets if it.names]
    if not targets:
        print("gptcourse: There is nothing to check.", file=sys.stderr)
        return [], False
    records = []
    working(targets[0].path.name)
    with pool_for(targets) as pool:
        prepare(targets[0])

        def judge(it: Target) -> list[Verdict]:
            marker = it.marker(pool)
            if len(targets) == 1:  # then its exercises share the cores, as files otherwise do
                list(pool.map(marker.verdict, it.to_run()))
            return [marker.verdict(name) for name in it.names]

        for it, verdicts in zip(targets, pool.map(judge, targets)):
            records += [{"file": str(it.path)} | verdict.record(message(verdict)) for verdict in verdicts]
            working(it.path.name if quiet else "")
            if not quiet:
                print(file_text(it, verdicts), flush=True)
    working("")
    if not quiet:
        counts = Counter(record["status"] for record in records)
        print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['todo']} to do")
    return records, complete


def prepare(first: Target) -> None:
    """Import torch and work out expected values while the fork server starts on the other core."""
    gc.disable()
    for name in first.to_run():
        first.edition.key.sheet(name)
    gc.freeze()
    gc.enable()


def file_text(it: Target, verdicts: Sequence[Verdict]) -> str:
    lines = [str(it.path)]
    for verdict in verdicts:
        text = verdict_text(
            verdict, f"{it.edition.command} hint {verdict.exercise}" * (verdict.status == "failed")
        )
        is_plain_blank = verdict.status == "todo" and verdict.kind != WAITING
        lines.append(text.partition("\n")[0] if is_plain_blank else text + "\n" * ("\n" in text))
    return "\n".join(lines).rstrip() + "\n"
