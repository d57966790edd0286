"""The log reader, on a log such as a person's own night leaves."""

import random
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from nightrun.disk.events import EventLog, read_events
from nightrun.morning.reader import items, write_reader
from nightrun.morning.timeline import with_steps

MARKUP = '</script><img src="x"><b>{{ 1 + 1 }}</b> (a+ 绿茶'


def add_step(log, number, context, code, verdict="passed", feature="F01"):
    actions = [{"tool": "read", "argument": "README.md", "blocks": []}]
    details = {"actions": actions, "feature": feature, "verdict": verdict, "reason": "", "observation": "ok"}
    log.append("step", number=number, window=1, context=context, reply=MARKUP, code=code, **details)


@pytest.fixture
def events(tmp_path):
    log = EventLog(tmp_path)
    log.append("start", code="a", total=2)
    log.append("window", number=1, opening="task\nRULE: one")
    log.append("usage", step=1, input_tokens=1200, output_tokens=30, estimated=False)
    add_step(log, 1, "task\nRULE: one", "b")
    log.append("green", step=1, feature="F01", commit="1234567890")
    log.append("fault", step=1, error="TransientError", reason="503 \ud800")
    log.append("wait", step=1, seconds=2)
    add_step(log, 2, "task\nRULE: one\n[step 1]", "b", "failed")
    log.append("compaction", step=3, before=30, after=20)
    add_step(log, 3, "task\n[step 1]\n[step 2]", "a", "not verified", "-")
    log.append("deployed", code=["a kind of the program's own"])
    log.append("end", outcome="budget", reason="The time is used up.")
    return read_events(tmp_path)


def test_every_event_is_listed_with_the_step_that_it_belongs_to(events):
    assert [step for step, _ in with_steps(events)] == [1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3]
    listed = items(events)
    assert [item["kind"] for item in listed] == [event["kind"] for event in events]
    assert listed[-2]["parts"] == [("Code", '["a kind of the program\'s own"]')]


def test_a_step_says_whether_its_code_was_seen_before(events):
    said = [item["parts"][-1][1].split("\n")[-1] for item in items(events) if item["kind"] == "step"]
    assert said == [
        "This version of the code is new.",
        "The code is the same as it was after step 1.",
        "The code is the same as it was at the start.",
    ]


def test_a_released_log_is_read_whole(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "formats/events-1.jsonl", tmp_path / "events.jsonl")
    events = read_events(tmp_path)
    assert len(items(events)) == len(events) > 0


@pytest.fixture
def read(chromium, tmp_path):
    page = chromium.new_page(viewport={"width": 390, "height": 700})
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request.url))

    def opened(events):
        page.goto(write_reader(events, tmp_path / "log.html").as_uri())
        expect(page.get_by_text("Loading the log")).to_have_count(0)
        return page

    yield opened
    page.close()
    assert troubles == []


def test_text_stays_text_and_fits_a_phone(read, events):
    page = read(events)
    expect(page.locator("pre").nth(1)).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_search_jump_and_compare_work_from_the_keyboard(read, events):
    page = read(events)
    title = page.locator(".detail h2")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Words used on this page")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("rule:")
    expect(page.get_by_role("status")).to_have_text("Found in 3 of 12 events.")
    page.keyboard.press("Enter")
    expect(title).to_contain_text("step 2")
    expect(page.locator(".detail mark")).to_have_text(["RULE:"])
    page.get_by_label("Only matches").press("Space")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(3)
    page.get_by_label("Search the log").fill("(a+")
    expect(page.locator(".detail mark")).to_have_text(["(a+"])
    page.get_by_label("Search the log").fill("")

    page.get_by_role("spinbutton").fill("3")
    page.get_by_label("Compare with").select_option(label="step 1")
    expect(page.locator("del")).to_have_text(["- RULE: one"])
    expect(page.locator("ins")).to_have_text(["+ [step 1]", "+ [step 2]"])
    page.get_by_role("listbox").press("ArrowUp")
    expect(title).to_contain_text("compaction")
    page.get_by_role("listbox").press("ArrowLeft")
    expect(title).to_contain_text("step 2")


def test_a_comparison_holds_both_texts_whole_and_an_empty_log_says_so(read):
    page = read([])
    expect(page.locator(".detail")).to_have_text("The log is empty.")
    rng = random.Random(0)
    pairs = [[rng.choices(["", "a", "b", "c"], k=rng.randint(1, 9)) for _ in range(2)] for _ in range(300)]
    compared = page.evaluate(
        "pairs => pairs.map(([a, b]) => difference(a.join('\\n'), b.join('\\n')))", pairs
    )
    for (before, after), lines in zip(pairs, compared, strict=True):
        assert [line for sign, line in lines if sign != "+"] == before
        assert [line for sign, line in lines if sign != "-"] == after
