"""Judging one observation: which checks it breaks."""

from typing import TypeGuard

import numpy as np
from torch import Tensor

from autograder.judging.key import Suite
from autograder.kit.compare import Fault, form_fault
from autograder.kit.observation import PARAMETERS, Observation

Faults = dict[int, Fault]
"""By the index of the check."""


def faults_of(suite: Suite, number: int, seen: Observation) -> Faults:
    index = suite.cases[number][0]
    faults = {}
    if fault := main_fault(suite, number, seen):
        faults[index] = fault
    if seen.effects:
        for other, check in enumerate(suite.checks.all):
            if check.make is None and (
                fault := rule_fault(seen) if check.kind == "rule" else side_effect(seen)
            ):
                faults[other] = fault
    return faults


def main_fault(suite: Suite, number: int, seen: Observation) -> Fault | None:
    index, case = suite.cases[number]
    expected = suite.expected[number]
    if PARAMETERS in seen.values and PARAMETERS in expected.values:
        table = seen.values[PARAMETERS]
        if not is_table(table) or table != expected.values[PARAMETERS]:
            return Fault("parameters", name=PARAMETERS)
    if expected.error:
        wanted = expected.error.kinds[0]
        if not seen.error:
            return Fault("no error", f"This call should raise `{wanted}`, and yours goes ahead without one.")
        return None if wanted in seen.error.kinds else Fault("other error")
    if seen.error:
        return Fault("error")
    for name, value in expected.values.items():
        if name in seen.values and (form := form_fault(seen.values[name], value)) in ("type", "shape"):
            return Fault(form, name=name)
    try:
        with np.errstate(all="ignore"):
            fault = suite.checks.all[index].judge(case, seen.values, expected.values)
    except (TypeError, ValueError, LookupError, RuntimeError, AttributeError, ArithmeticError):
        fault = Fault("form", "Your result does not have the form that the exercise states.")
    return fault or dtype_fault(seen, expected) or device_fault(seen)


def is_table(value: object) -> TypeGuard[dict[str, list[int]]]:
    return isinstance(value, dict) and all(
        isinstance(name, str) and isinstance(shape, list) and all(isinstance(n, int) for n in shape)
        for name, shape in value.items()
    )


def dtype_fault(seen: Observation, expected: Observation) -> Fault | None:
    for name, value in expected.values.items():
        if isinstance(value, Tensor) and form_fault(seen.values.get(name), value) == "dtype":
            return Fault("dtype", name=name)
    return None


def device_fault(seen: Observation) -> Fault | None:
    if "device" not in seen.effects:
        return None
    line = seen.effects["device"]
    what = (
        f"a tensor on the CPU would meet one on the GPU in {line}" if line else "the result stays on the CPU"
    )
    return Fault(
        "device",
        f"This works on a CPU, but on a GPU {what}. A new tensor is made on the CPU unless it is told "
        "otherwise, and a module takes only its parameters and buffers along when it moves.",
    )


def rule_fault(seen: Observation) -> Fault | None:
    if "used" not in seen.effects:
        return None
    used = seen.effects["used"]
    return Fault(
        "built-in " + used.partition(" in ")[0],
        f"Your code calls {used}. That built-in would do this exercise for you, so it is ruled out here.",
    )


def side_effect(seen: Observation) -> Fault | None:
    if name := seen.effects.get("changed"):
        return Fault(
            f"changes {name}",
            f"Your code changes its argument `{name}`, "
            "so the caller's data is different afterwards. Look for "
            "an in-place step: `+=`, `/=`, an assignment to a slice, "
            "a tensor method that ends in `_`, or a list's `pop`, `append` or `sort`.",
        )
    if mode := seen.effects.get("grad mode"):
        return Fault(
            f"gradients left {mode}",
            f"Your code leaves gradient tracking switched {mode} for everything that runs after it. "
            "Put the global gradient mode back as you found it.",
        )
    return None
