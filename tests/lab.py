"""A real JupyterLab on the loopback address, for tests and screenshots."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

URL = re.compile(r"http://(?:localhost|127\.0\.0\.1):\d+/\S*token=\w+")


@contextmanager
def serving(command, cwd):
    """Run a command that starts JupyterLab, with settings of its own. Yields the URL that it prints."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        log = Path(home) / "log"
        env = os.environ | {f"JUPYTER_{it}_DIR": f"{home}/{it}" for it in ("CONFIG", "RUNTIME", "DATA")}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        with log.open("wb") as out:
            server = subprocess.Popen(
                command, cwd=cwd, env=env, stdout=out, stderr=out, stdin=subprocess.DEVNULL
            )
        try:
            for _ in range(1800):
                text = log.read_text(encoding="utf-8", errors="replace")
                if (found := URL.search(text)) and "is running at" in text or found and "Ctrl+C" in text:
                    break
                assert server.poll() is None, text
                time.sleep(0.1)
            assert found, text
            yield found[0]
        finally:
            if server.poll() is None:
                for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            server.wait()


def plain_lab(folder):
    """JupyterLab as an instructor would start it."""
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--LabApp.news_url=", "--port=0"]
    return serving([sys.executable, "-m", "jupyterlab", *options], folder)
