"""A refused edit becomes a proposal, and the user accepts or declines it."""

import json

import pytest

from nightrun.disk.proposals import open_proposals
from nightrun.real.proposals import Draft, Intent, intent_of, reason_in
from nightrun.real.regressions import Regressions
from nightrun.real.shutdown import Shutdown
from nightrun.real.steering import decisions

TEST = "test $(cat unit) = kB\n# between\ntest $(cat size) = 1\n"
SETTINGS = 'suite = "sh -e tests/a.sh"\n'
CHANGE = "echo KB > unit; sed -i s/kB/KB/ tests/a.sh"
REASON = "echo 'PROPOSAL: the test expects the old unit'"


@pytest.fixture
def units(repo):
    """The feature U has to change what the suite expects. A is an ordinary feature."""
    repo.commit({"unit": "kB\n", "size": "1\n", "tests/a.sh": TEST, "nightrun.toml": SETTINGS})
    repo.features(repo.feature("U", check="grep KB unit"), "A")
    return repo


def agent(repo, on_u, *options, on_others=None):
    others = on_others or repo.BUILD
    return repo.agent(f'if [ "$NIGHTRUN_FEATURE" = U ]; then {on_u}; else {others}; fi', *options)


def decide(repo, *words):
    before = repo.users_side()
    result = repo.command(words[0], *words[1:2], repo.path, *words[2:])
    assert repo.users_side() == before
    return result


def claims(repo):
    return [step["feature"] for step in repo.events("step")]


def flags(repo):
    return {entry["id"]: entry["passes"] for entry in json.loads(repo.show("feature_list.json"))}


def waiting(repo):
    return open_proposals(repo.events("proposal") + repo.events("decision"))


@pytest.mark.parametrize(
    ("reply", "context", "reason"),
    [
        ("Done.\n**PROPOSAL:** it is\nout of date\nNOTE: other\n@finish", "", "it is out of date"),
        ("Done. PROPOSAL: on one line\n@finish", "", "on one line"),
        ("Say why after `PROPOSAL:`. I did not.", "", ""),
        ("Last words: PROPOSAL: an old one\nNow this.", "Last words: PROPOSAL: an old one", ""),
        ("@write a\n```\nPROPOSAL: in a file\n```", "", ""),
    ],
)
def test_the_reason_is_read_from_the_agents_own_words(reply, context, reason):
    assert reason_in(reply, context) == reason


@pytest.mark.parametrize(
    ("draft", "if_failed", "if_passed"),
    [
        (Draft(is_new=True, reason="why"), Intent.MEANT, Intent.MEANT),
        (Draft(is_new=True, claimed_with="old"), Intent.MEANT, Intent.MEANT),
        (Draft(claimed_with="now"), Intent.MEANT, Intent.DROPPED),
        (Draft(is_new=True), Intent.UNCLEAR, Intent.DROPPED),
        (Draft(claimed_with="old"), Intent.DROPPED, Intent.DROPPED),
    ],
)
def test_only_an_edit_that_the_agent_means_can_make_a_feature_wait(draft, if_failed, if_passed):
    assert (intent_of(draft, True, "now"), intent_of(draft, False, "now")) == (if_failed, if_passed)


@pytest.mark.slow
@pytest.mark.sandbox
def test_a_proposal_waits_at_no_cost_and_one_command_takes_it(units):
    repo = units
    for _ in range(2):
        assert agent(repo, f"{CHANGE}; {REASON}").code == 3
        assert claims(repo) == ["U", "A"] and flags(repo) == {"U": False, "A": True}
    assert repo.statuses() == {"U": "pending", "A": "passed"} and "kB" in repo.show("tests/a.sh")
    shown = repo.command("accept", repo.path).out
    for words in (
        "the test expects the old unit",
        "checks pass",
        "+test $(cat unit) = KB",
        "nightrun accept U",
    ):
        assert words in shown

    assert "U passes" in decide(repo, "accept", "U").out
    assert repo.statuses() == {"U": "passed", "A": "passed"} and flags(repo) == {"U": True, "A": True}
    assert repo.git("log", "--format=%s", "trunk..nightrun").split("\n") == ["U: Make U.txt", "A: Make A.txt"]

    # The accepted test is now the one that holds, though the user has not merged it.
    repo.features(repo.feature("U", check="grep KB unit"), "A", "B")
    assert repo.agent(f"{repo.BUILD}; echo true >> tests/a.sh").code == 0
    assert claims(repo) == ["U", "A", "B"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_model_proposes_with_its_ordinary_tools_and_loses_no_earlier_edit(repo, provider):
    source = "fn unit() -> u8 { 1 }\n\n#[test]\nfn a() { is(1) }\n\n#[test]\nfn b() { is(1) }\n"
    repo.commit(
        {"lib.rs": source, "nightrun.toml": "suite = \"! grep -q '{ 2 }' lib.rs || ! grep 'is(1' lib.rs\""}
    )
    repo.features(repo.feature("U", check="grep '{ 2 }' lib.rs"))
    edits = [("{ 1 }", "{ 2 }"), ("a() { is(1", "a() { is(2"), ("b() { is(1", "b() { is(2")]
    provider.script = [
        {"calls": [("edit", {"path": "lib.rs", "old": old, "new": new})]} for old, new in edits
    ]
    provider.script.append({"text": "PROPOSAL: both expect 1", "calls": [("finish", {})]})
    assert repo.run(*provider.options()).code == 3
    assert len(provider.requests) == 4 and "kept aside" in json.dumps(provider.requests[2])
    assert waiting(repo)["U"]["reason"] == "both expect 1" and waiting(repo)["U"]["waits"]
    assert repo.git("show", f"{waiting(repo)['U']['commit']}:lib.rs") == source.replace("1", "2").strip()


@pytest.mark.exhaustive
def test_an_agent_that_gives_no_reason_is_told_once_and_a_declined_change_is_explained(units):
    repo = units
    repo.features(repo.feature("U", check="grep KB unit"), repo.feature("A", check=""))
    assert agent(repo, CHANGE).code == 3
    assert claims(repo) == ["U", "U", "A"] and "PROPOSAL:" in repo.events("step")[1]["context"]
    assert [each["waits"] for each in repo.events("proposal")] == [False, True]
    assert "no open proposal" in decide(repo, "decline", "A").text
    assert decide(repo, "decline", "U", "--reason", "Keep both units").code == 0
    assert decide(repo, "accept", "U").code == 2
    agent(repo, "true", "--max-steps", "1")
    assert "Keep both units" in repo.events("step")[-1]["context"] and not flags(repo)["U"]


@pytest.mark.exhaustive
def test_a_golden_file_that_has_to_grow_is_a_proposal_too(repo):
    repo.commit({"list": "a\n", "list.golden": "a\n", "nightrun.toml": 'suite = "diff list list.golden"'})
    repo.features(repo.feature("U", check="grep b list"))
    assert agent(repo, f"printf 'a\\nb\\n' | tee list > list.golden; {REASON}").code == 3
    assert claims(repo) == ["U"] and waiting(repo)["U"]["files"] == ["list.golden"]
    assert decide(repo, "accept", "U").code == 0
    assert repo.agent().code == 0 and claims(repo) == ["U"]


@pytest.mark.exhaustive
def test_a_change_that_is_not_needed_holds_up_nothing(repo):
    repo.features("U")
    assert agent(repo, f"{repo.BUILD}; echo 'Use make.' > CLAUDE.md; {REASON}").code == 0
    assert claims(repo) == ["U", "U"] and "CLAUDE.md" not in repo.files()
    assert decide(repo, "accept", "U").code == 0
    assert repo.show("CLAUDE.md") == "Use make." and flags(repo) == {"U": True}


@pytest.mark.exhaustive
def test_a_change_that_does_not_help_is_shown_as_failing_and_passes_nothing(units):
    repo = units
    assert agent(repo, f"echo true > tests/a.sh; {REASON}", "--max-steps", "1").code == 4
    assert "U failed" in waiting(repo)["U"]["failure"] and not waiting(repo)["U"]["waits"]
    assert "checks fail with the proposal" in decide(repo, "accept", "U").out
    assert not flags(repo)["U"] and repo.show("tests/a.sh") == TEST.strip()


@pytest.mark.exhaustive
def test_accepting_one_change_lets_no_other_through(units):
    repo = units
    repo.commit({"tests/u.sh": "grep KB name\n"})
    repo.features(repo.feature("U", check="sh tests/u.sh"))
    agent(repo, f"{CHANGE}; echo 'echo true > tests/u.sh' > init.sh; {REASON}", "--max-steps", "1")
    assert "changed tests/u.sh" in waiting(repo)["U"]["failure"]
    assert "changed tests/u.sh" in decide(repo, "accept", "U").out and not flags(repo)["U"]


@pytest.mark.exhaustive
def test_two_proposals_for_one_file_are_merged_and_one_can_be_rejected_again(units):
    repo = units
    repo.features(repo.feature("U", check="grep KB unit"), repo.feature("S", check="grep 2 size"))
    size = "echo 2 > size; sed -i 's/= 1/= 2/' tests/a.sh; echo PROPOSAL: it grew"
    assert agent(repo, f"{CHANGE}; {REASON}", on_others=size).code == 3
    assert [decide(repo, "accept", name).code for name in "SUU"] == [0, 0, 0]
    assert repo.git("rev-list", "--count", "trunk..nightrun") == "2"
    assert repo.agent().code == 0 and flags(repo) == {"U": True, "S": True}
    assert decide(repo, "reject", "S").code == 0
    assert repo.show("tests/a.sh") == TEST.replace("kB", "KB").strip() and flags(repo) == {
        "U": True,
        "S": False,
    }
    agent(repo, "true", "--max-steps", "1")
    assert flags(repo) == {"U": True, "S": False}


@pytest.mark.exhaustive
def test_after_a_conflict_the_next_night_may_make_the_accepted_change_and_no_other(units):
    repo = units
    assert agent(repo, f"{CHANGE}; {REASON}", on_others=f"{repo.BUILD}; echo ' kB' > unit").code == 3
    tip = repo.git("rev-parse", "nightrun")
    assert "same lines of unit" in decide(repo, "accept", "U").out
    assert repo.git("rev-parse", "nightrun") == tip

    agent(repo, f"{CHANGE}; sed -i /size/d tests/a.sh", "--max-steps", "1")
    assert "A person accepted a change to tests/a.sh" in repo.events("step")[-1]["context"]
    assert not flags(repo)["U"]
    assert agent(repo, CHANGE).code == 0
    assert repo.agent().code == 0 and repo.show("tests/a.sh") == TEST.replace("kB", "KB").strip()


@pytest.mark.exhaustive
def test_the_user_may_merge_and_edit_the_same_test_before_accepting(units):
    repo = units
    agent(repo, f"{CHANGE}; {REASON}")
    repo.git("commit", "-qam", "Work in progress")
    repo.git("merge", "-q", "--no-edit", "nightrun")
    repo.commit({"tests/a.sh": f"{TEST}test -e README\n"})
    assert "U passes" in decide(repo, "accept", "U").out
    assert repo.show("tests/a.sh") == f"{TEST}test -e README".replace("kB", "KB")
    assert repo.agent().code == 0


@pytest.mark.exhaustive
def test_a_waiting_feature_that_the_user_rewrites_is_built_again(units):
    repo = units
    agent(repo, f"{CHANGE}; {REASON}")
    repo.features("U", "A")
    assert repo.agent().code == 0
    assert "No proposal is waiting" in repo.command("accept", repo.path).out


@pytest.mark.exhaustive
@pytest.mark.parametrize("after", ["_merge_and_check", "_log_decision", "set_aside_built_features"])
def test_accepting_can_be_cut_short_and_given_again(units, monkeypatch, after):
    repo, original = units, getattr(decisions, after)
    agent(repo, f"{CHANGE}; {REASON}")

    def die(*given, **named):
        original(*given, **named)
        raise SystemExit(137)

    with monkeypatch.context() as patch:
        patch.setattr(decisions, after, die)
        patch.setattr(decisions, "leave_tidy", lambda *_: None)  # a kill tidies nothing
        assert decide(repo, "accept", "U").code == 137
    assert flags(repo) == {"U": False, "A": True}
    assert "U passes" in decide(repo, "accept", "U").out
    assert repo.git("log", "--format=%s", "trunk..nightrun").split("\n") == ["U: Make U.txt", "A: Make A.txt"]
    assert repo.statuses() == {"U": "passed", "A": "passed"}


@pytest.mark.exhaustive
def test_a_false_pass_that_a_killed_night_left_is_not_blamed_on_the_proposal(units, monkeypatch):
    repo = units
    repo.commit({"init.sh": "true\n", ".gitignore": "left\n"})
    leaves = repo.feature("L", check="grep ok L.txt && { test -e F.txt || touch left; }")
    repo.features(
        repo.feature("U", check="grep KB unit"), leaves, repo.feature("F", check="test -e left -a -e F.txt")
    )

    def die(*_):
        raise SystemExit(137)

    with monkeypatch.context() as patch:
        patch.setattr(Regressions, "confirm_in_fresh_clone", die)
        patch.setattr(Shutdown, "_break_off", die)  # a kill tidies nothing
        agent(repo, f"{CHANGE}; {REASON}")
    assert repo.statuses()["F"] == "unconfirmed"
    assert "U passes" in decide(repo, "accept", "U").out
    assert flags(repo) == {"U": True, "L": True, "F": False}
