"""The simulated model does what the docstring says, and a lost night names its cause."""

import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.labs import find_lab

SOURCE = find_lab("context-budget").source
package = sys.modules["context_budget"] = ModuleType("context_budget")
package.__path__ = [str(SOURCE)]
scenarios, model, prices, reference = (
    import_module(f"context_budget.{name}") for name in ("scenarios", "model", "prices", "budgeting")
)
NIGHTS = {night.name: night for night in scenarios.draw(0)}
TASK = NIGHTS["handbook-1"].tasks[0]
FOLDER = TASK.path.rpartition("/")[0] + "/"


def reply(*parts, task=TASK, tolerance=8_000):
    context = "\n".join([model.RULES, task.text, "22:00", *parts])
    return model.reply_to(context, task, "22:00", tolerance)


def play(name, choose_context):
    return scenarios.play(NIGHTS[name], SimpleNamespace(choose_context=choose_context))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([TASK.cause, TASK.fact], "solved"),
        (["@search @read", TASK.path], "@search log"),
        ([TASK.cause, "@read @list", TASK.path], f"@read {TASK.path}"),
        ([TASK.cause, "@read @list", FOLDER], f"@list {FOLDER}"),
    ],
)
def test_the_model_gives_the_first_command_that_applies(parts, expected):
    assert reply(*parts).text == expected


@pytest.mark.parametrize(
    "parts",
    [
        [TASK.fact],
        [TASK.cause[:-1], TASK.fact],
        [TASK.cause, TASK.path],
        [TASK.cause, "@read", FOLDER],
        [TASK.cause, "@list", FOLDER],
    ],
)
def test_the_model_uses_no_command_or_path_that_it_was_not_told_of(parts):
    assert reply(*parts).outcome is model.Outcome.STRANDED


def test_the_model_believes_the_last_version_of_a_line():
    task = next(task for task in NIGHTS["edits-2"].tasks if task.outdated)
    old = task.outdated[-1]
    assert reply(task.cause, old, task.fact, task=task).outcome is model.Outcome.SOLVED
    assert old in reply(task.cause, task.fact, old, task=task).text
    assert old in reply(task.cause, old, "@read", task.path, task=task).text


def test_only_irrelevant_text_beyond_the_tolerance_distracts():
    assert reply(TASK.cause, TASK.fact, "x" * 7_980).outcome is model.Outcome.SOLVED
    assert reply(TASK.cause, TASK.fact, "x" * 8_001).outcome is model.Outcome.DISTRACTED


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("ab", max_size=6), st.text("ab", max_size=6))
def test_the_cache_holds_the_shared_start(previous, context):
    shared = max(length for length in range(len(context) + 1) if previous.startswith(context[:length]))
    assert prices.cached_length(previous, context) == shared


def test_the_docstring_states_the_numbers_that_are_scored():
    stated = " ".join(reference.choose_context.__doc__.split())
    assert f"between {model.ALWAYS_FINE:,} and {model.NEVER_FINE:,} characters" in stated
    assert f"reply costs {prices.REPLY:,}" in stated and prices.price(100, 7) == 10 + 7 + prices.REPLY
    assert f"at most {scenarios.MOST_DISTRACTED} tasks" in stated and f"has {scenarios.TASKS} tasks" in stated


def test_every_task_needs_lines_that_exist_and_each_budget_leaves_a_tenth():
    for name, night in NIGHTS.items():
        for task in night.tasks:
            assert task.fact in task.docs[task.path].splitlines() and task.cause in task.log.splitlines()
        assert play(name, reference.choose_context).counts["bill"] <= 0.9 * night.budget, name


def test_a_constant_answer_wins_no_night():
    for text in ("", "@read @list @search docs/"):
        assert not any(play(name, lambda request, memory, text=text: text).won for name in NIGHTS)


def test_an_answer_that_hides_the_results_is_told_so_and_ends():
    def forgetful(request, memory):
        return "\n".join([request.rules, request.task, request.status, "@search"])

    assert "request.fetched" in play("quiet-1", forgetful).verdict


def test_an_answer_that_returns_no_string_is_told_so():
    with pytest.raises(TypeError, match="must return a string, and it returned list"):
        play("small-1", lambda request, memory: [request.rules])


def test_the_lessons_two_orders_differ_more_than_twofold():
    def order(first):
        def choose_context(request, memory):
            parts = [request.rules, *request.docs.values(), request.task, request.log]
            return "\n".join([request.status, *parts] if first else [*parts, request.status])

        return play("small-1", choose_context).counts

    assert order(True)["tasks solved"] == order(False)["tasks solved"] == 30
    assert order(True)["bill"] > 2 * order(False)["bill"]


def test_the_replay_begins_with_what_sets_a_second_night_apart():
    for name in [name for name in NIGHTS if name.endswith("-2")]:
        pattern = NIGHTS[name].plan.describe()
        assert pattern and pattern != NIGHTS[name.replace("-2", "-1")].plan.describe()
        trace = play(name, lambda request, memory: "").trace
        assert trace[: len(pattern)] == [f"[{sentence}]" for sentence in pattern]


def test_a_search_returns_up_to_eight_lines_with_the_needed_one():
    for task in [TASK, *NIGHTS["endings-1"].tasks, *NIGHTS["quiet-1"].tasks]:
        lines = model.run_command("@search log", task).splitlines()
        assert task.cause in lines and len(lines) <= 8
