"""`teach report`: one page on how the class did, what it misunderstood, and who needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from autograder.common.files import write_whole
from autograder.judging.verdict import Verdict
from autograder.teach.classroom import Plan
from autograder.teach.gradebook.totals import Marks, class_marks, warnings_for
from autograder.teach.report.feedback import question_texts
from autograder.teach.report.markdown import typeset
from autograder.teach.report.pictures import shortened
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
    """A known mistake is one thing wherever its message is the same. Any other cause is an exercise's own."""
    if verdict.mistake:
        key = verdict.mistake, verdict.cause[:60]
        title = verdict.mistake.replace("-", " ").replace("_", " ")
    else:
        key, title = (verdict.kind, verdict.exercise), f"no known mistake: {verdict.kind[:80]}"
    entry = found.setdefault(key, Misconception(title, verdict.cause))
    entry.students[student] = None
    entry.exercises[verdict.exercise] += 1


def statuses_of(plan: Plan, marks: Marks) -> dict[str, str]:
    """Of the exercises that have a score. One that was given by hand overrules the verdict."""
    statuses = {name: str(it.status) for name, it in marks.result.verdicts.items()}
    for name in plan.exercises:
        if (score := marks.scores.get(name)) and score.by_hand and plan.points[name]:
            if (score.points or 0) >= plan.points[name]:
                statuses[name] = "passed"
            elif score.points or statuses.get(name) != "todo":
                statuses[name] = "failed"
    return {name: statuses[name] for name in plan.exercises if name in statuses}


def without_pictures(marks: Marks) -> Marks:
    answers = {name: shortened(text, len(text), 0) for name, text in marks.result.answers.items()}
    return replace(marks, result=replace(marks.result, answers=answers))


def write_report(plan: Plan) -> Iterator[str]:
    """Yields what to tell the instructor."""
    totals, struggling = [], []
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    found: dict[tuple[str, str], Misconception] = {}
    judged, pages, feedback = 0, {}, macro("marks.html", "feedback")
    questions = {name: typeset(text) for name, text in question_texts(plan).items()}
    room = PICTURE_CHARACTERS
    for marks in class_marks(plan):
        totals.append(total := marks.total)
        student, theirs = total.record.student, statuses_of(plan, marks)
        judged += bool(theirs)
        for name, status in theirs.items():
            statuses[name][status] += 1
            if (verdict := marks.result.verdicts.get(name)) and status == verdict.status == "failed":
                note_misconception(found, student, verdict)
        earned = sum(marks.scores[it].points or 0 for it in theirs if it in marks.scores)
        if not total.attention and earned < STRUGGLING * sum(plan.points[it] for it in theirs):
            struggling.append((total, next(name for name, it in theirs.items() if it != "passed")))
        room -= sum(len(marks.result.answers.get(it, "")) for it in questions)
        shown = marks if room >= 0 else without_pictures(marks)
        pages[student] = feedback(plan, shown, questions, {}, alone=False)
    most = plan.max_points
    scores = [it.points for it in totals if it.points is not None]
    bins = Counter(min(max(int(BINS * it / (most or 1)), 0), BINS - 1) for it in scores)
    common = sorted(found.values(), key=lambda it: -len(it.students))[:MOST_MISCONCEPTIONS]
    page = render(
        "report.html",
        plan=plan,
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
    write_whole(plan.root / "reports" / f"{plan.name}.html", page)
    yield from warnings_for(plan, totals)
    yield from (
        f"{len(it.students)} of {judged}: {it.title}, in {', '.join(it.exercises)}" for it in common[:3]
    )
    yield f"Wrote reports/{plan.name}.html."
