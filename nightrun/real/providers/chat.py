"""What the providers have in common: a chat goes in, and a completion comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ...core.types import FatalError, TransientError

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
    results: tuple[str, ...] = ()  # what each of them answered
    original: Original | None = None  # sent in place of the text and the calls

    def answered(self, number: int) -> list[tuple[str, Call, str]]:
        """Return an id, the call and its result for each call. `number` is the turn's place in the chat."""
        # Nine letters and digits is the one form of id that every server accepts.
        return [
            (call.id or f"c{number:04}n{n:03}", call, result or "No output.")
            for n, (call, result) in enumerate(zip(self.calls, self.results, strict=False))
        ]


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[Call, ...] = ()
    unfinished: str = ""  # why the reply is not whole, or ""
    input_tokens: int | None = None  # including those that were read from the cache or written to it
    output_tokens: int | None = None
    original: Original | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cached_for_an_hour: bool = False  # such a write costs more
    usd: float | None = None  # the cost, if the provider states it
    refusal: str = ""  # the provider's reason, if it withheld the reply


@dataclass(frozen=True)
class Request:
    system: str
    turns: Sequence[Turn]
    tools: Sequence[Schema] = ()  # each with a name, a description and parameters
    reply_tokens: int = 32_000
    seconds: float = 600
    cache_key: str = ""  # set if later requests will extend this one, and the same for all of them

    @property
    def size(self) -> int:
        """About how many characters the model has to read."""
        said = sum(len(turn.text) + len(str(turn.original or turn.calls or "")) for turn in self.turns)
        results = sum(len(result) for turn in self.turns for result in turn.results)
        return len(self.system) + len(str(self.tools)) + said + results


class Provider(Protocol):
    def complete(self, request: Request) -> Completion:
        """Send one request, with no retry. Raises FatalError, TransientError or PromptTooLong."""


class PromptTooLong(Exception):
    """The prompt does not fit the model's window. Only a shorter one can help."""


class LostReply(TransientError):
    """No complete reply arrived, but the provider may have charged for the request."""


class SafetyStop(FatalError):
    """The provider has stopped the work for safety reasons, and a human must review it."""
