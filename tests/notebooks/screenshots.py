"""Run notebooks in JupyterLab, and save screenshots of them from top to bottom.

A day is shown solved. A challenge is shown with its headline naive design, so that it has scenarios to lose.
"""

import argparse
import tempfile
from pathlib import Path

from conftest import in_jupyterlab
from nbformat import NotebookNode
from playwright.sync_api import Page, sync_playwright

from course.building.build import solved_notebook, student_notebook
from grader.labs import Lab, every_lab, find_lab
from grader.scoreboard import designs
from grader.translation import ENGLISH, Translation, languages, load_translation
from nightrun.core.types import HarnessError
from nightrun.demo.browser import find_browser

OVERLAP = 60  # pixels that one screenshot shares with the next


def notebook_to_show(lab: Lab, translation: Translation) -> NotebookNode:
    if not lab.is_challenge:
        return solved_notebook(lab, translation=translation)
    notebook = student_notebook(lab, translation)
    next(cell for cell in notebook.cells if cell.id == "answer").source = designs(lab)[lab.headline_mutant]
    return notebook


def save_screenshots(page: Page, folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(f"{name}-[0-9][0-9].png"):
        old.unlink()
    scroller = page.locator(".jp-WindowedPanel-outer")
    height, total = scroller.evaluate("box => [box.clientHeight, box.firstElementChild.scrollHeight]")
    for number, top in enumerate(range(0, total, height - OVERLAP), 1):
        scroller.evaluate("(box, top) => box.scrollTo(0, top)", top)
        scroller.screenshot(path=(path := folder / f"{name}-{number:02}.png"))
        print(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the PNG files go")
    parser.add_argument("labs", nargs="*", metavar="LAB", help="a day's number or a challenge (default: all)")
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    parser.add_argument("--lang", choices=languages(), default=ENGLISH)
    arguments = parser.parse_args()
    try:
        labs = [find_lab(name) for name in arguments.labs] or every_lab()
    except HarnessError as error:
        parser.error(str(error))
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser()) as chromium,
        in_jupyterlab(
            chromium,
            Path(scratch),
            autosave=False,
            theme=arguments.theme,
            height=1500,
            options=["--lang", arguments.lang],
        ) as jupyterlab,
    ):
        for lab in labs:
            shown = notebook_to_show(lab, load_translation(arguments.lang))
            notebook = jupyterlab.open(lab, shown)
            notebook.run_all()
            for at, cell in enumerate(shown.cells):
                if "widget" in cell.metadata.get("tags", []):
                    notebook.cells.nth(at).locator(".nr-view .nr").first.wait_for(state="attached")
            save_screenshots(notebook.page, arguments.folder, f"{lab.name}-{arguments.theme}")


if __name__ == "__main__":
    main()
