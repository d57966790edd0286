"""Each named agent, as the real program, in confined nights against a mock of its provider.

    python benchmarks/coding_agents.py [claude] [codex] [gemini] [opencode] [aider] [--only NIGHT]

| Night | Must |
|---|---|
| build | build one feature, with no nightrun.toml, and count the tokens that the mock sent |
| login | do the same with a made-up login in the agent's own folder, and no key |
| budget | stop a model that never finishes, within two requests of `--max-usd` |
| limit | wait out a usage limit of 90 seconds, and then build the feature in one step |
| key, model, refusal | halt with the alert on a refused key, an unknown model, and a refusal or safety stop |

Put the programs on PATH first. It needs bubblewrap, `unshare`, `ip` and `openssl`. Every night runs in a
network namespace that has nothing but loopback, with an empty home, a bare environment and a made-up key. The
mock has a made-up host name and certificate, so the requests go through the sandbox's proxy as a provider's
would. This shows the wiring and nothing about skill. Exits 1 unless every night does what it must.
"""

import argparse
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mock_providers import CACHED, KEY, UNCACHED, MockProviders

from nightrun.core import git
from nightrun.disk.events import FaultEvent, StepEvent, UsageEvent, WaitEvent, read_events, select
from nightrun.real.agents.folder import AgentFolder
from nightrun.real.agents.named import RECIPES
from nightrun.real.paths import home_of

HOST = "provider.test"
MAX_USD = 0.3
# For each program: the value of --agent, and the path that its base URL needs.
AGENTS = {
    "claude": ("claude", ""),
    "codex": ("codex", "/v1"),
    "gemini": ("gemini", ""),
    "opencode": ("opencode:anthropic/claude-sonnet-4-5", "/v1"),
    "aider": ("aider:openai/gpt-4.1", "/v1"),
}
# A made-up login, and a settings file that leads the program to the mock, since --base-url gets no login.
# Gemini CLI sends a login only to Google's own address, and aider has none.
LOGINS = {
    "claude": (
        {"claudeAiOauth": {"accessToken": KEY, "expiresAt": 4e12, "scopes": ["user:inference"]}},
        ".claude/settings.json",
        json.dumps({"env": {"ANTHROPIC_BASE_URL": f"https://{HOST}"}}),
    ),
    "codex": (
        {"auth_mode": "apikey", "OPENAI_API_KEY": KEY},
        "~/.codex/config.toml",
        f'openai_base_url = "https://{HOST}/v1"',
    ),
    "opencode": (
        {"anthropic": {"type": "api", "key": KEY}},
        "opencode.json",
        json.dumps({"provider": {"anthropic": {"options": {"baseURL": f"https://{HOST}/v1"}}}}),
    ),
}
NIGHTS = ("build", "login", "budget", "limit", "key", "model", "refusal")
BEHAVIOURS = {"login": "build", "budget": "endless"}  # of the mock, where the night's name differs


def start_mock(scratch: Path, behaviour: str) -> MockProviders:
    """Serve HOST on this namespace's loopback, with a certificate that the programs are told to trust."""
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than loopback. Nothing was run.")
    (scratch / "hosts").write_text(f"127.0.0.1 localhost {HOST}\n")
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    script = f"""ip link set lo up && mount --bind hosts /etc/hosts &&
        {new} -subj /CN=Made-up -keyout authority.key -out authority.pem &&
        {new} -subj /CN={HOST} -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \\
            -addext subjectAltName=DNS:{HOST} -addext basicConstraints=CA:false"""
    subprocess.run(script, shell=True, cwd=scratch, check=True, capture_output=True)
    os.environ.update(dict.fromkeys(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"], str(scratch / "authority.pem")))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(scratch / "server.pem", scratch / "server.key")
    return MockProviders(behaviour, 443, tls)


def run_night(name: str, night: str) -> bool:
    """Run one night and say how it went. This runs inside the namespace."""
    scratch = Path.home().parent
    mock = start_mock(scratch, BEHAVIOURS.get(night, night))
    agent, path = AGENTS[name]
    options = ["--agent", agent, "--max-hours", "0.2", "--alert", f"cat > {scratch}/alert"]
    (repo := scratch / "project").mkdir()
    git.init(repo)
    if night == "login":
        folder = AgentFolder(RECIPES[name]).path
        folder.mkdir(parents=True)
        login, settings_file, settings = LOGINS[name]
        (folder / RECIPES[name].login_files[0]).write_text(json.dumps(login))
        (file := repo / Path(settings_file).expanduser()).parent.mkdir(exist_ok=True)
        file.write_text(settings)
        (repo / "nightrun.toml").write_text(f'allow_hosts = ["{HOST}"]\nreadable = ["{settings_file}"]\n')
    else:
        os.environ["MOCK_KEY"] = KEY
        options += ["--base-url", f"https://{HOST}{path}", "--key-env", "MOCK_KEY"]
    feature = {"description": "Write ok into greeting.txt", "check": "grep ok greeting.txt"}
    (repo / "feature_list.json").write_text(json.dumps([feature]))
    if night == "budget":  # aider makes one request in a call, so it needs several
        (repo / "nightrun.toml").write_text(f"max_usd = {MAX_USD}\nmax_failures = 10\n")
    git.commit_all(repo, "Add the feature")

    command = ["unshare", "--map-user=1000", "--map-group=1000"]  # the namespace made us root
    command += [sys.executable, "-m", "nightrun", "run", str(repo), *options]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True)
    problem, figures = judge(night, repo, mock, done.returncode)
    print(
        f"{name:<9}{night:<8}{problem or 'ok':<4} {time.monotonic() - started:4.0f} s, {figures}", flush=True
    )
    if problem:
        print(done.stdout, done.stderr)
        subprocess.run([sys.executable, "-m", "nightrun", "log", str(repo)])
    return not problem


def judge(night: str, repo: Path, mock: MockProviders, exit_code: int) -> tuple[str, str]:
    """Return what the night got wrong, or "", and its figures."""
    events = read_events(home_of(repo))
    used, steps, faults = select(events, UsageEvent), select(events, StepEvent), select(events, FaultEvent)
    costs = [event.get("usd") or 0 for event in used]
    sent = sum(event["input_tokens"] for event in used)
    waited = sum(event["seconds"] for event in select(events, WaitEvent))
    must = {}
    if sent or night != "refusal":  # OpenAI's safety stop comes with no usage
        must["count every request"] = sent == mock.replies * (UNCACHED + CACHED)
    if night == "budget":
        must["stop at the limit"] = exit_code == 4 and MAX_USD <= sum(costs) < MAX_USD + 2 * max(costs)
    elif night in ("build", "login", "limit"):
        changed = git.command(repo, "diff", "--name-only", "HEAD", "nightrun").split() if steps else []
        must["build in one step"] = exit_code == 0 and len(steps) == 1
        must["add one file"] = changed == ["PROGRESS.md", "feature_list.json", "greeting.txt"]
        must["know the cost"] = sum(costs) > 0
        must["wait only for a limit"] = (waited > 0) == (night == "limit")
    else:
        alert = repo.with_name("alert")
        must["halt with the alert"] = exit_code == 5 and not steps and alert.exists()
    failed = [name for name, holds in must.items() if not holds]
    figures = f"exit {exit_code}, {len(steps) + len(faults)} calls, {mock.replies} replies, ${sum(costs):.2f}"
    if faults:
        figures += f", waited {waited:.0f} s. {faults[-1]['reason'].splitlines()[0][:170]}"
    return (f"DID NOT {', '.join(failed)}:" if failed else ""), figures


def isolated(name: str, night: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch, "home")).mkdir()
        bare = ["env", "-i", f"PATH={os.environ['PATH']}", f"HOME={home}", "LANG=C.UTF-8"]
        inside = [sys.executable, str(Path(__file__).resolve()), "--inside", name, "--only", night]
        namespace = ["unshare", "--map-root-user", "--net", "--mount"]
        return not subprocess.run([*namespace, *bare, *inside], cwd=home).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", nargs="*", default=list(AGENTS))
    parser.add_argument("--only", choices=NIGHTS, action="append", help="only this night; may be repeated")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.programs) - AGENTS.keys():
        parser.error(f"{', '.join(sorted(unknown))} is no named agent. Choose from: {', '.join(AGENTS)}.")
    if missing := [name for name in given.programs if not shutil.which(name)]:
        parser.error(f"{', '.join(missing)} is not on PATH.")
    results = [
        (run_night if given.inside else isolated)(name, night)
        for name in given.programs
        for night in given.only or NIGHTS
        if night != "login" or name in LOGINS
    ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
