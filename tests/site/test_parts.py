"""The builder's parts that need no build."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.building.build import solved_notebook
from course.building.passages import text_for
from course.site.builder import lesson_cache_folder
from course.site.destination import MANIFEST, replacing
from course.site.draft import Draft
from course.site.editor.runtime import RuntimeUnavailable, build_runtime
from course.site.frames import Frames
from course.site.links import Links
from course.site.local_paths import hide_local_paths
from course.site.recording import Recording
from course.site.redirects import write_redirects
from course.site.settings import SOURCES
from grader.labs import every_lab
from nightrun.core.types import HarnessError

FORMATS = Path(__file__).parent.parent / "formats"


def build_into(out, name="index.html"):
    with replacing(out) as folder:
        (folder / name).write_text("built")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_build_replaces_an_empty_folder_and_then_its_own(tmp_path):
    (tmp_path / "out").mkdir()
    build_into(tmp_path / "out", "old.html")
    build_into(tmp_path / "out", "new.html")
    assert sorted(path.name for path in tmp_path.rglob("*")) == [MANIFEST, "new.html", "out"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("CNAME", "mine", "contains CNAME"),
        (MANIFEST, '{"version": 1, "fi', "damaged"),
        (MANIFEST, json.dumps({"version": 2}), "Another version"),
    ],
)
def test_an_earlier_build_that_has_changed_is_left_alone(tmp_path, name, content, said):
    build_into(tmp_path / "out")
    (tmp_path / "out" / name).write_text(content)
    before = contents(tmp_path)
    with pytest.raises(HarnessError, match=said):
        build_into(tmp_path / "out")
    assert contents(tmp_path) == before


def test_somebody_elses_folder_or_file_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for out, said in ((tmp_path, "not empty"), (tmp_path / "index.html", "is a file")):
        with pytest.raises(HarnessError, match=said):
            build_into(out)
    assert contents(tmp_path) == {tmp_path / "index.html": b"mine"}


def test_the_stored_formats_still_open(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/index.html").write_text("old")
    shutil.copy(FORMATS / "site-manifest-1.json", tmp_path / "out" / MANIFEST)
    build_into(tmp_path / "out")
    assert (tmp_path / "out/index.html").read_text() == "built"
    recording = Recording.model_validate_json((FORMATS / "site-recording-1.json").read_bytes())
    assert recording.outputs[1].frames.html([1]) == "<pre>same\ntwo</pre>"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text("ab\n<>\0", max_size=20), min_size=1, max_size=6))
def test_frames_unpack_to_what_was_packed(texts):
    frames = Frames.pack("widget", [], {(at,): text for at, text in enumerate(texts)})
    assert [frames.html([at]) for at in range(len(texts))] == texts


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[a](b.md#part)", "[a](b.md#part)"),
        ("[`a [b]`](../course/lessons/day.md)", "[`a [b]`](../days/day.md)"),
        ("[the\nloop](../loop.py#L3)", "[the\nloop](https://example.org/files/loop.py#L3)"),
        ("[a](https://example.org/a) [b](#b)", "[a](https://example.org/a) [b](#b)"),
        ("`x[0](y)`\n\n```\n[a](gone.md)\n```", "`x[0](y)`\n\n```\n[a](gone.md)\n```"),
        ("| `a \\| b` |\n\n`a \\| b`", "| `a | b` |\n\n`a \\| b`"),
    ],
)
def test_links_are_pointed_at_the_site(written, shown):
    places = {"docs/a.md": "docs/a.md", "docs/b.md": "docs/b.md", "course/lessons/day.md": "days/day.md"}
    assert Links(places, None, "https://example.org/files/").rewrite(written, "docs/a.md") == shown


def test_a_link_to_a_source_file_is_checked_and_becomes_text(tmp_path):
    links = Links({"docs/a.md": "docs/a.md"}, tmp_path)
    with pytest.raises(HarnessError, match=r"docs/a\.md links to \.\./loop\.py"):
        links.rewrite("[the loop](../loop.py)", "docs/a.md")
    (tmp_path / "loop.py").touch()
    assert links.rewrite("[the loop](../loop.py)", "docs/a.md") == "the loop"


def test_paths_of_this_machine_are_replaced():
    text = f"<b>/var/t/nightrun-site-a1_b2c3d/nightrun-0a1b2c3d/home/work</b> {sys.executable} GET /notes/1"
    assert hide_local_paths(text) == "<b>/scratch/home/work</b> /python/bin/python GET /notes/1"


def test_every_npm_package_is_pinned_by_its_content_and_names_no_registry():
    packages = json.loads((SOURCES / "editor/package-lock.json").read_bytes())["packages"]
    wanted = json.loads((SOURCES / "editor/package.json").read_bytes())["dependencies"]
    assert packages.pop("")["dependencies"] == wanted
    assert {name: packages[f"node_modules/{name}"]["version"] for name in wanted} == wanted
    assert all("integrity" in each and "resolved" not in each for each in packages.values())


def test_an_npm_that_fails_is_quoted_and_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    for name in ("npm", "node"):
        (tmp_path / name).write_text("#!/bin/sh\necho no network >&2; exit 1\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeUnavailable, match="no network"):
        build_runtime(SOURCES / "editor", tmp_path / "cache")
    assert [path for path in (tmp_path / "cache/editor").iterdir() if path.is_dir()] == []


def test_results_cached_without_a_browser_are_not_used_once_one_is_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    without = lesson_cache_folder()
    (tmp_path / "chromium").touch(0o755)
    assert lesson_cache_folder() != without


def test_a_redirect_never_replaces_a_page_or_leads_to_a_missing_one(tmp_path):
    site, redirects = tmp_path / "site", tmp_path / "redirects.toml"
    for name in ("kept", "new"):
        (site / name).mkdir(parents=True)
        (site / name / "index.html").write_text(name)
    redirects.write_text('kept = "new"\nlost = "missing"\nold = "new#part"')
    write_redirects(Draft(tmp_path, SOURCES), redirects, site)
    assert sorted(path.name for path in site.iterdir()) == ["kept", "new", "old"]
    assert (site / "kept/index.html").read_text() == "kept"
    assert 'href="../new/#part"' in (site / "old/index.html").read_text()


def test_a_passage_goes_only_to_its_front_end():
    lesson = "两边\n<!-- only: notebook -->\nkernel\n<!--only: page--> \nbutton\n<!-- end only -->\nend"
    assert text_for("notebook", lesson) == "两边\nkernel\nend"
    assert text_for("page", lesson) == "两边\nbutton\nend"


@pytest.mark.parametrize(
    ("lesson", "said"),
    [
        ("a\n<!-- only: page -->\nb", "line 2 has no end"),
        ("<!-- only: site -->\n<!-- end only -->", "line 1 is for 'site'"),
        ("a <!-- only: page -->\n<!-- end only -->", "a line of its own"),
    ],
)
def test_a_wrong_marker_is_named(lesson, said):
    with pytest.raises(ValueError, match=said):
        text_for("page", lesson)


@pytest.mark.parametrize("lab", every_lab(), ids=lambda lab: lab.name)
def test_a_page_asks_for_nothing_that_only_a_notebook_can_do(lab):
    cells = solved_notebook(lab, "page").cells
    prose = "\n".join([*(cell.source for cell in cells if cell.cell_type == "markdown"), *lab.hints])
    assert re.findall(r"lab\.(?:play|debug|scenario)\b|%debug|Shift\+Enter", prose) == []
    assert any(cell.source == "lab.lost()" for cell in cells) == lab.is_challenge
