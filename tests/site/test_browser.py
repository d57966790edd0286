"""The site as a reader uses it. The `page` fixture also watches the console and every request."""

import re

import pytest
from playwright.sync_api import expect

from course.building.build import student_notebook_text
from grader.labs import all_labs

FIRST, SECOND = all_labs()[:2]
SOON = {"timeout": 60_000}

BOXES = "html, .highlight code, .nr, .nr-scroll, .nr-body, .site-ring, .md-typeset__scrollwrap"
TOO_WIDE = """boxes => boxes
    .filter(box => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1)
    .map(box => box.outerHTML.slice(0, 300))"""


def test_a_ticked_goal_outlasts_a_reload_and_counts_for_the_week(page, site):
    in_the_week = sum(len(lab.goals) for lab in all_labs() if (site / "days" / lab.slug).is_dir())
    page.goto(f"days/{SECOND.slug}/")
    goals = page.locator("[data-goal]")
    goals.nth(1).check()
    page.reload()
    expect(goals.nth(1)).to_be_checked(**SOON)
    expect(goals.nth(0)).not_to_be_checked()
    page.goto("./")
    expect(page.locator("[data-week]")).to_have_text(f"1 of {in_the_week} goals this week", **SOON)
    expect(page.locator(f"[data-day={SECOND.slug}] [data-count]")).to_have_text("1 of 3 goals")


@pytest.mark.exhaustive
def test_goals_say_so_when_the_browser_keeps_nothing(page):
    page.goto(f"days/{FIRST.slug}/")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    page.locator("[data-goal]").first.check()
    expect(page.locator("[data-week]")).to_contain_text("will not remember", **SOON)


@pytest.mark.exhaustive
def test_the_quiz_explains_the_chosen_option_and_the_notebook_downloads(page):
    page.goto(f"days/{FIRST.slug}/")
    options = page.locator(".site-quiz fieldset").first.locator(".nr-option")
    for at, option in enumerate(FIRST.quiz[0].options):
        said = options.nth(at).locator(".nr-notice")
        expect(said).to_be_hidden()
        options.nth(at).locator("input").check()
        expect(said).to_be_visible()
        expect(said).to_contain_text("Right." if option.correct else "Not correct.")
        expect(said).to_contain_text(option.why.replace("`", ""))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the Day 1 notebook").click()
    assert download.value.suggested_filename == f"{FIRST.slug}.ipynb"
    assert download.value.path().read_text(encoding="utf-8") == student_notebook_text(FIRST)


def test_a_replay_steps_by_keyboard_and_a_widget_redraws(page):
    page.goto(f"days/{SECOND.slug}/")
    replay = page.get_by_role("group", name="Replay")
    frame = replay.locator(".site-frame")
    replay.get_by_role("slider").focus()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(frame).to_contain_text(re.compile(r"Step 4, window 2\s+F01"), **SOON)
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("End")  # the last run, which has the mechanism
    expect(frame).to_contain_text(re.compile(r"Step 4, window 2\s+F04"), **SOON)
    replay.get_by_role("button", name="Next step").press("Enter")
    expect(frame).to_contain_text("Step 5,", **SOON)

    widget = page.get_by_role("group", name="Try it")
    widget.get_by_role("slider").press("Home")
    expect(widget).to_contain_text("the task does not fit", **SOON)


@pytest.mark.exhaustive
def test_a_replay_moves_back_within_a_shorter_run(page):
    page.goto(f"days/{all_labs()[3].slug}/")
    replay = page.get_by_role("group", name="Replay")
    replay.get_by_role("combobox").select_option("with")
    replay.get_by_role("slider").press("End")
    expect(replay.locator(".site-frame")).to_contain_text("F40", **SOON)
    replay.get_by_role("combobox").select_option("without")
    expect(replay.locator(".site-frame")).to_contain_text("Step 13,", **SOON)


@pytest.mark.parametrize(
    ("term", "lesson"),
    [("slot", "day-01"), pytest.param("green point", "day-04", marks=pytest.mark.exhaustive)],
)
def test_search_gives_the_glossary_and_then_the_lessons(page, term, lesson):
    page.goto("./")
    search = page.get_by_role("textbox", name="Search").first
    results = page.locator(".md-search-result__item")
    search.press_sequentially(term)
    entry = re.compile(f"/glossary/.*#{term.replace(' ', '-')}$")
    expect(results.first.locator("a").nth(1)).to_have_attribute("href", entry, **SOON)
    any_lesson = re.compile("/days/|/challenges/")
    expect(results.nth(1).locator("a").first).to_have_attribute("href", any_lesson, **SOON)
    page.locator(f".md-search-result__link[href*='/days/{lesson}']").first.click()
    expect(page.locator("article")).to_contain_text(term, **SOON)
    assert f"/days/{lesson}" in page.url


def test_the_theme_switches(page):
    page.goto("harness/")
    page.get_by_title("Switch to the dark theme").click()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate", **SOON)


@pytest.mark.parametrize(
    "pages",
    ["days/*/index.html", pytest.param("**/index.html", marks=pytest.mark.exhaustive)],
    ids=["days", "all"],
)
def test_nothing_overflows_on_a_phone(page, site, pages):
    page.set_viewport_size({"width": 360, "height": 740})
    paths = sorted(site.glob(pages))
    assert paths
    for path in paths:
        page.goto(f"{path.parent.relative_to(site).as_posix()}/")
        page.evaluate("async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }")
        assert page.locator(BOXES).evaluate_all(TOO_WIDE) == [], path
