"""A class is a normal nbgrader course, with our configuration and without it."""

import getpass
import json

from playwright.sync_api import expect, sync_playwright

from tests.lab import plain_lab
from tests.support import launch_chromium
from tests.teach.classes import (
    FILE,
    FULL,
    LESSON,
    NAMES,
    NEARLY,
    NO_SCALE,
    code,
    collect,
    configure,
    edited,
    exported,
    filled,
    gradebook,
    grades,
    nbgrader,
    points,
    teach,
    without_demos,
    write,
)


def scores(folder, student):
    with gradebook(folder) as book:
        found = book.find_submission_notebook(LESSON, "head", student).grades
        return {it.name.removeprefix("check-"): it.score for it in found if it.name.startswith("check-")}


def test_stock_nbgrader_gives_a_blank_nothing_and_a_wrong_answer_its_partial_credit(room):
    notebooks = {"blank": filled(room, solved=False), "nearly": filled(room, attention_scores=NEARLY)}
    collect(room, {f"{name}/{FILE}": without_demos(it) for name, it in notebooks.items()})
    ours = grades(room)
    (room / "nbgrader_config.py").unlink()
    nbgrader(room, "autograde", "head", "--force", "--Execute.timeout=300")
    assert "execute_result" in (room / "autograded/blank/head" / FILE).read_text(encoding="utf-8")
    assert scores(room, "blank") == dict.fromkeys(NAMES, 0)
    stock = scores(room, "nearly")
    assert 0 < stock["attention_scores"] < 2 and stock["Bottleneck"] == 1
    assert all(stock[name] <= ours["nearly"][name]["points"] for name in NAMES)


def test_nbgrader_autograde_runs_our_grader_on_files_that_it_could_not_read(room):
    ran = room / "ran.txt"
    good = edited(filled(room), lambda cells: [code(f"open({str(ran)!r}, 'w')"), *cells, *cells])
    files = {
        "ann/head/renamed.ipynb": good,
        f"bo/head/{FILE}": filled(room, attention_scores=NO_SCALE),
        f"cy/head/{FILE}": "{",
    }
    write(room / "submitted", files)
    released = (room / "release/head" / FILE).read_bytes()
    nbgrader(room, "generate_assignment", "head", "--force")
    assert json.loads((room / "release/head" / FILE).read_bytes())["cells"] == json.loads(released)["cells"]
    nbgrader(room, "autograde", "head", "--force")
    assert scores(room, "ann") == FULL and scores(room, "bo") == FULL | {"attention_scores": 0}
    assert {name: it["total"] for name, it in exported(room).items()} == {"ann": "9", "bo": "7", "cy": ""}
    assert not ran.exists() and list((room / "originals/ann").rglob("renamed.ipynb"))


def test_the_cycle_through_the_exchange(room, tmp_path):
    exchange, home = tmp_path / "exchange", tmp_path / "home"
    configure(room, {"exchange": str(exchange)})
    teach(room, "release", "head")
    assert exchange.stat().st_mode & 0o1000
    write(
        home,
        {"nbgrader_config.py": f"c.Exchange.root = {str(exchange)!r}\nc.CourseDirectory.course_id = 'test'"},
    )
    nbgrader(home, "fetch_assignment", "head")
    assert (home / "head/manifest.json").exists()
    write(home / "head", {FILE: filled(room)})
    nbgrader(home, "submit", "head")
    assert "Collected 1 student" in nbgrader(room, "collect", "head")
    assert points(grades(room)[getpass.getuser()]) == FULL
    teach(room, "feedback", "head", "--publish")
    nbgrader(home, "fetch_feedback", "head")
    (page,) = home.glob("head/feedback/*/*.html")
    assert "9 of 11 points" in page.read_text(encoding="utf-8")


def test_a_written_answer_marked_in_formgrader_reaches_the_export(room):
    words = "It keeps $x$ *small*.\n\n</pre><script>document.title=1</script>"
    collect(room, {f"ann/{FILE}": filled(room, written=words, attention_scores=NO_SCALE)})
    with plain_lab(room) as url, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.set_default_timeout(60_000)
        base = url.partition("/lab")[0]
        page.route(lambda it: not it.startswith(base), lambda route: route.abort())
        page.request.get(url)  # logs in
        page.goto(f"{base}/formgrader/manage_submissions/head")
        with page.expect_response(lambda it: it.url.endswith("/autograde")) as pressed:
            page.locator("td.autograde a").click()
        assert pressed.value.json()["success"], pressed.value.json()
        assert exported(room)["ann"]["status"] == "unmarked answers"

        page.goto(f"{base}/formgrader/gradebook/head/{LESSON}")
        page.get_by_text("Submission #1").click()
        expect(page.locator(".gpt-course.failed")).to_contain_text("no scale", timeout=60_000)
        page.wait_for_function("window.formgrader && formgrader.grades.loaded && formgrader.comments.loaded")
        assert words in page.locator(".nbgrader_cell pre").all_text_contents() and page.title() != "1"
        for field, text in (("#written-why_scale", "1.5"), ("#written-why_scale-comment", "Say why.")):
            with page.expect_response(lambda it: it.request.method == "PUT"):
                page.fill(field, text)
                page.locator(field).blur()
        page.screenshot(path=room.parent / "formgrader.png", full_page=True)
    row = exported(room)["ann"]
    assert (row["why_scale"], row["total"], row["status"]) == ("1.5", "8.5", "final")
