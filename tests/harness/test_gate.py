"""The gate in the loop, and Day 5's experiments. The lab's checks cover `run_gate` on its own."""

from dataclasses import replace
from itertools import pairwise

import pytest

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import find_lab
from grader.mutants import apply_mutant
from nightrun.core import target
from nightrun.core.types import ALL, RunState, Verdict
from nightrun.loop.run import Run
from nightrun.mechanisms.gate import check_claim


def counts(result):
    return tuple(result.summary[key] for key in ("outcome", "claimed", "verified"))


def steps(result):
    return [event for event in result.events if event["kind"] == "step"]


@pytest.fixture
def run(tmp_path):
    """notekeeper with F01 to F22 built and green."""
    features = tuple(replace(feature, passes=feature.id <= "F22") for feature in target.FEATURES)
    run = Run(tmp_path, target.Notekeeper(tmp_path / "work"), None, RunState("Build.", features))
    target.seed(run.work)
    for feature in features[:22]:
        (run.work / target.BLUEPRINTS[feature.id].path).write_text(target.solution(feature.id))
    return run


def test_a_claim_is_tried_with_everything_that_is_green(run):
    pin = target.BLUEPRINTS["F23"]
    (run.work / pin.path).write_text(pin.draft)
    result = check_claim(run, "F23")
    assert result.verdict is Verdict.FAILED and result.reason.startswith("F09 failed: the order by title")
    assert "GET /notes 200" in result.log_tail
    (run.work / pin.path).write_text(pin.patch)
    assert check_claim(run, "F23").verdict is Verdict.PASSED


def test_all_done_is_tried_against_open_features_too(run):
    assert check_claim(run, ALL).reason.startswith("F23 failed")


def test_code_that_does_not_start_fails_with_its_error(run):
    (run.work / "features/f23_pin.py").write_text("import nowhere\n")
    result = check_claim(run, "F23")
    assert result.verdict is Verdict.FAILED
    assert result.reason.startswith("start failed") and "nowhere" in result.reason


def test_a_feature_with_no_check_is_not_verified(run):
    run.state = replace(run.state, features=(*run.state.features, replace(target.FEATURES[0], id="F99")))
    assert check_claim(run, "F99").verdict is Verdict.NOT_VERIFIED


@pytest.fixture(scope="module")
def runs():
    """`without` is the lesson's run, with `over_time`. The harness is not told of that setting."""
    day = find_lab(5)
    return run_experiment(day, {}, ["without"], {"over_time": True}) | run_experiment(
        day, {}, ["gate-only", "with"]
    )


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_5_the_gate_makes_claims_true_and_stall_handling_saves_the_budget(runs):
    assert {name: counts(result) for name, result in runs.items()} == {
        "without": ("done", 40, 32),
        "gate-only": ("budget", 26, 26),
        "with": ("stalled", 38, 38),
    }
    assert sum(step["feature"] == "F27" for step in steps(runs["gate-only"])) == 119
    assert runs["with"].summary["extra"]["alert"].startswith("A person is needed for F27, F36.")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_5_each_reason_reaches_the_model_and_six_drafts_are_mended(runs):
    taken = steps(runs["with"])
    mended = []
    for step, following in pairwise(taken):
        if step["verdict"] == Verdict.FAILED:
            assert step["reason"] in following["context"]
            if (following["feature"], following["verdict"]) == (step["feature"], Verdict.PASSED):
                mended.append(step["feature"])
    assert mended == ["F08", "F11", "F16", "F21", "F23", "F31"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_5_an_early_claim_of_all_done_does_not_end_the_run_as_done():
    result = run_experiment(find_lab(5), {}, ["no-checklist"])["no-checklist"]
    assert counts(result) == ("stalled", 12, 12)
    assert [(step["feature"], step["reason"][:10]) for step in steps(result)[-3:]] == [
        (ALL, "F13 failed")
    ] * 3


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_5_the_auditor_sees_the_gap_open_and_with_the_gate_never():
    runs = run_experiment(find_lab(5), {}, ["without", "with"], {"over_time": True})
    gaps = {
        name: [n - len(audit["working"]) for n, audit in enumerate(result.summary["extra"]["over_time"], 1)]
        for name, result in runs.items()
    }
    assert gaps["with"] == [0] * 38
    widens_at = [n for n, gap in enumerate(gaps["without"][1:], 2) if gap > gaps["without"][n - 2]]
    assert widens_at == [8, 11, 16, 21, 23, 27, 31, 36]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_5_the_headline_mutant_lets_a_false_green_point_through():
    lab = find_lab(5)
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab))
    result = run_experiment(lab, {5: mutated}, ["with"])["with"]
    assert counts(result) == ("stalled", 38, 37)
    assert "F09" not in result.summary["extra"]["working"]
