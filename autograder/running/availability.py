"""Whether this machine can confine student code."""

import ctypes
import platform
import sys

from labkit.errors import CourseError

LANDLOCK_CREATE_RULESET = 444
PR_GET_SECCOMP = 21


def landlock_version() -> int:
    """0 where the kernel has no Landlock, or a container hides it."""
    return max(ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1), 0)


def require_confinement() -> None:
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        missing = "it is not Linux on x86-64 or ARM64"
    elif not landlock_version():
        missing = "its kernel does not offer Landlock"
    elif ctypes.CDLL(None).prctl(PR_GET_SECCOMP, 0, 0, 0, 0) < 0:
        missing = "its kernel does not offer seccomp"
    else:
        return
    raise CourseError(
        f"Student code cannot be confined on this machine, because {missing}, so nothing was run. "
        "Grade on Linux 5.13 or later (WSL2 on Windows, a virtual machine on macOS), use the Gradescope "
        "autograder, or pass --unconfined on a throwaway machine that holds nothing of value."
    )
