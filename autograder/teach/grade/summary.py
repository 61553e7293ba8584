"""What `teach grade` prints once it has graded."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from autograder.judging.verdict import Verdict
from autograder.showing.text import message
from autograder.teach.classroom import Plan
from autograder.teach.gradebook.totals import Marks, Total, class_marks


def json_records(plan: Plan, marks: Marks) -> Iterator[dict[str, Any]]:
    for name in plan.exercises:
        if verdict := marks.result.verdicts.get(name):
            record = verdict.record(message(verdict))
        else:
            cause = marks.result.problems.get(plan.course.lesson_of(name).name) or marks.total.attention[0]
            record = Verdict(name, "todo", plan.points[name]).record(cause)
            record |= {"status": "attention", "points": None}
        yield {"student": marks.total.record.student} | record


def sum_up(plan: Plan, students: Sequence[str], as_json: bool) -> list[Total]:
    """The JSON array is printed as it goes, so that the class's verdicts are never all in memory."""
    totals, separator = [], "[\n"
    for marks in class_marks(plan, students):
        totals.append(marks.total)
        for record in json_records(plan, marks) if as_json else ():
            print(separator + json.dumps(record), end="")
            separator = ",\n"
    if as_json:
        print("[]" if separator == "[\n" else "\n]")
    return totals
