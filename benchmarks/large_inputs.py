"""Each command on small and large inputs, with its peak memory: `python benchmarks/large_inputs.py`."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from checking import COURSE, GPTCOURSE, save_solved

from labkit import corpora


def run(what: str, folder: Path, *arguments: str) -> None:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([*GPTCOURSE, *arguments], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    print(f"{what:<48}{time.perf_counter() - start:6.2f} s {usage.ru_maxrss / 1000:6.0f} MB", flush=True)


def add_outputs(path: Path, megabytes: int) -> None:
    notebook = json.loads(path.read_bytes())
    output = {"output_type": "stream", "name": "stdout", "text": ["x" * 99 + "\n"] * 10_000 * megabytes}
    notebook["cells"][1]["outputs"] = [output]
    path.write_text(json.dumps(notebook), encoding="utf-8")


def main(folder: Path) -> None:
    run("start --no-lab", folder, "start", "--no-lab")
    run("status, all blank", folder, "status")
    for lesson in COURSE.lessons:
        save_solved(folder / "work", lesson)
    run("status, all solved, nothing remembered", folder, "status")
    run("status again", folder, "status")
    run("export", folder, "export")
    run("solution", folder, "solution", "GPT")
    for megabytes in (0, 20, 80):
        add_outputs(path := folder / "work" / "04_multi_head.ipynb", megabytes)
        run(f"check, {megabytes} MB of outputs", folder, "check", str(path))
    run("reset, 80 MB of outputs", folder, "reset", "4", "--keep-answers")
    text = corpora.load("python")[:1_000_000]
    for megabytes in (1, 10, 100):
        with (folder / "corpus.txt").open("w", encoding="utf-8") as file:
            file.writelines([text] * megabytes)
        run(f"train, {megabytes} MB corpus", folder, "train", "--corpus=corpus.txt", f"--out={megabytes}")
    run("sample, 300 characters", folder, "sample", "1")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
