"""Each day's solved notebook in real JupyterLab. With SHOTS set to a folder, it is also photographed."""

import os
from pathlib import Path

from playwright.sync_api import expect

from course.notebook.build import solved_notebook


def test_every_widget_answers_its_control(lab, jupyterlab):
    solved = solved_notebook(lab)
    notebook = jupyterlab.open(lab, solved)
    notebook.run_all()
    widgets = [at for at, cell in enumerate(solved.cells) if "widget" in cell.metadata.get("tags", [])]
    assert widgets
    for at in widgets:
        notebook.cells.nth(at).locator(".nr-view .nr").first.wait_for(state="attached")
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
