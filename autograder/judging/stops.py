"""The message for an answer that was stopped before any check could judge it."""

from autograder.judging import errors
from autograder.judging.labels import quoted
from autograder.kit.observation import MAX_PRINTED_CHARACTERS, StopKind, Stopped

REASONS: dict[StopKind, str] = {
    "timeout": "Your code did not finish within the time limit: look for a loop that never ends",
    "memory": "Your code ran out of memory",
    "memory-growth": "Your code ran out of memory: look for a loop that never ends",
    "output": "Your code printed more than {limit:,} characters of output",
    "interrupt": "Your code was still running. You interrupted the check, and nothing is lost: "
    "look for a loop that never ends",
    "exit": "Your code exits Python",
    "no-result": "Your code exits Python (exit code {status}) before it gives a result",
    "crash": "Your code crashed the Python interpreter ({status})",
    "definition": "Your code fails as it is being defined",
}


def stop_message(stopped: Stopped) -> str:
    parts = [REASONS[stopped.kind].format(status=stopped.status, limit=MAX_PRINTED_CHARACTERS)]
    if place := stopped.place:
        parts += [f"at {quoted(place.line)}"] if place.line else []
        parts += [f"inside `{place.inside}`"] if place.inside else []
        parts += filter(None, [errors.earlier_place(place)])
    return ", ".join(parts) + "."
