"""The words that messages use for recorded values and for the student's lines."""

from autograder.kit.observation import FROZEN, GRADIENT, REQUIRES_GRAD, RESULT_COUNT, Line

LABELS = {REQUIRES_GRAD: "tracked by autograd", RESULT_COUNT: "returned"}


def label(key: str) -> str:
    """The name to show for a value or a parameter."""
    if key.startswith(GRADIENT):
        return f"gradient of {key.removeprefix(GRADIENT)}"
    if key.endswith(FROZEN):
        return f"{key.removesuffix(FROZEN)} (frozen)"
    return LABELS.get(key, key)


def quoted(line: Line) -> str:
    """A line as "line 3: `return x`"."""
    if not line.number:
        return "the PyTorch class or function that it is built on"
    place = f"line {line.number} of {line.file}" if line.file else f"line {line.number}"
    return f"{place}: `{line.text}`" if line.text else place
