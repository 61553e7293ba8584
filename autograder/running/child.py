"""The child process's side: read a job, observe the answer, send back plain data."""

import gc
import os
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import IO, Any

from autograder.kit.case import Case
from autograder.kit.observation import Observation, Stopped
from autograder.kit.spec import load_checks
from autograder.reading.answers import Answer
from autograder.running import wire
from autograder.running.observe import Halt, Printed, observe_student, stopped
from autograder.running.program import Locator, define, define_all


def observe_job(job: dict[str, Any]) -> list[Observation] | Stopped:
    *earlier, answer = [Answer(name, pieces) for name, pieces in job["program"]]
    checks = load_checks(Path(job["checks_file"]), answer.name)
    cases = [(index, Case(**case)) for index, case in wire.loads(job["cases"])]
    if job["folder"]:
        sys.path.append(job["folder"])
    namespace: dict[str, Any] = {}
    locator = Locator(namespace, [it.name for it in earlier])
    try:
        with redirect_stdout(Printed()), redirect_stderr(Printed()):
            scope = define_all(earlier)
            scope[answer.name] = define(answer, scope, namespace)
    except (Halt, SystemExit) as error:
        return stopped(error, locator)
    except Exception as error:
        return Stopped("Your code fails as it is being defined.", locator.failure(error))
    return observe_student(checks, cases, scope, locator)


def out_of_time(number: int, frame: object) -> None:
    raise Halt("did not finish within the time limit: look for a loop that never ends")


def serve(reader: IO[bytes], writer: IO[bytes], once: bool) -> None:
    sys.modules["solutions"] = None  # type: ignore[assignment]
    signal.signal(signal.SIGTERM, out_of_time)
    wire.send(writer, b"ready")
    while request := wire.receive(reader):
        outcome = observe_job(wire.loads(request))
        wire.send(writer, wire.dumps(outcome))
        if once or isinstance(outcome, Stopped):
            return


def silence() -> None:
    """Point the standard streams at nothing, so that `input()` fails and C code cannot flood a terminal."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    os.close(nothing)


def main() -> None:
    """Where there is no fork: serve jobs over the standard streams until one goes badly."""
    gc.enable()
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence()
    serve(reader, writer, once=False)
    os._exit(0)
