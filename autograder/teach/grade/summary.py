"""What `teach grade` prints once it has graded."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from autograder.judging.verdict import Verdict
from autograder.showing.text import message
from autograder.teach.classroom import Assignment
from autograder.teach.gradebook.totals import StudentGrade, Total, class_grades


def json_records(assignment: Assignment, student_grade: StudentGrade) -> Iterator[dict[str, Any]]:
    for name in assignment.exercises:
        if verdict := student_grade.result.verdicts.get(name):
            record = verdict.record(message(verdict))
        else:
            cause = (
                student_grade.result.problems.get(assignment.course.lesson_of(name).name)
                or student_grade.total.attention[0]
            )
            record = Verdict(name, "todo", assignment.points[name]).record(cause)
            record |= {"status": "attention", "points": None}
        yield {"student": student_grade.total.record.student} | record


def summarize(assignment: Assignment, students: Sequence[str], as_json: bool) -> list[Total]:
    """Each student's total. If `as_json`, their verdicts are printed too.

    The JSON array is printed as it goes, so that the class's verdicts are never all in memory.
    """
    totals, separator = [], "[\n"
    for student_grade in class_grades(assignment, students):
        totals.append(student_grade.total)
        for record in json_records(assignment, student_grade) if as_json else ():
            print(separator + json.dumps(record), end="")
            separator = ",\n"
    if as_json:
        print("[]" if separator == "[\n" else "\n]")
    return totals
