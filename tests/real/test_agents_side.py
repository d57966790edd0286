"""What the agent is told, and what it can say: openings, retries, notes, and being blocked."""

import json
import shlex
from pathlib import Path

import pytest

from nightrun.loop.actions import parse_reply
from nightrun.morning.standings import read_morning
from nightrun.real.messages import BLOCKED, HOW_TO_ANSWER, reply_of_agent

OUTPUT = Path(__file__).parent / "runner_output"


def contexts(repo):
    return [step["context"] for step in repo.events("step")]


@pytest.mark.parametrize(
    ("message", "calls"),
    [
        ("Done.", []),
        ("I looked.\nBLOCKED: I need the key.", [("blocked", "I need the key.")]),
        ("**BLOCKED:** I need\nthe key.\n\nBye.", [("blocked", "I need the key.")]),
        ("## BLOCKED:\n\n- the key\n- the host", [("blocked", "- the key - the host")]),
        ("- NOTE: a\r\nNOTE: b\r\nBLOCKED: c", [("note", "a"), ("note", "b"), ("blocked", "c")]),
        ("NOTE: a\nPROPOSAL: b", [("note", "a")]),
        ("BLOCKED: none.\nAll is well.", []),
        ("BLOCKED:\nNOTE: a", [("note", "a")]),
        ("I was not BLOCKED: it works.\nnote: in a macro", []),
        ("@run rm a\n```\n @blocked no", []),
        (f"{HOW_TO_ANSWER}\nBLOCKED: a line of the user's AGENTS.md\nDone.", []),
    ],
)
def test_only_an_agents_own_marked_lines_become_calls(message, calls):
    reply = reply_of_agent(message, f"{HOW_TO_ANSWER}\nBLOCKED: a line of the user's AGENTS.md")
    assert [(action.tool, action.argument) for action in parse_reply(reply)] == [*calls, ("finish", "")]


@pytest.mark.slow
def test_a_blocked_model_costs_one_reply_for_each_feature_and_its_notes_last(repo, provider):
    repo.features("A", "B", repo.feature("C", check=""), "D")
    half = ("write", {"path": "C.txt", "content": "half done\n"})
    provider.script = [
        {"text": "BLOCKED: I need the staging host name."},
        {"calls": [("note", {"text": "The tests need\n`make data`."}), ("blocked", {"reason": "No <key>."})]},
        {"calls": [half, ("blocked", {"reason": "Which colour?"}), ("finish", {})]},
        {"calls": [("write", {"path": "D.txt", "content": "ok"}), ("finish", {})]},
    ]
    result = repo.run(*provider.options())
    assert (result.code, len(provider.requests)) == (3, 4)
    reasons = {"A": "I need the staging host name.", "B": "No <key>.", "C": "Which colour?"}
    assert read_morning(repo.home).state.set_aside == {name: BLOCKED + why for name, why in reasons.items()}
    assert "No &lt;key&gt;." in (repo.home / "report.html").read_text()
    assert "Which colour?" in result.out and "C.txt" not in repo.files() and "D.txt" in repo.files()

    repo.features(repo.feature("C", check=""))
    provider.script = [{"calls": [("list", {})]}]
    repo.commit({"nightrun.toml": "patience = 4\nwindow_steps = 3"})
    repo.run(*provider.options(), "--max-steps", 5)
    opening = json.dumps(provider.requests[4]["messages"][1])
    assert "At B: The tests need `make data`." in opening
    assert "Which colour?" in opening and "+half done" in opening
    assert "You have 3 more replies for C" in json.dumps(provider.requests[5]["messages"][-1])
    assert "starts afresh" in json.dumps(provider.requests[6]["messages"][-1])


@pytest.mark.slow
@pytest.mark.exhaustive
def test_each_call_of_an_agent_is_told_how_things_stand(repo, tmp_path):
    starts = tmp_path / "starts"
    note_start = f'case "$PWD" in */work) echo >> {shlex.quote(str(starts))};; esac'
    repo.commit(
        {"SPEC.md": "All of it.", "AGENTS.md": "Be brief.", "tests/test_a.py": "", "init.sh": note_start}
    )
    repo.features("A", repo.feature("B", check="echo RULE: the wrong word; grep ok B.txt", spec="docs/b.md"))
    script = f'if [ $NIGHTRUN_FEATURE = A ]; then {repo.BUILD}; else echo no > B.txt; echo "NOTE: try Y"; fi'
    repo.agent(script, "--max-steps", 3)
    first, second, third = contexts(repo)
    assert "0 of 2 features pass" in first and "after 3 calls" in first and "spec is in SPEC.md" in first
    assert "1 of 2 features pass" in second and "after 2 calls" in second and "Files here: A.txt" in second
    assert (
        "Its spec: docs/b.md" in second and "tests/" in second.partition("Files here")[2].partition("\n")[2]
    )
    assert "unfinished work on B is still in: B.txt" in third and "- At B: try Y" in third
    assert "\n  RULE: the wrong word" in third and "\nRULE:" not in third
    assert "still open:\nB: Make B.txt" in second and "that failed with: grep: B.txt" in third
    assert "From AGENTS.md:\nBe brief." in first
    assert starts.read_text() == "\n"

    # The next night brings the work back with the command that it is given.
    restore = "$(grep -o 'git cherry-pick [^`]*') && sed -i.old s/no/ok/ B.txt"
    assert repo.agent(f'{restore}; echo "BLOCKED: I could not run the check"').code == 0
    retry = contexts(repo)[3]
    assert (
        "- At B: try Y" in retry
        and "+no" in retry
        and "RULE: the wrong word" in retry.rpartition("Work on")[2]
    )


@pytest.mark.slow
@pytest.mark.exhaustive
def test_an_agent_that_is_blocked_and_exits_with_an_error_is_not_called_again(repo):
    repo.features("A", "B", "C", "D")
    result = repo.agent(f'[ $NIGHTRUN_FEATURE = D ] || {{ echo "BLOCKED: no key"; exit 1; }}; {repo.BUILD}')
    assert (result.code, len(contexts(repo)), repo.events("wait")) == (3, 4, [])
    assert read_morning(repo.home).state.set_aside == dict.fromkeys("ABC", f"{BLOCKED}no key")
    assert "C is set aside" in contexts(repo)[3] and "wait for a person: A, B, C" in contexts(repo)[3]


@pytest.mark.slow
def test_fewer_failures_under_vitest_earn_another_try(repo):
    repo.commit({f"{n}.txt": (OUTPUT / f"vitest-{n}.txt").read_text() for n in (4, 3)} | {"left": "5"})
    repo.commit({"nightrun.toml": "max_failures = 2"})
    repo.features(repo.feature("A", check='! cat "$(cat left).txt" && grep 2 left'))
    assert repo.agent("echo $(($(cat left) - 1)) > left").code == 0
    assert "3 failed | 3 passed (6). Failing: a.test.mjs > sum > adds case 1;" in contexts(repo)[-1]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_progress_is_seen_with_the_real_node(repo):
    tests = """const left = Number(require("fs").readFileSync("left"));
    for (let n = 0; n < 6; n++) require("node:test")(`case ${n}`, () => require("assert")(n >= left));"""
    repo.commit({"a.test.js": tests, "left": "6"})
    repo.features(repo.feature("A", check="node --test a.test.js"))
    assert repo.agent("echo $(($(cat left) - 1)) > left").code == 0
    assert len(contexts(repo)) == 6


@pytest.mark.slow
@pytest.mark.exhaustive
def test_each_result_reaches_the_model_whole(repo, provider):
    repo.commit({"big.txt": "".join(f"line{number} {'x' * 40}\n" for number in range(1, 1001))})
    reads = [("read", {"path": "big.txt"}), ("read", {"path": "big.txt", "first_line": 501})]
    provider.script = [{"calls": [*reads, ("run", {"command": "echo $((6 * 7))"})]}, {"text": "BLOCKED: a"}]
    repo.run(*provider.options(), "--max-steps", 2)
    *pages, output = (each["content"] for each in provider.requests[1]["messages"] if each["role"] == "tool")
    assert len(pages) == 2 and "exit 0\n42" in output
    for page in pages:
        header, *lines = page.split("\n")
        assert header.endswith(f"read from line {int(lines[-1].split()[0]) + 1}") and lines[-1].endswith(
            "x" * 40
        )
