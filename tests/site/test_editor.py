"""Doing an exercise in its page. The `page` fixture also watches the console and every request."""

import csv

import nbformat
import pytest
from playwright.sync_api import expect

from grader.answers import MARKER, reference_cell
from grader.checks import list_checks
from grader.labs import all_challenges, all_labs
from grader.mutants import list_mutants
from grader.scoreboard import design_source, report_on

LAB = all_labs()[0]
POINTS = sum(check.points for check in list_checks(LAB))
RIGHT = reference_cell(LAB).removeprefix(f"{MARKER}\n").rstrip()
SOON = {"timeout": 60_000}


def doing(*lines):
    """An answer whose body begins on line 2."""
    return "\n    ".join([f"def {LAB.function}(ops, windows, steps):", *lines])


def test_an_answer_is_typed_mended_kept_and_handed_in_by_keyboard(exercise, page, site, course, tmp_path):
    fetched = []
    page.on("request", lambda request: request.url.endswith(".bin") and fetched.append(request.url))
    page.set_viewport_size({"width": 390, "height": 780})
    day, keys = exercise(LAB), page.keyboard
    day.editor.scroll_into_view_if_needed()
    page.wait_for_load_state("networkidle")
    assert fetched == []

    day.editor.focus()
    expect(page.locator("#editor").get_by_role("progressbar")).to_be_visible()
    keys.press("Tab")  # someone who is only passing
    expect(page.get_by_role("button", name="Run the checks")).to_be_focused()
    keys.press("Enter")
    assert f"0 of {POINTS} points" in day.verdict() and fetched

    day.write(RIGHT.rpartition("\n")[0])
    keys.type("\nprint('<b>no entry</b>')")
    keys.press("Shift+Enter")
    assert "checks failed" in day.verdict()
    expect(day.marks).to_contain_text("Expected")
    expect(day.marks.locator("pre").first).to_contain_text("<b>no entry</b>")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    keys.press("Shift+Home")
    keys.type(RIGHT.rpartition("\n")[2].strip())
    expect(page.get_by_text("You have edited the answer since these checks ran.")).to_be_visible()
    for key in ("Shift+Tab", "Tab", "Escape", "Tab", "Enter"):  # out and in a level, out of the editor, run
        keys.press(key)
    assert f"{POINTS} of {POINTS} points" in day.verdict()
    days = len(list(site.glob("days/*/")))
    expect(page.locator("[data-week]")).to_contain_text(f"1 of {days} exercises passed")
    page.get_by_role("textbox", name="Your explanation").fill("Nothing told the window.\nSo it began again.")

    page.reload()
    expect(page.locator("#editor")).to_contain_text("passed, and kept in this browser", **SOON)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my notebook").press("Enter")
    download.value.save_as(saved := tmp_path / "in/ada" / download.value.suggested_filename)
    notebook = nbformat.read(saved, 4)
    nbformat.validate(notebook)
    cells = {cell.id: cell.source for cell in notebook.cells}
    assert cells["answer"] == f"{MARKER}\n{RIGHT}"
    assert cells["explain"] == "Nothing told the window.\nSo it began again."
    graded = course(
        "grade", tmp_path / "in", "--day", LAB.day, "--out", tmp_path / "out", "--no-sandbox", "--seed", 1
    )
    assert graded.returncode == 0, graded.stderr
    (row,) = csv.DictReader((tmp_path / "out/grades.csv").read_text("utf-8-sig").splitlines())
    assert int(row["score"]) == POINTS


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        pytest.param(["while True: pass"], "`while True: pass`, was still running", id="loop"),
        pytest.param(["import time; time.sleep(1e6)"], "was still running", id="sleep"),
        pytest.param(["while True: print('again')"], "printed so much", id="flood"),
        pytest.param(["input()"], "waits for someone to type", id="input"),
        pytest.param(["import os; os._exit(0)"], "ends the whole program", id="exit"),
        pytest.param(["if windows"], "is not valid Python", id="syntax"),
    ],
)
@pytest.mark.exhaustive
def test_an_answer_that_cannot_end_is_stopped_with_its_line(shared_exercise, lines, said):
    day = shared_exercise(LAB)
    verdict = day.check(doing(*lines))
    assert verdict.startswith("Line 2 of your Day 1 answer") and said.replace("`", "") in verdict
    assert f"0 of {POINTS} points" in verdict
    expect(day.page.locator(".site-pointed")).to_have_text(lines[0])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        pytest.param("import subprocess; subprocess.run('true')", "starts another program", id="program"),
        pytest.param("import threading; threading.Thread().start()", "starts a thread", id="thread"),
        pytest.param("import socket; socket.socket()", "opens a socket", id="socket"),
        pytest.param("import psutil", "imports psutil", id="library"),
        pytest.param("import curses", "imports curses", id="standard"),
    ],
)
@pytest.mark.exhaustive
def test_what_a_browser_lacks_is_neither_passed_nor_blamed(shared_exercise, line, said):
    day = shared_exercise(LAB)
    verdict = day.check(f"{RIGHT}\n    try: {line}\n    except BaseException: pass")
    assert said in verdict and "needs the installed course" in verdict
    assert set(day.signs()) == {"not run"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        pytest.param("from collections import Countr", "ImportError", id="misspelt"),
        pytest.param("run_windows(ops, windows, steps)", "recursion limit", id="recursion"),
        pytest.param("bytearray(1 << 30)", "ran out of memory", id="memory"),
    ],
)
@pytest.mark.exhaustive
def test_a_mistake_is_not_put_down_to_the_browser(shared_exercise, line, said):
    day = shared_exercise(LAB)
    assert "checks failed" in day.check(doing(line))
    expect(day.marks).to_contain_text(said)


@pytest.mark.exhaustive
def test_neither_a_vandal_nor_a_stopped_run_spoils_the_next(shared_exercise):
    day = shared_exercise(LAB)
    day.write(
        "import random, shutil\nrandom.Random = None\nshutil.rmtree('/course')\nsum(range(1 << 60))\n"
        + doing("return 1")
    )
    day.page.keyboard.press("Shift+Enter")
    day.page.wait_for_timeout(1000)  # time to do its harm; the test holds however far it got
    day.page.get_by_role("button", name="Stop").click()
    assert day.verdict() == "You stopped the checks, so there is no result."
    assert f"{POINTS} of {POINTS} points" in day.check(RIGHT)


@pytest.mark.exhaustive
def test_a_challenge_shows_the_readers_own_losses_and_the_home_page_its_pass(exercise, page):
    lab = all_challenges()[0]
    challenge = exercise(lab)
    losses, scoreboard = page.locator("[data-own=losses]"), page.locator("[data-own=scoreboard]")
    expect(losses).to_contain_text("your answer lost will appear here", **SOON)
    design = list_mutants(lab)[-1].name
    challenge.check(design_source(lab, design))
    lost = [each for each in report_on(lab, design, 0).scenarios if not each.won]
    expect(losses).to_contain_text(f"Your answer lost {len(lost)} of")
    assert {each.name for each in lost} <= set(losses.locator("summary").all_text_contents())
    rows = scoreboard.locator("tr").evaluate_all("all => all.map(r => [...r.cells].map(c => c.textContent))")
    columns = {column[0]: column[1:] for column in zip(*rows, strict=True)}
    assert columns["yours"] == columns[design] != columns["reference"]
    assert "lab." not in challenge.marks.text_content() + losses.text_content()

    assert "checks passed" in challenge.check(reference_cell(lab))
    expect(losses).to_contain_text("Your answer lost 0 of")
    page.goto("./")
    expect(page.locator("tr", has_text=lab.title).get_by_text("passed")).to_be_visible(**SOON)


@pytest.mark.exhaustive
def test_it_says_so_when_nothing_can_be_kept_or_python_does_not_arrive(exercise, page):
    page.route("**/*.bin", lambda route: route.fulfill(body="<p>Sign in to this network</p>"))
    day = exercise(LAB)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    assert "This does not mean that your answer is wrong" in day.check(RIGHT)
    expect(page.get_by_role("alert")).to_contain_text("will not keep what you write")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the Day 1 notebook").click()
    assert RIGHT in [
        cell.source.removeprefix(f"{MARKER}\n") for cell in nbformat.read(download.value.path(), 4).cells
    ]
