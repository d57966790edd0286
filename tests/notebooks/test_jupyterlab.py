"""The notebooks in real JupyterLab. With SHOTS set to a folder, each solved one is also photographed."""

import os
from pathlib import Path

from playwright.sync_api import expect

from course.notebook.build import solved_notebook
from grader.checks import list_checks
from grader.answers import reference_cell
from grader.labs import all_labs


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
    notebook.menu("Kernel", "Restart Kernel…")
    notebook.page.get_by_role("button", name="Confirm Kernel Restart").click()
    notebook.page.locator("#jp-main-statusbar").get_by_text("(ipykernel) | Idle").wait_for(state="hidden")
    notebook.wait_until_idle()
    notebook.run(checks)
    expect(checks).to_contain_text("has not been run in this kernel", timeout=patience)
    expect(checks.locator(".nr-notice.nr-good")).to_contain_text("checks passed")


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
    shown = "".join(output.get("data", {}).get("text/html", "") for cell in outputs.values() for output in cell)
    assert "is still hollow" not in shown and "Nothing to show yet" not in shown
    assert 'class="nr-figure' in shown, "the lesson shows no figure outside a widget"
    points = [each["data"]["text/plain"] for each in outputs["checks"] if each["output_type"] == "execute_result"]
    assert points == [str(sum(check.points for check in list_checks(lab)))]
    if folder := os.environ.get("SHOTS"):
        photograph(notebook.page, Path(folder), f"{lab.slug}-{os.environ.get('THEME', 'light')}")

    for at in widgets:
        cell = notebook.cells.nth(at)
        view = cell.locator(".nr-view").first
        before = view.inner_html()
        notebook.nudge(cell)
        changed = "([view, before]) => view.innerHTML !== before"
        notebook.page.wait_for_function(changed, arg=[view.element_handle(), before], polling=100)
        expect(view).not_to_contain_text("could not be drawn")


def photograph(page, folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(f"{name}-*.png"):
        old.unlink()
    scroller = page.locator(".jp-WindowedPanel-outer")
    height, total = scroller.evaluate("box => [box.clientHeight, box.firstElementChild.scrollHeight]")
    for number, top in enumerate(range(0, total, height - 60), 1):
        scroller.evaluate("(box, top) => box.scrollTo(0, top)", top)
        scroller.screenshot(path=folder / f"{name}-{number:02}.png")
