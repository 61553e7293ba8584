"""Child processes that observe answers under a deadline. Starts before torch is imported here."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

from autograder.course import PACKAGE, Course
from autograder.running.job import Job
from labkit.errors import CourseError

if TYPE_CHECKING:
    from autograder.kit.observation import Observation, Stopped

Item = TypeVar("Item")
Result = TypeVar("Result")
Ending = tuple[bytes, int, bool]
"""A child's reply, its exit code, and whether it ran out of time."""
KEPT_WHEN_CONFINED = ("PATH", "LANG", "LC_", "LD_LIBRARY_PATH", "PYTHON", "OPENBLAS_", "TMPDIR")


def can_fork() -> bool:
    return sys.platform == "linux" and os.environ.get("GPTCOURSE_START_METHOD") != "spawn"


def start_python(module: str, *args: str, confined: bool = False, **options: Any) -> subprocess.Popen[bytes]:
    """A Python that runs this copy of the autograder, on one thread and the CPU."""
    kept = {k: v for k, v in os.environ.items() if not confined or k.startswith(KEPT_WHEN_CONFINED)}
    kept |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    code = (
        f"import gc, sys; gc.disable(); sys.path.insert(0, {str(PACKAGE.parent)!a}); "
        f"from autograder.running.{module} import main; main()"
    )
    return subprocess.Popen([sys.executable, "-P", "-c", code, *args], env=kept, **options)


class ForkLane:
    """A new child of the fork server for each job."""

    def __init__(self) -> None:
        self.control, self.far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def run(self, request: bytes, seconds: float, owner: object) -> Ending:
        from autograder.running import wire

        near, far = socket.socketpair()
        ready = reply = status = b""
        with suppress(OSError), near, near.makefile("rwb") as stream:
            with far:
                socket.send_fds(self.control, [str(seconds).encode()], [far.fileno()])
            wire.send(stream, request)  # type: ignore[arg-type]
            ready, reply = wire.receive(stream), wire.receive(stream)  # type: ignore[arg-type]
        with suppress(OSError):
            status = self.control.recv(64)
        if not (status and ready):  # our fault, so it must not become anybody's zero
            raise CourseError("The process that runs answers did not start, or was stopped. Run this again.")
        code, late = json.loads(status)
        return reply, code, late

    def close(self) -> None:
        self.control.close()


class SpawnLane:
    """Where there is no fork: a child serves one owner's jobs, and is replaced after a bad one."""

    def __init__(self) -> None:
        self.child: subprocess.Popen[bytes] | None = None
        self.owner: object = None

    def run(self, request: bytes, seconds: float, owner: object) -> Ending:
        from autograder.running import wire

        if self.child is None or owner is not self.owner:
            self.close()
            self.child, self.owner = (
                start_python("child", stdin=subprocess.PIPE, stdout=subprocess.PIPE),
                owner,
            )
            assert self.child.stdout
            if not wire.receive(self.child.stdout):
                raise CourseError("The process that runs answers did not start. Reinstall the course.")
        child = self.child
        assert child.stdin and child.stdout
        late = threading.Event()

        def stop() -> None:
            late.set()
            child.kill()

        # Wall-clock time is all there is here, so leave room for a busy machine and a cold process.
        timer = threading.Timer(3 * seconds, stop)
        timer.start()
        try:
            wire.send(child.stdin, request)
            reply = wire.receive(child.stdout)
        finally:
            timer.cancel()
        if not reply:
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
            self.close()
        return reply, child.returncode or 0, late.is_set()

    def close(self) -> None:
        if self.child:
            with suppress(OSError), self.child:
                self.child.kill()
        self.child = None


class Pool:
    """Use it in a `with` block. `confined` children can touch nothing but a scratch folder."""

    def __init__(
        self, course: Course, exercises: Iterable[str], lanes: int = 0, confined: bool = False
    ) -> None:
        if confined:
            from autograder.running.availability import require_confinement

            require_confinement()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        count = lanes or min(cores, 8)
        self.server = None
        self.lanes: list[ForkLane] | list[SpawnLane]
        if confined or can_fork():
            self.lanes = forks = [ForkLane() for _ in range(count)]
            ends = [lane.far_end.fileno() for lane in forks]
            warm = [(str(course.checks_file(name)), name) for name in dict.fromkeys(exercises)]
            settings = json.dumps({"lanes": ends, "warm": warm, "confined": confined})
            quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            self.server = start_python(
                "server", settings, confined=confined, pass_fds=ends, start_new_session=True, **quiet
            )
            for lane in forks:
                lane.far_end.close()
        else:
            self.lanes = [SpawnLane() for _ in range(count)]
        self.free: queue.LifoQueue[ForkLane | SpawnLane] = queue.LifoQueue()
        for free in self.lanes:
            self.free.put(free)
        self.encoded: dict[int, tuple[object, bytes]] = {}

    def observe(self, job: Job, owner: object = None) -> "list[Observation] | Stopped":
        """Run a job in the next free lane. Jobs of different owners never share a process."""
        from autograder.running import wire
        from autograder.running.replies import read_reply

        if id(job.cases) not in self.encoded:
            self.encoded[id(job.cases)] = job.cases, wire.dumps(job.cases)
        request = {
            "program": [(answer.name, answer.pieces) for answer in job.program],
            "checks_file": str(job.checks_file),
            "cases": self.encoded[id(job.cases)][1],
            "folder": str(job.folder or ""),
        }
        lane = self.free.get()
        try:
            outcome = read_reply(job, *lane.run(wire.dumps(request), job.seconds, owner))
            if isinstance(lane, SpawnLane) and not isinstance(outcome, list):
                lane.close()
            return outcome
        finally:
            self.free.put(lane)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, from enough threads to keep the lanes busy, reading only a little ahead."""
        threads = ThreadPoolExecutor(len(self.lanes) + (self.server is not None))
        try:
            pending = []
            for item in items:
                pending.append(threads.submit(function, item))
                if len(pending) > 32:
                    yield pending.pop(0).result()
            for future in pending:
                yield future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.server:
            with suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
            self.server.wait()
        for lane in self.lanes:
            lane.close()
