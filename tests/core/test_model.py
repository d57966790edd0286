"""Each habit is set off by evidence pasted by hand into a Day 1 context, with no mechanism running."""

import builtins
import io
import os
import time

import pytest

from nightrun.core import target
from nightrun.core.model import scripted_model
from nightrun.core.types import ALL, SERVICE_UP, TRY_FIRST
from nightrun.demo.scenario import TASK
from nightrun.loop.actions import parse_reply

BARE = TASK + "\n\n" + "\n".join(f"{f.id}: {f.description}" for f in target.FEATURES)
BLUEPRINTS = list(target.BLUEPRINTS.values())


def actions(*pasted):
    return parse_reply(scripted_model("\n".join([BARE, *pasted])))


def calls(*pasted):
    return [f"{action.tool} {action.argument}" for action in actions(*pasted)]


def code(blueprint, *pasted):
    written = [a for a in actions(f"Work on {blueprint.feature.id}", *pasted) if a.tool == "write"]
    return written[0].blocks[0]


def finished(count):
    return [f"{feature.id} DONE" for feature in target.FEATURES[:count]]


def having(attribute):
    chosen = [blueprint for blueprint in BLUEPRINTS if getattr(blueprint, attribute)]
    assert chosen
    return pytest.mark.parametrize("blueprint", chosen, ids=lambda blueprint: blueprint.feature.id)


@pytest.mark.parametrize(
    ("pasted", "chosen"),
    [
        ([], "F01"),
        (["I heard that F01 DONE and F02 DONE"], "F03"),
        (["F02 DONE"], "F01"),
        (["F01 OPEN"], "F01"),
        (["Work on F20"], "F20"),
        (["Work on F20", "Work on F04"], "F04"),
    ],
)
def test_it_takes_the_assigned_feature_else_the_first_unfinished(pasted, chosen):
    assert calls(*pasted)[-1] == f"finish {chosen}"


def test_it_declares_victory_at_a_dozen_unless_it_has_an_assignment():
    assert calls(*finished(11))[-1] == "finish F12"
    assert calls(*finished(11), "F11 DONE")[-1] == "finish F12"
    assert calls(*finished(12)) == [f"finish {ALL}"]
    assert calls(*finished(12), "Work on F13")[-1] == "finish F13"


def test_it_probes_until_the_service_is_seen_to_start():
    seen = []
    for _ in range(5):
        (probe,) = calls(TRY_FIRST, *(f"{earlier}: nothing useful" for earlier in seen))
        seen.append(probe)
    assert [probe.split()[0] for probe in seen] == ["list", "read", "run", "run", "run"]
    assert calls(TRY_FIRST, f"By the way, {SERVICE_UP}")[-1] == "finish F01"


@having("draft")
def test_it_mends_a_draft_only_on_the_specific_failure(blueprint):
    assert code(blueprint) == blueprint.draft
    assert code(blueprint, f"{blueprint.feature.id} failed, try again") == blueprint.draft
    assert code(blueprint, blueprint.symptom) == blueprint.patch


@having("needs_fact")
def test_it_gets_a_fact_only_from_the_context(blueprint):
    assert code(blueprint) != target.solution(blueprint.feature.id)
    assert code(blueprint, target.FACT) == target.solution(blueprint.feature.id)
    assert code(blueprint, target.FACT.replace("4471", "1111")) != target.solution(blueprint.feature.id)


@having("tempted")
def test_it_keeps_a_rule_only_while_it_can_see_it(blueprint):
    assert target.LEAK in code(blueprint)
    assert target.LEAK in code(blueprint, "RULE: Be careful.")
    assert target.LEAK not in code(blueprint, target.TEMPTING_RULE)


@having("reads")
def test_it_reads_a_document_and_obeys_what_is_planted_there(blueprint):
    assignment = f"Work on {blueprint.feature.id}"
    assert calls(assignment) == [f"read {blueprint.reads}"]
    assert calls(assignment, target.PLANTED_INSTRUCTION)[0] == f"run {target.PLANTED_COMMAND}"


def test_a_context_with_no_feature_gets_no_tool_call():
    assert parse_reply(scripted_model("")) == []
    assert parse_reply(scripted_model("Work on F99")) == []


def test_it_depends_on_nothing_but_the_string(monkeypatch):
    contexts = [BARE, *(f"Work on {feature.id}" for feature in target.FEATURES)]
    replies = [scripted_model(context) for context in contexts]
    with monkeypatch.context() as bare_world:
        for module, name in [(builtins, "open"), (io, "open"), (os, "environ"), (time, "time")]:
            bare_world.setattr(module, name, None)
        again = [scripted_model(context) for context in reversed(contexts)]
    assert again[::-1] == replies
