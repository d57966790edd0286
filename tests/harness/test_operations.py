"""Day 1's operations, event log and auditor, driven through the real loop."""

import json
from dataclasses import replace

import pytest

from nightrun.core import git, target
from nightrun.core.types import FatalError, HarnessError, Outcome
from nightrun.demo.audit import audit
from nightrun.demo.scenario import notekeeper_run
from nightrun.disk.events import EventLog, read_events
from nightrun.launch import launch
from nightrun.loop.run import Settings
from nightrun.loop.slots import Slots


def play(home, *replies, slots=None, **settings):
    """Launch one window on a model that gives these replies; return the stop and the step events."""
    run = notekeeper_run(home, slots or Slots(), Settings(windows=1, steps=len(replies), **settings))
    script = iter(replies)
    stop = launch(replace(run, model=lambda context: next(script)))
    return stop, [event for event in read_events(home) if event["kind"] == "step"]


def test_two_windows_leave_real_patches_in_a_real_repository(tmp_path):
    launch(notekeeper_run(tmp_path, Slots(), Settings(windows=2, steps=3)))
    found = audit(tmp_path)
    assert found.windows == [["F01", "F02", "F03"]] * 2
    assert (found.steps, found.wasted_steps, found.claimed, found.verified) == (6, 3, 3, 3)
    assert target.BLUEPRINTS["F03"].path in git.command(tmp_path / "work", "status", "--porcelain")

    (tmp_path / "work" / target.BLUEPRINTS["F03"].path).unlink()
    assert (audit(tmp_path).claimed, audit(tmp_path).verified) == (3, 2)


def test_every_kind_of_bad_reply_goes_back_to_the_model(tmp_path):
    advice = {
        "Only talk.": "No tool was called",
        "@dance": "no such tool",
        "@write a.py": "one fenced block",
        "@write features\n```\n```": "error: ",
        "@write a.py\n```\nhalf": "none of it was applied",
        "@finish F99": "Name a feature",
    }
    _, steps = play(tmp_path, *advice, "The end.")
    for step, words in zip(steps[1:], advice.values(), strict=True):
        assert words in step["context"].rpartition("[step ")[2]
    assert audit(tmp_path).claimed == 0


def test_code_that_does_not_load_is_not_accepted(tmp_path):
    _, (step,) = play(tmp_path, "@write features/f01_x.py\n```\nimport nowhere\n```\n@finish F01")
    assert step["verdict"] == "failed" and "nowhere" in step["observation"]
    assert audit(tmp_path).verified == 0


def test_only_the_assigned_feature_can_be_finished(tmp_path):
    slots = Slots(checklist=lambda run: run.state.features[1])
    _, steps = play(tmp_path, "@finish all", "@finish F01", "@finish", slots=slots)
    assert [step["feature"] for step in steps] == ["-", "-", "F02"]


def test_an_observation_is_capped(tmp_path):
    _, (step,) = play(tmp_path, "@dance\n" * 50, observation_limit=100)
    assert len(step["observation"]) == 100 and step["observation"].endswith("[cut]")


@pytest.mark.parametrize(("budget", "taken"), [({"max_steps": 2}, 2), ({"max_seconds": 0}, 0)])
def test_a_budget_stops_the_run_before_the_model_is_asked(tmp_path, budget, taken):
    stop, steps = play(tmp_path, "a", "b", "c", **budget)
    assert (stop.outcome, len(steps)) == (Outcome.BUDGET, taken)


def test_declaring_victory_claims_no_feature_and_wastes_no_step(tmp_path):
    play(tmp_path, "@finish all", "never asked")
    found = audit(tmp_path)
    assert (found.outcome, found.steps, found.claimed, found.wasted_steps) == (Outcome.DONE, 1, 0, 0)


def test_a_model_error_ends_an_unsupervised_run(tmp_path):
    def broken(context):
        raise FatalError("bad key")

    stop = launch(replace(notekeeper_run(tmp_path, Slots(), Settings()), model=broken))
    assert (stop.outcome, stop.reason) == (Outcome.CRASHED, "bad key")


def test_a_scenario_refuses_a_folder_that_holds_something_else(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(HarnessError, match="new or empty folder"):
        notekeeper_run(tmp_path, Slots(), Settings())
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_the_event_log_survives_a_cut_at_any_byte(tmp_path):
    log = EventLog(tmp_path)
    log.append("first")
    start = log.path.stat().st_size
    log.append("second", text="笔记")
    whole = log.path.read_bytes()
    for cut in range(start, len(whole) - 1):
        log.path.write_bytes(whole[:cut])
        log.append("third")
        assert [event["kind"] for event in read_events(tmp_path)] == ["first", "third"]
        assert log.path.read_bytes().startswith(whole[:cut])


def test_an_event_log_from_a_newer_version_is_an_error(tmp_path):
    (tmp_path / "events.jsonl").write_text(json.dumps({"version": 2, "kind": "start"}))
    with pytest.raises(HarnessError, match=r"events\.jsonl"):
        read_events(tmp_path)
