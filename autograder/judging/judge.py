"""From an answer's observations to its verdict."""

from collections.abc import Sequence

import numpy as np

from autograder.judging import errors
from autograder.judging.diagnose import Symptoms
from autograder.judging.explain import explain
from autograder.judging.faults import faults_of
from autograder.judging.key import Suite
from autograder.judging.verdict import Evidence, Result, Verdict
from autograder.kit.observation import Failure, Observation, Stopped


def is_blank(error: Failure | None) -> bool:
    return error is not None and "NotImplementedError" in error.kinds and "`raise " in error.line


def judge(suite: Suite, seen: Sequence[Observation] | Stopped, max_points: float) -> Verdict:
    name, checks = suite.checks.name, suite.checks.all
    if isinstance(seen, Stopped):
        if not seen.error:
            return Verdict(name, "failed", max_points, seen.reason, kind=seen.reason.partition(", at ")[0])
        kind, meaning = errors.retell(seen.error, None)
        evidence = Evidence("", "", detail=errors.detail(seen.error, None))
        return Verdict(name, "failed", max_points, f"{seen.reason} {meaning}", kind=kind, evidence=evidence)

    faults = [faults_of(suite, number, it) for number, it in enumerate(seen)]
    first: dict[int, int] = {}
    for number, found in enumerate(faults):
        for check in found:
            first.setdefault(check, number)
    # Edges and housekeeping count only once the idea is there, and nothing counts against a rule.
    earning = any(it.kind == "idea" and index not in first for index, it in enumerate(checks))
    earning &= not any(checks[index].kind == "rule" for index in first)
    if not earning and (blank := next((it.error for it in seen if is_blank(it.error)), None)):
        return Verdict(name, "todo", max_points, f"There is still a blank to fill in, at {blank.line}.")

    with np.errstate(all="ignore"):
        told = {i: explain(suite, n, i, faults[n][i], seen[n]) for i, n in first.items()}
    results = tuple(
        Result(
            check.claim,
            index not in first,
            share * max_points * (earning and index not in first),
            share * max_points,
            told[index][0][1] if index in told else "",
        )
        for index, (check, share) in enumerate(zip(checks, suite.checks.shares))
    )
    if not first:
        return Verdict(name, "passed", max_points, results=results)
    check = min(first)
    (kind, cause), evidence = told[check]
    if known := Symptoms(suite, seen, faults).diagnose(first[check], check):
        general = f" {cause}" if checks[check].kind == "rule" or kind == "device" else ""
        return Verdict(name, "failed", max_points, known.message + general, known.id, kind, results, evidence)
    return Verdict(name, "failed", max_points, cause, None, kind, results, evidence)
