"""OpenAI's Responses API, the only one on which its reasoning models take tools."""

import json
from collections.abc import Iterable

from pydantic import BaseModel

from .chat import CUT_OFF, WITHHELD, Call, Completion, Original, Request, Turn
from .openai_server import OpenAIServer
from .wire import Json, Torn, decoded, tokens

_UNFINISHED = {"max_output_tokens": CUT_OFF, "content_filter": WITHHELD}


class _Call(BaseModel):
    call_id: str
    name: str
    arguments: str


class OpenAIResponses(OpenAIServer):
    def _ask(self, request: Request) -> Completion:
        options: Json = {
            "instructions": request.system,
            "input": [item for n, turn in enumerate(request.turns) for item in _items(turn, n)],
            "max_output_tokens": request.reply_tokens,
            "store": False,  # the reasoning then travels in the reply, encrypted
        }
        if request.cache_key:
            options["prompt_cache_key"] = request.cache_key
        if request.tools:  # a strict schema could have no optional argument
            options["tools"] = [{"type": "function", **tool, "strict": False} for tool in request.tools]
        return _read(self._post(self._client.responses, options, _join, request.seconds))


def _items(turn: Turn, number: int) -> list[Json]:
    said: list[Json] = [{"role": turn.role, "content": turn.text}] if turn.text else []
    results = []
    for name, call, result in turn.answered(number):
        arguments = json.dumps(call.arguments)
        said.append({"type": "function_call", "call_id": name, "name": call.name, "arguments": arguments})
        results.append({"type": "function_call_output", "call_id": name, "output": result})
    return [*map(dict, turn.original.parts if turn.original else said), *results]


def _join(events: Iterable[Json]) -> Json:
    items = []
    for event in events:
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            return {**event["response"], **({"output": items} if items else {})}
    raise Torn


def _read(body: Json) -> Completion:
    items = body["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    calls = [_Call.model_validate(item) for item in items if item["type"] == "function_call"]
    refusals = [str(part.get("refusal") or "") for part in parts if part["type"] == "refusal"]
    unfinished = WITHHELD if refusals else ""
    if body.get("status") not in ("completed", None):
        reason = (body.get("incomplete_details") or {}).get("reason")
        unfinished = _UNFINISHED.get(reason or "", "was left unfinished by the provider")
    usage = body.get("usage")
    return Completion(
        "\n".join(part["text"] for part in parts if part["type"] == "output_text"),
        tuple(Call(call.name, decoded(call.arguments), call.call_id) for call in calls),
        unfinished,
        tokens(usage, "input_tokens"),
        tokens(usage, "output_tokens"),
        _original(items, is_whole=not unfinished),
        cache_read_tokens=tokens(usage, "input_tokens_details", "cached_tokens") or 0,
        cache_write_tokens=tokens(usage, "input_tokens_details", "cache_write_tokens") or 0,
        refusal=" ".join(refusals),
    )


def _original(items: list[Json], is_whole: bool) -> Original | None:
    """Return the items to send back, if they hold what text cannot: reasoning, or a message's phase."""
    thoughts = [item.get("encrypted_content") for item in items if item["type"] == "reasoning"]
    if thoughts and all(thoughts):
        return Original(items)
    if is_whole and any(item.get("phase") for item in items):
        # Without its encrypted content a reasoning item is only an id, of something that was not stored.
        # The ids of the other items would ask for it.
        said = [item for item in items if item["type"] != "reasoning"]
        return Original([{key: value for key, value in item.items() if key != "id"} for item in said])
    return None
