"""`course run --model` runs the model's code in the sandbox."""

import http.server
import json
import subprocess
import sys
import threading

import pytest


@pytest.fixture
def model():
    """A server that answers every request with `reply`, or refuses it with `status`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": web.reply}}
            self.send_response(web.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as web:
        web.reply, web.status = "", 200
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()


def course_run(model, *options):
    server = ["--model", "openai:mock", "--base-url", f"http://127.0.0.1:{model.server_port}/v1"]
    words = ["run", "1", "--reference", "--json", *server, "--tool-format", "plain", "--max-steps", "1"]
    return subprocess.run([sys.executable, "-m", "course", *words, *options], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "confine",
    [pytest.param(True, marks=pytest.mark.sandbox), pytest.param(False, marks=pytest.mark.exhaustive)],
)
def test_the_models_code_changes_the_users_files_only_without_the_sandbox(user, model, monkeypatch, confine):
    user.write({"notes": "mine"})
    monkeypatch.setenv("DB_PASS", "MADEUP")
    code = f"import os\nopen({str(user.home / 'notes')!r}, 'w').write(os.environ.get('DB_PASS', 'changed'))"
    model.reply = f"@write features/a.py\n```\n{code}\n```\n@finish F01"
    done = course_run(model, *([] if confine else ["--no-confine"]))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["runs"]["baseline"]["claimed"] == 1
    assert (user.home / "notes").read_text() == ("mine" if confine else "changed")
    assert ("all of your permissions" in done.stderr) == (not confine)


@pytest.mark.exhaustive
@pytest.mark.sandbox
def test_the_providers_refusal_reaches_the_user(model):
    model.status = 401
    done = course_run(model)
    assert done.returncode == 2 and "401" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.exhaustive
def test_without_a_sandbox_nothing_runs(user, model, monkeypatch):
    user.write({"bin/bwrap": "#!/bin/sh\nexit 1"})
    user.add_to_path("bin")
    done = course_run(model)
    assert done.returncode == 2 and "--no-confine" in done.stderr
