"""Turning answers' source into objects, and finding the student's line in a traceback."""

import __future__

import builtins
import linecache
import re
import sys
import traceback
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from torch import Tensor

from autograder.kit.observation import Failure
from autograder.reading.answers import PRELUDE, Answer

BASE: dict[str, Any] = {"__name__": "__main__", "__builtins__": builtins}
exec(PRELUDE, BASE)


@lru_cache(maxsize=4096)
def compiled(line: int, source: str, flags: int) -> CodeType:
    text = "\n" * (line - 1) + source + "\n"
    filename = f"<answer {hash(text)}>.py"
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    return compile(text, filename, "exec", flags, dont_inherit=True)


def define(answer: Answer, earlier: Mapping[str, Any], namespace: dict[str, Any] | None = None) -> Any:
    """Run an answer's pieces in a namespace of its own, and return what they define."""
    namespace = {} if namespace is None else namespace
    namespace.update(BASE | dict(earlier))
    lazy = any(source.startswith("from __future__") for _, source in answer.pieces)
    for line, source in answer.pieces:
        exec(compiled(line, source, __future__.annotations.compiler_flag * lazy), namespace)
    return namespace[answer.name]


def define_all(answers: Sequence[Answer]) -> dict[str, Any]:
    """Define the answers in order, each seeing those before it."""
    objects: dict[str, Any] = {}
    for answer in answers:
        objects[answer.name] = define(answer, objects)
    return objects


class Locator:
    """Finds the innermost line of an answer, leaving out the grader, torch and earlier exercises."""

    def __init__(self, namespace: dict[str, Any], earlier: Iterable[str]) -> None:
        self.namespace, self.earlier = namespace, set(earlier)

    def find(self, frames: Iterable[tuple[FrameType, int]]) -> tuple[FrameType | None, str, str]:
        """From frames in call order: the frame, its line as text, and the earlier exercise that it called."""
        found, text, inside = None, "", ""
        for frame, line in frames:
            owner = frame.f_code.co_qualname.partition(".")[0]
            if owner in self.earlier and frame.f_globals.get("__name__") == "__main__":
                inside = inside or owner
            elif frame.f_globals is self.namespace and (found or frame.f_code.co_name != "<module>"):
                if not inside or not found:
                    found, inside = frame, ""
                    text = quoted(frame, line)
        return found, text, inside

    def here(self) -> str:
        """The student's line that is running now."""
        return self.find(reversed(list(traceback.walk_stack(sys._getframe()))))[1]

    def failure(self, error: BaseException) -> Failure:
        frames = list(traceback.walk_tb(error.__traceback__))
        frame, line, inside = self.find(frames)
        for module, number in frames if frame is None else ():
            if module.f_globals is self.namespace:
                line = quoted(module, number)
        shapes = {}
        for name in re.findall(r"[A-Za-z_][\w.]*", line.partition("`")[2]) if frame else ():
            label, value = named_tensor(name, frame.f_locals if frame else {})
            if value is not None:
                shapes[label] = list(value.shape)
        kinds = [kind.__name__ for kind in type(error).__mro__[:-1]]
        return Failure(kinds, str(error)[:600], line, shapes, inside)


def quoted(frame: FrameType, line: int) -> str:
    text = linecache.getline(frame.f_code.co_filename, line).strip()[:200]
    return f"line {line}: `{text}`" if text else f"line {line}"


def named_tensor(dotted: str, variables: Mapping[str, Any]) -> tuple[str, Tensor | None]:
    """The first tensor along a dotted name such as `self.mask.shape`."""
    parts = dotted.split(".")
    value = variables.get(parts[0])
    for length in range(1, len(parts) + 1):
        if isinstance(value, Tensor):
            return ".".join(parts[:length]), value
        try:
            value = getattr(value, parts[length])
        except Exception:  # the end of the name, or a property of the student's that fails
            break
    return dotted, None
