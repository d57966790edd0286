"""Anthropic's Messages API."""

import os
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Message

from ...core.types import FatalError, HarnessError, TransientError
from .chat import Call, Completion, Request, Turn, is_local
from .failures import classify

_UNFINISHED = {
    "max_tokens": "was cut off at the length limit",
    "model_context_window_exceeded": "was cut off at the end of the model's window",
    "refusal": "was withheld by the provider",
    "pause_turn": "was paused by the provider",
    "schema_enforcement_failed": "did not match the tools' schema",
}


class AnthropicChat:
    def __init__(self, name: str, base_url: str) -> None:
        key, token = (os.environ.get(f"ANTHROPIC_{kind}", "").strip() for kind in ("API_KEY", "AUTH_TOKEN"))
        if not (key or token or base_url):
            raise HarnessError("ANTHROPIC_API_KEY is not set. Set it, and run again.")
        self._name = name
        self._client = anthropic.Anthropic(
            api_key=key or (None if token else "none"),
            auth_token=None if key else token or None,
            base_url=base_url or None,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(trust_env=not is_local(base_url)),
        )

    def complete(self, request: Request) -> Completion:
        messages = _messages(request.turns)
        options: dict[str, Any] = {"max_tokens": request.reply_tokens, "timeout": request.seconds}
        if request.tools:
            options["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in request.tools
            ]
        try:
            return _read(
                self._client.messages.create(
                    model=self._name, system=request.system, messages=messages, **options
                )
            )
        except anthropic.APIStatusError as error:
            raise classify(error.status_code, error.body, error.response.headers) from error
        except anthropic.APIConnectionError as error:
            raise TransientError(f"No answer from {self._client.base_url.host}: {error}") from error
        except anthropic.AnthropicError as error:
            raise FatalError(str(error)) from error
        except (ValueError, TypeError, AttributeError) as error:  # the SDK validates nothing
            raise TransientError("The server's answer is not a message. Check the base URL.") from error


def _messages(turns: Sequence[Turn]) -> list[Any]:
    messages: list[Any] = []
    results: list[Any] = []
    for number, turn in enumerate(turns):
        blocks = [*results, *([{"type": "text", "text": turn.text}] if turn.text else [])]
        results = []
        for name, call, result in turn.answered(number):
            blocks.append({"type": "tool_use", "id": name, "name": call.name, "input": call.arguments})
            results.append({"type": "tool_result", "tool_use_id": name, "content": result})
        messages.append({"role": turn.role, "content": blocks})
    # The transcript only grows, so all but its last turn can come from the provider's cache next time.
    for message in messages[-2:-1]:
        message["content"][-1]["cache_control"] = {"type": "ephemeral"}
    return messages


def _read(answer: Message) -> Completion:
    text = "\n".join(block.text for block in answer.content if block.type == "text")
    calls = tuple(Call(block.name, block.input) for block in answer.content if block.type == "tool_use")
    unfinished = _UNFINISHED.get(answer.stop_reason or "", "")
    if not (usage := answer.usage):
        return Completion(text, calls, unfinished)
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return Completion(text, calls, unfinished, usage.input_tokens + cached, usage.output_tokens)
