"""What the built pages hold, and what they must not."""

import json
import re
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from course.building import lesson_path
from course.building.build import student_notebook_text
from course.site.frames import Frames
from grader.answers import reference_cell, starter_cell
from grader.labs import all_challenges, all_labs, data_root


def each_of(labs):
    """A page after Day 2 is only in the whole site."""
    marks = {lab: [pytest.mark.exhaustive] if lab.day > 2 else [] for lab in labs}
    return pytest.mark.parametrize("lab", [pytest.param(lab, id=lab.name, marks=marks[lab]) for lab in labs])


each_day = each_of(all_labs())


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def lesson(site, lab):
    return read(site / "days" / lab.slug / "index.html").article


@pytest.mark.usefixtures("each_site")
def test_every_address_is_relative_and_leads_somewhere(site):
    pages = {path: read(path) for path in site.rglob("index.html")}
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    followed = 0
    for path, page in pages.items():
        for tag in page.select("[href], [src], [data-frames]"):
            url = urlsplit(tag.get("href") or tag.get("src") or tag.get("data-frames") or "")
            if url.scheme or url.netloc:
                assert tag.name == "a", f"{path} loads {url.geturl()}"
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            target = target / "index.html" if target.is_dir() else target
            assert target.is_file() and target.is_relative_to(site), f"{path} links to {url.geturl()}"
            assert not url.fragment or unquote(url.fragment) in anchors[target], f"{path}: {url.geturl()}"
            followed += 1
    assert followed > 10 * len(pages)


@pytest.mark.exhaustive
def test_every_day_and_doc_is_in_the_navigation(site):
    listed = {link["href"] for link in read(site / "index.html").select(".md-nav--primary a")}
    assert {f"days/{lab.slug}/" for lab in all_labs()} <= listed
    assert {f"docs/{path.stem}/" for path in (data_root() / "docs").glob("*.md")} <= listed


@pytest.mark.usefixtures("each_site")
def test_no_file_names_a_path_of_this_machine(site):
    places = [f"{data_root()}/", f"{sys.prefix}/", f"{tempfile.gettempdir()}/nightrun-", "pytest-of-"]
    for path in (path for path in site.rglob("*") if path.suffix in (".html", ".json", ".ipynb")):
        text = path.read_text(encoding="utf-8")
        assert [place for place in places if place in text and place != "/usr/"] == [], path


def test_home_shows_the_two_windows(site):
    rows = read(site / "index.html").select(".site-result tbody tr")
    assert [[chip.text for chip in row.select(".nr-chip")] for row in rows[:2]] == [["F01", "F02", "F03"]] * 2


@each_day
def test_a_lesson_has_its_parts(site, lab):
    page = lesson(site, lab)
    assert len(page.select("[data-goal]")) == len(page.select(".site-quiz fieldset")) == 3
    assert (site / "notebooks" / f"{lab.slug}.ipynb").read_text(encoding="utf-8") == student_notebook_text(
        lab
    )
    assert page.select(".site-part.site-new"), "the diagram gains nothing"
    assert page.select(".nr-figure")
    assert all(len(figure["aria-label"]) > 20 for figure in page.select(".nr-figure"))
    assert not re.search(
        r"Run on your|“before” run uses your|Run each cell|Nothing to show yet|only in the notebook",
        page.text,
    )
    replay = page.select_one("[data-kind=replay]")
    frames = Frames.model_validate_json((site / "frames" / Path(replay["data-frames"]).name).read_bytes())
    assert len(frames.controls[0].values) >= min(lab.day, 2), "from the second day, without and with"
    assert "What the model saw" in frames.first_frame()


@each_day
def test_the_answer_and_the_hints_are_folded_away(site, lab):
    page = lesson(site, lab)
    assert starter_cell(lab).strip() in page.text
    assert "gives away part of the answer" in page.text
    assert lab.hints[0].replace("`", "") in page.text
    for fold in page.select("details:not([open])"):
        fold.extract()
    index = json.loads((site / "search/search_index.json").read_bytes())["docs"]
    found = " ".join(entry["text"] for entry in index if lab.slug in entry["location"])
    visible = page.text + BeautifulSoup(found, "html.parser").text
    assert lab.headline_mutant not in "".join(title.text for title in page.select(".nr-title"))
    assert all(hint.replace("`", "") not in visible for hint in lab.hints)
    # A line or two may also occur in the supplied code that the lesson reads.
    body = {line.strip() for line in reference_cell(lab).splitlines() if line not in starter_cell(lab)}
    telling = [line for line in body if len(line) > 25]
    assert len([line for line in telling if line in visible]) <= len(telling) // 4 and telling


@each_day
def test_every_outside_link_of_a_lesson_is_among_the_sources(site, lab):
    listed = {link["href"] for link in read(site / "sources/index.html").article.select("a")}
    assert set(re.findall(r"\]\((https://[^)]+)\)", lesson_path(lab).read_text(encoding="utf-8"))) <= listed


@each_of(all_challenges())
def test_a_challenge_has_its_page_and_keeps_its_reference(site, lab):
    page = read(site / lab.slug / "index.html").article
    assert starter_cell(lab).strip() in page.text and "scenarios won" in page.text
    assert ("This exercise needs the installed course" in page.text) == lab.needs_processes
    assert not (lab.needs_processes and page.select(".site-editor"))
    assert not re.search(r"Your answer|still hollow|Run on your|“before” run uses your", page.text)
    telling = [line.strip() for line in reference_cell(lab).splitlines() if line not in starter_cell(lab)]
    assert [line for line in telling if len(line) > 50 and line in page.text] == []
    day = read(site / "days" / all_labs()[lab.day - 1].slug / "index.html").article
    assert day.select(f"a[href$='{lab.slug}/']") and (site / "notebooks" / f"{lab.slug}.ipynb").exists()


@pytest.mark.usefixtures("each_site")
def test_replays_are_small(site):
    assert max(path.stat().st_size for path in (site / "frames").iterdir()) < 400_000
