"""OpenAI, and the servers that speak its protocol: DeepSeek, Ollama, llama.cpp."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion

from ...core.types import FatalError, HarnessError, TransientError
from .chat import Call, Completion, Request, Turn, is_local
from .failures import classify

_UNFINISHED = {"length": "was cut off at the length limit", "content_filter": "was withheld by the provider"}
_SERVER_GAVE_UP = ("insufficient_system_resource", "aborted")


class OpenAIChat:
    def __init__(self, name: str, base_url: str) -> None:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not base_url:
            raise HarnessError("OPENAI_API_KEY is not set. Set it, or name a local server with --base-url.")
        self._name = name
        # OpenAI's newer models accept only the one name, and Ollama only the other.
        is_openai = not base_url or (urlsplit(base_url).hostname or "").endswith(("openai.com", "azure.com"))
        self._length = "max_completion_tokens" if is_openai else "max_tokens"
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=base_url or None,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=not is_local(base_url)),  # no proxy for loopback
        )

    def complete(self, request: Request) -> Completion:
        messages: list[Any] = [{"role": "system", "content": request.system}]
        messages += [message for n, turn in enumerate(request.turns) for message in _messages(turn, n)]
        options: dict[str, Any] = {self._length: request.reply_tokens}
        if request.tools:
            options["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        try:
            return _read(
                self._client.chat.completions.create(
                    model=self._name, messages=messages, timeout=request.seconds, **options
                )
            )
        except openai.APIStatusError as error:
            raise classify(error.status_code, error.body, error.response.headers) from error
        except openai.APIConnectionError as error:
            raise TransientError(f"No answer from {self._client.base_url.host}: {error}") from error
        except openai.OpenAIError as error:
            raise FatalError(str(error)) from error
        except (ValueError, TypeError, AttributeError, IndexError) as error:  # the SDK validates nothing
            raise TransientError(
                "The server's answer is not a chat completion. Check the base URL."
            ) from error


def _messages(turn: Turn, number: int) -> list[dict[str, Any]]:
    message: dict[str, Any] = {"role": turn.role, "content": turn.text}
    results = []
    for name, call, result in turn.answered(number):
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        message.setdefault("tool_calls", []).append({"id": name, "type": "function", "function": function})
        results.append({"role": "tool", "tool_call_id": name, "content": result})
    return [message, *results]


def _read(answer: ChatCompletion) -> Completion:
    choice = answer.choices[0]
    if choice.finish_reason in _SERVER_GAVE_UP:
        raise TransientError(f"The server gave up on the reply: {choice.finish_reason}.")
    calls = tuple(
        Call(call.function.name, _decoded(call.function.arguments))
        for call in choice.message.tool_calls or ()
        if call.type != "custom"
    )
    usage = answer.usage
    return Completion(
        (choice.message.content or "").strip(" "),
        calls,
        _UNFINISHED.get(choice.finish_reason, ""),
        usage.prompt_tokens if usage else None,
        usage.completion_tokens if usage else None,
    )


def _decoded(arguments: object) -> object:
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
