"""Reading a child's reply, which is not trusted: the student's code could have written it."""

import signal

from pydantic import TypeAdapter

from autograder.kit.observation import Observation, Stopped
from autograder.running import wire
from autograder.running.job import Job

OUTCOME: TypeAdapter[list[Observation] | Stopped] = TypeAdapter(list[Observation] | Stopped)


def read_reply(job: Job, reply: bytes, code: int, late: bool) -> list[Observation] | Stopped:
    try:
        outcome = OUTCOME.validate_python(wire.loads(reply))
        if isinstance(outcome, Stopped) or len(outcome) == len(job.cases):
            return outcome
    except Exception:  # no reply, or bytes of any kind
        pass
    if late or -code == getattr(signal, "SIGXCPU", None):
        return Stopped("Your code did not finish within the time limit: look for a loop that never ends.")
    if code < 0:
        return Stopped(f"Your code crashed the Python interpreter ({signal.strsignal(-code)}).")
    return Stopped(f"Your code exits Python (exit code {code}) before it gives a result.")
