"""Observing an answer on its cases, and leaving the process as it was found."""

import io
import random
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from autograder.kit.case import Case
from autograder.kit.compare import array, exact
from autograder.kit.observation import Observation, Stopped, plain
from autograder.kit.spec import Checks
from autograder.kit.trial import Probe, Trial
from autograder.kit.watch import FindNan, Forbid, SecondDevice, tensors_in
from autograder.running.program import Locator

SHOWN_CHARACTERS = 600
MAX_PRINTED_CHARACTERS = 50_000_000
GLOBAL_STATE = threading.RLock()


class Halt(BaseException):
    """Ends an answer for good. Its text says why, after "Your code"."""


class Printed(io.TextIOBase):
    """Keeps the start of what an answer prints on a case, and stops a flood."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.start, self.total = "", 0

    def write(self, text: str) -> int:
        self.total += len(text)
        self.start += text[: SHOWN_CHARACTERS - len(self.start)]
        if self.total > MAX_PRINTED_CHARACTERS:
            raise Halt(f"printed more than {MAX_PRINTED_CHARACTERS:,} characters of output")
        return len(text)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Fixed global settings inside, and the caller's own again afterwards."""
    with GLOBAL_STATE, warnings.catch_warnings(action="ignore"), torch.inference_mode(False):
        states = torch.get_rng_state(), random.getstate(), np.random.get_state()
        threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
        try:
            torch.set_num_threads(1)
            torch.set_default_dtype(torch.float32)
            yield
        finally:
            torch.set_rng_state(states[0])
            random.setstate(states[1])
            np.random.set_state(states[2])
            torch.set_num_threads(threads)
            torch.set_default_dtype(dtype)


def observe(
    checks: Checks,
    probe: Probe,
    case: Case,
    scope: Mapping[str, Any],
    locator: Locator,
    find_nan: bool = False,
) -> Observation:
    """One case. Call it inside `undisturbed`."""
    watchers: list[TorchFunctionMode] = []
    trial = Trial(scope[checks.name], scope, case, checks.outputs, watchers)
    effects = trial.effects

    def note(effect: str, text: str = "") -> None:
        if effect not in effects:
            line = locator.here() or "the PyTorch class or function that it is built on"
            effects[effect] = f"{text} in {line}" if text else line

    if checks.without:
        watchers.append(Forbid(checks.without, lambda name: note("used", f"`{checks.without[name]}`")))
    if case.variant == "device":
        watchers.append(
            SecondDevice(lambda name: note("device"), [*scope.values(), *locator.namespace.values()])
        )
    if find_nan:
        watchers.append(FindNan(lambda text: note("nan", text)))
    before = plain(trial.args)
    torch.default_generator.manual_seed(case.seed)
    random.seed(case.seed)
    np.random.seed(case.seed % 2**32)
    error = None
    with torch.set_grad_enabled(case.grad):
        try:
            probe(trial)
        except Exception as raised:
            if isinstance(raised, MemoryError) or "can't allocate memory" in str(raised):
                raise Halt("ran out of memory").with_traceback(raised.__traceback__) from None
            error = locator.failure(raised)
        if torch.is_grad_enabled() != case.grad and not error:
            effects["grad mode"] = "off" if case.grad else "on"
    for name, value in before.items():
        if exact.difference(plain(trial.args[name]), value):
            effects.setdefault("changed", name)
    return Observation(trial.values, error, effects)


def observe_student(
    checks: Checks, cases: Sequence[tuple[int, Case]], scope: Mapping[str, Any], locator: Locator
) -> list[Observation] | Stopped:
    """Every case, with what the answer prints and, where it returns NaN, the line at which that starts."""
    observations = []
    printed = Printed()
    try:
        with undisturbed(), redirect_stdout(printed), redirect_stderr(printed):
            for index, case in cases:
                printed.start = ""
                probe = checks.all[index].probe
                seen = observe(checks, probe, case, scope, locator)
                if printed.start:
                    seen.effects["printed"] = printed.start
                if any(not (array(it) < np.inf).all() for it in tensors_in(seen.values)):
                    again = observe(checks, probe, case, scope, locator, find_nan=True)
                    seen.effects["nan"] = again.effects.get("nan", "")
                observations.append(seen)
    except (Halt, SystemExit) as error:
        return stopped(error, locator)
    return observations


def stopped(error: BaseException, locator: Locator) -> Stopped:
    failure = locator.failure(error)
    reason = str(error) if isinstance(error, Halt) else "exits Python"
    places = [f"at {failure.line}"] * bool(failure.line) + [f"inside `{failure.inside}`"] * bool(
        failure.inside
    )
    return Stopped(", ".join([f"Your code {reason}", *places, *filter(None, [failure.inside_line])]) + ".")
