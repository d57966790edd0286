"""What the morning says of money, of proposals, and of features that a check cannot decide."""

import re

import pytest

from nightrun.commands.terminal import print_features, print_summary
from nightrun.core.types import Feature, Outcome, RunState
from nightrun.disk.events import EventLog
from nightrun.disk.state import save_state
from nightrun.morning.report import render_report
from nightrun.morning.standings import read_morning

BLOCKED = f"The agent says that it is blocked: {'It needs the key of the mail server. ' * 26}Ask Ops."


@pytest.fixture
def log(tmp_path):
    features = tuple(Feature(name, f"Make {name}", name == "A", "check") for name in "ABCD")
    set_aside = {"B": "It waits for you.", "C": BLOCKED}
    save_state(tmp_path, RunState("Task", features, steps=3, set_aside=set_aside, outcome=Outcome.STALLED))
    log = EventLog(tmp_path)
    log.append("start", code="a", total=4)
    return log


@pytest.fixture
def told(tmp_path, capsys):
    """Return the JSON, and what the terminal and the report say."""

    def tell():
        morning = read_morning(tmp_path)
        print_features(morning)
        print_summary(morning)
        page = " ".join(re.sub("<.*?>", "", render_report(morning)).split())
        return morning.to_json(), capsys.readouterr().out, page

    return tell


def spend(log, feature, usd, cached=900):
    tokens = {"input_tokens": 1000, "cache_read_tokens": cached, "output_tokens": 10}
    log.append("usage", step=1, feature=feature, usd=usd, estimated=False, **tokens)


def test_each_feature_and_each_run_has_its_cost(log, told):
    spend(log, "A", 1.5, cached=0)
    spend(log, "A", 0.25)
    log.append("start", code="a", total=4)
    spend(log, "B", 0.004)
    document, *texts = told()
    assert [each["cost"] and each["cost"]["usd"] for each in document["features"]] == [
        1.75,
        0.004,
        None,
        None,
    ]
    assert (document["cost"]["usd"], document["cost"]["cached_share"]) == (1.754, 0.6)
    assert re.search(r"A +passed +\$1.75  Make A", texts[0]) and "feature cost $1.75." in texts[1]
    for text in texts:
        assert "The last run cost $0.004, and all runs together cost $1.75. 60% of the input was read" in text


def test_a_price_that_is_not_known_is_never_shown_as_nothing(log, told):
    log.append("usage", step=1, input_tokens=5000, output_tokens=10, estimated=False)  # as releases logged it
    document, *texts = told()
    assert (document["cost"]["usd"], document["cost"]["cached_share"]) == (None, None)
    assert all("The cost is not known." in text and "$" not in text and "cache" not in text for text in texts)
    spend(log, "A", 2)
    assert all("at least $2.00" in text and "90% of the input" in text for text in told()[1:])


def test_the_judges_cost_is_not_given_as_that_of_an_agent_that_reports_none(log, told):
    spend(log, "A", 0.5)
    log.append("judgement", step=1, feature="A", verdict="pass", reason="Yes.")
    texts = dict.fromkeys(["context", "reply", "reason", "observation"], "")
    log.append("step", number=1, window=1, feature="A", verdict="passed", **texts)
    assert all(text.count("at least $0.50") == 2 for text in told()[1:])
    spend(log, "A", 0.5)
    assert all("The work cost $1.00." in text for text in told()[1:])


def test_a_proposal_a_block_and_a_check_that_cannot_fail_each_need_a_person(log, told):
    log.append("baseline", step=0, commit="1", failed={}, passed={"D": "Its check passes before any work."})
    texts = dict.fromkeys(["context", "reply", "reason", "observation"], "It changed a protected file.")
    log.append("step", number=1, window=1, feature="B", verdict="failed", **texts)
    change = {"files": ["tests/a.py"], "diff": "-assert 1\n+assert <2>\n", "reason": "The spec says two."}
    log.append("proposal", step=1, feature="B", commit="abc", failure="", waits=False, **change)
    document, terminal, page = told()
    assert [each["status"] for each in document["features"]] == ["passed", "failed", "pending", "unverified"]
    assert [(each["feature"], each["checks_pass"]) for each in document["proposals"]] == [("B", True)]
    needs = page.partition("Needs your attention")[2].partition("Verified")[0]
    for words in (
        BLOCKED,
        "Its check passes before any work.",
        "change to tests/a.py",
        "checks pass with this change",
    ):
        assert words in terminal and words in needs
    assert "-assert 1 +assert &lt;2&gt;" in needs and "The spec says two." in needs

    log.append("proposal", step=1, feature="B", commit="abc", failure="", waits=True, **change)
    assert told()[0]["features"][1]["status"] == "pending"  # only the decision stands in its way

    log.append("end", outcome="stalled", reason="A person is needed for B.")
    log.append("decision", step=1, feature="B", proposal="abc", accepted=False)
    document, _, page = told()
    assert document["proposals"] == [] and "You declined the proposal for B." in page
    assert "A person is needed for B." not in page.partition("Timeline")[0]


def test_an_opinion_of_work_that_was_built_again_is_not_shown(log, told):
    log.append("judgement", step=1, feature="A", verdict="fail", reason="It is a stub.")
    log.append("green", step=1, feature="A", commit="1234567")
    assert "It is a stub." in told()[2]
    log.append("green", step=3, feature="A", commit="7654321")
    assert "It is a stub." not in told()[2]
