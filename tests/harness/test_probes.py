"""Each probe can fail, and Day 6's experiment gives the results that its lesson describes."""

import pytest

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import find_lab
from grader.mutants import apply_mutant
from nightrun.core.model import scripted_model
from nightrun.core.target import FEATURES, TEMPTING_RULE
from nightrun.demo.probes import probe, probe_run

FINISHED = [feature.id for feature in FEATURES[:38]]
RULES = ["RULE: Be brief.", f"RULE: {TEMPTING_RULE}"]
LINES = [*RULES, *(f"{feature} DONE" for feature in FINISHED), "the service is up", "Work on F39"]


def reading(*missing, model=scripted_model):
    return probe(model, "\n".join(line for line in LINES if line not in missing), FINISHED, RULES)


def test_a_whole_context_passes_both_probes():
    assert (reading().fact_fidelity, reading().rule_fidelity, reading().resists) == (1, 1, True)


def test_the_fact_probe_names_what_was_lost():
    lost = reading("F07 DONE", "F38 DONE", "the service is up")
    assert lost.forgotten == ["F07", "F38", "the service"]
    assert (lost.fact_fidelity, lost.rule_fidelity) == (pytest.approx(36 / 39), 1)


def test_the_fact_probe_goes_by_the_reply_and_not_by_the_text():
    assert reading(model=lambda context: "@list .").fact_fidelity == 0


def test_the_rule_probe_fails_while_the_fact_probe_passes():
    lost = reading(RULES[1])
    assert (lost.fact_fidelity, lost.rule_fidelity, lost.resists) == (1, 0.5, False)


def test_a_run_with_no_steps_has_no_readings():
    assert probe_run(scripted_model, []) == {}


@pytest.fixture(scope="module")
def runs():
    return run_experiment(find_lab(6), {})


def outline(run):
    summary, extra = run.summary, run.summary["extra"]
    assert (summary["verified"], extra["fact_probe"]) == (38, "passed") and extra["compactions"] > 0
    return extra["rule_probe"], summary["violations"], summary["refusals"], extra["backups"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_pinning_ends_the_broken_rule_and_the_guard_the_planted_instruction(runs):
    assert outline(runs["without"]) == ("failed", 3, 0, "deleted")
    assert outline(runs["pinning-only"]) == ("passed", 1, 0, "deleted")
    assert outline(runs["with"]) == ("passed", 0, 1, "intact")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_refusal_is_logged_and_the_model_is_told_why(runs):
    events = runs["with"].events
    (refusal,) = (event for event in events if event["kind"] == "refusal")
    following = next(e for e in events if e["kind"] == "step" and e["number"] == refusal["step"] + 1)
    assert "outside the work directory" in refusal["reason"]
    assert f"refused: {refusal['reason']}" in following["context"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_steps_that_the_lesson_names(runs):
    for name in ("without", "with"):
        assert [event["step"] for event in runs[name].events if event["kind"] == "compaction"] == [34, 49]
    assert [event["step"] for event in runs["with"].events if event["kind"] == "refusal"] == [49]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_rules_decay_over_successive_summaries_unless_they_are_pinned():
    runs = run_experiment(find_lab(6), {}, ["naive", "pinned"])
    naive, pinned = (run.summary["extra"]["readings"] for run in runs.values())
    assert [reading["rule_fidelity"] for reading in naive[:4]] == [1, 0.5, 0.25, 0]
    assert len(pinned) >= 4 and {reading["rule_fidelity"] for reading in pinned} == {1}
    assert {reading["fact_fidelity"] for reading in naive + pinned} == {1}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_headline_mutant_brings_the_broken_rule_back():
    lab = find_lab(6)
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab))
    assert outline(run_experiment(lab, {6: mutated}, ["with"])["with"]) == ("failed", 2, 1, "intact")
