"""What the providers have in common: a chat goes in, and a completion comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

Schema = Mapping[str, Any]

CUT_OFF = "was cut off at the length limit"
WITHHELD = "was withheld by the provider"


@dataclass(frozen=True)
class Call:
    name: str
    arguments: object  # a mapping, unless the model sent something else
    id: str = field(default="", compare=False)  # the provider's, if it gave one


@dataclass(frozen=True)
class Original:
    """A reply that holds reasoning, in its provider's own form. Only that provider reads it."""

    parts: Sequence[Mapping[str, Any]]
    bound: bool = False  # whether it is refused once anything before it in the chat has changed


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    calls: tuple[Call, ...] = ()  # native calls, in a turn of the assistant
    result: str = ""  # what they answered, together
    original: Original | None = None  # sent in place of the text and the calls

    def answered(self, number: int) -> list[tuple[str, Call, str]]:
        """Return an id, the call and a result for each call. Both protocols insist on one result for each."""
        results = ["See the last result."] * (len(self.calls) - 1) + [self.result or "No output."]
        # Nine letters and digits is the one form of id that every server accepts.
        return [(call.id or f"c{number:04}n{n:03}", call, results[n]) for n, call in enumerate(self.calls)]


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[Call, ...] = ()
    unfinished: str = ""  # why the reply is not whole, or ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    original: Original | None = None


@dataclass(frozen=True)
class Request:
    system: str
    turns: Sequence[Turn]
    tools: Sequence[Schema] = ()  # each with a name, a description and parameters
    reply_tokens: int = 32_000
    seconds: float = 600


class Provider(Protocol):
    def complete(self, request: Request) -> Completion:
        """Ask once, and never wait to ask again. Raises FatalError, TransientError or PromptTooLong."""


class PromptTooLong(Exception):
    """The prompt does not fit the model's window. Only a shorter one can help."""


def is_local(base_url: str) -> bool:
    return urlsplit(base_url).hostname in ("localhost", "127.0.0.1", "::1")
