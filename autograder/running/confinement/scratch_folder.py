"""A confined child's scratch folder: keeping it within its limits, and removing whatever was left in it."""

import os
import signal
import stat
import tempfile
from contextlib import suppress

MAX_ENTRIES, MAX_BYTES = 1000, 64_000_000


def overfull(scratch: str, pid: int) -> bool:
    """Whether the child keeps too much. It is paused meanwhile, so that it cannot move files out of sight."""
    if not os.listdir(scratch):
        return False
    os.kill(pid, signal.SIGSTOP)
    os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    folders, entries, size = [scratch], 0, 0
    try:
        while folders:
            with os.scandir(folders.pop()) as found:
                for entry in found:
                    entries, size = entries + 1, size + entry.stat().st_size
                    if entries > MAX_ENTRIES or size > MAX_BYTES:
                        return True
                    if entry.is_dir():
                        folders.append(entry.path)
        return False
    except OSError:  # a folder that is locked, or too deep to name, could hold anything
        return True
    finally:
        os.kill(pid, signal.SIGCONT)


def remove(scratch: str) -> None:
    """Folders are moved to the top and emptied there: `shutil.rmtree` fails on one that is deep or locked."""
    folders = [scratch]
    with suppress(OSError):
        for folder in folders:
            for entry in list(os.scandir(folder)):
                if entry.is_dir(follow_symlinks=False):
                    os.chmod(entry, stat.S_IRWXU)
                    folders.append(tempfile.mkdtemp(dir=scratch))
                    os.replace(entry, folders[-1])
                else:
                    os.unlink(entry)
        for folder in reversed(folders):
            os.rmdir(folder)
