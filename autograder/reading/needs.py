"""Something that an answer needs and grading cannot give."""

import ast
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from autograder.reading.answers import NEVER_OWN, Answer
from autograder.reading.own_files import module_names
from autograder.reading.statements import statements_in

NeedKind = Literal["package", "read", "write", "network", "process", "thread", "system"]


@dataclass(frozen=True)
class Need:
    kind: NeedKind
    name: str = ""
    """The package or the path."""


@cache
def installed_packages() -> tuple[str, ...]:
    """What a confined answer can import on this machine, besides Python's own library."""
    torch = find_spec("torch")
    folders = {Path(it) for it in sys.path if it.endswith("-packages")}
    folders |= {Path(torch.origin).parents[1]} if torch and torch.origin else set()
    names = {name.partition(".")[0] for folder in folders if folder.is_dir() for name in os.listdir(folder)}
    return tuple(sorted(it for it in names - {"solutions"} if it.isidentifier()))


def missing_packages(answer: Answer, packages: Collection[str]) -> list[Need]:
    """What the answer and its own files import that is neither among `packages` nor one of those files."""
    names = {name for _, source in answer.files for it in statements_in(source) for name in it.imports}
    own = {name for path, _ in answer.files for name in module_names(path)}
    others = names.union(answer.imports) - own - NEVER_OWN - {"solutions"}
    return [Need("package", name) for name in sorted(others.difference(packages))]


def files_read_on_definition(answer: Answer, folder: Path) -> list[Need]:
    """The files that its top-level statements name. In a kernel those have run already, unwatched."""
    statements = [it for _, source in (*answer.pieces, *answer.files) for it in statements_in(source)]
    nodes = [node for it in statements if not it.is_definition for node in ast.walk(it.node)]
    names = [it.value for it in nodes if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    return [
        Need("read", name)
        for name in dict.fromkeys(names)
        if os.path.isfile(folder / name) and name[-3:] != ".py"
    ]
