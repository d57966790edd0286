"""Day 7's chart and embedded report, as a browser draws them."""

import subprocess
import sys
from itertools import pairwise

import pytest

from grader.assembly import assemble
from grader.labs import find_lab

DRAW = """
import runpy, sys
from pathlib import Path
from course.notebook import show
from course.notebook.results import Runs
from grader.experiments import RunResult
from harness.demo.night import whole_night
from harness.launch import launch
from harness.loop.run import Settings
views = runpy.run_path(sys.argv[1])
launch(whole_night(Path("night").resolve(), settings=Settings(windows=0)))
counts = dict(outcome="budget", steps=150, claimed=40, verified=32, wasted_steps=120, violations=3)
runs = Runs({name: RunResult(counts, []) for name in views["TEN_NIGHTS"]})
print(show.stack(views["ablation"](runs), views["report"](runs, Path("night").resolve()))._repr_html_())
"""


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    lab, folder = find_lab(7), tmp_path_factory.mktemp("last-day")
    assemble(lab, folder, {})
    command = [sys.executable, "-c", DRAW, lab.folder / "views.py"]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("theme", "is_dark"),
    [('data-jp-theme-light="false"', True), ('data-md-color-scheme="slate"', True), ("", False)],
)
@pytest.mark.exhaustive
def test_the_report_follows_the_theme_and_the_titles_stay_apart(chromium, drawn, theme, is_dark):
    # An emulated colour scheme would overrule that of the frame.
    with chromium.new_page(color_scheme="null", viewport={"width": 1100, "height": 1500}) as page:
        page.set_content(f"<body {theme}>{drawn}</body>")
        body = page.frame_locator("iframe").locator("body")
        paper = body.evaluate("body => getComputedStyle(body).backgroundColor")
        assert (paper == "rgb(20, 23, 27)") is is_dark
        words = ("that work", "claims", "wasted", "violations")
        boxes = [page.locator("svg text", has_text=word).bounding_box() for word in words]
        assert all(left["x"] + left["width"] + 20 < right["x"] for left, right in pairwise(boxes))
