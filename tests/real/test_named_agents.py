"""`--agent NAME`, `nightrun login` and `init --spec`, with stand-ins that print what the real programs do."""

import json
import os
import shlex
import time

import pytest

from nightrun.core.types import HarnessError
from nightrun.real.agent_access import PROVIDERS, agent_role
from nightrun.real.agents.folder import AgentFolder
from nightrun.real.agents.named import RECIPES, named_agent
from nightrun.real.config import Config, check_config

from . import agent_events as printed

TOKEN = "made-up-token-0123456789"
DONE = [*printed.claude_request(1), *printed.claude_result()]


def say(events):
    return f"printf %s {shlex.quote(printed.lines(events))}"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that puts a shell script on PATH, in the place of a program."""
    (folder := tmp_path / "tools").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    for name in ("gemini", "deepseek", "mistral", "openrouter"):
        monkeypatch.delenv(PROVIDERS[name].keys[0], raising=False)
    for name in ("CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def install(name, script=""):
        (folder / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] && exit\n{script}\n')
        (folder / name).chmod(0o755)

    return install


def log_in(name):
    folder = AgentFolder(RECIPES[name]).path
    folder.mkdir(parents=True)
    (folder / RECIPES[name].login_files[0]).write_text(json.dumps({"access_token": TOKEN}))
    return folder


def spent(repo):
    return pytest.approx(sum(event["usd"] for event in repo.events("usage")))


@pytest.mark.slow
@pytest.mark.sandbox
def test_a_confined_agent_builds_with_its_login_which_nothing_else_sees(repo, nightrun, install):
    codex = log_in("codex")
    login = f"""echo '{{"accessToken": "{TOKEN}"}}' > "$CLAUDE_CONFIG_DIR/.credentials.json" """
    install("claude", f'test "$*" = "auth login --sso" && test -z "$ANTHROPIC_API_KEY" && {login}')
    assert nightrun("login", "claude", "--", "--sso").code == 0
    own = AgentFolder(RECIPES["claude"]).path
    sees_none = f"! cat ~/.claude/.credentials.json '{own}/.credentials.json' 2>&1 | grep accessToken"
    repo.commit({"init.sh": sees_none})
    repo.features(repo.feature("A", check=f"{sees_none} && grep ok A.txt"), "B")
    with_note = [*printed.claude_request(1), *printed.claude_result("Done.\nNOTE: make is slow")]
    install(
        "claude",
        f"""set -e
        grep -H . ~/.claude/.credentials.json; test ! -e ~/.claude/CLAUDE.md; touch ~/.claude/CLAUDE.md
        test ! -e ~/.codex/auth.json; test ! -e '{codex}'; test -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY"
        echo "$*" > arguments; grep -q "Work on $NIGHTRUN_FEATURE"; {repo.BUILD}
        {say(with_note)}""",
    )
    result = repo.run("--agent", "claude:sonnet")
    assert (result.code, spent(repo)) == (0, 2 * printed.SONNET_USD), result.text
    assert "uses the login" in result.text
    assert repo.show("arguments").endswith("--max-budget-usd 19.9160 --model sonnet")
    assert "make is slow" in repo.events("step")[1]["context"]
    log = nightrun("log", repo.path).out
    assert "Bash: make" in log and "[withheld]" in log and TOKEN not in log + repo.everything_written()


@pytest.mark.slow
def test_a_call_is_stopped_at_the_limit_in_dollars(repo, install):
    session = f"$CODEX_HOME/{printed.CODEX_SESSION}"
    requests = say([printed.codex_request()] * 2)
    install(
        "codex",
        f"""{say([printed.CODEX_START])}; touch half
        mkdir -p "$(dirname "{session}")"; {requests} > "{session}"; sleep 600""",
    )
    result = repo.run("--agent", "codex", "--max-usd", "0.1")
    assert (result.code, spent(repo)) == (4, 0.126) and "$0.10 is used up" in result.text
    assert [step["verdict"] for step in repo.events("step")] == ["not verified"]
    assert repo.statuses() == {"A": "pending", "B": "pending"}


@pytest.mark.slow
def test_a_limit_blames_nothing_and_a_lapsed_login_halts_at_once(repo, install, tmp_path):
    log_in("claude")
    repo.commit({"nightrun.toml": "max_failures = 1"})
    limit = say(printed.claude_limit(time.time() + 7200))
    lapsed = say(printed.claude_error("OAuth session expired", "authentication_failed", None))
    install(
        "claude",
        f"""echo >> {tmp_path}/calls; case $(($(wc -l < {tmp_path}/calls))) in
        1) echo half > A.txt; {say(printed.claude_request(1))}; {limit}; exit 1;;
        2) {limit}; exit 1;;
        3) {repo.BUILD}; {say(DONE)};;
        *) {lapsed}; exit 1;;
        esac""",
    )
    result = repo.run("--agent", "claude", "--max-steps", "3", "--alert", f"cat > {tmp_path}/alert")
    assert (result.code, repo.statuses()) == (5, {"A": "passed", "B": "pending"})
    assert [wait["seconds"] for wait in repo.events("wait")] == [pytest.approx(7200, abs=600)]
    alert = (tmp_path / "alert").read_text()
    assert "OAuth session expired" in alert and "run `nightrun login claude`" in alert


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_safety_stop_halts_even_after_work_and_is_not_sent_again(repo, install, tmp_path):
    refusal = printed.claude_error("Safeguards flagged this.", "invalid_request", None, stop_reason="refusal")
    install("claude", f"echo >> {tmp_path}/calls; touch half; {say([*printed.claude_request(1), *refusal])}")
    result = repo.run("--agent", "claude")
    assert (result.code, (tmp_path / "calls").read_text(), spent(repo)) == (5, "\n", printed.SONNET_USD)
    assert "Safeguards flagged this." in result.text


@pytest.mark.slow
@pytest.mark.exhaustive
def test_an_agent_that_retries_for_ever_and_has_never_worked_halts_the_night(repo, install, monkeypatch):
    monkeypatch.setattr("nightrun.real.agents.call.RETRYING_SECONDS", 0.1)
    install("codex", f"{say(printed.CODEX_DONE[:2])}; sleep 600")
    result = repo.run("--agent", "codex")
    assert (result.code, len(repo.events("fault"))) == (5, 2) and "Reconnecting" in result.text


@pytest.mark.slow
@pytest.mark.exhaustive
def test_paid_calls_that_keep_failing_without_a_reason_halt_the_night(repo, install):
    install("aider", say([printed.AIDER_ASKS, *printed.aider_reply("Empty response received from LLM.")]))
    result = repo.run("--agent", "aider")
    assert (result.code, spent(repo)) == (5, 3 * 0.063) and "Empty response" in result.text


@pytest.mark.slow
@pytest.mark.exhaustive
def test_calls_that_are_killed_at_the_time_limit_count(repo, install):
    install("claude", f"{say(printed.claude_request(1))}; sleep 600")
    assert repo.run("--agent", "claude", "--step-timeout", "2", "--max-steps", "2").code == 4
    assert (len(repo.events("step")), spent(repo)) == (2, 2 * printed.SONNET_USD)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "script", "notice"),
    [
        ("aider", "mkdir .aider.tags.cache.v4; touch .aider.tags.cache.v4/db", "reported no usage"),
        ("codex", say(printed.CODEX_DONE), "No price is known for the model of codex"),
        (
            "opencode",
            f"""case "$*" in *--help) echo "  --standalone  x"; exit;; *--standalone) ;; *) exit;; esac
            {say(printed.OPENCODE_DONE)}""",
            "uses the key in ANTHROPIC_API_KEY",
        ),
    ],
    ids=["aider", "codex", "opencode"],
)
def test_the_user_is_told_what_the_limit_covers(repo, install, name, script, notice):
    install(name, f"{script}\n{repo.BUILD}")
    result = repo.run("--agent", name)
    assert (result.code, result.text.count(notice)) == (0, 1)
    assert repo.files() == {"A.txt", "B.txt", "PROGRESS.md", "README", "feature_list.json"}


@pytest.mark.parametrize(
    ("settings", "logged_in", "keys", "host"),
    [
        ({"agent": "claude"}, False, {"ANTHROPIC_API_KEY": "usual"}, "api.anthropic.com:443"),
        ({"agent": "codex"}, True, {}, "chatgpt.com:443"),
        ({"agent": "codex", "key_env": "MINE"}, True, {"OPENAI_API_KEY": "mine"}, "api.openai.com:443"),
        (
            {"agent": "claude", "base_url": "http://localhost:8080"},
            True,
            {"ANTHROPIC_API_KEY": "none"},
            "localhost:8080",
        ),
        ({"agent": "aider:openai/x"}, False, {"OPENAI_API_KEY": "usual"}, "api.openai.com:443"),
        ({"agent": "aider:groq/x", "key_env": "MINE"}, False, {"MINE": "mine"}, None),
        ({"agent": "opencode"}, True, {}, "opencode.ai:443"),
    ],
)
def test_an_agent_gets_one_providers_key_or_its_login(install, monkeypatch, settings, logged_in, keys, host):
    name = settings["agent"].partition(":")[0]
    install(name)
    for variable, value in {"ANTHROPIC_API_KEY": "usual", "OPENAI_API_KEY": "usual", "MINE": "mine"}.items():
        monkeypatch.setenv(variable, value)
    if logged_in:
        log_in(name)
    agent = named_agent(Config(**settings))
    assert {
        key: value for key, value in agent.variables.items() if value in ("usual", "mine", "none")
    } == keys
    assert agent.uses_login == agent.folder.has_login == (not keys)
    assert host in map(str, agent.role.hosts) if host else not agent.role.hosts


def test_an_address_in_a_variable_gets_a_key_only_by_name(install, monkeypatch):
    install("claude")
    log_in("claude")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "usual")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.example")
    agent = named_agent(Config(agent="claude"))
    assert (agent.uses_login, agent.variables["ANTHROPIC_API_KEY"]) == (False, "none")
    assert "--key-env" in agent.access_advice and list(map(str, agent.role.hosts)) == ["gateway.example:443"]
    assert "usual" in named_agent(Config(agent="claude", key_env="ANTHROPIC_API_KEY")).variables.values()
    assert agent_role("mini -m anthropic/NAME").pass_env == ("ANTHROPIC_BASE_URL",)
    assert "ANTHROPIC_API_KEY" in agent_role("mini -m anthropic/NAME", "ANTHROPIC_API_KEY").pass_env


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"agent": "cursor"}, "Choose from: claude, codex, gemini, opencode, aider"),
        ({"agent": "gemini"}, "npm install -g @google/gemini-cli"),
        ({"agent": "aider:sonnet"}, "Put the provider before the model's name"),
        (
            {"agent": "aider:openai/x", "key_env": "sk-typed-in-by-mistake"},
            "the name of an environment variable that is set",
        ),
        ({"agent": "aider:openai/x", "base_url": "localhost"}, "base URL is not valid"),
        ({"agent": "aider", "key_env": "HOME"}, "name the model"),
        ({"agent": "aider:groq/x", "base_url": "http://localhost:8080"}, "cannot be set for that provider"),
    ],
)
def test_bad_input_is_refused_before_any_call(install, monkeypatch, tmp_path, settings, message):
    install("aider")
    monkeypatch.setenv("PATH", str(tmp_path / "tools"))
    with pytest.raises(HarnessError, match=message):
        named_agent(Config(**settings))


def test_the_files_server_and_key_stay_only_with_the_files_agent():
    written = {"agent": "claude", "base_url": "http://localhost:8080", "key_env": "MINE"}
    assert check_config(written, agent="claude:opus").key_env == "MINE"
    for option in ({"agent": "codex"}, {"model": "openai:x"}, {"agent_cmd": "mine"}):
        assert check_config(written, **option) == Config(**option)


def test_login_says_when_it_failed_and_can_be_forgotten(nightrun, install):
    install("aider")
    install("codex", "true")
    assert "has no login" in nightrun("login", "aider").text
    result = nightrun("login", "codex")
    assert result.code == 2 and "saved no login" in result.text
    install("codex", 'echo {} > "$CODEX_HOME/auth.json"')
    folder = AgentFolder(RECIPES["codex"])
    assert nightrun("login", "codex").code == 0 and folder.has_login
    with folder.in_use():
        (folder.path / "session").touch()
        with folder.in_use():  # a second night leaves the first one's files alone
            assert (folder.path / "session").exists()
        assert "process is using codex" in nightrun("login", "codex", "--forget").text
    assert nightrun("login", "codex", "--forget").code == 0 and not folder.has_login


@pytest.mark.slow
@pytest.mark.sandbox
def test_an_agent_drafts_the_list_on_a_copy_and_is_told_what_was_wrong(repo, nightrun, install):
    repo.git("rm", "-q", "feature_list.json")
    repo.write({"docs/plan.md": "Say hello."})
    entries = json.dumps([{"description": "Hello", "check": "false", "passes": True}])
    install(
        "claude",
        f"""cat > prompt; grep -q 'Say hello' prompt && echo '#!/bin/sh' > init.sh; echo spoiled > README
        grep -q 'feature_list.json was not written' prompt && echo '{entries}' > feature_list.json
        {say(DONE)}""",
    )
    result = nightrun("init", repo.path, "--spec", repo.path / "docs/plan.md", "--agent", "claude")
    assert result.code == 0 and "Drafting cost $0.17" in result.text
    (entry,) = json.loads((repo.path / "feature_list.json").read_text())
    assert (entry["passes"], entry["spec"]) == (False, "docs/plan.md")
    assert (repo.path / "README").read_text() == "two\n" and not (repo.path / "prompt").exists()


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_draft_that_fails_writes_nothing_and_says_why(repo, nightrun, install):
    repo.git("rm", "-q", "feature_list.json")
    install("claude", say(printed.claude_error("Not logged in", "authentication_failed", None)))
    result = nightrun("init", repo.path, "--spec", repo.path / "README", "--agent", "claude")
    assert result.code == 2 and "Not logged in" in result.text and "nightrun login claude" in result.text
    assert not (repo.path / "nightrun.toml").exists()
