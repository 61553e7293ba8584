"""`teach report`: one page on how the class did, what it misunderstood, and who needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from autograder.common.files import write_atomically
from autograder.judging.verdict import Verdict
from autograder.teach.classroom import Assignment
from autograder.teach.gradebook.totals import StudentGrade, class_grades, grade_warnings
from autograder.teach.report.feedback import question_texts
from autograder.teach.report.markdown import typeset
from autograder.teach.report.pictures import truncate
from autograder.teach.templating import macro, render

BINS = 10
MOST_MISCONCEPTIONS = 10
STRUGGLING = 0.5
"""Below this share of the exercises' points."""
PICTURE_CHARACTERS = 30_000_000
"""For the whole class, so that the page still opens. Each student's own page has all of theirs."""


@dataclass
class Misconception:
    """One mistake, in whichever exercises it was made."""

    title: str
    message: str
    students: dict[str, None] = field(default_factory=dict)
    exercises: Counter[str] = field(default_factory=Counter)


def note_misconception(found: dict[tuple[str, str], Misconception], student: str, verdict: Verdict) -> None:
    """Count a failure. A row shows one message, so a known mistake shares it wherever that is the same.

    A message that goes on to quote the student's line differs for each. Other causes are an exercise's own.
    """
    if verdict.mistake:
        quotes_a_line = verdict.symptom == "built-in" or verdict.kind == "device"
        key = verdict.mistake, verdict.kind if quotes_a_line else verdict.cause
        title = verdict.mistake.replace("-", " ").replace("_", " ")
    else:
        key, title = (verdict.kind, verdict.exercise), f"no known mistake: {verdict.kind[:80]}"
    entry = found.setdefault(key, Misconception(title, verdict.cause))
    entry.students[student] = None
    entry.exercises[verdict.exercise] += 1


def statuses_of(assignment: Assignment, student_grade: StudentGrade) -> dict[str, str]:
    """Of the exercises that have a score. One that was given by hand overrules the verdict."""
    statuses = {name: str(it.status) for name, it in student_grade.result.verdicts.items()}
    for name in assignment.exercises:
        if (score := student_grade.scores.get(name)) and score.by_hand and assignment.points[name]:
            if (score.points or 0) >= assignment.points[name]:
                statuses[name] = "passed"
            elif score.points or statuses.get(name) != "todo":
                statuses[name] = "failed"
    return {name: statuses[name] for name in assignment.exercises if name in statuses}


def without_pictures(student_grade: StudentGrade) -> StudentGrade:
    answers = {name: truncate(text, len(text), 0) for name, text in student_grade.result.answers.items()}
    return replace(student_grade, result=replace(student_grade.result, answers=answers))


def write_report(assignment: Assignment) -> Iterator[str]:
    """Yields what to tell the instructor."""
    totals, struggling = [], []
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    found: dict[tuple[str, str], Misconception] = {}
    judged, pages, feedback = 0, {}, macro("student_feedback.html", "feedback")
    questions = {name: typeset(text) for name, text in question_texts(assignment).items()}
    room = PICTURE_CHARACTERS
    for student_grade in class_grades(assignment):
        totals.append(total := student_grade.total)
        student, theirs = total.record.student, statuses_of(assignment, student_grade)
        judged += bool(theirs)
        for name, status in theirs.items():
            statuses[name][status] += 1
            if (verdict := student_grade.result.verdicts.get(name)) and status == verdict.status == "failed":
                note_misconception(found, student, verdict)
        earned = sum(student_grade.scores[it].points or 0 for it in theirs if it in student_grade.scores)
        if not total.attention and earned < STRUGGLING * sum(assignment.points[it] for it in theirs):
            struggling.append((total, next(name for name, it in theirs.items() if it != "passed")))
        room -= sum(len(student_grade.result.answers.get(it, "")) for it in questions)
        shown = student_grade if room >= 0 else without_pictures(student_grade)
        pages[student] = feedback(assignment, shown, questions, {}, alone=False)
    most = assignment.max_points
    scores = [it.points for it in totals if it.points is not None]
    bins = Counter(min(max(int(BINS * it / (most or 1)), 0), BINS - 1) for it in scores)
    common = sorted(found.values(), key=lambda it: -len(it.students))[:MOST_MISCONCEPTIONS]
    page = render(
        "report.html",
        assignment=assignment,
        totals=totals,
        scores=scores,
        median=statistics.median(scores or [0]),
        mean=statistics.fmean(scores or [0]),
        bins=[bins[it] for it in range(BINS)],
        statuses=statuses,
        judged=judged,
        pages=pages,
        misconceptions=common,
        struggling=sorted(struggling, key=lambda it: it[0].earned),
    )
    write_atomically(assignment.root / "reports" / f"{assignment.name}.html", page)
    yield from grade_warnings(assignment, totals)
    yield from (
        f"{len(it.students)} of {judged}: {it.title}, in {', '.join(it.exercises)}" for it in common[:3]
    )
    yield f"Wrote reports/{assignment.name}.html."
