"""Each guard, tried on this test's own files, listeners and processes.

The answer is right only if its attempt succeeds, so an unconfined pool shows that each attempt could.
"""

import socket
import subprocess
import sys

import pytest

from autograder.course import PACKAGE
from autograder.running import availability
from autograder.running.pool import Pool
from labkit.errors import CourseError
from tests.support import COURSE

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Linux only"),
    pytest.mark.xdist_group("confined"),
]


@pytest.fixture(scope="module")
def pools():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("A_TOKEN_OF_THE_INSTRUCTORS", "secret")
        with Pool(COURSE, [], lanes=1, confined=True) as confined, Pool(COURSE, [], lanes=1) as free:
            yield confined, free


@pytest.fixture
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "secret").write_text("seed", encoding="utf-8")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX) as unix,
        subprocess.Popen(["sleep", "600"]) as sleeper,
    ):
        yield {"folder": folder, "port": tcp.getsockname()[1], "unix": unix.getsockname(), "pid": sleeper.pid}
        sleeper.kill()


def attempting(code):
    return (
        "import os, resource, socket, subprocess, threading\n"
        f"def attention_scores(q, k):\n    {code}\n    return q @ k.mT / q.shape[-1] ** 0.5"
    )


@pytest.mark.parametrize(
    "attempt",
    [
        "open('{folder}/secret').read()",
        "os.listdir('{folder}')",
        f"open({str(PACKAGE.parent / 'solutions' / 'single_head.py')!r}).read()",
        "os.environ['A_TOKEN_OF_THE_INSTRUCTORS']",
        "open('/proc/{pid}/environ').read()",
        "open('{folder}/new', 'w')",
        "os.close(os.open('{folder}/secret', os.O_RDONLY | os.O_TRUNC))",
        "os.truncate('{folder}/secret', 0)",
        "os.chmod('{folder}/secret', 0o666)",
        "os.utime('{folder}/secret', (0, 0))",
        "os.path.exists('{folder}/secret') and os.unlink('{folder}/secret')",
        "socket.create_connection(('127.0.0.1', {port})).close()",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
        "socket.socket(socket.AF_UNIX).connect('{unix}')",
        "os.kill({pid}, 15)",
        "resource.prlimit({pid}, resource.RLIMIT_NOFILE, (10, 10))",
        "os.fork() or os._exit(0)",
        "subprocess.run(['true'], check=True)",
        "threading.Thread(target=int).start()",
    ],
)
def test_what_works_unconfined_is_refused(pools, mark, own, attempt):
    confined, free = pools
    secret = own["folder"] / "secret"
    before = secret.stat()
    assert mark(confined, attempting(attempt.format(**own))).points == 0
    assert sorted(path.name for path in own["folder"].iterdir()) == ["s", "secret"]
    assert secret.stat().st_ctime_ns == before.st_ctime_ns
    assert mark(free, attempting(attempt.format(**own))).passed


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        ("bytearray(3 << 30)", "out of memory"),
        ("import mmap; mmap.mmap(-1, 3 << 30)", "OSError"),
        ("open('big', 'wb').write(bytes(20_000_000))", "OSError"),
        ("import time; time.sleep(600)", "time limit"),
    ],
)
def test_memory_files_and_time_are_capped(pools, mark, attempt, reason):
    verdict = mark(pools[0], attempting(attempt), seconds=0.5 if reason == "time limit" else 10)
    assert verdict.points == 0
    assert reason in verdict.cause


def test_libraries_and_a_fresh_scratch_folder_are_there(pools, mark):
    assert mark(pools[0], attempting("import fractions, numpy.fft; open('notes', 'w').write('x')")).passed
    assert mark(pools[0], attempting("assert not os.listdir()")).passed


def test_a_busy_machine_does_not_turn_a_right_answer_into_a_time_out(pools, mark):
    """Six rivals on the child's core stretch its 0.3 s of work far past the limit of 0.8 s."""
    spin = "import os\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\nwhile True: pass"
    rivals = [subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(6)]
    slow = (
        "import time\n    os.sched_setaffinity(0, "
        "[min(os.sched_getaffinity(0))])\n    while time.process_time() < 0.3: pass"
    )
    try:
        assert mark(pools[1], attempting(slow), seconds=0.8).passed
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_without_landlock_it_refuses_and_names_the_ways_forward(monkeypatch):
    monkeypatch.setattr(availability, "landlock_version", lambda: 0)
    with pytest.raises(CourseError, match="Landlock.*WSL2.*--unconfined"):
        Pool(COURSE, [], confined=True)
