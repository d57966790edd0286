"""Claude Code. It reports each request as it ends, and the cost of the whole call at the end."""

import time
from dataclasses import replace
from pathlib import Path

from ..models.prices import Usage
from ..providers.resets import MARGIN
from .faults import Fault, Kind, fault_in_words, fault_of_status
from .reader import Json, OnUsage, Reader, price_of, tool_call, total_of
from .recipe import Options, Recipe

# The `error` of its last message.
_KINDS = {
    "authentication_failed": Kind.NO_ACCESS,
    "billing_error": Kind.NO_ACCESS,
    "model_not_found": Kind.LASTING,
    "server_error": Kind.OUTAGE,
}
_OWN_LIMITS = ("error_max_budget_usd", "error_max_turns")


class ClaudeReader(Reader):
    def __init__(self, folder: Path, model: str, on_usage: OnUsage) -> None:
        super().__init__(folder, model, on_usage)
        self._error = ""
        self._resets_at = 0.0
        self._uncounted: dict[str, tuple[str, Usage]] = {}  # each request's model and usage, by its id

    def read_event(self, event: Json) -> str:
        match event:
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                self.fault = None
                self._begin_request(message)
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}}:
                self._end_request(event["api_message_id"], usage["output_tokens"])
            case {"type": "assistant", "message": message}:
                return self._read_message(message, event.get("error") or "")
            case {"type": "system", "subtype": "api_retry"}:
                words = f"{event['error']} ({event['error_status'] or 'no connection'})"
                self.fault = Fault(Kind.OUTAGE, words)
                return f"Retrying after {words}"
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": moment}}:
                self._resets_at = float(moment)
            case {"type": "result"}:
                self._read_result(event)
        return ""

    def conclude(self, exit_code: int | None) -> None:
        for model, usage in self._uncounted.values():
            self.count(model, replace(usage, estimated=True))

    def _begin_request(self, message: Json) -> None:
        self._uncounted.setdefault(message["id"], (message["model"], _usage(message["usage"])))

    def _end_request(self, message_id: str, output_tokens: int) -> None:
        model, usage = self._uncounted[message_id]
        self._uncounted[message_id] = model, replace(usage, output_tokens=output_tokens)
        if price_of(model):  # otherwise it waits for the cost in the result
            self.count(*self._uncounted[message_id])
            self._uncounted[message_id] = model, Usage()

    def _read_message(self, message: Json, error: str) -> str:
        self.fault, self._error = None, error
        if "usage" in message:  # a subagent's request has no events of its own
            self._begin_request(message)
        lines = []
        for block in message["content"]:
            if block["type"] == "text":
                self.message = block["text"]
                lines.append(block["text"])
            elif block["type"] == "tool_use":
                lines.append(tool_call(block["name"], block["input"]))
        return "\n".join(lines)

    def _read_result(self, result: Json) -> None:
        self.has_result = True
        self.message = result.get("result") or " ".join(result.get("errors") or ()) or self.message
        self.fault = self._fault_of(result)
        parts = []
        for used in (result.get("modelUsage") or {}).values():
            read, written = used["cacheReadInputTokens"], used["cacheCreationInputTokens"]
            parts.append(Usage(used["inputTokens"] + read + written, used["outputTokens"], read, written))
        total = total_of(parts or [_usage(result.get("usage") or {})])
        self.count_rest(self._model, replace(total, usd=result["total_cost_usd"]))
        self._uncounted.clear()

    def _fault_of(self, result: Json) -> Fault | None:
        """Return why the call failed, if it did. The result's `subtype` is "success" after an error too."""
        if result.get("stop_reason") == "refusal":
            return Fault(Kind.LASTING, self.message)
        if not result.get("is_error") or result.get("subtype") in _OWN_LIMITS:
            return None
        status = result.get("api_error_status")
        if self._resets_at and status in (429, None):
            return Fault(Kind.LIMIT, self.message, max(self._resets_at + MARGIN - time.time(), 0))
        if self._error in _KINDS:
            return Fault(_KINDS[self._error], self.message)
        return fault_of_status(status, self.message) if status else fault_in_words(self.message)


def _usage(tokens: Json) -> Usage:
    names = ("input", "output", "cache_read_input", "cache_creation_input")
    sent, received, read, written = (tokens.get(f"{name}_tokens") or 0 for name in names)
    return Usage(sent + read + written, received, read, written)


def _command(options: Options) -> str:
    return (
        "claude --print --output-format stream-json --verbose --include-partial-messages"
        " --permission-mode acceptEdits --allowedTools Bash,Edit,Read,Write --no-session-persistence"
        f" --max-budget-usd {max(options.usd_left, 0.0001):.4f}"
    )


CLAUDE = Recipe(
    name="claude",
    install="npm install -g @anthropic-ai/claude-code",
    command=_command,
    reader=ClaudeReader,
    provider="anthropic",
    variables={"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    place=".claude",
    moved_by=("CLAUDE_CONFIG_DIR", ".claude"),
    login=("claude", "auth", "login"),
    login_files=(".credentials.json",),
)
