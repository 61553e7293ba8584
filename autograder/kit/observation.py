"""What running an answer on a case leaves behind: plain data only."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from autograder.kit.case import Values
from autograder.reading.needs import Need

PARAMETERS = "parameters"
"""The value that maps each parameter's name (tied ones joined by " = ") to its shape."""
DEFAULT = "default of "
"""Starts the name of an effect that holds the default of a number which the case left out."""
MAX_ITEMS = 2_000_000
DTYPES = {
    str(dtype): dtype
    for dtype in (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
    + (torch.float16, torch.bfloat16, torch.float32, torch.float64)
}


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not plain data."""

    kind: str


@dataclass(frozen=True)
class Failure:
    """An exception, seen from the student's own line."""

    kinds: list[str]
    """Its class and base classes."""
    message: str
    line: str = ""
    shapes: dict[str, list[int]] = field(default_factory=dict)
    """The tensors that the line names."""
    inside: str = ""
    """The earlier exercise in which it was raised, if any."""
    inside_line: str = ""
    """The notebook and line there, if that answer is the student's own."""


@dataclass(frozen=True)
class Observation:
    values: Values = field(default_factory=dict)
    error: Failure | None = None
    effects: dict[str, str] = field(default_factory=dict)
    """What was noticed on the way: "used", "changed", "grad mode", "device", "nan", "printed", defaults."""
    needs: list[Need] = field(default_factory=list)
    """On an answer's first case: what it asked for on any of them that grading cannot give."""


@dataclass(frozen=True)
class Stopped:
    """The answer could not be observed at all: it looped, exited, crashed or failed to load."""

    reason: str
    error: Failure | None = None
    needs: list[Need] = field(default_factory=list)


def plain(value: Any, depth: int = 0) -> Any:
    """A copy of `value` that shares nothing with the student's objects."""
    if isinstance(value, Tensor):
        if value.is_meta or value.layout != torch.strided or str(value.dtype) not in DTYPES:
            return Opaque(f"{value.layout} {value.dtype} tensor on {value.device}")
        if value.numel() > MAX_ITEMS:
            return Opaque(f"tensor of shape {tuple(value.shape)}")
        return value.detach().to("cpu", copy=True, memory_format=torch.contiguous_format).as_subclass(Tensor)
    if value is None or isinstance(value, bool):
        return value
    for kind in (int, float, str, bytes):
        if isinstance(value, kind):
            return kind(value)  # type: ignore[arg-type]
    if depth < 20 and isinstance(value, dict | list | tuple) and len(value) <= MAX_ITEMS:
        if isinstance(value, dict):
            return {plain(key, depth + 1): plain(item, depth + 1) for key, item in value.items()}
        items = [plain(item, depth + 1) for item in value]
        return items if isinstance(value, list) else tuple(items)
    package = type(value).__module__.partition(".")[0]
    return Opaque(f"{package}.{type(value).__name__}" if package == "numpy" else type(value).__name__)
