"""The libraries that a confined child may read. `solutions` is never among them."""

import mimetypes
import os
import shutil
import site
import sys
import sysconfig
import zoneinfo
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from autograder.common.layout import DATA, LABKIT, PACKAGE

COURSE_FOLDERS = (LABKIT, DATA, PACKAGE / "common", PACKAGE / "kit", PACKAGE / "checks")
LEFT_OUT = ("solutions", "gpt_trainer", "autograder", "lessons", "site-packages", "dist-packages", "test")


def package_folders() -> set[Path]:
    """The folders that Python's own modules and the installed packages lie in."""
    torch = find_spec("torch")
    assert torch and torch.origin
    sites = [Path(it) for it in (*site.getsitepackages(), site.getusersitepackages()) if it in sys.path]
    return {
        it
        for it in (Path(sysconfig.get_path("stdlib")), Path(torch.origin).parents[1], *sites)
        if it.is_dir()
    }


def package_paths() -> list[Path]:
    """What lies in those folders, less the course's own secrets, and the course's public code."""
    paths = {it for folder in package_folders() for it in folder.iterdir() if it.name not in LEFT_OUT}
    paths |= {*COURSE_FOLDERS, *(Path(it) for it in sys.path if Path(it).name == "lib-dynload")}
    return sorted(it for it in paths if it.exists() and it.suffix != ".pth")


def prepare() -> None:
    """Spare children the system files and calls that libraries would otherwise reach for, and fail on."""
    for name in ("_bz2", "_hashlib", "_lzma", "_sqlite3", "_ssl", "_uuid", "pyexpat", "zlib"):
        with suppress(ImportError):
            import_module(name)  # loads the shared library behind it, wherever this system keeps that
    shutil.copymode = shutil.copystat = lambda *paths, **options: None  # no child may set modes or times
    mimetypes.knownfiles = []
    zoneinfo.reset_tzpath([])  # time zones then come from the tzdata package
    os.environ["USER"] = "student"
    os.environ["HF_XET_LOG_DEST"] = f"{os.devnull}/log"  # with a log that opens, its import starts a thread
