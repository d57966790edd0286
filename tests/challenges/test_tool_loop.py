"""The stand-in refuses what it should, its model goes by the messages alone, and only a loop wins."""

import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace

import pytest

from grader.labs import find_lab

USER = {"role": "user", "content": "Go."}


@pytest.fixture(scope="module")
def harness():
    """The challenge's modules, under a name of their own."""
    package = sys.modules["tool_loop"] = ModuleType("tool_loop")
    package.__path__ = [str(find_lab("tool-loop").source)]
    for name in ("scenarios", "calling"):
        import_module(f"tool_loop.{name}")
    return package


def won(harness, seed, **functions):
    answer, scenarios = SimpleNamespace(**functions), harness.scenarios
    return {each.name for each in scenarios.draw(seed) if scenarios.play(each, answer).won}


def asks(*labels, arguments="{}"):
    function = {"name": "read", "arguments": arguments}
    calls = [{"id": label, "type": "function", "function": function} for label in labels]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def result(label, content="ok"):
    return {"role": "tool", "tool_call_id": label, "content": content}


def named(harness, name):
    return next(each for each in harness.scenarios.draw(0) if each.name == name)


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([USER, asks("a", "b"), result("b"), result("a")], ""),
        ([USER, asks("a", arguments=""), result("a"), asks("a"), result("a"), USER], ""),
        ([], "last message"),
        ([USER, {"role": "assistant", "content": "So"}], "last message"),
        ([USER, result("a")], "no open call"),
        ([USER, asks("a"), result("a"), result("a")], "no open call"),
        ([USER, asks("a", "b"), result("a")], "b has no result"),
        ([USER, asks("a"), USER, result("a")], "a has no result"),
        ([USER, asks("a"), result("a", {"ok": True})], "must be text"),
        ([USER, asks("a", arguments='{"pa'), result("a")], "not a JSON object"),
        ([USER, asks("a", arguments={"path": "x"}), result("a")], "arguments as text"),
        ([USER, asks(), USER], "empty"),
        ([{"role": "user", "content": "\n" * 8000}], "window"),
        (["Go."], "list of dicts"),
    ],
)
def test_a_refusal_gives_its_reason(harness, messages, reason):
    refusal = harness.api.refusal(messages, [{}])
    assert reason in refusal and bool(refusal) == bool(reason)


def test_the_server_remembers_nothing(harness):
    task, api, tools, _ = named(harness, "trail-2").inputs()
    opening = [{"role": "user", "content": task}]
    first = api.chat(opening, tools.schemas)
    second = api.chat([*opening, first["message"], result("call_0", "See next.txt")], tools.schemas)
    assert "next.txt" in second["message"]["tool_calls"][0]["function"]["arguments"]
    assert api.chat(opening, tools.schemas) == first


@pytest.mark.parametrize(
    ("words", "understood"),
    [
        ("Your output was truncated.", True),
        ("You hit the token limit", True),
        ("Too long! Split it up.", True),
        ("Expecting ',' delimiter: line 1 column 9", False),
    ],
)
def test_the_model_understands_a_cut_in_other_words(harness, words, understood):
    task, api, tools, _ = named(harness, "long-call").inputs()
    reply = api.chat([{"role": "user", "content": task}, {"role": "user", "content": words}], tools.schemas)
    assert (reply["finish_reason"] != "length") == understood


def test_a_call_cut_to_nothing_deletes_everything_and_is_reported_as_a_success(harness):
    answer = ModuleType("naive")
    source = (find_lab("tool-loop").folder / "naive" / "catch-errors.py").read_text()
    exec(source.replace("from harness.", f"from {harness.__name__}."), vars(answer))
    played = harness.scenarios.play(named(harness, "long-preface"), answer)
    assert played.trace[-1] == "RETURNED 'Tidied.'"
    assert "thesis.txt" in played.verdict and "it was absent" in played.verdict


def test_a_constant_answer_wins_no_check(harness):
    assert won(harness, 0, run_task=lambda *_: None) == {"endless"}
    assert not won(harness, 0, run_task=lambda *_: "The tests pass.")


def test_the_answers_of_one_seed_are_no_use_on_another(harness):
    known = {each.task: each.job.answer for each in harness.scenarios.draw(0)}

    def recite(task, *_):
        return known.get(task)

    assert {"several", "ledger"} <= won(harness, 0, run_task=recite)
    assert won(harness, 1, run_task=recite) <= {"endless", "last-moment"}


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("    if cut:  #", "    if False:  #", "long-preface"),
        ("[_sendable(call) for call in calls]", "calls", "bad-json"),
        ("[The rest is left out.]", "", "huge-log"),
        ("in old else each", "in old else _shortened(each, 4000)", "whole-file"),
        ("RECENT = 7_000", "RECENT = 15_000", "ledger"),
        ("RECENT = 7_000", "RECENT = 2_500", "ledger-threes"),
        ("SMALL = 200", "SMALL = 10", "ledger-ticket"),
        ("range(max_requests)", "range(max_requests - 1)", "last-moment"),
        ("range(max_requests)", "range(max_requests + 1)", "endless"),
    ],
)
def test_each_precaution_of_the_reference_is_needed(harness, old, new, name):
    source = (find_lab("tool-loop").source / "calling.py").read_text()
    assert source.count(old) == 1
    answer = ModuleType("careless")
    answer.__package__ = harness.__name__
    exec(source.replace(old, new), vars(answer))
    assert not harness.scenarios.play(named(harness, name), answer).won
