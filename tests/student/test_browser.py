"""Real JupyterLab in headless Chromium, opened as a student opens it."""

import re
import sys
import time

from playwright.sync_api import expect, sync_playwright

from tests.lab import serving
from tests.support import launch_chromium, save_lesson

START = [sys.executable, "-m", "autograder", "start", "--no-browser", "--port=0"]
expect.set_options(timeout=120_000)


def test_the_printed_address_opens_the_next_exercise(tmp_path):
    save_lesson(
        tmp_path / "work", "01", deal_cards="def deal_cards(deck, n_player): raise NotImplementedError"
    ).rename(tmp_path / "work" / "01 my shapes é.ipynb")
    with serving(START, tmp_path) as url, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        # JupyterLab scrolls only a notebook that it restores, as it does one that a student left open.
        with page.expect_request(
            lambda it: it.method == "PUT" and "notebook:01" in str(it.post_data), timeout=120_000
        ):
            page.goto(url, timeout=120_000)
        page.wait_for_timeout(2000)
        page.goto("about:blank")
        page.goto(url, timeout=120_000)
        expect(page.locator(".jp-Notebook h3", has_text="deal_cards")).to_be_in_viewport()


def test_a_wrong_answer_gets_feedback_and_a_right_one_passes_and_is_saved(tmp_path):
    with serving(START, tmp_path) as url, sync_playwright() as playwright:
        # Tall enough for JupyterLab to draw the first exercise without scrolling.
        page = launch_chromium(playwright).new_page(viewport={"width": 1300, "height": 5000})
        page.set_default_timeout(120_000)
        page.goto(url)

        def cell(text):
            return page.locator(".jp-CodeCell", has=page.locator(".cm-content", has_text=text)).first

        def run(text, new_source=None):
            cell(text).locator(".cm-content").click()
            if new_source:
                page.keyboard.press("ControlOrMeta+a")
                page.keyboard.insert_text(new_source)
            page.keyboard.press("ControlOrMeta+Enter")

        expect(page.locator(".jp-Notebook h1").first).to_contain_text("Tensor shapes")
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
        check = 'check("normalize_rows")'
        run(check)
        expect(cell(check)).to_contain_text("The set-up cell has not run")
        run('begin("01')
        expect(cell('begin("01')).to_contain_text("Ready.")

        run("def normalize_rows", "def normalize_rows(counts):\n    return counts / counts.sum()")
        run(check)
        expect(cell(check).locator(".gpt-course.failed")).to_contain_text("difference")
        expect(cell(check)).to_contain_text('Next: hint("normalize_rows")')

        right = "return counts / counts.sum(-1, keepdim=True)"
        run("def normalize_rows", f"def normalize_rows(counts):\n    {right}")
        run(check)
        expect(cell(check).locator(".gpt-course.passed")).to_contain_text("1 of 1 point")
        expect(cell(check)).not_to_contain_text("saved notebook")

        run("def normalize_rows", f"def normalize_rows(counts:\n    {right}")
        run(check)
        expect(cell(check).locator(".gpt-course.failed")).to_contain_text("That cell did not run")
        run("def normalize_rows", f"def normalize_rows(counts):\n    {right}")

        # The check's cell becomes a hint's. JupyterLab sends it along with others, then alone.
        hint = 'hint("normalize_rows")'
        run(check, hint)
        expect(cell(hint)).to_contain_text("Hint 1 of")
        prompt = cell(hint).locator(".jp-InputPrompt")
        before = prompt.inner_text()
        cell("def linear").locator(".cm-content").click()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Above Selected Cell").click()
        expect(prompt).not_to_have_text(re.compile(rf"{re.escape(before)}|.*\*.*"))
        expect(cell(hint)).to_contain_text("Hint 1 of")
        expect(cell(hint)).not_to_contain_text("Hint 2 of")
        expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)  # or the next run is queued
        run(hint)
        expect(cell(hint)).to_contain_text("Hint 2 of")

        # JupyterLab's own autosave would take two minutes.
        saved = tmp_path / "work" / "01_tensor_shapes.ipynb"
        for _ in range(120):
            if right in saved.read_text("utf-8"):
                break
            time.sleep(0.5)
        assert right in saved.read_text("utf-8")
