"""What the commands say about a stop, a decision or a rejection is what happened."""

import json

import pytest

exhaustive = pytest.mark.exhaustive

PROPOSE = "echo true > tests/u.sh; echo PROPOSAL: it is wrong"


@pytest.fixture
def proposed(repo):
    repo.commit({"tests/u.sh": "false"})
    repo.features(repo.feature("U", check="sh tests/u.sh"))
    assert repo.agent(PROPOSE).code == 3
    return repo


def test_status_with_no_run_names_the_passes_in_the_list(repo):
    repo.features(repo.feature("A", passes=True), "B")
    assert "Your feature list marks 1 feature as passing" in repo.command("status", repo.path).out


@exhaustive
@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--max-tokens=50", "The budget of 50 tokens is used up."),
        ("--max-steps=1", "The budget of 1 step is used up."),
    ],
)
def test_a_night_names_only_the_budget_that_ended_it(repo, provider, option, reason):
    assert repo.run(*provider.options(), option).code == 4
    assert repo.events("end")[-1]["reason"] == reason


@exhaustive
def test_an_accepted_proposal_that_no_longer_fits_leaves_no_stale_reason(proposed):
    proposed.features(proposed.feature("U", check="sh tests/u.sh && test -f more"))
    assert "not on the branch" in proposed.command("accept", "U", proposed.path).out
    (feature,) = json.loads(proposed.command("status", proposed.path, "--json").out)["features"]
    assert feature["status"] == "pending" and "You accepted the agent's proposal" in feature["reason"]


@exhaustive
def test_accepting_a_feature_that_left_the_list_claims_no_change_to_the_branch(proposed):
    proposed.features("A")
    result = proposed.command("accept", "U", proposed.path)
    assert result.code == 2 and "no longer has U" in result.text and "on the branch" not in result.text
    assert proposed.command("decline", "U", proposed.path).code == 0


@exhaustive
def test_rejecting_a_feature_that_another_one_built_says_where_the_work_is(repo):
    assert repo.agent("echo ok > A.txt; echo ok > B.txt").code == 0
    said = repo.command("reject", "B", repo.path).out
    assert "no work of its own" in said and "an earlier commit" in said and "prove nothing" not in said
