"""The pieces that outputs are made of."""

import re

import pytest

from course.notebook import figures, listing, show, widgets
from course.notebook.progress import Interrupted
from course.notebook.replay import replay, step_view
from course.notebook.results import Runs
from grader.experiments import RunResult

MARKUP = '"><img src=x> {0}'
STEP = dict.fromkeys(["feature", "verdict", "reason", "context", "reply", "observation"], MARKUP)


def run_of(steps):
    events = [STEP | {"kind": "step", "number": number, "window": 1} for number in range(1, steps + 1)]
    return RunResult({}, events)


@pytest.mark.parametrize(
    "block",
    [
        show.text(MARKUP, MARKUP, mark="<im"),
        show.notice(f"`{MARKUP}` {MARKUP}"),
        show.table([MARKUP], [[MARKUP]]),
        show.diff("", MARKUP, MARKUP),
        show.fold(MARKUP, show.columns(MARKUP, show.chip(MARKUP))),
        listing.code(MARKUP, "notes.unknown"),
        step_view(STEP | {"number": 1, "window": 1}),
    ],
    ids=["text", "notice", "table", "diff", "layout", "code", "step"],
)
def test_text_stays_text(block):
    assert "<im" not in block._repr_html_()
    assert "src=x&gt; {0}" in block._repr_html_()


def test_an_excerpt_has_the_decorators_and_a_constants_description():
    source = 'LIMIT = 3\n"""Why."""\nclass A:\n    @property\n    def b(self): ...\n    def c(self): ...\n'
    shown = re.sub("<.*?>", "", listing.excerpt(source, "a.py", ("A.b", "LIMIT")).html)
    assert "@property\ndef b(self): ...\n\nLIMIT = 3" in shown
    assert "Why." in shown
    assert "def c" not in shown
    with pytest.raises(LookupError, match="It has: b, c"):
        listing.excerpt(source, "a.py", ("A.d",))


def test_a_figure_is_described_and_takes_every_colour_from_the_theme():
    with figures.figure(MARKUP) as drawing:
        drawing.axes.plot([1, 2], label=MARKUP)
        drawing.axes.legend()
    svg = drawing.block.html
    assert 'aria-label="&#34;&gt;&lt;img' in svg
    assert "<img" not in svg
    assert "var(--nr-info" in svg
    assert re.findall(r": #\w+", svg) == []


def test_the_replay_stays_within_a_shorter_run():
    controls, output = replay(Runs({"long": run_of(5), "short": run_of(2), "none": run_of(0)})).children
    slider, chooser, _ = controls.children
    slider.value = 5
    assert "Step 5" in output.value
    chooser.value = "short"
    assert "Step 2" in output.value
    chooser.value = "none"
    assert "made no steps" in output.value


def test_an_interrupted_widget_says_so_in_words():
    def view(size):
        if size == 2:
            raise Interrupted
        return show.caption("drawn")

    size = widgets.slider("size", 1, 3)
    shown = widgets.explore(view, size=size).children[1]
    size.value = 2
    assert "Nothing is lost" in shown.value and "Interrupted()" not in shown.value
