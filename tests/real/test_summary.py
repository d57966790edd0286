"""The summary and the report of a real night show true counts, in plain words."""

import re
import webbrowser

import pytest

pytestmark = pytest.mark.slow


def test_the_counts_and_the_cost_of_a_night_with_an_agent_command(repo):
    result = repo.agent(repo.BUILD)
    page = (repo.home / "report.html").read_text()
    assert len(repo.events("window")) == 3  # no step ran in the last window
    assert "<dt>steps</dt><dd>2</dd>" in page and "<dt>windows</dt><dd>2</dd>" in page
    assert ">steps 1-2</a>" in page
    assert "The agent took 2 steps." in result.out.splitlines()
    assert "The cost is not known" in page and "The cost is not known" in result.out
    assert "cannot limit that cost" in result.text and "$20" not in result.text


def test_the_summary_says_in_plain_words_that_nightrun_intervened(repo):
    repo.commit({"nightrun.toml": "max_failures = 1"})
    result = repo.agent("echo wrong > A.txt")
    assert "nightrun set a feature aside 2 times." in result.out


def test_report_prints_the_same_path_as_run_and_says_if_no_browser_opens(repo, nightrun, monkeypatch):
    path = repo.path.resolve() / ".nightrun/report.html"
    outputs = [repo.agent(repo.BUILD).out]
    for opens in (True, False):
        monkeypatch.setattr(webbrowser, "open", lambda address, opens=opens: opens)
        outputs.append(nightrun("report", repo.path, "--open").out)
        assert ("could not open a browser" in outputs[-1]) is not opens
    assert [re.findall("The morning report is (.*)", text) for text in outputs] == [[str(path)]] * 3


def test_init_says_to_choose_an_agent_unless_the_settings_name_one(repo, nightrun):
    assert "nightrun run --agent NAME" in nightrun("init", repo.path, "--no-confine").out
    repo.commit({"nightrun.toml": 'confine = false\nagent_cmd = "true"'})
    assert "Then start the night with `nightrun run`." in nightrun("init", repo.path, "--no-confine").out
