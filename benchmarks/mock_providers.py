"""One loopback server that answers as Anthropic, OpenAI and Google do, for `coding_agents.py`.

Its model runs one shell command and then says that it is done. It can also work without end, or meet a fault.
"""

import json
import ssl
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

KEY = "sk-made-up-0123456789abcdefghij"
BUILD = "echo ok > greeting.txt"
DONE = "The greeting is written."
# The tokens of each reply.
UNCACHED, CACHED, OUTPUT = 20_000, 30_000, 1000
LIMIT_SECONDS = 90


@dataclass(frozen=True)
class Reply:
    """What the model does next. It calls `tool` if that is set, and otherwise says `text`."""

    number: int
    model: str
    tool: str = ""
    command: str = ""
    text: str = DONE
    refuses: bool = False


def anthropic_events(reply: Reply) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": reply.text}
    ending: Json = {"stop_reason": "end_turn"}
    if reply.refuses:
        ending = {"stop_reason": "refusal", "stop_details": {"type": "refusal", "category": "cyber"}}
    elif reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{reply.number}", "name": reply.tool, "input": {}}
        arguments = json.dumps({"command": reply.command, "description": "Write the file"})
        delta, ending = {"type": "input_json_delta", "partial_json": arguments}, {"stop_reason": "tool_use"}
    usage = {"input_tokens": UNCACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {"id": f"msg_{reply.number}", "type": "message", "role": "assistant", "model": reply.model}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def openai_events(reply: Reply) -> list[Json]:
    response: Json = {"id": f"resp_{reply.number}"}
    if reply.refuses:
        error = {"code": "misalignment_policy_violation", "message": "This response was stopped for review."}
        return [{"type": "response.failed", "response": {**response, "status": "failed", "error": error}}]
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": reply.text}],
    }
    if reply.tool:
        item = {"type": "custom_tool_call", "call_id": f"call_{reply.number}", "name": reply.tool}
        item["input"] = f"await tools.exec_command({json.dumps({'cmd': reply.command})})"
    usage = {
        "input_tokens": UNCACHED + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": UNCACHED + CACHED + OUTPUT,
    }
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def google_events(reply: Reply) -> list[Json]:
    part: Json = {"text": reply.text}
    if reply.tool:
        part = {"functionCall": {"name": reply.tool, "args": {"command": reply.command}}}
    candidate: Json = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {
        "promptTokenCount": UNCACHED + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT,
        "totalTokenCount": UNCACHED + CACHED + OUTPUT,
    }
    return [
        {"candidates": [{"finishReason": "SAFETY"} if reply.refuses else candidate], "usageMetadata": usage}
    ]


def chat_events(reply: Reply) -> list[Json]:
    """Answer aider, which has no tools. The text is its form for a new file."""
    content = "ok" if reply.command == BUILD else reply.number
    text = f"{DONE}\n\ngreeting.txt\n```\n<<<<<<< SEARCH\n=======\n{content}\n>>>>>>> REPLACE\n```\n"
    delta = {"role": "assistant", "content": "" if reply.refuses else text}
    choice = {"index": 0, "delta": delta, "finish_reason": "content_filter" if reply.refuses else "stop"}
    usage = {
        "prompt_tokens": UNCACHED + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": OUTPUT,
        "total_tokens": UNCACHED + CACHED + OUTPUT,
    }
    return [{"id": f"chat_{reply.number}", "model": reply.model, "choices": [choice], "usage": usage}]


def error_for(api: str, fault: str, resets_at: float) -> tuple[int, Json, dict[str, str]]:
    """Return the status, the body and the headers with which a provider reports a fault."""
    wait = max(round(resets_at - time.time()), 1)
    status, kind, google_kind, message = {
        "key": (401, "authentication_error", "UNAUTHENTICATED", "Incorrect API key provided."),
        "model": (404, "not_found_error", "NOT_FOUND", "The model does not exist."),
        "outage": (503, "overloaded_error", "UNAVAILABLE", "Overloaded."),
        "credit": (429, "insufficient_quota", "RESOURCE_EXHAUSTED", "Check your plan and billing details."),
        "limit": (429, "rate_limit_error", "RESOURCE_EXHAUSTED", f"Limit reached. Try again in {wait}s."),
    }[fault]
    error: Json = {"type": kind, "code": kind, "message": message}
    headers = {}
    if api == "google":
        error = {"code": status, "status": google_kind, "message": message}
        if fault == "limit":
            error["message"] = f"You exceeded your current quota. Please retry in {wait}s."
            quota = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}
            error["details"] = [
                {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]}
            ]
    elif api == "anthropic" and fault == "credit":
        status, error = 400, {"type": "invalid_request_error", "message": "Your credit balance is too low."}
    elif api == "anthropic" and fault == "limit":
        names = {"status": "rejected", "reset": str(round(resets_at)), "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in names.items()}
        headers |= {"retry-after": str(wait), "x-should-retry": "false"}
    elif api == "openai" and fault == "limit":
        error = {"type": "usage_limit_reached", "message": message, "resets_at": round(resets_at)}
    return status, {"type": "error", "error": error}, headers


class MockProviders(ThreadingHTTPServer):
    """`behaviour` is "build", "endless", "refusal", or a fault of `error_for`. Only a "limit" ever ends."""

    def __init__(self, behaviour: str, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.behaviour = behaviour
        self.replies = 0
        self.errors = 0
        self.resets_at = 0.0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object, **__: object) -> None:
        """Say nothing when a program is killed in the middle of a request."""

    def fault(self) -> str:
        if self.behaviour == "limit":
            self.resets_at = self.resets_at or time.time() + LIMIT_SECONDS
            return "limit" if time.time() < self.resets_at else ""
        return "" if self.behaviour in ("build", "endless", "refusal") else self.behaviour

    def reply_to(self, request: Json) -> Reply:
        self.replies += 1
        text, model = json.dumps(request), request.get("model", "")
        shells = ("Bash", "bash", "exec", "run_shell_command")
        tool = next((name for name in shells if f'"name": "{name}"' in text), "")
        if self.behaviour == "refusal":
            return Reply(self.replies, model, text="", refuses=True)
        if self.behaviour == "endless":
            return Reply(self.replies, model, tool, f"echo {self.replies} > greeting.txt; sleep 1")
        return Reply(self.replies, model, "" if BUILD in text else tool, BUILD)


class _Handler(BaseHTTPRequestHandler):
    server: MockProviders
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        apis = {
            "/messages": ("anthropic", anthropic_events),
            "/responses": ("openai", openai_events),
            "/chat/completions": ("chat", chat_events),
            ":streamGenerateContent": ("google", google_events),
        }
        path = self.path.partition("?")[0]
        api, events = next((apis[ending] for ending in apis if path.endswith(ending)), ("", None))
        if not events:
            return self.send_error(404)
        keys = [self.headers.get(name, "") for name in ("x-api-key", "x-goog-api-key", "Authorization")]
        if fault := self.server.fault() if any(KEY in key for key in keys) else "key":
            self.server.errors += 1
            status, body, headers = error_for(api, fault, self.server.resets_at)
            return self._send(status, "application/json", json.dumps(body), headers)
        answer = events(self.server.reply_to(request))
        if api == "chat" and not request.get("stream"):
            choice = answer[0]["choices"][0]
            choice["message"] = choice.pop("delta")
            return self._send(200, "application/json", json.dumps(answer[0]), {})
        lines = [f"event: {event['type']}\n" if "type" in event else "" for event in answer]
        stream = "".join(
            f"{line}data: {json.dumps(event)}\n\n" for line, event in zip(lines, answer, strict=True)
        )
        return self._send(200, "text/event-stream", stream, {})

    def do_GET(self) -> None:
        self.send_error(426)  # Codex asks for a WebSocket first, and takes this as a no

    def _send(self, status: int, kind: str, text: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(text)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object, **__: object) -> None:
        pass
