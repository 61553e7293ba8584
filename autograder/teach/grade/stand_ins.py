"""Which references an answer ran beside, and what can be said of its fault without quoting what it did."""

import builtins

from autograder.judging.grader import Grader
from autograder.judging.verdict import Verdict
from autograder.reading.answers import Answer
from autograder.teach.grade.results import UNEXPLAINED, Borrowed

ENDINGS = (
    "did not finish within the time limit",
    "ran out of memory",
    "crashed the Python interpreter",
    "exits Python",
    "fails as it is being defined",
)
FAULTS = {
    "built-in": "Your code calls a built-in that is ruled out here.",
    "NaN": "Your result holds NaN.",
    "has shape": "Your result has the wrong shape.",
}
"""By a word of the verdict's cause."""
EXCEPTIONS = [it for it in dir(builtins) if it.endswith("Error")]


def fixed_cause(grader: Grader, verdict: Verdict) -> str:
    """Text of the course's own. The verdict only picks which."""
    from autograder.judging.errors import READINGS  # loads torch, after the fork server has been started

    if verdict.status == "todo":
        return "There is still a blank to fill in."
    if verdict.mistake:
        return next(
            it.message for it in grader.key.suite(verdict.exercise).mistakes() if it.id == verdict.mistake
        )
    detail = verdict.evidence.detail if verdict.evidence else ""
    causes = [text for *_, text in READINGS if text == verdict.cause]
    causes += [f"Your code {it}." for it in ENDINGS if verdict.cause.startswith(f"Your code {it}")]
    causes += [f"Your code raises `{it}`." for it in EXCEPTIONS if f"\n{it}: " in f"\n{detail}"]
    causes += [text for word, text in FAULTS.items() if word in verdict.cause]
    return causes[0] if causes else UNEXPLAINED


def own_line(answer: Answer, verdict: Verdict) -> str:
    """The line that the verdict points at, taken from the hand-in."""
    said = verdict.cause + (verdict.evidence.detail if verdict.evidence else "")
    lines = (line.strip() for _, source in (*answer.pieces, *answer.files) for line in source.splitlines())
    return next((f" Look at `{it}`." for it in lines if f": `{it}`" in said), "")


def borrowed_by(grader: Grader, name: str) -> Borrowed:
    """`Verdict.stand_ins` will not do: it leaves out an earlier answer that was deleted."""
    answer, verdict = grader.chosen[name]
    if verdict.passed or answer is None or answer.blank or answer.broken:
        return Borrowed(())
    program = grader.support([*answer.uses, *grader.key.needs(name)]).program
    references = tuple(it.name for it in program if not grader.verdict(it.name).passed)
    if not references:
        return Borrowed(())
    return Borrowed(references, fixed_cause(grader, verdict) + own_line(answer, verdict))
