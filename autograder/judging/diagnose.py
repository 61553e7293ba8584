"""Recognising a known mistake by how it behaves, and only when the evidence singles it out."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from autograder.judging.faults import Faults, faults_of
from autograder.judging.key import Known, Sheet
from autograder.kit.compare import Close, Fault, array, close
from autograder.kit.observation import PARAMETERS, Observation

UNLIKE, SIMILAR, SAME, TELLING = range(4)
"""How alike two failures are. SIMILAR: the same kind of exception. SAME: the same symptom, which more
than one cause could have. TELLING: the same wrong numbers, which chance would not give."""


def likeness(
    sheet: Sheet, check: int, fault: Fault, seen: Observation, its: Fault, other: Observation
) -> int:
    spec = sheet.checks.all[check]
    if fault.kind != its.kind:
        return UNLIKE
    if fault.kind in ("error", "other error") and seen.error and other.error:
        if seen.error.kinds[:1] != other.error.kinds[:1]:
            return UNLIKE
        return SAME if gist(seen.error.message) == gist(other.error.message) else SIMILAR
    if fault.kind == "parameters":
        return SAME if repr_of_table(seen) == repr_of_table(other) else UNLIKE
    if spec.make is None or spec.random or fault.kind in ("no error", "device"):
        return SAME
    # A mistake's numbers can be tiny or nearly right, so they are compared as finely as the check does.
    compare = spec.judge if isinstance(spec.judge, Close) else close
    if fault.name != its.name or compare(sheet.cases[0][1], seen.values, other.values):
        return UNLIKE
    if spec.judge is not compare and fault.text:
        return SAME
    return TELLING if is_varied(other.values.get(fault.name)) else SAME


def gist(message: str) -> str:
    return re.sub(r"'\w+'", "", message)


def repr_of_table(seen: Observation) -> object:
    table = seen.values.get(PARAMETERS)
    return sorted(map(repr, table.items())) if isinstance(table, dict) else None


def is_varied(value: Any) -> bool:
    if isinstance(value, Tensor):
        numbers = array(value)
        return len(np.unique(numbers[np.isfinite(numbers)])) > 2
    return isinstance(value, float) and np.isfinite(value) and value != round(value)


def judged(sheet: Sheet, known: Known, number: int) -> Faults:
    if number not in known.faults:
        known.faults[number] = faults_of(sheet, number, known.observe(number))
    return known.faults[number]


def diagnose(
    sheet: Sheet, seen: Sequence[Observation], faults: Sequence[Faults], check: int, first: int
) -> Known | None:
    """The one known mistake that explains the failure of `check` on the case `first`."""
    scored = []
    for known in sheet.mistakes():

        def alike(number: int, index: int, known: Known = known) -> int:
            its = judged(sheet, known, number).get(index)
            fault = faults[number].get(index)
            if not (its and fault):
                return UNLIKE
            return likeness(sheet, index, fault, seen[number], its, known.observe(number))

        opening = alike(first, check)
        if opening == UNLIKE:
            continue
        its = {(n, index) for n in range(len(seen)) for index in judged(sheet, known, n)}
        yours = {(n, index) for n, found in enumerate(faults) for index in found}
        # Housekeeping depends on how an answer is spelt, so it only breaks ties, unless it is the fault.
        kinds = [spec.kind for spec in sheet.checks.all]
        if kinds[check] == "rule":
            main = {at for at in its | yours if at[1] == check}
        else:
            main = {at for at in its | yours if kinds[at[1]] != "care" or kinds[check] == "care"}
        grades = {at: alike(*at) for at in its | yours}
        agreed = sum(grades[at] > UNLIKE for at in main)
        if (its & main) - yours:
            continue  # the student passes something that this mistake would fail
        selective = len({n for n, _ in yours}) < len(seen) and any(
            not faults[n] and kinds[index] != "care" and case.args is not None and not sheet.expected[n].error
            for n, (index, case) in enumerate(sheet.cases)
        )
        if opening == TELLING or agreed == len(main) and (opening == SAME or selective):
            scored.append(((agreed - len(main), sum(it - (it == UNLIKE) for it in grades.values())), known))
    scored.sort(key=lambda pair: pair[0], reverse=True)
    if len(scored) == 1 or scored and scored[0][0] > scored[1][0]:
        return scored[0][1]
    return None
