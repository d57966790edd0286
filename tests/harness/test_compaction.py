import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightrun import compaction
from nightrun.compaction import KEEP, compact
from nightrun.core import git
from nightrun.core.types import HarnessError, Outcome, RunState, Stop
from nightrun.disk.archive import Archive, Compaction
from nightrun.loop.run import Run, Settings
from nightrun.loop.transcript import context_size, join_context
from nightrun.mechanisms.compaction import compact_when_full

SAMPLE = Path(__file__).parents[1] / "formats" / "archive-1.json"

line = st.sampled_from(["", "x", "RULE: a", "RULE: b", "F01 DONE", "the service is up", "é\r RULE: c"])
text = st.lists(line, min_size=1, max_size=6).map("\n".join)


def recorder():
    saved = []
    return SimpleNamespace(saved=saved, save=lambda text, cut: saved.append(Compaction(text, cut)))


def rules(text):
    return [line for line in text.split("\n") if line.startswith("RULE:")]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(text, st.lists(text, max_size=9), st.integers(1, 80))
def test_it_fits_keeps_the_rules_and_accounts_for_every_line(opening, transcript, excess):
    archive, budget = recorder(), context_size(opening, transcript) - excess
    try:
        shorter, recent = compact(opening, transcript, budget, archive)
    except ValueError:
        assert archive.saved == []
        pins = [opening.split("\n")[0], *rules(opening), "the service is up"]
        assert context_size("\n".join(pins), transcript[-KEEP:]) > budget
        return
    (saved,) = archive.saved
    assert context_size(shorter, recent) <= budget
    assert (rules(shorter), recent) == (rules(opening), transcript[-KEEP:])
    assert saved.text == join_context(opening, transcript)
    assert sorted(join_context(shorter, recent).split("\n") + saved.cut) == sorted(saved.text.split("\n"))


def test_printed_rules_and_restarts_never_pile_up():
    opening, transcript = "task\nRULE: mine", []
    for number in range(200):
        transcript = [*transcript, f"[step {number}]\nRULE: theirs\nthe service is up"]
        opening, transcript = compact(opening, transcript, 300, recorder())
        assert rules(opening) == ["RULE: mine"]
    assert "the service is up" in opening


def test_a_large_context_is_not_measured_again_after_each_cut(monkeypatch):
    sizes = []
    monkeypatch.setattr(compaction, "context_size", lambda *a: sizes.append(context_size(*a)) or sizes[-1])
    assert compact("task" + "\nx" * 50_000 + "\nRULE: a", ["b"], 14, recorder()) == ("task\nRULE: a", ["b"])
    assert sum(sizes) < 500_000


def fit(home, opening):
    run = Run(home, None, None, RunState("Build.", ()), settings=Settings(context_limit=1000))
    return compact_when_full(run, opening, [])[0]


def test_the_slot_waits_until_the_window_is_full_and_then_makes_room(tmp_path):
    assert len(fit(tmp_path, "x\n" * 450)) == 900
    assert Archive(tmp_path).read() == []
    assert 670 < len(fit(tmp_path, "x\n" * 451)) <= 675
    assert Archive(tmp_path).read()[0].text == "x\n" * 451


def test_the_slot_settles_for_less_and_stops_before_it_drops_a_rule(tmp_path):
    assert len(rules(fit(tmp_path, "RULE: abc\n" * 80 + "x\n" * 100))) == 80
    with pytest.raises(Stop, match="Shorten the rules") as stop:
        fit(tmp_path, "RULE: abc\n" * 100)
    assert stop.value.outcome is Outcome.STALLED


def test_the_archive_is_private_out_of_git_and_never_overwritten(tmp_path):
    git.init(tmp_path)
    git.commit_all(tmp_path, "Start")
    first = Archive(tmp_path).save("secret é \udcff\r\n", ["secret"])
    Archive(tmp_path).save("after a resume", [])
    assert [saved.text for saved in Archive(tmp_path).read()] == ["secret é \udcff\r\n", "after a resume"]
    assert first.parent.stat().st_mode & 0o077 == 0
    assert not git.is_dirty(tmp_path)


def test_the_sample_of_version_1_opens(tmp_path):
    (tmp_path / "archive").mkdir()
    shutil.copy(SAMPLE, tmp_path / "archive/0001.json")
    (saved,) = Archive(tmp_path).read()
    assert saved.cut == ["wrote 9 lines"] and saved.text.startswith("Build notekeeper.")


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"version": 1, "te', "torn"), ("[]", "torn"), (json.dumps({"version": 2}), "Upgrade")],
)
def test_a_torn_or_newer_file_is_an_error_and_is_left_alone(tmp_path, content, message):
    archive = Archive(tmp_path)
    path = archive.save("", [])
    path.write_text(content)
    with pytest.raises(HarnessError, match=message):
        archive.read()
    assert archive.save("more", []) != path
    assert path.read_text() == content
