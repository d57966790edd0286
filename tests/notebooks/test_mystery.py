"""A mystery, solved in JupyterLab from what its log shows."""

import re

from playwright.sync_api import expect

from course.notebook.build import student_notebook
from grader.labs import find_lab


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
    frame.get_by_label("Compare with").select_option(label="the step before")
    expect(frame.locator("del", has_text="Never log the text of a note.")).to_have_count(1)

    frame.get_by_role("button", name="Your answer").click()
    rerun = frame.get_by_role("button", name="See the night with this repair")
    expect(rerun).to_be_disabled()
    frame.get_by_label("At which step").select_option(step)
    frame.get_by_label("Only a part of a rule").check()
    for repair, verdict in (("the guard's answer", "is still there"), ("each indented line", "is gone")):
        frame.get_by_label(repair).check()
        rerun.click()
        expect(frame.locator("#verdict")).to_contain_text(verdict)
        expect(frame.get_by_text("written over two lines")).to_be_hidden()
    frame.get_by_role("button", name="Show the explanation").click()
    expect(frame.locator("#marks .good")).to_have_count(3)
    expect(frame.get_by_text("written over two lines")).to_be_visible()

    for theme in ("Dark", "Light"):
        change = "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
        page.evaluate(change, f"JupyterLab {theme}")
        expect(frame.locator("html")).to_have_css("color-scheme", theme.lower(), timeout=patience)
