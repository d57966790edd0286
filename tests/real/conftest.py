"""A user's repository, the command called in this process, and a provider on a loopback port."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from nightrun import cli
from nightrun.disk.events import read_events
from nightrun.loop.attempts import Night
from nightrun.morning.standings import read_morning

KEY = "sk-test-0123456789abcdefghij"
BUILD = 'echo ok > "$NIGHTRUN_FEATURE.txt"'


def feature(name, **more):
    return {
        "id": name,
        "description": f"Make {name}.txt",
        "passes": False,
        "check": f"grep ok {name}.txt",
    } | more


class Repo:
    feature = staticmethod(feature)
    BUILD = BUILD
    KEY = KEY

    def __init__(self, path, command):
        self.path = path
        self.command = command

    @property
    def home(self):
        return self.path / ".nightrun"

    @property
    def work(self):
        return self.home / "work"

    def git(self, *words):
        identity = ["-c", "user.name=User", "-c", "user.email=user@example.invalid"]
        done = subprocess.run(["git", *identity, *words], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            content = json.dumps(content) if isinstance(content, list) else content
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "--all", "--", *files)
        self.git("commit", "-qm", "A user's commit", "--", *files)

    def features(self, *entries):
        self.commit({"feature_list.json": [feature(e) if isinstance(e, str) else e for e in entries]})

    def run(self, *options):
        """Run, and insist that the user's side is as it was."""
        before = self.users_side()
        result = self.command("run", self.path, *options)
        assert self.users_side() == before
        return result

    def agent(self, script=BUILD, *options):
        return self.run("--agent-cmd", script, *options)

    def users_side(self):
        files = [path for path in self.path.rglob("*") if path.is_file()]
        own = {
            p: p.read_bytes() for p in files if p.relative_to(self.path).parts[0] not in (".git", ".nightrun")
        }
        kept = [self.path / ".git" / name for name in ("HEAD", "index", "refs/heads/trunk", "config")]
        # With reftable, the branch is in no file of its own.
        refs = self.git("for-each-ref", "refs/heads/trunk") if (self.path / ".git/reftable").is_dir() else ""
        return own, refs, [path.read_bytes() for path in kept if path.exists()]

    def statuses(self):
        return {each.feature.id: each.status.value for each in read_morning(self.home).standings}

    def events(self, kind):
        return [event for event in read_events(self.home) if event["kind"] == kind]

    def show(self, name):
        return self.git("show", f"nightrun:{name}")

    def files(self):
        return set(self.git("ls-tree", "-r", "--name-only", "nightrun").split("\n"))

    def everything_written(self):
        history = self.git("cat-file", "--batch-all-objects", "--batch-check").split("\n")
        blobs = [line.split()[0] for line in history if " tree " not in line]
        written = [*(self.path / ".git/nightrun").rglob("*"), *self.work.resolve().parent.rglob("*")]
        files = [path.read_text(errors="replace") for path in written if path.is_file()]
        return "\n".join([*files, self.git("show", *blobs)])


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path_factory, plain_git_config):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    for name in list(os.environ):
        if name.startswith(("GIT_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", plain_git_config)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    # The waits are logged as usual, and not sat through.
    monkeypatch.setattr(Night, "sleep", lambda night, seconds: night._run.log.append("wait", seconds=seconds))


@pytest.fixture
def nightrun(monkeypatch, capsys, request):
    """Only tests marked `sandbox` are confined. The others need no bubblewrap."""
    confined = request.node.get_closest_marker("sandbox")

    def call(*words):
        if words[0] in ("init", "run", "reject", "compare") and not confined:
            words = (*words[:1], "--no-confine", *words[1:])
        monkeypatch.setattr("sys.argv", ["nightrun", *map(str, words)])
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as leaving:
            patch.setattr(cli, "signal", SimpleNamespace(**vars(cli.signal) | {"signal": lambda *_: None}))
            cli.main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=leaving.value.code or 0, out=out, text=out + err)

    return call


@pytest.fixture
def repo(tmp_path, nightrun):
    """Two features on the branch `trunk`, and work in progress: staged, unstaged and untracked."""
    repo = Repo(tmp_path.resolve() / "my project", nightrun)
    repo.path.mkdir()
    repo.git("init", "-q", "--template=", "--initial-branch=trunk")
    repo.commit({"README": "one\n", "feature_list.json": [feature("A"), feature("B")]})
    repo.write({"staged": "staged\n", "README": "two\n", "untracked": "mine\n"})
    repo.git("add", "staged")
    return repo


class Provider:
    """Answers in either provider's protocol, from a script. The last item of the script repeats."""

    def __init__(self):
        self.script, self.requests = [], []
        self.closing = threading.Event()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                provider.requests.append(request)
                item = provider.script[min(len(provider.requests), len(provider.script)) - 1]
                item = item(request) if callable(item) else item
                if item == "keep alive":
                    return self.dribble()
                status, body, headers = item if isinstance(item, tuple) else (200, self.wrap(**item), {})
                content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def dribble(self):
                self.send_response(200)
                self.end_headers()
                while not provider.closing.wait(0.05):
                    self.wfile.write(b"\n")

            def wrap(self, text="", calls=(), cut=False):
                if self.path.endswith("/messages"):
                    blocks = [{"type": "text", "text": text}] * bool(text)
                    blocks += [{"type": "tool_use", "id": "t", "name": n, "input": a} for n, a in calls]
                    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
                    return {
                        "content": blocks,
                        "stop_reason": "max_tokens" if cut else "end_turn",
                        "usage": usage,
                    }
                functions = [{"name": name, "arguments": json.dumps(given)} for name, given in calls]
                tool_calls = [{"id": "t", "type": "function", "function": each} for each in functions]
                message = {"role": "assistant", "content": text or None, "tool_calls": tool_calls or None}
                choice = {"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}
                return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def options(self, name="openai"):
        return "--model", f"{name}:mock", "--base-url", self.url, "--key-env", f"{name.upper()}_API_KEY"

    @staticmethod
    def builds(request):
        """What a capable model would answer, in the format that the request asks for."""
        name = json.dumps(request["messages"]).rpartition("Work on ")[2].split()[0]
        if "tools" in request:
            return {"calls": [("write", {"path": f"{name}.txt", "content": "ok <&>\n"}), ("finish", {})]}
        if "<write>" in json.dumps(request):
            return {
                "text": f"So.\n<write><path>{name}.txt</path><content>\nok <&>\n</content></write><finish/>"
            }
        return {"text": f"So.\n@write {name}.txt\n```\nok <&>\n```\n@finish"}


@pytest.fixture
def provider():
    provider = Provider()
    provider.script = [provider.builds]
    yield provider
    provider.closing.set()
    provider.server.shutdown()
    provider.server.server_close()
