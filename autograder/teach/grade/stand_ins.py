"""Which references an answer ran beside, and what can be said of its fault without quoting what it did."""

from autograder.judging.grader import Grader
from autograder.judging.verdict import Verdict
from autograder.reading.answers import Answer
from autograder.teach.grade.results import UNEXPLAINED, StandIns

FIXED_CAUSES = {
    "timeout": "Your code did not finish within the time limit.",
    "memory": "Your code ran out of memory.",
    "crash": "Your code crashed the Python interpreter.",
    "exit": "Your code exits Python.",
    "no-result": "Your code exits Python.",
    "definition": "Your code fails as it is being defined.",
    "built-in": "Your code calls a built-in that is ruled out here.",
    "nan": "Your result holds NaN.",
    "shape": "Your result has the wrong shape.",
}
"""What to say for a `Verdict.symptom` that is no exception."""


def fixed_cause(grader: Grader, verdict: Verdict) -> str:
    """A text of the course's own. The verdict only picks which."""
    from autograder.judging import errors  # loads torch, after the fork server has been started

    if verdict.status == "todo":
        return "There is still a blank to fill in."
    if verdict.mistake:
        return next(
            it.message for it in grader.key.suite(verdict.exercise).mistakes() if it.id == verdict.mistake
        )
    causes = FIXED_CAUSES | {it.symptom: it.text for it in errors.KNOWN_ERRORS if it.symptom}
    causes |= {it: f"Your code raises `{it}`." for it in errors.BUILT_IN_ERRORS}
    return causes.get(verdict.symptom, UNEXPLAINED)


def own_line(answer: Answer, verdict: Verdict) -> str:
    """A pointer to the verdict's line, if the hand-in really has that line."""
    lines = {line.strip() for _, source in (*answer.pieces, *answer.files) for line in source.splitlines()}
    return f" Look at `{verdict.line}`." if verdict.line and verdict.line in lines else ""


def stand_ins_of(grader: Grader, name: str) -> StandIns:
    """`Verdict.stand_ins` will not do: it leaves out an earlier answer that was deleted."""
    answer, verdict = grader.chosen[name]
    if verdict.passed or answer is None or answer.blank or answer.broken:
        return StandIns(())
    program = grader.support([*answer.uses, *grader.key.needs(name)]).program
    references = tuple(it.name for it in program if not grader.verdict(it.name).passed)
    if not references:
        return StandIns(())
    return StandIns(references, fixed_cause(grader, verdict) + own_line(answer, verdict))
