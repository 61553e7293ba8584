"""Keeps .venv installed and up to date for run.py, with the standard library alone.

An environment that works is never thrown away: an install that was stopped is carried on with, and one that
fails leaves the course running on what was there.
"""

import errno
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CHECKOUT = Path(__file__).absolute().parent
VENV = CHECKOUT / ".venv"
LOCK = VENV / "install.lock"
LOCATION = VENV / "location"
SHORT_LINK = Path(
    os.path.expanduser("~"), ".gptcourse", hashlib.sha256(os.fsencode(CHECKOUT)).hexdigest()[:8]
)
"""Leads to the checkout, where that lies too deep for the paths inside torch."""
DEEPEST_FOLDER = len("Lib/site-packages/") + 156
"""The length of the longest path of a folder that is installed, from .venv on. It is one of torch's."""
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
FULL_DISK_BYTES = 10**9


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def base() -> Path:
    """The path by which the environment knows the checkout."""
    return SHORT_LINK if os.path.exists(SHORT_LINK / "installer.py") else CHECKOUT


def python() -> Path:
    return base() / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def ask(*arguments: str) -> str | None:
    """What the environment's Python prints, or None if it fails."""
    try:
        done = subprocess.run([python(), *arguments], capture_output=True, encoding="utf-8", errors="replace")
    except OSError:
        return None
    return None if done.returncode else done.stdout.strip()


def succeeds(*command: str | Path, env: dict[str, str] | None = None) -> bool:
    """Run a step in view. It inherits the lock, so that it is waited for even if this process is killed."""
    return subprocess.call(command, cwd=CHECKOUT, env=env, stdout=sys.stderr, close_fds=False) == 0


def pip_install(*arguments: str, patient: bool) -> bool:
    """Offline, pip's retries take a minute. Unlike the option, the variable reaches its builds too."""
    env = None if patient else os.environ | {"PIP_RETRIES": "1"}
    return succeeds(python(), "-m", "pip", "install", "-c", "constraints.txt", *arguments, env=env)


def site_packages() -> Path | None:
    """None if the environment's Python does not run. The folder changes if that Python is upgraded."""
    code = (
        "import os, sys, sysconfig; assert os.path.samefile(sys.prefix, sys.argv[1]); "
        "print(os.path.relpath(sysconfig.get_path('purelib'), sys.prefix))"
    )
    folder = ask("-I", "-c", code, str(VENV))
    return base() / ".venv" / folder if folder else None


def course_runs() -> bool:
    return ask("-I", "-c", "import autograder.cli, jupyterlab.labapp, matplotlib.pyplot, torch") is not None


def marker(site: Path, testing: bool) -> Path:
    """Exists once today's requirements are installed."""
    requirements = b"".join((CHECKOUT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    return site / f"installed-{hashlib.sha256(requirements).hexdigest()[:16]}{'-test' * testing}"


def is_installed(testing: bool) -> bool:
    site = site_packages()
    return site is not None and (marker(site, testing).exists() or marker(site, True).exists())


def try_to_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def only_installer() -> Iterator[None]:
    VENV.mkdir(exist_ok=True)
    with LOCK.open("ab") as file:
        os.set_inheritable(file.fileno(), True)
        if not try_to_lock(file.fileno()):
            say("Another run.py is installing the course. Waiting for it to finish.")
            while not try_to_lock(file.fileno()):
                time.sleep(0.5)
        yield


def forget_half_installed(site: Path) -> None:
    """pip takes a package for installed once it has metadata, but writes INSTALLER only when it is whole."""
    for metadata in site.glob("*.dist-info"):
        if not (metadata / "INSTALLER").exists():
            shutil.rmtree(metadata)


def environment() -> Path:
    """The site-packages of an environment that pip can carry on in, made afresh if there is none."""
    if site := site_packages():
        forget_half_installed(site)
        if any(site.glob("pip-*.dist-info")) or course_runs():
            return site
    remains = [it for it in (base() / ".venv").iterdir() if it.name != LOCK.name]
    if remains and VENV.is_symlink():
        sys.exit(f".venv links to {VENV.resolve()}, where pip does not run. Remove the link, or empty that.")
    for path in remains:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    if not (succeeds(sys.executable, "-m", "venv", base() / ".venv") and (site := site_packages())):
        sys.exit("Could not make .venv. On Debian or Ubuntu, install the package python3-venv first.")
    return site


def has_pinned_torch(site: Path) -> bool:
    pins = (CHECKOUT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return any(any(site.glob(f"{it.replace('==', '-')}[+.]*")) for it in pins if it.startswith("torch=="))


def prefer_cpu_torch() -> None:
    """On Linux, PyPI's torch brings CUDA. A pip that has been told where to look is left to look there."""
    if re.search(r"\.((extra-)?index-url|find-links|no-index)=", ask("-m", "pip", "config", "list") or ""):
        say("Unless pip's settings lead to torch's CPU build, it takes the CUDA one: about 3 GB more.")
    elif shutil.which("nvidia-smi"):
        say("There is an NVIDIA GPU, so torch comes with CUDA: about 3 GB more.")
    elif not pip_install("--no-deps", "--index-url", CPU_TORCH_INDEX, "torch", patient=False):
        say("Could not get torch's CPU build, so trying the CUDA one: about 3 GB more.")


def link_checkout(site: Path) -> None:
    """pip's link is an absolute path, which breaks if the folder moves or the locale cannot spell it."""
    for link in site.glob("*gpt_course.pth"):
        link.write_text(os.path.relpath(base(), site) + "\n", encoding="ascii")


def deep_paths_fit() -> bool:
    """Windows allows 259 characters unless it has been set otherwise. Trying is the sure way to know."""
    folder = base() / ".venv" / ("x" * DEEPEST_FOLDER)
    try:
        folder.mkdir(exist_ok=True)
        (folder / "LICENSE.txt").touch()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG):  # Windows reports the first
            raise
        return False
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return True


def shorten_paths() -> None:
    """Install through a short link to the checkout. On Windows it is a junction, which anyone may make."""
    with suppress(OSError):
        SHORT_LINK.parent.mkdir(exist_ok=True)
        if sys.platform == "win32":
            import _winapi

            _winapi.CreateJunction(str(CHECKOUT), str(SHORT_LINK))
        else:
            SHORT_LINK.symlink_to(CHECKOUT)
    if deep_paths_fit():
        say(f"This folder's path is too long for PyTorch's files, so they are reached through {SHORT_LINK}.")
    elif not course_runs():
        sys.exit(
            f"This folder's path has {len(str(CHECKOUT))} characters, which leaves too few for the files of "
            "PyTorch, so nothing was downloaded. Move the folder to a short path, such as C:\\gpt-course, "
            "or turn on long paths in Windows, and run this again."
        )


def likely_cause() -> str:
    """Why pip failed, as far as that can be found out."""
    system, _, _ = platform.mac_ver()
    old_mac = system and (platform.machine() != "arm64" or int(system.split(".")[0]) < 14)
    if old_mac or sysconfig.get_platform() in ("win32", "win-arm64"):
        return "PyTorch needs Linux, 64-bit Python on x86-64 Windows, or macOS 14 or later on Apple silicon."
    if (free := shutil.disk_usage(VENV).free) < FULL_DISK_BYTES:
        return f"The disk has only {free // 10**6:,} MB free. Make room, and run this again."
    if ask("-m", "pip", "index", "versions", "--retries=0", "pip") is None:
        return "pip cannot reach its packages. Check the network and pip's settings, and run this again."
    return "Put that right, and run this again."


def install(testing: bool) -> None:
    if not deep_paths_fit():
        shorten_paths()
    say("Installing into .venv. The first time, this downloads about 350 MB and takes a few minutes.")
    site = environment()
    if sys.platform == "linux" and not has_pinned_torch(site):
        prefer_cpu_torch()
    earlier = list(site.glob("installed-*"))
    if pip_install("-e", ".[test]" if testing else ".", patient=not earlier):
        link_checkout(site)
        for old in earlier:
            old.unlink()
        marker(site, testing).touch()
    elif not testing and course_runs():
        say("Could not update the packages, as pip says above. Going on with those that are installed.")
    else:
        sys.exit(f"The installation failed, as pip says above. {likely_cause()}")


def mention_a_move() -> None:
    """The environment's own commands hold its path, so they do not survive a move as run.py does."""
    here = os.fsencode(CHECKOUT.resolve())
    if LOCATION.exists():
        if LOCATION.read_bytes() == here:
            return
        say("This folder has moved. run.py still works; to activate .venv, delete it and run this again.")
    LOCATION.write_bytes(here)


def prepare(testing: bool) -> None:
    """Return once the course can run, with what its tests need too if `testing`."""
    if not is_installed(testing):
        with only_installer():
            if not is_installed(testing):
                install(testing)
    mention_a_move()
