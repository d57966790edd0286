"""What the providers have in common: a chat goes in, and a completion comes out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

from ..core.types import HarnessError

Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: object  # a mapping, unless the model sent something else


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    calls: tuple[Call, ...] = ()  # native calls, in a turn of the assistant
    result: str = ""  # what they answered, together

    def answered(self, number: int) -> list[tuple[str, Call, str]]:
        """An id, the call and a result for each call. Both protocols insist on one result for each."""
        results = ["See the last result."] * (len(self.calls) - 1) + [self.result or "No output."]
        # Nine letters and digits is the one form of id that every server accepts.
        return [(f"c{number:04}n{n:03}", call, results[n]) for n, call in enumerate(self.calls)]


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[Call, ...] = ()
    unfinished: str = ""  # why the reply is not whole, or ""
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True)
class Request:
    system: str
    turns: Sequence[Turn]
    tools: Sequence[Schema] = ()  # each with a name, a description and parameters
    reply_tokens: int = 8000
    seconds: float = 600


class Provider(Protocol):
    def complete(self, request: Request) -> Completion:
        """Send exactly one request. Raises FatalError, TransientError or PromptTooLong."""


class PromptTooLong(Exception):
    """The prompt does not fit the model's window. Only a shorter one can help."""


def connect(model: str, base_url: str = "") -> Provider:
    """The provider for `PROVIDER:NAME`. Nothing is sent yet."""
    provider, _, name = model.partition(":")
    if provider not in ("openai", "anthropic") or not name:
        raise HarnessError(
            f"{model!r} does not name a model. Write openai:NAME or anthropic:NAME. "
            "For Ollama, llama.cpp or DeepSeek, write openai:NAME and add --base-url."
        )
    base_url = base_url or os.environ.get(f"{provider.upper()}_BASE_URL", "")
    if base_url and not _is_address(base_url):
        raise HarnessError("The base URL is not an address like http://localhost:11434/v1. Check it.")
    if provider == "openai":
        from .openai_chat import OpenAIChat  # each SDK takes about a second to import

        return OpenAIChat(name, base_url)
    from .anthropic_chat import AnthropicChat

    return AnthropicChat(name, base_url)


def is_local(base_url: str) -> bool:
    return urlsplit(base_url).hostname in ("localhost", "127.0.0.1", "::1")


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
