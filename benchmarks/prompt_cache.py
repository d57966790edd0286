"""How much of a night's input would each provider read from its cache? This is a simulation.

For each provider, `nightrun run` works for 80 steps with the default settings, against a scripted model on
a loopback port. The requests are recorded as they were sent, and the provider's documented rule is applied
to them. No provider is asked. Sizes are characters, four to a token, and no entry expires.

    python benchmarks/prompt_cache.py [PROVIDER ...]
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Calls = list[tuple[str, Json]]

TARGET = 0.85
FEATURES = 8  # each takes ten steps
SOURCE = Path(__file__).parents[1] / "nightrun"  # the code that the model reads
LOOKBACK = 20  # blocks before a mark in which Anthropic looks for an entry


@dataclass(frozen=True)
class Block:
    prefix: str  # a digest of the request up to the end of this block
    end: int  # the size up to there
    marked: bool


@dataclass(frozen=True)
class Rule:
    model: str
    writes: Callable[[Sequence[Block]], Sequence[Block]]  # the blocks at whose ends a request leaves entries
    reads: Callable[[Sequence[Block]], Sequence[Block]]  # those at whose ends it can find one
    fewest_tokens: int = 1024  # a shorter prefix is not cached
    needs_key: bool = False  # whether entries are shared only under one `prompt_cache_key`


def anywhere(blocks: Sequence[Block]) -> Sequence[Block]:
    return blocks


def at_the_end(blocks: Sequence[Block]) -> Sequence[Block]:
    return blocks[-1:]


def at_marks(blocks: Sequence[Block]) -> Sequence[Block]:
    return [block for block in blocks if block.marked]


def near_marks(blocks: Sequence[Block]) -> Sequence[Block]:
    return [block for n, block in enumerate(blocks) if at_marks(blocks[n : n + LOOKBACK])]


RULES = {
    "openai": Rule("openai-responses:gpt-5.6-terra", at_the_end, anywhere, needs_key=True),
    "anthropic": Rule("anthropic:claude-sonnet-4-5", at_marks, near_marks),
    "openrouter": Rule("openrouter:anthropic/claude-sonnet-4.5", at_marks, near_marks),
    "deepseek": Rule("deepseek:deepseek-chat", at_the_end, anywhere, fewest_tokens=0),
    "gemini": Rule("gemini:gemini-2.5-pro", anywhere, anywhere, fewest_tokens=4096),
    "mistral": Rule("mistral:mistral-large-latest", anywhere, anywhere, fewest_tokens=0, needs_key=True),
}


def blocks_of(request: Json) -> list[Block]:
    """Return the request in the order in which a model reads it. A cache mark is not part of the text."""
    parts: list[Json] = [{key: request.get(key) for key in ("tools", "system", "instructions")}]
    for message in request.get("messages") or request["input"]:
        if isinstance(message.get("content"), list):
            parts += [message | {"content": None}, *message["content"]]
        else:
            parts.append(message)
    blocks, digest, size = [], hashlib.sha256(), 0
    for part in parts:
        text = json.dumps({key: value for key, value in part.items() if key != "cache_control"})
        digest.update(text.encode())
        size += len(text)
        blocks.append(Block(digest.hexdigest(), size, "cache_control" in part))
    return blocks


def cached_share(requests: Sequence[Json], rule: Rule) -> float:
    entries: set[tuple[object, str]] = set()
    read = sent = 0
    for number, request in enumerate(requests):
        blocks = blocks_of(request)
        key = request.get("prompt_cache_key", number) if rule.needs_key else ""
        read += max((block.end for block in rule.reads(blocks) if (key, block.prefix) in entries), default=0)
        sent += blocks[-1].end
        entries |= {
            (key, block.prefix) for block in rule.writes(blocks) if block.end >= 4 * rule.fewest_tokens
        }
    return read / sent


def new_starts(requests: Sequence[Json]) -> int:
    """Count the requests that do not extend the one before."""
    prefixes = [[block.prefix for block in blocks_of(request)] for request in requests]
    return sum(before[-1] not in after for before, after in pairwise(prefixes))


def script(repo: Path) -> Iterator[Calls]:
    """Yield each step's calls: look, read five files, write, claim too early, fix it and claim again."""
    files = sorted(
        str(path.relative_to(repo)) for path in repo.glob("lib/**/*.py") if path.stat().st_size > 4000
    )
    for number in range(1, FEATURES + 1):
        reads = [("read", {"path": name}) for name in files[number - 1 :: FEATURES][:5]]
        name, code = (
            f"f{number}.py",
            "".join(f"def step_{n}(x):\n    return x + {n}\n\n\n" for n in range(80)),
        )
        yield [("list", {"path": "lib"}), ("run", {"command": "grep -rn 'def .*run' lib | head -40"})]
        yield reads[:2]
        yield from ([read] for read in reads[2:])
        yield [("write", {"path": name, "content": f"{code}READY = False\n"})]
        yield [("finish", {})]
        yield [("edit", {"path": name, "old": "READY = False", "new": "READY = True"})]
        yield [("run", {"command": f"grep -n READY {name}; git status --short"})]
        yield [("finish", {})]


def reply(path: str, step: int, calls: Calls) -> Json:
    """Return the calls, after some reasoning, in the form of the API that was asked."""
    thought = f"Step {step}. " + "I have to think about what comes next. " * 20
    named = [(f"c{step:04}n{n:03}", tool, given) for n, (tool, given) in enumerate(calls)]
    if path.endswith("/messages"):
        uses = [{"type": "tool_use", "id": i, "name": tool, "input": given} for i, tool, given in named]
        return {"content": [{"type": "thinking", "thinking": thought, "signature": "s"}, *uses]}
    functions = {i: {"name": tool, "arguments": json.dumps(given)} for i, tool, given in named}
    if path.endswith("/responses"):
        items = [{"type": "function_call", "call_id": i, **each} for i, each in functions.items()]
        return {"output": [{"type": "reasoning", "encrypted_content": thought}, *items]}
    uses = [{"id": i, "type": "function", "function": each} for i, each in functions.items()]
    return {"choices": [{"message": {"reasoning_content": thought, "tool_calls": uses}}]}


def record_night(model: str, folder: Path) -> list[Json]:
    """Run the night, and return its requests."""
    repo = folder / "repo"
    shutil.copytree(SOURCE, repo / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    features = [
        {"description": f"Add the module f{n}.", "check": f"grep 'READY = True' f{n}.py"}
        for n in range(1, FEATURES + 1)
    ]
    (repo / "feature_list.json").write_text(json.dumps(features))
    commit = "git init -q && git add . && git -c user.name=U -c user.email=u@example.invalid commit -qm Start"
    subprocess.run(commit, shell=True, cwd=repo, check=True)
    steps = script(repo)
    requests: list[Json] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply(self.path, len(requests), next(steps))).encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [str(Path(sys.executable).with_name("nightrun")), "run", str(repo), "--no-confine"]
        command += ["--model", model, "--base-url", f"http://127.0.0.1:{server.server_port}"]
        variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_STATE_HOME": str(folder / "state")}
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        server.shutdown()
    if done.returncode or len(requests) != 10 * FEATURES:
        sys.exit(
            f"The night ended with {done.returncode} after {len(requests)} steps.\n{done.stdout}{done.stderr}"
        )
    return requests


def main(names: Sequence[str]) -> int:
    if unknown := set(names) - set(RULES):
        sys.exit(f"There is no rule for {min(unknown)}. Choose from: {', '.join(RULES)}.")
    print(f"{'provider':<12}{'characters':>12}{'new starts':>12}{'from cache':>12}  (target {TARGET:.0%})")
    shares = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            requests = record_night(RULES[name].model, Path(folder))
        shares.append(cached_share(requests, RULES[name]))
        size = sum(blocks_of(request)[-1].end for request in requests)
        print(f"{name:<12}{size:>12,}{new_starts(requests):>12}{shares[-1]:>12.1%}", flush=True)
    return 0 if min(shares) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(RULES)))
