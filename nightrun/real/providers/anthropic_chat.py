"""Anthropic's Messages API."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import anthropic
from pydantic import BaseModel

from ...core.types import FatalError, HarnessError
from .chat import CUT_OFF, WITHHELD, Call, Completion, Original, Request, Turn, is_local
from .failures import Failure
from .server import Rule, Server
from .wire import Json, Torn, decoded, read_body, tokens

_UNFINISHED = {
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": "was cut off at the end of the model's window",
    "refusal": WITHHELD,
    "pause_turn": "was paused by the provider",
    "schema_enforcement_failed": "did not match the tools' schema",
}
_THINKING = ("thinking", "redacted_thinking")


class _Call(BaseModel):
    id: str = ""
    name: str
    input: object


class AnthropicChat(Server):
    def __init__(self, name: str, base_url: str) -> None:
        key, token = (os.environ.get(f"ANTHROPIC_{kind}", "").strip() for kind in ("API_KEY", "AUTH_TOKEN"))
        if not (key or token or base_url):
            raise HarnessError("ANTHROPIC_API_KEY is not set. Set it, and run again.")
        self._client = anthropic.Anthropic(
            api_key=key or (None if token else "none"),
            auth_token=None if key else token or None,
            base_url=base_url or None,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(trust_env=not is_local(base_url)),
        )
        super().__init__(name, self._client.base_url.host)

    def _ask(self, request: Request) -> Completion:
        options: Json = {"max_tokens": request.reply_tokens, "stream": Rule.NO_STREAM not in self._rules}
        if request.tools:
            options["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in request.tools
            ]
        try:
            with self._client.messages.with_streaming_response.create(
                model=self._name,
                system=request.system,
                messages=_messages(request.turns),
                timeout=request.seconds,
                **options,
            ) as response:
                return _read(read_body(response.http_response, _join, request.seconds))
        except anthropic.APIStatusError as error:
            raise Failure(error.status_code, error.body, error.response.headers) from error
        except anthropic.APIConnectionError as error:
            raise self._no_answer(error) from error
        except anthropic.AnthropicError as error:
            raise FatalError(str(error)) from error


def _messages(turns: Sequence[Turn]) -> list[Any]:
    messages: list[Any] = []
    results: list[Any] = []
    for number, turn in enumerate(turns):
        blocks = [*results, *([{"type": "text", "text": turn.text}] if turn.text else [])]
        results = []
        for name, call, result in turn.answered(number):
            blocks.append({"type": "tool_use", "id": name, "name": call.name, "input": call.arguments})
            results.append({"type": "tool_result", "tool_use_id": name, "content": result})
        if turn.original:
            blocks = [dict(block) for block in turn.original.parts]
        messages.append({"role": turn.role, "content": blocks})
    # The transcript only grows, so all but its last turn can come from the provider's cache next time.
    for message in messages[-2:-1]:
        for block in [block for block in message["content"] if block["type"] not in _THINKING][-1:]:
            block["cache_control"] = {"type": "ephemeral"}
    return messages


def _join(events: Iterable[Json]) -> Json:
    """Join a stream's events into one message. The SDK's own joining would accept a torn stream as whole."""
    blocks: dict[int, Json] = {}
    usage: Json = {}
    reason = None
    for event in events:
        kind = event.get("type")
        if kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block, delta = blocks[event["index"]], event["delta"]
            for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[key] = (block.get(key) or "") + delta[key]
        elif kind in ("message_start", "message_delta"):
            counts = event.get("message", event).get("usage") or {}
            usage |= {name: count for name, count in counts.items() if count is not None}
            reason = event.get("delta", {}).get("stop_reason") or reason
    if not reason:
        raise Torn
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            block["input"] = decoded(arguments)
    return {"content": list(blocks.values()), "stop_reason": reason, "usage": usage}


def _read(body: Json) -> Completion:
    # The API may send an empty text, and refuses to be sent one.
    blocks = [block for block in body["content"] if block["type"] != "text" or block["text"].strip()]
    calls = [_Call.model_validate(block) for block in blocks if block["type"] == "tool_use"]
    usage = body.get("usage")
    sent = tokens(usage, "input_tokens")
    cached = sum(tokens(usage, f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
    return Completion(
        "\n".join(block["text"] for block in blocks if block["type"] == "text"),
        tuple(Call(call.name, call.input, call.id) for call in calls),
        _UNFINISHED.get(body.get("stop_reason") or "", ""),
        None if sent is None else sent + cached,
        tokens(usage, "output_tokens"),
        Original(blocks, bound=True) if any(block["type"] in _THINKING for block in blocks) else None,
    )
