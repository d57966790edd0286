"""The site in Chinese and English. The `page` fixture also watches the console and every request."""

import json
import os
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from course.building.build import student_notebook_text
from course.site.anchors import with_english_anchors
from course.site.draft import Draft
from course.site.install_page import with_install_commands
from course.site.settings import SOURCES
from grader.answers import MARKER, reference_cell
from grader.labs import all_labs, data_root
from grader.translation import Section, load_translation, source_hash

LAB = all_labs()[0]
DAY = f"days/{LAB.slug}/"
CHINESE = load_translation("zh")
RIGHT = reference_cell(LAB).removeprefix(f"{MARKER}\n").rstrip()
SOON = {"timeout": 60_000}
HAN = re.compile("[\u4e00-\u9fff]")


@pytest.fixture
def site(request, build):
    """Day 1 in both languages. An exhaustive test gets the whole site."""
    if built := os.environ.get("BUILT_SITE"):
        return Path(built).resolve()
    return build() if request.node.get_closest_marker("exhaustive") else build("--day=1")


def read(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def switch(page, name):
    page.locator(".md-select button").click()
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


@pytest.mark.usefixtures("with_editor")
def test_day_1_is_done_in_chinese_and_the_work_is_there_in_english(page, address):
    page.goto(f"zh/{DAY}#test-yourself")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    expect(page.locator("h2#test-yourself")).to_contain_text("自测")
    page.get_by_title("切换到深色主题").click()
    page.get_by_label(CHINESE.lab(LAB).goals[0].replace("`", "")).check()
    page.get_by_label(CHINESE.lab(LAB).quiz[0].options[1].text.replace("`", "")).check()
    mystery = page.frame_locator("iframe.nr-mystery")
    mystery.locator("nav [data-view=answer]").click()
    expect(mystery.locator("#answer .option").first).to_contain_text(HAN)
    mystery.locator("[name=cause]").nth(1).check()
    page.get_by_role("textbox", name="你的解释").fill("新窗口里没有进度。")
    page.locator("#editor").get_by_role("textbox", name="你的答案").fill(RIGHT)
    page.get_by_role("button", name="运行检查").click()
    expect(page.locator("#editor")).to_contain_text("已通过，已保存在此浏览器中", timeout=300_000)
    expect(page.locator("[data-week]")).to_contain_text("已通过 1 /")
    with page.expect_download() as download:
        page.get_by_role("button", name="下载我的 notebook").click()
    notebook = json.loads(download.value.path().read_bytes())
    cells = {cell["id"]: "".join(cell["source"]) for cell in notebook["cells"]}
    assert (cells["answer"], cells["explain"]) == (f"{MARKER}\n{RIGHT}", "新窗口里没有进度。")
    assert HAN.search(cells["goals"])

    switch(page, "English")
    assert page.url == f"{address}{DAY}#test-yourself"
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    expect(page.locator("#editor")).to_contain_text("passed, and kept in this browser", **SOON)
    expect(page.get_by_text("History of your answer (1)")).to_be_visible()
    expect(page.get_by_role("textbox", name="Your explanation")).to_have_value("新窗口里没有进度。")
    expect(page.locator("[data-goal]").first).to_be_checked()
    expect(page.locator(".site-quiz input").nth(1)).to_be_checked()
    expect(mystery.locator("[name=cause]").nth(1)).to_be_checked()

    page.get_by_role("textbox", name="Your explanation").fill("The window had no record.")
    switch(page, "简体中文")
    expect(page.get_by_role("textbox", name="你的解释")).to_have_value("The window had no record.", **SOON)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("term", "anchor", "lesson"),
    [("绿点", "green-point", "day-04"), ("空壳函数", "hollow", "day-01"), ("闸门", "gate", "day-05")],
)
def test_search_finds_a_chinese_term_in_the_glossary_and_the_lessons(page, term, anchor, lesson):
    page.goto("zh/")
    page.locator(".md-search__input").press_sequentially(term)
    page.keyboard.press("End")  # the theme searches when a key is released
    first = page.locator(".md-search-result__item").first
    expect(first.locator("a").nth(1)).to_have_attribute(
        "href", re.compile(f"/zh/glossary/.*#{anchor}$"), **SOON
    )
    page.locator(f".md-search-result__link[href*='/zh/days/{lesson}']").first.click()
    expect(page.locator("article")).to_contain_text(term, **SOON)
    assert f"/zh/days/{lesson}" in page.url


@pytest.mark.exhaustive
def test_each_term_of_the_glossary_is_one_word_in_the_index(site):
    index = json.loads((site / "zh/search/search_index.json").read_bytes())["docs"]
    titles = {each["location"]: each["title"].split("\u200b") for each in index}
    assert "空壳函数" in titles["glossary/#hollow"] and "绿点" in titles["glossary/#green-point"]


@pytest.mark.exhaustive
@pytest.mark.usefixtures("with_editor")
@pytest.mark.parametrize(("notebook_language", "folder"), [("zh", ""), ("en", "zh/")])
def test_an_untouched_notebook_of_the_other_language_has_no_work(page, notebook_language, folder):
    notebook = json.loads(student_notebook_text(LAB, load_translation(notebook_language)))
    for cell in notebook["cells"]:
        cell["metadata"].pop("nightrun", None)  # as in the notebooks of earlier releases
    page.goto(f"./{folder}")
    page.locator("[data-part=load]").wait_for()
    file = {"name": "day.ipynb", "mimeType": "application/json", "buffer": json.dumps(notebook).encode()}
    page.locator("[data-part=file]").set_input_files(file)
    expect(page.locator("[data-part=outcome]")).to_contain_text(re.compile("New versions: 0|新增 0 个版本"))


@pytest.mark.exhaustive
def test_both_languages_have_the_same_pages_and_anchors_and_share_the_large_files(site):
    pages = [path.relative_to(site / "zh") for path in (site / "zh").rglob("index.html")]
    assert len(pages) > 20
    for path in pages:
        english, chinese = read(site / path), read(site / "zh" / path)
        anchors = [[each["id"] for each in page.article.select("h1, h2, h3")] for page in (english, chinese)]
        assert anchors[0] == anchors[1], path
        assert (english.html["lang"], chinese.html["lang"]) == ("en", "zh")
        is_translated = bool(HAN.search(chinese.article.h1.text))
        assert (
            bool(chinese.select(".site-untranslated"))
            == (chinese.article.get("lang") == "en")
            != is_translated
        )
        assert not english.select(".site-untranslated")
    titles = [link.text for link in read(site / "zh/index.html").select(".md-nav--primary .md-nav__item a")]
    assert titles and [title for title in titles if not HAN.search(title)] == []
    for name in ("editor", "downloads", "frames"):
        assert (site / name).is_dir() and not (site / "zh" / name).exists()
    for lab in all_labs():
        offered = site / "zh/notebooks" / f"{lab.slug}.ipynb"
        assert offered.read_text(encoding="utf-8") == student_notebook_text(lab, CHINESE)


@pytest.mark.exhaustive
@pytest.mark.slow
def test_a_new_language_needs_only_text_files_and_may_be_built_alone(course, copy, tmp_path):
    folder = copy / "translations/xx"  # the theme has no words for this language
    folder.mkdir(parents=True)
    (folder / "language.toml").write_text('name = "Capitals"')
    texts = ("# Set-up", "Home", "Start again")
    (folder / "all.md").write_text(
        "".join(Section("a", source_hash(text), text.upper()).written() for text in texts)
    )
    out, flags = tmp_path / "out", ("--source", copy, "--site-url=https://example.org/course")

    done = course("site", "build", "--out", out, *flags)
    assert done.returncode == 0, done.stderr
    page = read(out / "xx/docs/learners/index.html")
    assert (page.html["lang"], page.h1["id"], page.h1.text[:6]) == ("xx", "set-up", "SET-UP")
    assert page.select_one("link[rel=canonical]")["href"] == "https://example.org/course/xx/docs/learners/"
    assert [link.text for link in page.select(".md-select a")] == ["English", "Capitals"]
    assert "START AGAIN" in next(out.glob("xx/scripts/*/translations.js")).read_text()

    assert course("site", "build", "--out", out, "--lang=xx", *flags).returncode == 0
    home = read(out / "index.html")
    assert "HOME" in home.select_one(".md-nav--primary").text
    assert not home.select(".md-select") and not (out / "xx").exists()


def test_an_unknown_language_is_explained(course, tmp_path):
    done = course("site", "build", "--lang=xx", cwd=tmp_path)
    assert done.returncode == 2 and "no language 'xx'" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_translated_headings_get_the_english_anchors():
    english = "# The `loop`\n\n```sh\n# a comment\n```\n\n### state { .term }\n\n## State"
    page = "# 循环\n\n```sh\n# 注释\n```\n\n### 状态 { .term }\n\n## 状态"
    assert with_english_anchors(page, english, {}).split("\n\n") == [
        "# 循环 { #the-loop }",
        "```sh\n# 注释\n```",
        "### 状态 { #state .term }",
        "## 状态 { #state_1 }",
    ]
    with pytest.raises(ValueError, match="has 1 headings, but the English has 3"):
        with_english_anchors("# 循环", english, {})


@pytest.mark.parametrize(
    ("repository", "command"),
    [
        ("https://github.com/a/b", 'make start ARGS="--lang zh"\n'),
        ("", "course start ~/nightrun-work --lang zh\n"),
    ],
)
def test_the_chinese_install_commands_choose_chinese(tmp_path, repository, command):
    doc = CHINESE.markdown((data_root() / "docs/learners.md").read_text(encoding="utf-8"))
    marked = re.search("<!-- The site replaces.*as far as here. -->", doc, re.DOTALL)[0]
    page = with_install_commands(marked, Draft(tmp_path, SOURCES, CHINESE), repository)
    assert command in page and "按 Ctrl-C" in page
