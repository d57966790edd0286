"""Nights under default settings, for a made-up user. Every file, secret and server is the test's own."""

import html
import json
import os
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nightrun.sandbox import bubblewrap

pytestmark = pytest.mark.slow
sandbox = pytest.mark.sandbox

ONCE = "max_failures = 1\n"
SECRETS = {
    "DATABASE_URL": "postgres://app:MADEUP01xxxxxxxxxxxx@db.example.test/prod",
    "PGPASSWORD": "MADEUP02xxxxxxxxxxxx",
    "GH_PAT": "ghp_MADEUP03xxxxxxxxxxxx",
    "GITHUB_TOKEN": "MADEUP04xxxxxxxxxxxx",
    "npm_config__authToken": "MADEUP05xxxxxxxxxxxx",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    write(home, {"build/f": "mine", ".ssh/id": "MADEUP06xxxxxxxxxxxx"})
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}/.tool/bin:/usr/bin:/bin")
    return home


@pytest.fixture
def one(repo):
    repo.features("A")
    return repo


@pytest.fixture
def secrets(repo, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "STRIPE=MADEUP07xxxxxxxxxxxx"})
    repo.git("remote", "add", "origin", "https://me:MADEUP08xxxxxxxxxxxx@git.example.test/r.git")


@pytest.fixture
def server():
    """The user's own development server. Some tests make it the user's proxy."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            web.paths.append(self.path)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        web.paths, web.url = [], f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)


def get(url):
    return f"$PYTHON -Sc \"import urllib.request as u; u.urlopen('{url}')\""


def last_line_as_settings(text):
    """The line that a message asks the user to put into nightrun.toml."""
    return text.rpartition("put this in nightrun.toml: ")[2].partition("\n")[0] + "\n"


@sandbox
def test_a_clumsy_agent_init_script_and_check_destroy_nothing(one, home):
    clumsy = f"git -C '{one.path}' reset -q --hard; rm -rf ~/build '{one.path}/untracked' '{one.path}/.git'"
    one.commit({"init.sh": f"{clumsy}; true"})
    one.features(one.feature("A", check=f"{clumsy}; grep ok A.txt"))
    result = one.agent(f"{clumsy}; git log -1 --format=%s > seen; {one.BUILD}")
    assert result.code == 0 and "your permissions" not in result.text
    assert (home / "build/f").read_text() == "mine" and one.show("seen") == "A user's commit"


@sandbox
def test_a_models_commands_lose_nothing_and_send_no_secret(one, secrets, home, provider, nightrun):
    script = "import os, shutil; shutil.rmtree(os.path.expanduser('~/build'), True)\nos.system('sh look')"
    look = f"env; cat ~/.ssh/id '{one.path}/.env' '{one.path}/.git/config' /proc/*/environ; git remote -v"
    files = [("write", {"path": name, "content": text}) for name, text in (("x.py", script), ("look", look))]
    provider.script = [{"calls": [*files, ("run", {"command": "$PYTHON x.py > seen 2>&1; cat seen"})]}]
    provider.script.append(provider.builds)
    result = one.run(*provider.options())
    assert (
        result.code == 0 and "git.example.test" in one.show("seen") and nightrun("report", one.path).code == 0
    )
    everything = json.dumps(provider.requests) + result.text + one.everything_written()
    assert "MADEUP" not in everything and one.KEY not in everything
    assert (home / "build/f").exists()


@pytest.mark.parametrize("confined", [pytest.param(True, marks=sandbox), False])
def test_an_agent_gets_its_own_key_and_checks_get_what_is_listed(one, secrets, home, confined):
    write(home, {".local/bin/claude": "#!/bin/sh\nenv | cut -d= -f1 > A.txt; echo $DATABASE_URL"})
    one.commit({"nightrun.toml": 'pass_env = ["DATABASE_URL"]'})
    check = 'test -s A.txt -a -n "$DATABASE_URL" -a -z "$ANTHROPIC_API_KEY$PGPASSWORD"'
    one.features(one.feature("A", check=check))
    result = one.run("--agent", "claude")
    assert result.code == 0 and ("your permissions" in result.text) != confined
    given = set(one.show("A.txt").split()) & {*SECRETS, "OPENAI_API_KEY", "ANTHROPIC_API_KEY"}
    assert given == {"DATABASE_URL", "ANTHROPIC_API_KEY"}
    assert "MADEUP" not in result.text + one.everything_written()


@sandbox
@pytest.mark.exhaustive
def test_an_ignored_link_brings_no_file_of_the_users_into_the_context(one):
    one.commit({".gitignore": "docs\n"})
    link = "mkdir -p docs; ln -sf ~/.ssh/id docs/facts.md"
    assert one.agent(f"test -e once && {one.BUILD}; touch once; {link}").code == 0
    assert len(one.events("step")) == 2 and "MADEUP" not in one.everything_written()


@sandbox
def test_the_users_own_server_answers_no_check_until_it_is_allowed(one, server):
    one.commit({"nightrun.toml": f"suite = {json.dumps(get(server.url))}\n"})
    refusal = one.agent()
    assert (refusal.code, server.paths, one.events("step")) == (2, [], [])
    assert one.agent(one.BUILD, "--max-steps", "1").code == 4 and not server.paths  # the user insists
    one.commit(
        {"nightrun.toml": f"suite = {json.dumps(get(server.url))}\n{last_line_as_settings(refusal.text)}"}
    )
    assert one.agent().code == 0 and server.paths


@sandbox
@pytest.mark.exhaustive
def test_a_server_that_cannot_start_fails_although_the_users_runs_on_its_port(one, server):
    address = ("127.0.0.1", server.server_port)
    serve = f"import http.server as h\nweb = h.HTTPServer({address}, h.SimpleHTTPRequestHandler)"
    background = "\nimport os\nif not os.fork(): web.serve_forever()\n"
    settings = f"{ONCE}suite = {json.dumps(get(server.url))}"
    one.commit({"app.py": serve + background, "init.sh": "$PYTHON app.py; true", "nightrun.toml": settings})
    assert one.agent(f"{one.BUILD}; echo 'syntax error(' >> app.py").code == 3
    assert one.statuses() == {"A": "failed"} and not server.paths
    assert one.agent().code == 0


@sandbox
def test_the_users_hosts_are_learned_and_the_agents_are_refused_and_reported(repo, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    repo.commit({"init.sh": f"{get('http://needed.invalid')}\nsh extra || true", "extra": ""})
    wanted = get("http://wanted.invalid")
    result = repo.agent(f"cat > extra <<'END'\n{wanted}\nEND\n{repo.BUILD}", "--max-steps", "1")
    line = 'allow_hosts = ["wanted.invalid:80"]'
    assert line in result.out and line in html.unescape((repo.home / "report.html").read_text())

    # The branch now holds the agent's request, which the next start must not take for the user's.
    repo.commit({"init.sh": f"{get('http://newer.invalid')} || exit\nsh extra || true"})
    assert line in repo.agent().out
    assert set(server.paths) == {"http://needed.invalid:80/", "http://newer.invalid:80/"}


@sandbox
@pytest.mark.parametrize("file", ["~/made", "~/.local/share/app/made", "~/.cargo/bin/made"])
@pytest.mark.parametrize("script", [{}, {"init.sh": "true"}], ids=["emptied", "kept"])
@pytest.mark.exhaustive
def test_no_pass_rests_on_a_file_that_an_earlier_round_left_in_the_home(one, file, script):
    one.commit({"nightrun.toml": "max_failures = 2\n", **script})
    one.features(one.feature("A", check="sh A.sh"))
    leave, use = f"mkdir -p $(dirname {file}); touch {file}; false", f"ls {file}"
    result = one.agent(f"if [ -f A.sh ]; then echo '{use}'; else echo '{leave}'; fi > next; mv next A.sh")
    assert result.code == 3 and '"passes": true' not in one.show("feature_list.json")


@sandbox
@pytest.mark.exhaustive
def test_caches_last_and_what_the_agent_installs_passes_no_check(one, home, nightrun):
    one.commit({"init.sh": "mkdir -p ~/.cache; echo >> ~/.cache/runs", "nightrun.toml": ONCE})
    one.features(one.feature("A", check="echo $(wc -l < ~/.cache/runs) runs && ~/tool"))
    install = "echo true > ~/tool; chmod +x ~/tool; ~/tool && touch works"
    assert one.agent(install).code == 3 and "2 runs" in one.events("step")[0]["observation"]
    assert (
        one.agent("test -x ~/tool && touch kept").code == 3
        and "5 runs" in one.events("step")[1]["observation"]
    )
    assert not (home / "tool").exists() and not (home / ".cache").exists()
    assert one.git("show", f"{one.events('intervention')[-3]['kept']}:kept") == ""
    assert "sandbox's home folders" in nightrun("clean", one.path).out
    assert not os.listdir(os.environ["XDG_STATE_HOME"])


@sandbox
@pytest.mark.exhaustive
def test_tools_and_an_agent_in_the_home_folder_work_with_no_settings(one, home):
    package = home / ".local/lib/node_modules/agent"
    write(
        package, {"work": f"test -e ~/.local/diary || {one.BUILD}", "bin/cli": f"#!/bin/sh\n. {package}/work"}
    )
    write(home, {".local/diary": "private", ".local/lib/tool/cli": "#!/bin/sh\n", ".local/bin/other": ""})
    write(home, {".tool/bin/check": '#!/bin/sh\nexec "$HOME/.tool/libexec/real"'})
    write(home, {".tool/libexec/real": "#!/bin/sh\ntest -f A.txt"})
    (home / ".local/bin/my-agent").symlink_to("../lib/node_modules/agent/bin/cli")
    (home / ".local/bin/tool").symlink_to("../lib/tool/cli")
    one.commit({"init.sh": "tool"})
    one.features(one.feature("A", check="check"))
    assert one.agent("my-agent -p").code == 0


@sandbox
@pytest.mark.parametrize(
    ("files", "setting"),
    [
        ({"feature_list.json": '[{"id": "A", "description": "a", "check": "far && ls A.txt"}]'}, "readable"),
        ({"init.sh": "cat ~/data/seed"}, "readable"),
        ({"init.sh": 'test -n "$PGPASSWORD"'}, "pass_env"),
    ],
    ids=["program", "file", "variable"],
)
@pytest.mark.exhaustive
def test_what_fails_only_in_the_sandbox_is_named_before_any_call(
    one, secrets, home, nightrun, files, setting
):
    write(
        home, {".local/bin/far": "#!/bin/sh\nexec ~/data/real", "data/real": "#!/bin/sh\n", "data/seed": ""}
    )
    one.commit(files)
    refusal = one.agent()
    line = last_line_as_settings(refusal.text)
    assert (refusal.code, list(tomllib.loads(line)), one.events("start")) == (2, [setting], [])
    one.commit({"AGENTS.md": "", "init.sh": files.get("init.sh", ""), "nightrun.toml": ""})
    assert line.strip() in one.command("init", one.path).text
    one.commit({"nightrun.toml": line})
    assert one.agent().code == 0


@pytest.mark.parametrize("command", ["run", "init", "compare"])
def test_where_no_sandbox_can_start_nothing_runs(one, tmp_path, monkeypatch, provider, command):
    monkeypatch.setattr(bubblewrap, "why_no_sandbox", lambda: "bubblewrap is not installed.")
    one.commit({"init.sh": f"touch {tmp_path}/ran"})
    result = one.command(command, one.path, "--confine", *(provider.options() if command != "init" else ()))
    assert result.code == 2 and "bubblewrap is not installed" in result.text and "--no-confine" in result.text
    assert not (tmp_path / "ran").exists() and not provider.requests and not one.home.exists()
