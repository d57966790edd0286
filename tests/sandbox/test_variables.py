"""Variables and settings, confined or not, and the message where no sandbox can start."""

import sys
import tomllib

import pytest

from nightrun.core.types import HarnessError
from nightrun.real.agent_access import agent_role
from nightrun.sandbox import bubblewrap
from nightrun.sandbox.roles import programs_in
from nightrun.sandbox.settings import TOOL_VARIABLES, without_secrets
from nightrun.tools.keys import BASIC_VARIABLES


@pytest.mark.parametrize("confine", [pytest.param(True, marks=pytest.mark.sandbox), False])
def test_a_command_gets_listed_variables_and_an_agent_its_own_key(user, monkeypatch, confine):
    names = ("DB_PASS", "GH_PAT", "npm_config__authToken", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "WANTED")
    for name in names:
        monkeypatch.setenv(name, "MADEUP")
    monkeypatch.setenv("https_proxy", "http://me:MADEUP@proxy.invalid:3128")
    sandbox = user.sandbox(confine=confine, pass_env=["WANTED"])
    command = "env | grep MADEUP | cut -d= -f1 | sort"
    assert user.run(command, sandbox).output == "WANTED"
    assert (
        user.run(command, sandbox, agent_role("mine", "ANTHROPIC_API_KEY")).output
        == "ANTHROPIC_API_KEY\nWANTED"
    )


def test_a_passed_secret_is_withheld_from_the_output(user, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:madeup-password@db.invalid/app")
    monkeypatch.setenv("PGPASSWORD", "madeup-2")
    monkeypatch.setenv("MODE", "development")
    sandbox = user.sandbox(confine=False, pass_env=["DATABASE_URL", "PGPASSWORD", "MODE"])
    result = user.run("echo $DATABASE_URL $PGPASSWORD $MODE; echo $DATABASE_URL | tr @ ' '", sandbox)
    assert "madeup" not in result.output and "development" in result.output


@pytest.mark.parametrize(
    ("command", "variable", "host"),
    [
        ("CODEX_API_KEY=$CODEX_API_KEY codex exec -", "CODEX_API_KEY", "api.openai.com:443"),
        ("mini -m anthropic/NAME", "ANTHROPIC_API_KEY", "api.anthropic.com:443"),
        ("aider --model openrouter/anthropic/claude", "OPENROUTER_API_KEY", "openrouter.ai:443"),
        ("mine --api-key ${MY_API_KEY}", "MY_API_KEY", "localhost:8080"),
        ("A=$DATABASE_URL mine $MISTRAL_API_KEY", "MISTRAL_API_KEY", "api.mistral.ai:443"),
    ],
)
def test_an_agents_command_names_its_key(command, variable, host):
    role = agent_role(command, base_url="http://localhost:8080/v1")
    assert variable in role.pass_env and host in map(str, role.hosts)
    assert "DATABASE_URL" not in role.pass_env
    assert len([name for name in role.pass_env if name.endswith(("ANTHROPIC_API_KEY", variable))]) == 1


def test_a_mere_mention_in_an_agent_command_gives_it_nothing():
    role = agent_role("claude -p; echo $STRIPE_API_KEY; curl http://localhost:8080/")
    assert (role.pass_env, role.hosts) == ((), ())


def test_the_programs_of_a_script_are_found():
    script = """# not this
    cd a && A=1 uv run -q pytest b 2>&1 >log | sh -c 'tool "x y"; other' x
    if test $(date); then . ./lib; fi"""
    found = "cd uv run pytest sh tool other if test date then . ./lib fi"
    assert programs_in(script) == found.split()


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (
            "registry=https://a.invalid/\r\n//a.invalid/:_authToken=MADEUP\r\n@b:registry = https://b.invalid\r\n"
            "; old: MADEUP\r\n_auth=MADEUP\r\nlegacy-peer-deps=true",
            "registry=https://a.invalid/\n@b:registry = https://b.invalid\nlegacy-peer-deps=true\n",
        ),
        (
            "[global]\nextra-index-url =\n  https://me:MAD@EUP@a.invalid/\n  https://b.invalid/?token=MADEUP\n"
            "client-cert =\n  MADEUP\ntimeout: 60\nindex-url: https://MADEUP@c.invalid/",
            "[global]\nextra-index-url =\n  https://a.invalid/\n  https://b.invalid/\ntimeout: 60\n"
            "index-url: https://c.invalid/\n",
        ),
    ],
    ids=["npm", "pip"],
)
def test_a_settings_file_loses_its_secrets(written, kept):
    assert without_secrets(written) == kept


def test_a_toml_settings_file_loses_its_secrets_and_stays_valid():
    written = """
index = [
  { name = "a", url = "https://me:MADEUP@a.invalid/" },
]
[registries.b]
  index = "sparse+https://b.invalid/"  # the token is MADEUP
  token = "MADEUP"
[env]
PIN = 1234
LIST = [
  "MADEUP",
]
"""
    assert tomllib.loads(without_secrets(written)) == {
        "index": [{"name": "a", "url": "https://a.invalid/"}],
        "registries": {"b": {"index": "sparse+https://b.invalid/"}},
        "env": {},
    }
    assert "MADEUP" not in without_secrets(written)


def test_every_listed_variable_is_documented(pytestconfig):
    page = (pytestconfig.rootpath / "docs/safety.md").read_text()
    assert [name for name in (*BASIC_VARIABLES, *TOOL_VARIABLES) if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("system", "installed", "apparmor", "advice"),
    [
        ("darwin", False, "0", "Linux container"),
        ("linux", False, "0", "apt install bubblewrap"),
        ("linux", True, "1", "bwrap-userns-restrict"),
        ("linux", True, "0", "Permission denied.*user namespaces"),
    ],
)
def test_where_no_sandbox_starts_nothing_runs(user, monkeypatch, system, installed, apparmor, advice):
    user.write({"switch": apparmor, "bin/bwrap": "#!/bin/sh\necho 'uid map: Permission denied' >&2; exit 1"})
    monkeypatch.setenv("PATH", str(user.home / ("bin" if installed else "none")))
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(bubblewrap, "_APPARMOR_SWITCH", user.home / "switch")
    with pytest.raises(HarnessError, match=f"(?s){advice}.*--no-confine"):
        user.sandbox()
    assert not (user.state / "lasting").exists()
