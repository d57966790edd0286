"""When a check is run again, and when a night gives up. No night runs here."""

import tomllib

import pytest

from nightrun.core.types import NOTHING, Action, Feature, RunState, Step, Verdict, VerifyResult
from nightrun.loop.progress import after_step
from nightrun.real.checks import LENIENT, STRICT, USUAL, rerun
from nightrun.real.config import Config, read_config
from nightrun.real.give_up import HALT_RULES, SET_ASIDE_RULES, Attempt, History, first_reason
from nightrun.real.models.backoff import ALL_NIGHT, retries_of

NO_CLAIM = VerifyResult(Verdict.NOT_VERIFIED)


@pytest.mark.parametrize(
    ("rule", "runs", "holds"),
    [
        (STRICT, "+++", True),
        (STRICT, "++-", False),
        (STRICT, "-", False),
        (USUAL, "++", True),
        (USUAL, "+-+-++", True),
        (USUAL, "+-+-+-", False),
        (LENIENT, "+", True),
        (LENIENT, "-", False),
    ],
)
def test_a_failed_check_is_run_again_until_its_rule_decides(rule, runs, holds):
    feature, left = Feature("A", ""), list(runs)
    tallies = rerun([feature], rule, lambda _: [] if left.pop(0) == "+" else ["A"])
    assert (tallies[feature].holds, left) == (holds, [])


def test_only_undecided_checks_are_run_again():
    rounds = []

    def attempt(undecided):
        rounds.append("".join(feature.id for feature in undecided))
        return ["B"]

    tallies = rerun([Feature("A", ""), Feature("B", "")], USUAL, attempt)
    assert rounds == ["AB", "AB", "B"] and [tally.holds for tally in tallies.values()] == [True, False]


def step_at_which_it_gives_up(attempts, **settings):
    state, settings = RunState("", (Feature("A", ""),)), Config(**settings).settings()
    for number, attempt in enumerate(attempts, 1):
        state = after_step(state, attempt.step, attempt.result)
        if first_reason(SET_ASIDE_RULES, History(state, attempts[:number]), settings):
            return number
    return None


def failed_claims(reasons):
    results = (VerifyResult(Verdict.FAILED, reason) for reason in reasons)
    return [Attempt("A", Step(number, "A"), result) for number, result in enumerate(results, 1)]


def calls(outputs, code=lambda number: "same", action=Action("run", "cat log")):  # noqa: B008
    steps = (Step(number, NOTHING, output, (action,)) for number, output in enumerate(outputs, 1))
    return [Attempt("A", step, NO_CLAIM, code(step.number)) for step in steps]


@pytest.mark.parametrize(
    ("reasons", "settings", "step"),
    [
        ("aaaaaa", {}, 3),
        ("abcd", {}, None),
        ("abababab", {}, 4),
        ("abcdefghijkl", {}, 10),
        ([f"1 failed in 0.{n}s, pid {4000 + n}" for n in range(9)], {}, 3),
        ([f"{n} failed in 0.{n}s" for n in range(9)], {}, None),
        ("abc", {"max_failures": 1}, 1),
        ("abcd", {"max_failures": 3}, None),
        ("a" * 20, {"max_failures": 12}, 12),
    ],
)
def test_only_a_failure_that_came_before_counts(reasons, settings, step):
    assert step_at_which_it_gives_up(failed_claims(reasons), **settings) == step


@pytest.mark.parametrize(
    ("outputs", "patience", "step"),
    [
        ("a" * 60, 40, 11),
        ("ab" * 30, 40, 12),
        ("a" * 60, 200, 51),
        ("a" * 10 + "b" * 10 + "c" * 10, 40, None),
        ("a" * 5, 40, None),
    ],
)
def test_repeats_in_a_row_are_counted(outputs, patience, step):
    assert step_at_which_it_gives_up(calls(outputs), patience=patience) == step


def test_new_code_is_no_repeat_and_is_stopped_by_the_other_limits():
    assert step_at_which_it_gives_up(calls("a" * 60, code=str)) == 40
    assert step_at_which_it_gives_up(calls("a" * 60, code=str, action=Action("write", "app.py"))) == 30


def test_a_check_that_cannot_run_is_not_tried_twice():
    assert step_at_which_it_gives_up([Attempt("A", Step(1, "A"), NO_CLAIM)]) == 1


@pytest.mark.parametrize(
    ("with_work", "before", "halts"), [("", "", True), ("B", "", False), ("", "A", False)]
)
def test_the_night_halts_after_three_features_with_no_work(with_work, before, halts):
    attempts = [Attempt(name, Step(1, name), NO_CLAIM, has_work=name in with_work) for name in "ABC"]
    history = History(RunState("", (), set_aside=dict.fromkeys("ABC", "")), attempts, frozenset(before))
    assert bool(first_reason(HALT_RULES, history, Config().settings())) == halts


def test_a_feature_that_is_blocked_or_may_exist_does_not_count_as_no_work():
    state, settings = RunState("", (), set_aside=dict.fromkeys("ABC", "")), Config().settings()
    idle = [Attempt(name, Step(1, name), NO_CLAIM) for name in "ABC"]
    blocked = History(state, [*idle[:2], Attempt("C", Step(1, "C"), NO_CLAIM, blocked="No key.")])
    assert first_reason(SET_ASIDE_RULES, blocked, settings).endswith("blocked: No key.")
    assert not first_reason(HALT_RULES, blocked, settings)
    assert not first_reason(HALT_RULES, History(state, idle, may_exist=frozenset("B")), settings)


def test_writing_every_default_changes_nothing(tmp_path, pytestconfig):
    defaults = Config().model_dump(mode="json", exclude_none=True)
    lines = (
        f"{name} = {str(value).lower() if value is True else repr(value)}" for name, value in defaults.items()
    )
    (tmp_path / "nightrun.toml").write_text("\n".join(lines))
    assert tomllib.loads((tmp_path / "nightrun.toml").read_text()) == defaults
    written = read_config(tmp_path)
    assert written == Config() and retries_of(written) == ALL_NIGHT
    # Equal settings could act differently only if some code asked which of them were written.
    source = "".join(path.read_text() for path in (pytestconfig.rootpath / "nightrun").rglob("*.py"))
    assert "fields_set" not in source and "exclude_unset" not in source
