"""Importing a student's own Python files from memory, apart from any other answer's."""

import builtins
import io
import linecache
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import InspectLoader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import IO, Any

from autograder.reading.answers import NEVER_OWN
from autograder.reading.own_files import module_names


class OwnModules(MetaPathFinder, InspectLoader):
    """Two assignments may each have a `helpers.py`, so these are in `sys.modules` only while in use."""

    def __init__(self, files: Sequence[tuple[str, str]]) -> None:
        self.files = dict(files)
        self.names = {name for path in self.files for name in module_names(path)} - NEVER_OWN
        self.names -= (
            set() if "solutions.py" in self.files else {"solutions"}
        )  # a folder of that name is ours
        self.modules: dict[str, ModuleType] = {}
        self.builtins = vars(builtins) | {"__import__": self.import_for_answer, "open": self.open_for_answer}

    def import_for_answer(self, *args: Any, **kwargs: Any) -> ModuleType:
        with self.in_use():
            return __import__(*args, **kwargs)

    def open_for_answer(self, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
        """`%run` and `exec` read a file's text instead of importing it."""
        source = self.files.get(str(file).removeprefix("./")) if mode in ("r", "rt") else None
        return open(file, mode, *args, **kwargs) if source is None else io.StringIO(source)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        if not self.files or self in sys.meta_path:
            yield
            return
        others = self.take_out()
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self.modules = self.take_out()
            sys.modules.update(others)

    def take_out(self) -> dict[str, ModuleType]:
        """Remove from `sys.modules` whatever has one of these files' names and is no installed package."""
        named = [it for it in list(sys.modules) if it.partition(".")[0] in self.names]
        installed = {it for it in named if "-packages" in str(getattr(sys.modules[it], "__path__", ""))}
        return {it: sys.modules.pop(it) for it in named if it.partition(".")[0] not in installed}

    def path_of(self, name: str) -> str:
        """A module's file, or the folder of a package without `__init__.py`, ending in a slash.

        A file in a subfolder is found too, if nothing installed has its name: `sys.path` may have led there.
        """
        stem, top = name.replace(".", "/"), name.partition(".")[0]
        if top not in self.names:
            return ""
        wanted = [f"{stem}/__init__.py", f"{stem}.py"]
        beside = [it for it in wanted if it in self.files]
        if beside or PathFinder.find_spec(top):
            return next(iter(beside), "")
        deeper = [path for it in wanted for path in self.files if path.endswith(f"/{it}")]
        return next(iter(deeper), f"{stem}/" * any(f"/{stem}/" in f"/{path}" for path in self.files))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        found = self.path_of(name)
        return ModuleSpec(name, self, origin=found, is_package=self.is_package(name)) if found else None

    def is_package(self, name: str) -> bool:
        return self.path_of(name).endswith(("/", "/__init__.py"))

    def get_source(self, name: str) -> str:
        return self.files.get(self.path_of(name), "")

    def get_code(self, name: str) -> CodeType:
        source = self.get_source(name)
        return compile(source, quotable(self.path_of(name), source), "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__builtins__=self.builtins, __file__=self.path_of(module.__name__))
        exec(self.get_code(module.__name__), vars(module))


def quotable(name: str, text: str) -> str:
    """A file name under which tracebacks can quote this text. Spaces at its end keep versions apart."""
    lines = text.splitlines(keepends=True)
    while name in linecache.cache and linecache.getlines(name) != lines:
        name += " "
    linecache.cache[name] = (len(text), None, lines, name)
    return name
