"""Redraw the README's picture, docs/images/ablation.png, from the ten nights of Day 7's ablation.

    python benchmarks/ablation_chart.py

It runs the nights on the reference answers, draws the lesson's own chart, and needs Chromium or Chrome.
"""

import runpy
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from course.notebook.results import Runs
from grader.assembly import assemble
from grader.experiments import run_experiment
from grader.labs import find_lab
from nightrun.demo.browser import find_browser

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "ablation.png"
TIMEOUT = 900  # seconds


def chart_as_html() -> str:
    """Run the ten nights, and return what the lesson shows for them."""
    lab = find_lab(7)
    with tempfile.TemporaryDirectory() as folder:
        assemble(lab, Path(folder), {})
        sys.path.insert(0, folder)  # the lab's views import `harness`
        views = runpy.run_path(str(lab.folder / "views.py"))
        runs = Runs(run_experiment(lab, {}, views["TEN_NIGHTS"], timeout=TIMEOUT))
        return str(views["ablation"](runs)._repr_html_())


def main() -> None:
    html = chart_as_html()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser()) as chromium,
    ):
        page = chromium.new_page(color_scheme="light", device_scale_factor=2)
        page.set_content(html)
        page.locator(".nr-figure svg").screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
