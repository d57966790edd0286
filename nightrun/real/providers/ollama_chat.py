"""Ollama's own chat API.

Its OpenAI-style API cannot set the size of the window, and silently drops the oldest messages of a
prompt that does not fit. Here each request sets the window, and asks for an error in place of that loss.
"""

import os
from collections.abc import Iterable

import httpx2
from pydantic import BaseModel

from ...core.types import HarnessError
from .chat import CUT_OFF, Call, Completion, Original, PromptTooLong, Request, Turn
from .endpoints import Endpoint
from .server import Rule, Server
from .wire import Json, Torn, decoded, http_client, read_body, timeout, tokens

WINDOW = 32_768  # tokens, unless OLLAMA_CONTEXT_LENGTH is set
_TOKEN_SIZE = 3  # characters. Most text has more, so this leaves room for the reply


class _Function(BaseModel):
    name: str
    arguments: object = ""


class OllamaChat(Server):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        window = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip() or "0"
        if not window.isdecimal():
            raise HarnessError("OLLAMA_CONTEXT_LENGTH is not a number of tokens. Correct it, or unset it.")
        self._window = int(window) or WINDOW
        self._url = f"{endpoint.url.rstrip('/').removesuffix('/v1')}/api/chat"
        self._client = http_client(httpx2.Client, endpoint)

    def _ask(self, request: Request) -> Completion:
        if request.size > self._window * _TOKEN_SIZE:  # older releases of Ollama ignore `truncate`
            raise PromptTooLong(
                f"The prompt may not fit Ollama's window of {self._window:,} tokens. For a larger window, "
                "set OLLAMA_CONTEXT_LENGTH."
            )
        messages: list[Json] = [{"role": "system", "content": request.system}]
        messages += [message for turn in request.turns for message in _messages(turn)]
        body = {
            "model": self.endpoint.name,
            "messages": messages,
            "tools": [{"type": "function", "function": tool} for tool in request.tools],
            "stream": Rule.NO_STREAM not in self._rules,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": self._window, "num_predict": request.reply_tokens},
        }
        headers = {"authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}
        with self._client.stream(
            "POST", self._url, json=body, headers=headers, timeout=timeout(request.seconds)
        ) as response:
            return _read(read_body(response, _join, request.seconds))


def _messages(turn: Turn) -> list[Json]:
    message: Json = {"role": turn.role, "content": turn.text}
    results = []
    for _, call, result in turn.answered(0):
        function = {"name": call.name, "arguments": call.arguments}
        message.setdefault("tool_calls", []).append({"function": function})
        results.append({"role": "tool", "tool_name": call.name, "content": result})
    return [{**message, **(turn.original.parts[0] if turn.original else {})}, *results]


def _join(chunks: Iterable[Json]) -> Json:
    messages = []
    for chunk in chunks:
        messages.append(chunk.get("message") or {})
        if chunk.get("done"):
            whole: Json = {"tool_calls": [call for each in messages for call in each.get("tool_calls") or ()]}
            for key in ("content", "thinking"):
                whole[key] = "".join(each.get(key) or "" for each in messages)
            return chunk | {"message": whole}
    raise Torn


def _read(body: Json) -> Completion:
    message = body["message"]
    functions = [_Function.model_validate(call["function"]) for call in message.get("tool_calls") or ()]
    return Completion(
        (message.get("content") or "").strip(" "),
        tuple(Call(function.name, decoded(function.arguments)) for function in functions),
        CUT_OFF if body.get("done_reason") == "length" else "",
        tokens(body, "prompt_eval_count"),
        tokens(body, "eval_count"),
        Original([{"thinking": message["thinking"]}]) if message.get("thinking") else None,
    )
