"""Codex. Its output gives tokens only at the end, and an error only as prose.

Its session file has each request's tokens as it ends, the model's name, and the error's code.
"""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path

from ..models.prices import Usage
from .faults import Fault, Kind, fault_in_words, fault_of_status, limit
from .reader import Json, OnUsage, Reader, priced, tool_call
from .recipe import Options, Recipe

_OUTAGES = (
    *("http_connection_failed", "response_stream_connection_failed", "response_stream_disconnected"),
    *("response_too_many_failed_attempts", "internal_server_error", "server_overloaded"),
)
_SAFETY_STOPS = ("cyber_policy", "bio_policy", "misalignment_policy_violation", "invalid_prompt")


class CodexReader(Reader):
    def __init__(self, folder: Path, model: str, on_usage: OnUsage) -> None:
        super().__init__(folder, model, on_usage)
        self._thread = ""
        self._total = Usage()
        self._codes: dict[str, str | Json] = {}  # of each error in the session files, by its message

    def read_event(self, event: Json) -> str:
        if event["type"].startswith("item.") and event["item"]["type"] != "error":
            self.fault = None  # it has got over any error
        match event:
            case {"type": "thread.started", "thread_id": thread}:
                self._thread = thread
            case {"type": "item.started", "item": {"type": "command_execution"} as item}:
                return tool_call("Run", item)
            case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                return "\n".join(f"Edit: {change['path']}" for change in changes)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.message = str(text)
                return self.message
            case {"type": "error", "message": words}:
                self.fault = Fault(Kind.OUTAGE, words)
                return self.fault.words
            case {"type": "turn.completed"}:
                self.fault, self.has_result = None, True
                self._total = _usage(event["usage"])
            case {"type": "turn.failed", "error": {"message": words}}:
                self.fault, self.has_result = fault_in_words(words), True
        return ""

    def session_files(self) -> Iterable[Path]:
        return self._folder.glob("sessions/*/*/*/*.jsonl") if self._thread else ()

    def read_record(self, record: Json) -> None:
        """Read a record if it belongs to this call or its subagents. Another night may use the folder too."""
        payload = record["payload"]
        if record["type"] == "token_usage_record" and payload["session_id"] == self._thread:
            self.count(payload["model"], _usage(payload["usage"]))
        elif payload.get("type") == "task_complete" and payload.get("error"):
            self._codes[payload["error"]["message"]] = payload["error"]["codex_error_info"]

    def conclude(self, exit_code: int | None) -> None:
        if not self._counted:
            self.count_rest(self._model, priced(self._model, self._total))
        if self.fault and self.has_result:
            self.message = self.fault.words
            self.fault = _fault_of(self._codes.get(self.message) or "", self.message)


def _usage(tokens: Json) -> Usage:
    read, written = tokens.get("cached_input_tokens", 0), tokens.get("cache_write_input_tokens", 0)
    return Usage(tokens["input_tokens"], tokens["output_tokens"], read, written)


def _fault_of(error: str | Json, words: str) -> Fault | None:
    """Return the fault behind a `codex_error_info`, which is a code, or a code with an HTTP status."""
    code, details = (error, {}) if isinstance(error, str) else next(iter(error.items()))
    if code == "context_window_exceeded":
        return None
    if code in _SAFETY_STOPS:
        return Fault(Kind.LASTING, f"{words} ({code})")
    # An account with no credit gets the same code as a subscription's limit.
    if code == "unauthorized" or words.startswith("Quota exceeded"):
        return Fault(Kind.NO_ACCESS, words)
    if code in ("usage_limit_exceeded", "rate_limit_exceeded"):
        return limit(words)
    if status := details.get("http_status_code"):
        return fault_of_status(status, words)
    return fault_in_words(words, Kind.OUTAGE if code in _OUTAGES else Kind.UNEXPLAINED)


def _command(options: Options) -> str:
    settings = ["features.plugins=false", "features.apps=false", "analytics.enabled=false"]
    if options.base_url:
        settings.append(f"openai_base_url={json.dumps(options.base_url)}")
    # Its own sandbox would forbid the sockets that a project's tests need, and it cannot always nest in ours.
    return (
        'CODEX_API_KEY="${CODEX_API_KEY:-$OPENAI_API_KEY}" codex exec --json --sandbox danger-full-access '
        + " ".join(f"--config {shlex.quote(setting)}" for setting in settings)
    )


CODEX = Recipe(
    name="codex",
    install="npm install -g @openai/codex",
    command=_command,
    reader=CodexReader,
    provider="openai",
    place=".codex",
    moved_by=("CODEX_HOME", ".codex"),
    login=("codex", "login"),
    login_files=("auth.json",),
)
