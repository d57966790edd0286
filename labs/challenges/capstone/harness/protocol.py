"""Reads Chat Completions requests as strictly as a provider does, and writes the replies."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
CHARACTERS_PER_TOKEN = 4


class BadRequest(Exception):
    """A request that a provider refuses with HTTP 400."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: object


@dataclass(frozen=True)
class Message:
    voice: str  # system, user, assistant, or "tool NAME"
    text: str
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Tool:
    name: str
    parameters: tuple[str, ...]
    required: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    model: str = ""
    stream: bool = False
    wants_usage: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...] = ()
    feature: str = ""  # the one that these calls work on; the examiner is told, and the harness is not
    cut_off: bool = False


def read_request(body: bytes) -> Request:
    try:
        sent = json.loads(body)
        request = Request(
            tuple(_messages(sent["messages"])),
            tuple(_tool(tool["function"]) for tool in sent.get("tools") or ()),
            str(sent["model"]),
            bool(sent.get("stream")),
            bool((sent.get("stream_options") or {}).get("include_usage")),
        )
    except KeyError as error:
        raise BadRequest(f"Missing required parameter: {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise BadRequest(f"The body is not a Chat Completions request in JSON: {error}.") from error
    if not request.messages:
        raise BadRequest("'messages' must hold at least one message.")
    return request


def _tool(function: Json) -> Tool:
    schema = function.get("parameters") or {}
    return Tool(str(function["name"]), tuple(schema.get("properties", ())), tuple(schema.get("required", ())))


def _messages(sent: list[Json]) -> Iterator[Message]:
    waiting: dict[str, str] = {}  # the calls that have no result yet: id and tool
    for number, message in enumerate(sent):
        role, content = message["role"], message.get("content") or ""
        text = content if isinstance(content, str) else "\n".join(part["text"] for part in content)
        if role == "tool":
            if message["tool_call_id"] not in waiting:
                raise BadRequest(
                    f"messages[{number}] has the role 'tool', and answers no call just before it."
                )
            yield Message(f"tool {waiting.pop(message['tool_call_id'])}", text)
            continue
        if waiting:
            break
        if role not in ("system", "developer", "user", "assistant"):
            raise BadRequest(f"messages[{number}] has the unknown role {role!r}.")
        calls = message.get("tool_calls") or ()
        waiting = {call["id"]: call["function"]["name"] for call in calls}
        yield Message(role.replace("developer", "system"), text, tuple(_call(c["function"]) for c in calls))
    if waiting:
        raise BadRequest(
            f"Each tool call must be followed by a 'tool' message. {', '.join(waiting)} got none."
        )


def _call(function: Json) -> Call:
    with contextlib.suppress(ValueError):  # a call that was cut off may be sent back as it came
        return Call(function["name"], json.loads(function["arguments"]))
    return Call(function["name"], function["arguments"])


def write_reply(request: Request, reply: Reply, size: int) -> tuple[str, bytes]:
    """Return the content type and the body of the reply to a request of `size` characters."""
    calls: list[Json] = []
    for number, call in enumerate(reply.calls):
        arguments = json.dumps(call.arguments)
        function = {
            "name": call.name,
            "arguments": arguments[: len(arguments) // 2] if reply.cut_off else arguments,
        }
        calls.append({"id": f"call_{size}_{number}", "type": "function", "function": function})
    reason = "length" if reply.cut_off else "tool_calls" if calls else "stop"
    message: Json = {"role": "assistant", "content": reply.text or None} | (
        {"tool_calls": calls} if calls else {}
    )
    sent, made = size // CHARACTERS_PER_TOKEN, len(json.dumps(message)) // CHARACTERS_PER_TOKEN
    usage = {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}
    head = {"id": f"chatcmpl-{size}", "object": "chat.completion", "created": 0, "model": request.model}
    if not request.stream:
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return "application/json", json.dumps(head | {"choices": [choice], "usage": usage}).encode()

    choices: list[Json] = [
        {"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(reply.text, calls)
    ]
    choices.append({"index": 0, "delta": {}, "finish_reason": reason})
    chunks: list[Json] = [{"choices": [choice]} for choice in choices]
    chunks += [{"choices": [], "usage": usage}] if request.wants_usage else []
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()


def _deltas(text: str, calls: list[Json]) -> Iterator[Json]:
    yield {"role": "assistant", "content": ""}
    yield from ({"content": piece} for piece in _pieces(text))
    for index, call in enumerate(calls):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _pieces(text: str) -> list[str]:
    return [text[start : start + 40] for start in range(0, len(text), 40)]
