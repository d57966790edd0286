"""The seven tools, called as a model calls them: through a reply."""

import os

import pytest

from nightrun.core.types import Action, Feature, RunState
from nightrun.loop.actions import render_action
from nightrun.loop.operations import Operations
from nightrun.loop.run import Run, Settings
from nightrun.loop.slots import Slots
from nightrun.tools import TOOLS
from nightrun.tools.runner import OUTPUT_LIMIT


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path, None, str, RunState("Build.", (Feature("F01", "One"),)), Slots(tools=TOOLS))
    run.work.mkdir()
    with run.until_window_ends:
        yield run


def call(run, tool, argument="", *blocks):
    output = Operations(run, 0).apply(render_action(Action(tool, argument, blocks))).output
    return output.partition(f"{tool} {argument}".rstrip() + ": ")[2]


def test_the_viewer_shows_100_numbered_lines_and_the_way_to_more(run):
    (run.work / "a.txt").write_text("".join(f"line\f{number}\r\n" for number in range(1, 131)))
    head, *lines = call(run, "read", "a.txt").split("\n")
    assert head == "lines 1 to 100 of 130; for more, @read a.txt:101"
    assert lines == [f"{number} line\f{number}" for number in range(1, 101)]
    assert call(run, "read", "a.txt:101").startswith("lines 101 to 130 of 130\n101 line")
    assert call(run, "read", "a.txt:131") == "error: The file has only 130 lines."


def test_one_long_line_cannot_flood_the_viewer_or_the_search(run):
    (run.work / "a.js").write_text("x" * 50_000)
    for output in (call(run, "read", "a.js"), call(run, "search", "x")):
        assert output.endswith("[line cut]")
        assert len(output) < 400


def test_search_shows_50_hits_and_withholds_51(run):
    (run.work / "a.txt").write_text("needle\n" * 50)
    assert call(run, "search", "needle").split("\n") == [
        "50 hits",
        *(f"a.txt:{n}: needle" for n in range(1, 51)),
    ]
    (run.work / "b.txt").write_text("needle\n")
    output = call(run, "search", "needle")
    assert output.startswith("51 hits, withheld") and "narrower" in output and "a.txt" not in output


def test_search_passes_over_hidden_folders_links_and_binary_files(run):
    (run.work / ".git").mkdir()
    (run.work / ".git/config").write_text("needle")
    (run.home / "outside").write_text("needle")
    (run.work / "link").symlink_to(run.home / "outside")
    (run.work / "image").write_bytes(b"\xffneedle")
    assert call(run, "search", "needle") == "0 hits"


def test_list_marks_folders_and_counts_what_it_leaves_out(run):
    assert call(run, "list", ".") == "empty"
    call(run, "write", "a/b.txt", "text\n")
    assert call(run, "list", ".") == "a/"
    for number in range(102):
        (run.work / f"f{number:03}").touch()
    assert call(run, "list", ".").endswith("f098 and 3 more")


def test_an_edit_replaces_one_place_and_keeps_the_line_endings(run):
    (path := run.work / "a.py").write_bytes(b"a = 1\r\nb = 1\r\n")
    assert "occurs 2 times" in call(run, "edit", "a.py", "= 1", "= 2")
    assert "occurs 0 times" in call(run, "edit", "a.py", "c = 1", "c = 2")
    assert call(run, "edit", "a.py", "a = 1\nb = 1", "a = 2\nb = 3") == "replaced"
    assert path.read_bytes() == b"a = 2\r\nb = 3\r\n"


@pytest.mark.parametrize(
    ("name", "before", "after", "fault"),
    [
        ("a.py", "def f():\n    pass", "x = 1\ndef f()\n    pass", "Line 2, `def f()`: expected ':'"),
        ("a.json", "[1]", "[1 2]", "Line 1, `[1 2]`"),
        ("a.json", "[1]", "[" * 100_000, "nested too deeply"),
    ],
    ids=["python", "json", "deep"],
)
def test_a_change_that_does_not_parse_is_refused_with_a_way_to_mend_it(run, name, before, after, fault):
    (run.work / name).write_text(before)
    for output in (call(run, "edit", name, before, after), call(run, "write", name, after)):
        assert fault in output and "send the call again" in output
        assert (run.work / name).read_text() == before
    assert fault in call(run, "write", f"new-{name}", after)
    assert not (run.work / f"new-{name}").exists()


def test_a_file_that_is_already_broken_can_be_mended_one_edit_at_a_time(run):
    (run.work / "a.py").write_text("a = (\nb = [\n")
    assert [call(run, "edit", "a.py", old, "1") for old in "(["] == ["replaced"] * 2
    assert (run.work / "a.py").read_text() == "a = 1\nb = 1\n"


def test_text_that_cannot_be_stored_does_not_empty_the_file(run):
    (run.work / "a.txt").write_text("kept")
    assert call(run, "write", "a.txt", "\ud800").startswith("error:")
    assert (run.work / "a.txt").read_text() == "kept"


def test_a_command_gives_its_exit_code_and_both_streams(run):
    (run.work / "a.txt").write_text("out\n")
    assert call(run, "run", "cat a.txt; echo err >&2; exit 3") == "exit 3\nout\nerr"


def test_long_output_keeps_both_ends_and_says_what_was_cut(run):
    output = call(run, "run", "seq 1 5000")
    cut = sum(len(f"{number}\n") for number in range(1, 5001)) - OUTPUT_LIMIT
    assert output.startswith("exit 0\n1\n2\n") and output.endswith("\n4999\n5000")
    assert f"[{cut} bytes cut here" in output
    assert len(output) < OUTPUT_LIMIT + 100


def test_a_command_that_hangs_is_stopped(run):
    run.settings = Settings(command_seconds=0.1)
    assert call(run, "run", "sleep 600") == "timed out\n[stopped after 0.1 s]"


def test_a_command_gets_only_the_listed_variables(run, monkeypatch):
    monkeypatch.setenv("EXAMPLE_API_KEY", "made-up")
    monkeypatch.setenv("EXAMPLE_COLOUR", "blue")
    monkeypatch.setenv("TZ", "UTC")
    assert call(run, "run", 'echo "[$EXAMPLE_API_KEY] [$EXAMPLE_COLOUR] [$TZ]"') == "exit 0\n[] [] [UTC]"


@pytest.mark.parametrize(
    ("bad", "advice"),
    [
        ("@read missing.py", "@list or @search"),
        ("@read pipe", "no such file"),
        ("@read image", "not UTF-8"),
        ("@list missing", "No such file"),
        ("@edit image", "two fenced blocks"),
        ("@write a.py", "one fenced block"),
        ("@search", "Give the text"),
        ("@run", "Give the command"),
        ("@finish F99", "Name a feature"),
        ("@dance", "read, write, edit, list, search, run, finish"),
    ],
)
def test_an_error_goes_back_to_the_model_and_the_next_call_still_runs(run, bad, advice):
    os.mkfifo(run.work / "pipe")
    (run.work / "image").write_bytes(b"\xff")
    step = Operations(run, 0).apply(f"{bad}\n@finish F01")
    assert "error:" in step.output and advice in step.output
    assert str(run.home) not in step.output
    assert step.feature == "F01"
