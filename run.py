"""Sets the course up in .venv and starts it.

python3 run.py             opens the lessons in JupyterLab
python3 run.py test        runs the tests; further arguments go to pytest
python3 run.py ANYTHING    goes to gptcourse
"""

# Nothing here may be a syntax error in an old Python 3, which has to get as far as the version check.
import hashlib
import os
import shutil
import signal
import subprocess
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
VENV = os.path.join(HERE, ".venv")
PYTHON = (
    os.path.join(VENV, "Scripts", "python.exe") if os.name == "nt" else os.path.join(VENV, "bin", "python")
)


def works(*arguments: str) -> bool:
    """Whether the environment's Python runs with these arguments."""
    try:
        return (
            subprocess.call([PYTHON, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0
        )
    except OSError:
        return False


def recipe() -> str:
    """Changes when the requirements do, or when the folder has moved."""
    digest = hashlib.sha256(os.fsencode(HERE))
    for name in ("pyproject.toml", "constraints.txt"):
        with open(os.path.join(HERE, name), "rb") as file:
            digest.update(file.read())
    return digest.hexdigest()[:16]


def install(extras: str) -> None:
    """The marker is written last, and removed first, so an interrupted install is made again."""
    marker = os.path.join(VENV, "installed-" + recipe())
    if os.path.exists(PYTHON) and (os.path.exists(marker + extras) or os.path.exists(marker + "[test]")):
        return
    print("Installing the course into .venv. This takes a few minutes, once.", flush=True)
    unfinished = os.path.join(VENV, "unfinished")
    # pip can be stopped half-way through a package, and would then take it for installed.
    if os.path.exists(unfinished) or not works("-m", "pip", "--version"):
        shutil.rmtree(VENV, ignore_errors=True)
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Could not make .venv. On Debian or Ubuntu, install the package python3-venv first.")
    for name in os.listdir(VENV):
        if name.startswith("installed-"):
            os.rmdir(os.path.join(VENV, name))
    os.mkdir(unfinished)
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "-c", "constraints.txt", "-e", "." + extras], cwd=HERE
    ):
        sys.exit(
            "The installation failed, as pip says above. Check the network and the disk, and run this again."
        )
    os.rename(unfinished, marker + extras)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gpt-course needs Python 3.11 or later, and this is " + sys.version.split()[0] + ".")
    testing = arguments[:1] == ["test"]
    try:
        install("[test]" if testing else "")
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. Run this again to finish installing.")
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=HERE)
    command = [PYTHON, "-P", "-m", "autograder", *(arguments or ["start", os.path.join(HERE, "work")])]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda number, frame: None)  # Ctrl+C is the command's to handle
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
