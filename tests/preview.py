"""Screenshots of a solved lesson: `python -m tests.preview LESSON FOLDER [--dark] [--blank] [--small]`."""

import json
import sys
import time
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

from tests.lab import serving
from tests.support import execute, launch_chromium, save_lesson

HEIGHT = 1900


def main(lesson, out, *flags):
    out = Path(out).resolve()
    path = save_lesson(out / "work", lesson, solved="--blank" not in flags)
    start = time.perf_counter()
    nbformat.write(execute(path), path)
    print(f"{path.name} ran in {time.perf_counter() - start:.1f} s")
    settings = out / "settings" / "@jupyterlab"
    theme = "JupyterLab Dark" if "--dark" in flags else "JupyterLab Light"
    for name, values in {
        "apputils-extension/themes": {"theme": theme},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
    }.items():
        file = settings / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    options = ["--no-browser", "--allow-root", "--port=0", f"--LabApp.user_settings_dir={settings.parent}"]
    with (
        serving([sys.executable, "-m", "jupyterlab", *options], path.parent) as url,
        sync_playwright() as playwright,
    ):
        width = 1024 if "--small" in flags else 1350
        page = launch_chromium(playwright).new_page(viewport={"width": width, "height": HEIGHT})
        page.set_default_timeout(180_000)
        page.goto(url.replace("/lab?", f"/lab/tree/{path.name}?"))
        page.wait_for_selector(".jp-Notebook .jp-OutputArea-output", state="attached")
        page.wait_for_timeout(5000)
        scroller = page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
        for number, top in enumerate(range(0, scroller.evaluate("it => it.scrollHeight"), HEIGHT - 200), 1):
            scroller.evaluate(f"it => it.scrollTop = {top}")
            page.wait_for_timeout(400)
            scroller.screenshot(path=out / f"{path.stem}-{number:02}.png")
    print(f"{number} screenshots in {out}")


if __name__ == "__main__":
    main(*sys.argv[1:])
