"""The one fault that only a browser shows, and what the gate says when there is no browser."""

import os

import pytest

from grader.experiments import run_experiment
from grader.labs import find_lab
from nightrun.core import target
from nightrun.core.types import CannotCheck, Verdict
from nightrun.demo import browser
from nightrun.gate import run_gate

URL = "http://127.0.0.1/"  # only ever handed to the stand-in scripts below


@pytest.fixture
def script(tmp_path):
    def write(body, name="chromium"):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)

    return write


def test_http_passes_the_page_that_a_browser_fails_until_it_is_mended(browser_path, no_browser):
    verdicts = run_experiment(find_lab(5), {}, ["page"])["page"].summary["extra"]["verdicts"]
    if "sandbox" in verdicts[1]["reason"].lower():
        no_browser(f"this machine gives Chromium no sandbox: {verdicts[1]['reason']}")
    assert [each["verdict"] for each in verdicts] == ["passed", "failed", "passed", "not verified"], verdicts
    assert "Uncaught TypeError" in verdicts[1]["reason"]


def test_with_no_browser_the_page_is_not_verified_and_other_features_are(tmp_path, monkeypatch):
    target.seed(tmp_path)
    for name, blueprint in target.BLUEPRINTS.items():
        (tmp_path / blueprint.path).write_text(target.solution(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(browser.SETTING, raising=False)
    service = browser.NotekeeperInBrowser(tmp_path)
    result = run_gate(service, browser.PAGE, [])
    assert result.verdict is Verdict.NOT_VERIFIED and browser.SETTING in result.reason
    assert run_gate(service, target.FEATURES[0], []).verdict is Verdict.PASSED


def test_an_argument_outranks_the_setting_which_outranks_the_path(script, tmp_path, monkeypatch):
    on_path, in_setting, given = script(""), script("", "set"), script("", "given")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(browser.SETTING, raising=False)
    assert browser.find_browser() == on_path
    monkeypatch.setenv(browser.SETTING, in_setting)
    assert (browser.find_browser(), browser.find_browser(given)) == (in_setting, given)
    monkeypatch.setenv(browser.SETTING, str(tmp_path / "misspelt"))
    with pytest.raises(CannotCheck, match="misspelt"):
        browser.find_browser()


@pytest.mark.parametrize("user", [0, 1000])
def test_only_root_loses_the_sandbox(script, monkeypatch, user):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    flags = browser.render(URL, script('echo "$@"')).dom.split()
    assert ("--no-sandbox" in flags) == (user == 0)
    assert "--disable-background-networking" in flags


@pytest.mark.parametrize(
    ("body", "seconds", "message"),
    [
        ("echo '[1:FATAL:x.cc:1] No usable sandbox!' >&2; exit 5", 60, r"exit 5\): No usable sandbox"),
        ("exit 0", 60, "gave no page"),
        ("sleep 60", 0.05, "no page in 0.05 s"),
    ],
)
def test_a_browser_that_breaks_says_nothing_about_the_product(script, body, seconds, message):
    with pytest.raises(CannotCheck, match=message):
        browser.render(URL, script(body), seconds)
