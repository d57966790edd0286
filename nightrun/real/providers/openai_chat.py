"""The Chat Completions API, which most servers support: DeepSeek, Gemini, Mistral, OpenRouter, llama.cpp."""

import json
import math

from pydantic import BaseModel

from .chat import CUT_OFF, WITHHELD, Call, Completion, LostReply, Original, Request, Turn
from .chat_stream import as_parts, join
from .endpoints import Endpoint
from .openai_server import OpenAIServer
from .server import Rule
from .wire import Json, decoded, raise_any_error, tokens

_UNFINISHED = {"length": CUT_OFF, "model_length": CUT_OFF, "content_filter": WITHHELD, "refusal": WITHHELD}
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
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        # OpenAI's newer models accept only the one name, and most other servers only the other.
        is_openai = endpoint.host.endswith(("openai.com", "azure.com"))
        self._length = "max_completion_tokens" if is_openai else "max_tokens"
        self._takes_cache_key = is_openai or endpoint.service in ("mistral", "openrouter")
        # Most models cache by themselves. Anthropic's, and Alibaba's on OpenRouter, cache up to a mark.
        name = endpoint.name.lower()
        self._needs_marks = "claude" in name or (endpoint.service == "openrouter" and "qwen" in name)
        # A server that has given one of these wants it on every turn, also on one that is rebuilt from text.
        self._thinks = self._signs = False

    def _ask(self, request: Request) -> Completion:
        messages: list[Json] = [{"role": "system", "content": request.system}]
        messages += [message for n, turn in enumerate(request.turns) for message in self._messages(turn, n)]
        options: Json = {"messages": messages, self._length: request.reply_tokens}
        if request.cache_key and self._takes_cache_key:
            options["prompt_cache_key"] = request.cache_key
        if request.cache_key and self._needs_marks:
            self._mark(messages)
        if not self._rules & {Rule.NO_STREAM, Rule.NO_STREAM_OPTIONS}:
            options["stream_options"] = {"include_usage": True}
        if request.tools:
            options["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        return self._read(self._post(self._client.chat.completions, options, join, request.seconds))

    def _mark(self, messages: list[Json]) -> None:
        """Add cache markers at the end of this request and of the previous request.

        A marker must be on a part of a message, so this also converts the contents to lists of parts.
        """
        ends = []
        for message, following in zip(messages, [*messages[1:], {"role": "assistant"}], strict=True):
            if message["role"] in ("user", "tool"):
                message["content"] = as_parts(message["content"])
                if following["role"] == "assistant":
                    ends.append(message["content"][-1])
        for part in ends[-2:]:
            part["cache_control"] = self._cache_marker()

    def _messages(self, turn: Turn, number: int) -> list[Json]:
        message: Json = {"role": turn.role, "content": turn.text}
        thinks = self._thinks or Rule.NEEDS_REASONING in self._rules
        if turn.role == "assistant" and thinks and Rule.NO_REASONING not in self._rules:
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
            raise LostReply(f"The server stopped before it finished the reply: {finish}.")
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
        usage = body.get("usage")
        sent, received = tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens")
        if sent is not None and received is not None:  # Gemini counts its thinking only in the total
            received = max(received, (tokens(usage, "total_tokens") or 0) - sent)
        read = tokens(usage, "prompt_tokens_details", "cached_tokens")
        reason, _, details = str(finish).partition(":")  # Gemini adds the filter's name
        return Completion(
            "".join(part["text"] for part in parts if part["type"] == "text").strip(" "),
            tuple(
                Call(call.function.name, decoded(call.function.arguments), call.id or "") for call in calls
            ),
            _UNFINISHED.get(reason, WITHHELD if message.get("refusal") else ""),
            sent,
            received,
            Original([fields, *signatures]) if fields or any(signatures) else None,
            cache_read_tokens=read or tokens(usage, "prompt_cache_hit_tokens") or 0,  # DeepSeek's name
            cache_write_tokens=tokens(usage, "prompt_tokens_details", "cache_write_tokens") or 0,
            cached_for_an_hour=self._needs_marks and self._is_slow,
            usd=_stated_cost(usage) if self.endpoint.service == "openrouter" else None,
            refusal=str(message.get("refusal") or details),
        )


def _stated_cost(usage: object) -> float | None:
    """Return what OpenRouter charges, plus the provider's charge if the user has their own key there."""
    if not isinstance(usage, dict):
        return None
    costs = [usage.get("cost")]
    if usage.get("is_byok"):
        costs.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    valid = [cost for cost in costs if isinstance(cost, int | float) and 0 <= cost < math.inf]
    return sum(valid) if valid == costs else None
