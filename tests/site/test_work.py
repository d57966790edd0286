"""A reader's work in the browser: nothing is lost, and all of it travels in one file."""

import json
import re
import tarfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from grader.answers import MARKER, reference_cell, starter_cell
from grader.labs import all_challenges, all_labs

TESTS = Path(__file__).parents[1]
FIRST, SECOND = all_labs()[:2]
SOON = {"timeout": 60_000}
STORED = json.loads((TESTS / "formats/site-storage-1.json").read_bytes())  # by release d98a36f
SAMPLE = json.loads((TESTS / "formats/work-1.json").read_bytes())
FULL = "Storage.prototype.setItem = () => { throw new DOMException('Full', 'QuotaExceededError') };"
# The theme's own scripts fail when storage is blocked, so they are given other storage.
BLOCKED = """Object.defineProperty(window, "%s", {get() {
    if (new Error().stack.includes("/scripts/")) throw new DOMException("Blocked", "SecurityError")
    return sessionStorage
}});"""

pytestmark = pytest.mark.usefixtures("with_editor")


@pytest.fixture(autouse=True)
def python_only_if_needed(page, request):
    """Turning to the editor starts Python, which takes seconds. Few tests here run the checks."""
    if not re.search("a_week_goes|passes", request.node.name):
        page.context.route("**/*.bin", lambda route: route.fulfill(body=""))


def save(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save my work").click()
    assert download.value.suggested_filename == "nightrun-work.json"
    return json.loads(download.value.path().read_bytes())


def load(page, content, name="work.json"):
    """Choose a file with this content, and return what the page then says."""
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load my work").click()
    chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": data})
    return page.locator("[data-part=outcome] .nr-notice").text_content()


def texts(work, lab=FIRST, kind="answer"):
    versions = work["labs"][lab.slug][kind]["versions"]
    return [version["text"].removeprefix(f"{MARKER}\n") for version in versions]


def pointed_at(work, pointer, lab=FIRST, kind="answer"):
    return texts(work, lab, kind)[work["labs"][lab.slug][kind][pointer] - 1]


def work_with(*versions, **pointers):
    answer = {"versions": [{"text": text, "time": None, "origin": "run"} for text in versions], **pointers}
    return {"format": "nightrun-work", "version": 1, "labs": {FIRST.slug: {"answer": answer}}}


@pytest.mark.exhaustive
def test_an_earlier_releases_storage_opens_whole_and_starting_again_loses_nothing(exercise, page):
    stored = {key.split("/")[1]: value for key, value in STORED.items()}
    page.add_init_script("navigator.storage.persist = async () => (window.askedToLast = true)")
    page.goto("./")
    page.evaluate("stored => Object.assign(localStorage, stored)", STORED)
    page.reload()
    expect(page.locator(f"[data-day={FIRST.slug}] [data-count]")).to_have_text(
        "✓ passed, 1 of 3 goals", **SOON
    )

    day = exercise(FIRST)
    expect(page.get_by_role("textbox", name="Your explanation")).to_have_value(stored["explanation"], **SOON)
    assert page.evaluate("window.askedToLast")
    page.get_by_role("button", name="Start again").click()
    expect(day.editor).to_contain_text(starter_cell(FIRST).splitlines()[1], **SOON)
    page.get_by_role("button", name="Restore my answer").click()
    expect(day.editor).to_contain_text("# half done", **SOON)
    page.get_by_role("button", name="Start again").click()
    day.editor.press("x")
    page.reload()

    history = page.locator("[data-history=answer]")
    expect(history).to_contain_text("differs from version 1, which passed", **SOON)
    history.get_by_text("History of your answer (4)").click()
    passed = history.locator(".site-version", has=page.locator("[data-part=passed]:visible"))
    passed.locator("summary").click()
    passed.get_by_role("button", name="Use this version").click()
    expect(page.locator("#editor")).to_contain_text("passed, and kept in this browser", **SOON)
    work = save(page)
    assert texts(work)[:3] == [stored["passed"], stored["replaced"], stored["answer"]]
    assert pointed_at(work, "current") == pointed_at(work, "passed") == stored["passed"]
    assert texts(work, kind="explanation") == [stored["explanation"]]
    assert work["labs"][FIRST.slug]["goals"] == [2]


def test_the_stored_sample_of_a_history_opens(page):
    page.goto("./")
    page.evaluate(
        """stored => new Promise(done => {
            Object.assign(localStorage, stored.localStorage)
            const opening = Object.assign(indexedDB.open("nightrun", 1), {onsuccess: () => done()})
            opening.onupgradeneeded = () => {
                const table = opening.result.createObjectStore("versions", {autoIncrement: true})
                table.createIndex("owner", ["slug", "kind"])
                stored.indexedDB.forEach(version => table.add(version))
            }
        })""",
        json.loads((TESTS / "formats/site-history-1.json").read_bytes()),
    )
    work = save(page)
    assert texts(work) == ["first = 1", "second = 2", "third = 3"]
    others = [work["labs"][FIRST.slug][kind] for kind in ("quiz", "mysteries", "hints")]
    assert others == [{"2": 3}, {"0": {"step": 12, "cause": 3}}, 2]


@pytest.mark.exhaustive
def test_two_tabs_lose_nothing_even_if_one_misses_the_others_edit(exercise, page):
    one = exercise(FIRST)
    other = type(one)(page.context.new_page(), FIRST)
    one.write("written = 'in the first tab'")
    expect(other.editor).to_have_text("written = 'in the first tab'", **SOON)
    other.editor.press("ControlOrMeta+End")
    other.editor.press_sequentially(" # 2")
    expect(one.editor).to_contain_text("# 2", **SOON)
    # A tab is not told of its own writes, so this is how an edit looks to a tab that was asleep.
    missed = "key => addEventListener('paste', () => (localStorage[key] = 'missed = 1'), {capture: true})"
    page.evaluate(missed, f"nightrun/answer/1/{FIRST.slug}")
    one.write("last = 3")
    expect(other.editor).to_have_text("last = 3", **SOON)
    work = save(other.page)
    first = "written = 'in the first tab'"
    assert {first, f"{first} # 2", "missed = 1"} < set(texts(work))
    assert pointed_at(work, "current") == "last = 3"


@pytest.mark.parametrize(
    ("script", "warns", "history_lasts"),
    [
        pytest.param(FULL, True, True, id="full"),
        pytest.param(BLOCKED % "indexedDB", False, True, id="no-database"),
        pytest.param(BLOCKED % "indexedDB" + BLOCKED % "localStorage", True, False, id="blocked"),
    ],
)
@pytest.mark.exhaustive
def test_work_can_be_saved_when_storage_is_refused(exercise, page, script, warns, history_lasts):
    page.add_init_script(script)
    day = exercise(FIRST)
    day.write("attempt = 'the first one'")
    day.write("second = 2")
    expect(page.get_by_role("alert").filter(has_text="will not keep")).to_have_count(int(warns), **SOON)
    work = save(page)
    assert texts(work) == ["attempt = 'the first one'", pointed_at(work, "current")]
    page.reload()
    if history_lasts:
        assert texts(save(page)) == texts(work)
    else:
        assert "New versions: 2" in load(page, work)
        expect(day.editor).to_have_text("second = 2", **SOON)


@pytest.mark.exhaustive
def test_a_quiz_and_a_mystery_keep_their_answers_after_a_reload(page):
    page.goto(f"days/{FIRST.slug}/")
    option = page.locator(".site-quiz fieldset").nth(1).locator(".nr-option").nth(2)
    mystery = page.frame_locator(".nr-mystery")
    option.locator("input").check()
    mystery.get_by_role("button", name="Your answer").click()
    mystery.locator("#step").select_option("2")
    mystery.locator("[name=cause]").nth(2).check()
    mystery.locator("[name=repair]").nth(0).check()
    page.goto("./")
    lab = save(page)["labs"][FIRST.slug]
    assert lab["quiz"] == {"2": 3}
    assert list(lab["mysteries"].values()) == [{"step": 2, "cause": 3, "repair": 1}]

    page.goto(f"days/{FIRST.slug}/")
    expect(option.locator(".nr-notice")).to_be_visible(**SOON)
    mystery.get_by_role("button", name="Your answer").click()
    expect(mystery.locator("#step")).to_have_value("2", **SOON)
    expect(mystery.locator("[name=cause]").nth(2)).to_be_checked(**SOON)
    expect(mystery.get_by_role("button", name="See the night with this repair")).to_be_enabled(**SOON)


def test_loading_merges_and_a_bad_file_changes_nothing(page):
    page.goto("./")
    assert "New versions: 4" in load(page, b"\xef\xbb\xbf" + json.dumps(SAMPLE).encode())
    first = save(page)
    for version in first["labs"][FIRST.slug]["answer"]["versions"]:
        version["text"] = version["text"].removeprefix(f"{MARKER}\n")
    assert first == SAMPLE

    mine = texts(SAMPLE)[-1]
    said = load(page, work_with("elsewhere = 1", current=1, passed=1))
    assert "Day 1: your current answer was not changed. The answer from the file is version 4" in said
    work = save(page)
    assert (pointed_at(work, "current"), pointed_at(work, "passed")) == (mine, texts(SAMPLE)[0])
    assert "New versions: 1" in load(
        page, work_with(mine.replace("\n", "\r\n"), "go = 1", current=2, passed=2)
    )
    assert "New versions: 0" in load(page, SAMPLE)
    work = save(page)
    assert pointed_at(work, "current") == pointed_at(work, "passed") == "go = 1"

    half_good = work_with("never = 1", current=1)
    half_good["labs"][SECOND.slug] = {"quiz": {"1": "<b>B</b>"}}
    for content, words in [
        (json.dumps(SAMPLE).encode()[:-9], "part of it is missing"),
        (b"\xff\xfe{\x00", "is not a work file"),
        ([1], "is not a work file"),
        (SAMPLE | {"version": 2}, "newer version of the course"),
        (work_with("never = 1", current=2), f"is damaged ({FIRST.slug}: answer)"),
        (half_good, f"is damaged ({SECOND.slug}: quiz)"),
        ({"cells": [None, {"id": "answer", "source": "x = 1"}]}, "has no answer cell for any lesson"),
    ]:
        said = load(page, content, "<b>mine</b>.json")
        assert said.startswith("<b>mine</b>.json") and words in said and "Nothing was changed" in said
    assert save(page) == work


@pytest.mark.exhaustive
def test_a_notebook_of_the_first_release_loads_and_passes_with_its_imports_rewritten(exercise, page):
    with tarfile.open(TESTS / "released/workspace-9bb60f7.tar.xz") as workspace:
        notebook = workspace.extractfile(f"./notebooks/{SECOND.slug}.ipynb").read()
    day = exercise(SECOND)
    assert "Loaded" in load(page, notebook, "old.ipynb")
    page.get_by_role("button", name="Run the checks").click()
    assert "checks passed" in day.verdict()
    expect(page.get_by_text("used the imports of an earlier release")).to_be_visible(**SOON)
    work = save(page)
    assert "harness.notes" in texts(work, SECOND)[0]
    assert pointed_at(work, "current", SECOND) == pointed_at(work, "passed", SECOND) == texts(work, SECOND)[1]


@pytest.mark.exhaustive
def test_a_week_goes_from_the_page_to_a_workspace_and_on_to_another_browser(
    exercise, page, another_page, course, tmp_path
):
    labs = [*all_labs(), all_challenges()[0]]
    for lab in labs:
        day = exercise(lab)
        day.write(f"draft = 'a first try at {lab.name}'")
        if lab == FIRST:
            assert "checks passed" in day.check(reference_cell(lab).removeprefix(f"{MARKER}\n"))
        else:
            day.write(reference_cell(lab).removeprefix(f"{MARKER}\n"))
        if not lab.is_challenge:
            page.locator("[data-goal]").first.check()
            page.locator(".site-quiz input").first.check()
            page.get_by_role("textbox", name="Your explanation").fill(f"第 {lab.day} 天, in my words.")
    page.goto("./")
    saved = save(page)
    (tmp_path / "saved.json").write_text(json.dumps(saved))

    workspace = tmp_path / "workspace"
    assert course("init", workspace).returncode == 0
    done = course("import", tmp_path / "saved.json", cwd=workspace)
    assert done.returncode == 0, done.stderr
    for lab in labs:
        answer = workspace / "labs" / lab.slug / "harness" / lab.module
        assert answer.read_text().strip() == reference_cell(lab).strip()
    notebook = json.loads((workspace / "notebooks" / f"{SECOND.slug}.ipynb").read_bytes())
    assert "第 2 天, in my words." in ["".join(cell["source"]) for cell in notebook["cells"]]
    edited = workspace / "labs" / SECOND.slug / "harness" / SECOND.module
    edited.write_text(f"{reference_cell(SECOND)}# edited in the workspace\n")
    assert course("check", SECOND.day, cwd=workspace).returncode == 0
    assert course("export", tmp_path / "exported.json", cwd=workspace).returncode == 0
    exported = (tmp_path / "exported.json").read_bytes()

    another_page.goto("./")
    assert "Loaded" in load(another_page, exported)
    expect(another_page.locator("[data-week]")).to_contain_text("2 of", **SOON)
    arrived = save(another_page)
    for lab in labs:
        extra = [f"{texts(saved, lab)[-1]}# edited in the workspace\n"] if lab == SECOND else []
        assert list(map(str.strip, texts(arrived, lab))) == list(map(str.strip, texts(saved, lab) + extra))
        assert pointed_at(arrived, "current", lab) == texts(arrived, lab)[-1]
        for kind in ("explanation", "goals", "quiz"):
            assert arrived["labs"][lab.slug].get(kind) == saved["labs"][lab.slug].get(kind), kind

    assert "New versions: 1." in load(page, exported)  # and back where it began, it continues the work there
    assert pointed_at(save(page), "current", SECOND).strip().endswith("# edited in the workspace")
