"""The notebooks in real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from course.building.build import solved_notebook, student_notebook
from grader.answers import MARKER, reference_cell, starter_cell
from grader.checks import list_checks
from grader.labs import all_labs, find_lab
from grader.scoreboard import designs


def test_a_learner_types_an_answer_and_the_checks_turn_green(jupyterlab, patience):
    """This comes first, while the page is still the one that `course start` offered."""
    lab = all_labs()[0]
    notebook = jupyterlab.offered()
    for text in ("open_lab(", 'lab.watch("baseline")', "lab.replay(", "lab.check()", "lab.quiz()"):
        notebook.run(notebook.cell(text))
    checks, replay, quiz = (
        notebook.cell("lab.check()"),
        notebook.cell("lab.replay("),
        notebook.cell("lab.quiz()"),
    )
    expect(checks).to_contain_text("is still hollow", timeout=patience)

    expect(replay).to_contain_text("Step 1, window 1", timeout=patience)
    notebook.nudge(replay)
    expect(replay.locator("mark")).to_have_text(["F01 DONE"], timeout=patience)

    option = lab.quiz[0].options[0]
    expect(quiz.get_by_text(option.why)).to_be_hidden()
    quiz.get_by_label(option.text).check()
    expect(quiz.get_by_text(option.why)).to_be_visible()

    # The marker line is typed over, so only the cell's metadata says that this is the answer.
    typed = reference_cell(lab).split("\n", 1)[1].replace("marker", "word")
    notebook.type(notebook.cell("def run_windows"), typed)
    notebook.run(notebook.cell("def run_windows"))
    notebook.run(checks)
    expect(checks.locator(".nr-notice.nr-good")).to_contain_text("checks passed", timeout=patience)
    assert jupyterlab.workspace.progress(lab).passed.strip() == typed.strip()

    # After a restart the checks work without the set-up cell, on the answer that was saved.
    notebook.restart_kernel()
    notebook.run(checks)
    expect(checks).to_contain_text("has not been run in this kernel", timeout=patience)
    expect(checks.locator(".nr-notice.nr-good")).to_contain_text("checks passed")


@pytest.mark.exhaustive
def test_solved_it_earns_every_point_and_every_widget_answers_its_control(lab, jupyterlab):
    solved = solved_notebook(lab)
    jupyterlab.workspace.reset(lab)
    notebook = jupyterlab.open(lab, solved)
    notebook.run_all()
    widgets = [at for at, cell in enumerate(solved.cells) if "widget" in cell.metadata.get("tags", [])]
    assert widgets
    for at in widgets:
        notebook.cells.nth(at).locator(".nr-view .nr").first.wait_for(state="attached")
    outputs = notebook.outputs()
    shown = "".join(
        output.get("data", {}).get("text/html", "") for cell in outputs.values() for output in cell
    )
    assert "is still hollow" not in shown and "Nothing to show yet" not in shown
    assert 'class="nr-figure' in shown, "the lesson shows no figure outside a widget"
    points = [
        each["data"]["text/plain"] for each in outputs["checks"] if each["output_type"] == "execute_result"
    ]
    assert points == [str(sum(check.points for check in list_checks(lab)))]

    for at in widgets:
        cell = notebook.cells.nth(at)
        view = cell.locator(".nr-view").first
        before = view.inner_html()
        notebook.nudge(cell)
        changed = "([view, before]) => view.innerHTML !== before"
        notebook.page.wait_for_function(changed, arg=[view.element_handle(), before], polling=100)
        expect(view).not_to_contain_text("could not be drawn")


FIRST = all_labs()[0]
RIGHT = reference_cell(FIRST).rstrip()
WRONG = RIGHT.replace("range(windows)", "range(windows - 1)")


@pytest.fixture
def short_day(jupyterlab):
    """Day 1, begun afresh, with only its set-up, its answer and its checks."""
    jupyterlab.close()
    jupyterlab.workspace.reset(FIRST)
    day = student_notebook(FIRST)
    day.cells = [cell for cell in day.cells if cell.id in ("setup", "answer", "checks")]
    return jupyterlab.open(FIRST, day)


def answer_with(notebook, source, at=1):
    notebook.type(notebook.cells.nth(at), source)
    notebook.run_to_end(notebook.cells.nth(at))


def restore_call(cell):
    return re.search(r"lab\.restore\(\d+\)", cell.inner_text())[0]


@pytest.mark.exhaustive
def test_going_back_to_an_earlier_text_after_a_restart_is_saved_and_passes(jupyterlab, short_day):
    answer, checks = short_day.cells.nth(1), short_day.cells.nth(2)
    answer_with(short_day, RIGHT)
    short_day.run_to_end(checks)
    for detour in (WRONG, f"{RIGHT}\nprint('debugging')"):
        answer_with(short_day, detour)
        expect(answer).to_contain_text("which passed")
        short_day.restart_kernel()
        answer_with(short_day, RIGHT)
        expect(answer).to_contain_text("Saved as")
        assert jupyterlab.workspace.answer(FIRST) == RIGHT
        short_day.run_to_end(checks)
        expect(checks).to_contain_text("checks passed")


@pytest.mark.exhaustive
def test_a_misspelt_name_is_named_and_the_work_is_kept(jupyterlab, short_day):
    misspelt = RIGHT.replace("def run_windows", "def run_widnows")
    answer_with(short_day, misspelt)
    expect(short_day.cells.nth(1).locator(".nr-bad")).to_contain_text(re.compile("run_windows.*run_widnows"))
    answer_with(short_day, "lab.restore()")
    jupyterlab.wait_until(lambda: short_day.text_of("answer") == misspelt)
    assert jupyterlab.workspace.work(FIRST).answer.current_text == misspelt


@pytest.mark.exhaustive
def test_restore_fills_the_answer_cell_and_does_not_undo_a_later_correction(jupyterlab, short_day):
    answer_with(short_day, WRONG)
    answer_with(short_day, starter_cell(FIRST))
    short_day.type(short_day.cells.nth(1), "neither_run_nor_saved = 1")
    calling = short_day.new_cell(restore_call(short_day.cells.nth(1)))
    jupyterlab.wait_until(
        lambda: jupyterlab.workspace.work(FIRST).answer.number_of("neither_run_nor_saved = 1")
    )
    expect(calling).to_contain_text("is in the answer cell now")
    assert short_day.text_of("answer") == jupyterlab.workspace.answer(FIRST) == WRONG
    answer_with(short_day, RIGHT)
    short_day.command("notebook:run-all-cells")
    assert jupyterlab.workspace.answer(FIRST) == RIGHT


@pytest.mark.exhaustive
def test_restore_brings_back_an_answer_cell_that_is_gone(jupyterlab, short_day):
    answer_with(short_day, RIGHT)
    short_day.page.evaluate("jupyterapp.shell.currentWidget.model.sharedModel.deleteCell(1)")
    short_day.new_cell("lab.restore()")
    expect(short_day.cell("def run_windows")).to_have_count(1)
    assert short_day.text_of("answer") == RIGHT


@pytest.mark.exhaustive
def test_a_pasted_copy_of_the_answer_cell_is_pointed_out(jupyterlab, short_day):
    answer_with(short_day, RIGHT)
    short_day.cells.nth(1).locator(".jp-InputPrompt").click()
    short_day.command("notebook:copy-cell", "notebook:paste-cell-below")
    answer_with(short_day, WRONG, at=2)
    expect(short_day.cells.nth(2)).to_contain_text("a second answer cell")
    assert jupyterlab.workspace.answer(FIRST) == WRONG
    short_day.new_cell(restore_call(short_day.cells.nth(2)))
    assert jupyterlab.workspace.answer(FIRST).rstrip() == RIGHT


@pytest.mark.exhaustive
def test_a_failed_check_is_debugged_from_its_message_to_the_mend(short_day, patience):
    answer_with(short_day, RIGHT.replace("{step.number}", "{step.count}"))
    checks = short_day.cells.nth(2)
    short_day.run_to_end(checks)
    call = re.search(r"lab\.debug\(\d+\)", checks.inner_text())[0]
    handed = short_day.new_cell(call)
    expect(short_day.new_cell(re.search(r"run_windows\(.*?\)", handed.inner_text())[0])).to_contain_text(
        "count"
    )

    short_day.command("notebook:insert-cell-below")
    debugger = short_day.cells.last
    short_day.type(debugger, "%debug")
    short_day.run(debugger)
    prompt = debugger.locator(".jp-Stdin-input")
    prompt.fill("p 'number' in vars(step)")
    prompt.press("Enter")
    expect(debugger).to_contain_text("True", timeout=patience)
    expect(prompt).to_have_count(1, timeout=patience)
    prompt.fill("q")
    prompt.press("Enter")

    answer_with(short_day, RIGHT)
    short_day.run_to_end(checks)
    expect(checks).to_contain_text("checks passed")


@pytest.mark.exhaustive
def test_a_reopened_widget_says_how_to_bring_it_back(jupyterlab, short_day, patience):
    short_day.run_to_end(short_day.cells.first)
    short_day.new_cell("lab.replay(lab.watch())").locator(".nr-view").wait_for()
    short_day.command("docmanager:save")
    jupyterlab.close()
    place = jupyterlab.reopen(FIRST).cells.last.locator(".jp-OutputArea-output").last
    shown = """place => getComputedStyle(place).fontSize === "0px"
        ? getComputedStyle(place, "::after").content : place.textContent"""
    expect(place).to_contain_text(re.compile("model not found|Run this cell"), timeout=patience)
    assert "Run this cell again to show its controls" in place.evaluate(shown)


@pytest.mark.exhaustive
def test_a_challenge_is_lost_replayed_and_solved(jupyterlab):
    lab = find_lab("guard")
    day = student_notebook(lab)
    notebook = jupyterlab.open(lab, day)
    answer, checks, lost, board = (
        notebook.cells.nth(next(at for at, cell in enumerate(day.cells) if cell.source.startswith(start)))
        for start in (MARKER, "lab.check()", "lab.lost()", "lab.scoreboard()")
    )
    notebook.type(answer, f"{MARKER}\n{designs(lab)[lab.headline_mutant]}")
    for cell in (answer, checks, lost):
        notebook.run_to_end(cell)
    expect(checks).to_contain_text("checks failed")
    lost.locator("summary").first.click()
    expect(lost.get_by_text("Replay").first).to_be_visible()
    call = re.search(r'lab\.play\("[^"]+"\)', checks.inner_text())[0]
    expect(notebook.new_cell(call)).to_contain_text("Your answer lost")

    notebook.type(answer, reference_cell(lab))
    for cell in (answer, checks, board):
        notebook.run_to_end(cell)
    expect(checks).to_contain_text("checks passed")
    expect(board.locator("th")).to_contain_text(["yours", "reference"])
    assert jupyterlab.workspace.progress(lab).passed


@pytest.mark.exhaustive
def test_a_learner_solves_a_mystery_from_its_log(jupyterlab, patience):
    lab = find_lab(6)
    day = student_notebook(lab)
    day.cells = [cell for cell in day.cells if cell.id == "setup" or "mystery" in cell.source.lower()]
    notebook = jupyterlab.open(lab, day)
    notebook.run_all()
    page = notebook.page
    frame = page.frame_locator("iframe.nr-mystery")

    frame.get_by_role("button", name="Read the log").click(timeout=patience)
    search = frame.get_by_label("Search the log")
    search.press_sequentially("request.log")  # JupyterLab must not take these keys for its shortcuts
    search.press("Enter")
    step = re.match(r"step (\d+)", frame.locator("#log .detail h2").inner_text())[1]
    frame.get_by_label("Compare with").select_option(label="the previous step")
    expect(frame.locator("del", has_text="Never log the text of a note.")).to_have_count(1)

    frame.get_by_role("button", name="Your answer").click()
    rerun = frame.get_by_role("button", name="See the night with this repair")
    expect(rerun).to_be_disabled()
    frame.get_by_label("At which step").select_option(step)
    frame.get_by_label("Only a part of a rule").check()
    for repair, verdict in (("the guard refuses", "is still there"), ("each indented line", "is fixed")):
        frame.get_by_label(repair).check()
        rerun.click()
        expect(frame.locator("#verdict")).to_contain_text(verdict)
        expect(frame.get_by_text("written on two lines")).to_be_hidden()
    frame.get_by_role("button", name="Show the explanation").click()
    expect(frame.locator("#marks .good")).to_have_count(3)
    expect(frame.get_by_text("written on two lines")).to_be_visible()

    for theme in ("Dark", "Light"):
        change = "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
        page.evaluate(change, f"JupyterLab {theme}")
        expect(frame.locator("html")).to_have_css("color-scheme", theme.lower(), timeout=patience)
