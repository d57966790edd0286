"""Chat Completions, which most servers speak: DeepSeek, Gemini, Mistral, OpenRouter, Ollama, llama.cpp."""

import json

from pydantic import BaseModel

from ...core.types import TransientError
from .chat import CUT_OFF, WITHHELD, Call, Completion, Original, Request, Turn
from .chat_stream import as_parts, join
from .openai_server import OpenAIServer
from .server import Rule
from .wire import Json, decoded, raise_any_error, tokens

_UNFINISHED = {"length": CUT_OFF, "model_length": CUT_OFF, "content_filter": WITHHELD}
_SERVER_GAVE_UP = ("insufficient_system_resource", "aborted", "error")
_REASONING = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
# What Gemini takes in place of a signature, for a call that it did not make in that form.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class _Function(BaseModel):
    name: str
    arguments: object = ""


class _Call(BaseModel):
    id: str | None = None
    function: _Function
    extra_content: Json | None = None


class OpenAIChat(OpenAIServer):
    def __init__(self, name: str, base_url: str) -> None:
        super().__init__(name, base_url)
        # OpenAI's newer models accept only the one name, and Ollama only the other.
        is_openai = self._host.endswith(("openai.com", "azure.com"))
        self._length = "max_completion_tokens" if is_openai else "max_tokens"
        # A server that has given one of these wants it on every turn, also on one that is rebuilt from text.
        self._thinks = self._signs = False

    def _ask(self, request: Request) -> Completion:
        messages: list[Json] = [{"role": "system", "content": request.system}]
        messages += [message for n, turn in enumerate(request.turns) for message in self._messages(turn, n)]
        options: Json = {"messages": messages, self._length: request.reply_tokens}
        if not self._rules & {Rule.NO_STREAM, Rule.NO_STREAM_OPTIONS}:
            options["stream_options"] = {"include_usage": True}
        if request.tools:
            options["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        return self._read(self._post(self._client.chat.completions, options, join, request.seconds))

    def _messages(self, turn: Turn, number: int) -> list[Json]:
        message: Json = {"role": turn.role, "content": turn.text}
        if turn.role == "assistant" and self._thinks and Rule.NO_REASONING not in self._rules:
            message["reasoning_content"] = ""
        fields, *call_fields = turn.original.parts if turn.original else [{}]
        if self._signs and not any(call_fields):
            call_fields = [{"extra_content": _UNSIGNED}]
        extras, results = iter(call_fields), []
        for name, call, result in turn.answered(number):
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            entry = {"id": name, "type": "function", "function": function, **next(extras, {})}
            message.setdefault("tool_calls", []).append(entry)
            results.append({"role": "tool", "tool_call_id": name, "content": result})
        return [{**message, **fields}, *results]

    def _read(self, body: Json) -> Completion:
        raise_any_error(choice := body["choices"][0])
        if (finish := choice.get("finish_reason")) in _SERVER_GAVE_UP:
            raise TransientError(f"The server gave up on the reply: {finish}.")
        message = choice["message"]
        parts = as_parts(message.get("content"))
        calls = [
            _Call.model_validate(c) for c in message.get("tool_calls") or () if c.get("type") != "custom"
        ]
        # The original is the message's fields that hold reasoning, and then each call's.
        fields = {key: message[key] for key in _REASONING if message.get(key)}
        if any(part["type"] == "thinking" for part in parts):
            fields["content"] = parts
        signatures = [{"extra_content": call.extra_content} if call.extra_content else {} for call in calls]
        self._thinks |= message.get("reasoning_content") is not None
        self._signs |= any(signatures)
        return Completion(
            "".join(part["text"] for part in parts if part["type"] == "text").strip(" "),
            tuple(
                Call(call.function.name, decoded(call.function.arguments), call.id or "") for call in calls
            ),
            _UNFINISHED.get(finish, WITHHELD if message.get("refusal") else ""),
            tokens(body.get("usage"), "prompt_tokens"),
            tokens(body.get("usage"), "completion_tokens"),
            Original([fields, *signatures]) if fields or any(signatures) else None,
        )
