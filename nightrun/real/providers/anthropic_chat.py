"""Anthropic's Messages API."""

from collections.abc import Iterable, Sequence
from typing import Any

import anthropic
from pydantic import BaseModel

from .chat import CUT_OFF, WITHHELD, Call, Completion, Original, Request, Turn
from .endpoints import Endpoint
from .server import Rule, Server
from .wire import Json, Torn, decoded, http_client, read_body, timeout, tokens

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
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        is_token = endpoint.key_variable.endswith("AUTH_TOKEN")  # which goes in another header
        self._client = anthropic.Anthropic(
            api_key=None if is_token else endpoint.key or "none",
            auth_token=endpoint.key if is_token else None,
            base_url=endpoint.url,
            max_retries=0,
            http_client=http_client(anthropic.DefaultHttpxClient, endpoint),
        )

    def _ask(self, request: Request) -> Completion:
        options: Json = {"max_tokens": request.reply_tokens, "stream": Rule.NO_STREAM not in self._rules}
        if request.tools:
            options["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in request.tools
            ]
        messages = _messages(request.turns)
        if request.cache_key:
            # The last mark writes this request to the cache. The one before reads the last request from it,
            # which the API would not find by itself after a reply with many calls.
            for message in [message for message in messages if message["role"] == "user"][-2:]:
                message["content"][-1]["cache_control"] = self._cache_marker()
        try:
            with self._client.messages.with_streaming_response.create(
                model=self.endpoint.name,
                system=request.system,
                messages=messages,
                timeout=timeout(request.seconds),
                **options,
            ) as response:
                return _read(read_body(response.http_response, _join, request.seconds))
        except anthropic.AnthropicError as error:
            raise self._from_sdk(error) from None


def _messages(turns: Sequence[Turn]) -> list[Any]:
    messages: list[Any] = []
    for number, turn in enumerate(turns):
        blocks: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
        results = []
        for name, call, result in turn.answered(number):
            blocks.append({"type": "tool_use", "id": name, "name": call.name, "input": call.arguments})
            results.append({"type": "tool_result", "tool_use_id": name, "content": result})
        if turn.original:
            blocks = [dict(block) for block in turn.original.parts]
        if messages and messages[-1]["role"] == turn.role:  # a user's text after the results
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": turn.role, "content": blocks})
        if results:
            messages.append({"role": "user", "content": results})
    return messages


def _join(events: Iterable[Json]) -> Json:
    """Join a stream's events into one message. The SDK's own function would accept an incomplete stream."""
    blocks: dict[int, Json] = {}
    usage: Json = {}
    reason = details = None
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
            details = event.get("delta", {}).get("stop_details") or details
    if not reason:
        raise Torn
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            block["input"] = decoded(arguments)
    return {"content": list(blocks.values()), "stop_reason": reason, "stop_details": details, "usage": usage}


def _read(body: Json) -> Completion:
    # The API may send an empty text, and refuses to be sent one.
    blocks = [block for block in body["content"] if block["type"] != "text" or block["text"].strip()]
    calls = [_Call.model_validate(block) for block in blocks if block["type"] == "tool_use"]
    usage = body.get("usage")
    sent = tokens(usage, "input_tokens")
    written, read = (tokens(usage, f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
    details = body.get("stop_details") or {}
    return Completion(
        "\n".join(block["text"] for block in blocks if block["type"] == "text"),
        tuple(Call(call.name, call.input, call.id) for call in calls),
        _UNFINISHED.get(body.get("stop_reason") or "", ""),
        None if sent is None else sent + written + read,
        tokens(usage, "output_tokens"),
        Original(blocks, bound=True) if any(block["type"] in _THINKING for block in blocks) else None,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cached_for_an_hour=bool(tokens(usage, "cache_creation", "ephemeral_1h_input_tokens")),
        refusal=": ".join(str(details[key]) for key in ("category", "explanation") if details.get(key)),
    )
