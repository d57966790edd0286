"""The recipes of docs/models.md, each run with the real program against a mock of its provider.

    python benchmarks/coding_agents.py [claude] [codex] [aider] [opencode]

Put the programs on PATH first, and run it as an ordinary user, since Codex's own sandbox does not nest for
root. It needs bubblewrap, `unshare` and `ip`. Each night is confined, and all of it runs in a network
namespace that has nothing but loopback, with an empty home, a bare environment and a made-up key. The mock
asks for one file, so this shows the wiring and nothing about skill. Exits 1 unless every night passes.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from nightrun.core import git

Json = dict[str, Any]

KEY = "sk-made-up-0123456789abcdefghij"
URL = "http://127.0.0.1:8400"  # free, since the namespace is new
BUILD = "echo ok > greeting.txt"
# For each program: its command, and the variable that it takes its key from.
RECIPES = {
    "claude": ('claude -p --allowedTools "Read,Edit,Write,Bash" --max-budget-usd 3', "ANTHROPIC_API_KEY"),
    "codex": ("codex exec --sandbox workspace-write -", "CODEX_API_KEY"),
    "aider": (
        "aider --model openai/NAME --yes-always --no-auto-commits --no-gitignore"
        ' --no-check-update --no-analytics --message "$(cat)"',
        "OPENAI_API_KEY",
    ),
    "opencode": ("opencode run -m anthropic/NAME", "ANTHROPIC_API_KEY"),
}
# What points them at the mock.
CODEX_CONFIG = f"""model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
wire_api = "responses"
requires_openai_auth = true
"""
OPENCODE_CONFIG = {"provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}, "models": {"NAME": {}}}}}
VARIABLES = {
    "ANTHROPIC_BASE_URL": URL,
    "OPENAI_API_BASE": f"{URL}/v1",
    "OPENCODE_CONFIG_CONTENT": json.dumps(OPENCODE_CONFIG),
}


def messages(request: Json) -> list[Json]:
    shells = [tool["name"] for tool in request.get("tools", ()) if tool.get("name", "").lower() == "bash"]
    block: Json = {"type": "text", "text": ""}
    delta, reason = {"type": "text_delta", "text": "Done."}, "end_turn"
    if shells and BUILD not in json.dumps(request):
        block, reason = {"type": "tool_use", "id": "toolu_1", "name": shells[0], "input": {}}, "tool_use"
        arguments = json.dumps({"command": BUILD, "description": "Write the file"})
        delta = {"type": "input_json_delta", "partial_json": arguments}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(request: Json) -> list[Json]:
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Done."}],
    }
    if BUILD not in json.dumps(request):
        arguments = json.dumps({"cmd": BUILD})
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command", "arguments": arguments}
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


def completions(request: Json) -> list[Json]:
    delta = {"role": "assistant", "content": "greeting.txt\n```\nok\n```\n"}  # aider's form for a whole file
    return [{"id": "chat_1", "choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}]


class Mock(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        apis = {"/v1/messages": messages, "/v1/responses": responses, "/v1/chat/completions": completions}
        if not (api := apis.get(self.path.partition("?")[0])):
            return self.send_error(404)
        if KEY not in (
            self.headers["x-api-key"],
            self.headers.get("Authorization", "").removeprefix("Bearer "),
        ):
            return self.send_error(401)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(json.loads(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object, **__: object) -> None:
        pass


def night(name: str) -> bool:
    """One feature, built by the program. This runs inside the namespace."""
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than loopback. Nothing was run.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", int(URL.rpartition(":")[2])), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/config.toml").write_text(CODEX_CONFIG)
    (repo := Path.home().parent / "project").mkdir()
    git.init(repo)
    feature = {"description": "Write ok into greeting.txt", "check": "grep ok greeting.txt"}
    (repo / "feature_list.json").write_text(json.dumps([feature]))
    (repo / ".gitignore").write_text(".aider*\n")
    settings = 'pass_env = ["OPENCODE_CONFIG_CONTENT"]\nreadable = ["~/.codex/config.toml"]\n'
    (repo / "nightrun.toml").write_text(settings + f'allow_hosts = ["{URL.removeprefix("http://")}"]\n')
    git.commit_all(repo, "Add the feature")
    command = ["unshare", "--map-user=1000", "--map-group=1000"]  # the namespace made us root
    command += [sys.executable, "-m", "nightrun", "run", str(repo), "--agent-cmd", RECIPES[name][0]]
    done = subprocess.run(
        [*command, "--max-steps", "1", "--max-hours", "0.1"], capture_output=True, text=True
    )
    if done.returncode:
        log = repo / ".nightrun/events.jsonl"
        print(f"{name}: FAILED\n{done.stdout}{done.stderr}{log.read_text()[-3000:] if log.exists() else ''}")
    else:
        print(
            f"{name}: passed, and changed",
            *git.command(repo, "diff", "--name-only", "HEAD", "nightrun").split(),
        )
    return not done.returncode


def isolated(name: str) -> bool:
    if not shutil.which(name):
        print(f"{name}: not on PATH, so not tried")
        return False
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch, "home")).mkdir()
        variables = {"PATH": os.environ["PATH"], "HOME": home, "LANG": "C.UTF-8", RECIPES[name][1]: KEY}
        bare = ["env", "-i", *(f"{key}={value}" for key, value in {**variables, **VARIABLES}.items())]
        inside = [sys.executable, str(Path(__file__).resolve()), "--inside", name]
        return not subprocess.run(
            ["unshare", "--map-root-user", "--net", *bare, *inside], cwd=home
        ).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", nargs="*", default=list(RECIPES))
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.programs) - RECIPES.keys():
        parser.error(
            f"There is no recipe for {', '.join(sorted(unknown))}. Choose from: {', '.join(RECIPES)}."
        )
    results = [(night if given.inside else isolated)(name) for name in given.programs]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
