"""Whether this machine can confine student code."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from autograder.common.errors import CourseError

LANDLOCK_CREATE_RULESET = 444
PR_GET_SECCOMP = 21
JAIL_VARIABLE = "GPTCOURSE_JAIL"
NOBODY = 65534
JAIL_CAPABILITIES = {
    "CHOWN": 0,
    "DAC_OVERRIDE": 1,
    "FOWNER": 3,
    "KILL": 5,
    "SETGID": 6,
    "SETUID": 7,
    "SYS_CHROOT": 18,
}


def landlock_version() -> int:
    """The kernel's version of Landlock: 0 if it has none, or a container hides it."""
    return max(ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1), 0)


def jail_folder() -> str:
    """Where the jail is kept. Empty if there is to be none, or Landlock makes it needless."""
    return "" if landlock_version() else os.environ.get(JAIL_VARIABLE, "")


def lacking_for_jail() -> str:
    """What this process would need to keep children in a jail. Empty if nothing."""
    if os.geteuid():
        return "root"
    found = re.search(rb"CapEff:\s*(\w+)", Path("/proc/self/status").read_bytes())
    held = int(found[1], 16) if found else 0
    if lacking := [f"CAP_{name}" for name, bit in JAIL_CAPABILITIES.items() if not held >> bit & 1]:
        return ", ".join(lacking)
    try:
        subprocess.run(["/bin/sh", "-c", ""], user=NOBODY, group=NOBODY, extra_groups=[], check=True)
    except (OSError, subprocess.CalledProcessError):
        return f"a user with the id {NOBODY}"
    return ""


def obstacle() -> str:
    """Why code cannot be confined here, to follow "because". Empty if it can."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        return "it is not Linux on x86-64 or ARM64"
    if ctypes.CDLL(None).prctl(PR_GET_SECCOMP, 0, 0, 0, 0) < 0:
        return "its kernel does not offer seccomp"
    if landlock_version():
        return ""
    if not jail_folder():
        return "its kernel does not offer Landlock"
    lacking = lacking_for_jail()
    return lacking and f"its kernel does not offer Landlock, and a jail in its place needs {lacking}"


def require_confinement() -> None:
    if because := obstacle():
        raise CourseError(
            f"Student code cannot be confined on this machine, because {because}, so nothing was run. "
            "Grade in the course's container (docs/confinement.md) or on Linux 5.13 or later (WSL2 on "
            "Windows), or pass --unconfined on a throwaway machine that holds nothing of value."
        )
