"""The base class of all API clients. It classifies errors, and learns the server's restrictions.

A model's name does not reveal the restrictions, because any model can be served under any name. A rejected
request does reveal them, and costs no tokens. So the client adjusts the request, sends it again immediately,
and makes the same adjustment for the rest of the run.
"""

import re
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from enum import Enum

import httpx2

from ...core.types import FatalError, ModelError, TransientError
from .chat import Completion, LostReply, PromptTooLong, Request, Turn
from .endpoints import Endpoint
from .failures import OVER_THE_RATE, Failure, classify
from .wire import Json, too_long

_SHORT_CACHE, _LONG_CACHE = 300, 3600  # the seconds for which Anthropic keeps an entry
_AFTER_SENDING = (httpx2.ReadError, httpx2.ReadTimeout, httpx2.RemoteProtocolError, httpx2.DecodingError)
_USUAL_REPLY = 8000  # tokens. A limit above this one is halved if it is refused
_REPLY_TOO_LONG = re.compile(r"max_(completion_|output_|new_)?tokens|in the (completion|output)")


class Rule(Enum):
    """A restriction that some servers have. Its value matches the words in which a server states it."""

    NO_USER_AFTER_TOOL = r"role 'user' after role 'tool'|roles must alternate"  # Mistral's models
    NO_CACHE_HINTS = r"cache_control|prompt_cache_key"
    NEEDS_REASONING = r"reasoning_content.{0,40}(must be passed back|is missing)"
    NO_STREAM_OPTIONS = r"stream_options"
    NO_STREAM = r"to stream this model|stream(ing)?\W* (is )?(not |un)supported|not support stream"
    NO_REASONING = (
        r"reasoning\w*\W* is (not |un)supported|extra_forbidden.*reasoning"
        r"|invalid_encrypted_content|invalid\W+signature\W+in\W+thinking"
    )


class Server(ABC):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._rules: set[Rule] = set()
        self._most_tokens: int | None = None
        self._last_sent = 0.0
        self._is_slow = False  # whether a step has outlasted the short cache

    def complete(self, request: Request) -> Completion:
        self._is_slow |= _SHORT_CACHE < time.time() - self._last_sent < _LONG_CACHE
        self._last_sent = time.time()
        try:
            return self._complete(request)
        except (ModelError, PromptTooLong) as error:
            if len(key := self.endpoint.key) >= 8:  # a provider may quote the key that it rejects
                error.args = (str(error).replace(key, "[withheld]"),)
            raise

    def _complete(self, request: Request) -> Completion:
        while True:
            try:
                return self._ask(adjusted := self._adjusted(request))
            except Failure as failure:
                if failure.is_bad_call:
                    return Completion("", unfinished="contained a tool call that the server could not parse")
                if not self._learn(failure, adjusted):
                    raise classify(
                        failure.status, failure.body, failure.headers, failure.begun, self._about_key()
                    ) from failure
            except httpx2.SSEError as error:
                raise too_long() from error
            except httpx2.RequestError as error:
                raise self._no_answer(error) from error
            except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
                raise LostReply(
                    "The server's response does not look like a model's reply. Check the base URL."
                ) from error

    @abstractmethod
    def _ask(self, request: Request) -> Completion:
        """Send one request. Raises Failure for an error that the server reports."""

    def _cache_marker(self) -> Json:
        """Return Anthropic's `cache_control`. An hour costs more, so it is used only once a step was slow."""
        return {"type": "ephemeral", "ttl": "1h"} if self._is_slow else {"type": "ephemeral"}

    def _from_sdk(self, error: Exception) -> Exception:
        """Return the error to raise in place of an SDK's error, which wraps the real cause."""
        cause = error.__cause__
        if isinstance(cause, Failure | ModelError):
            return cause
        return self._no_answer(cause) if cause else FatalError(str(error))

    def _no_answer(self, error: BaseException) -> TransientError:
        kind = LostReply if isinstance(error, _AFTER_SENDING) else TransientError
        return kind(f"No answer from {self.endpoint.host}: {error or type(error).__name__}")

    def _about_key(self) -> str:
        endpoint = self.endpoint
        if endpoint.key:
            return f"Check the key in {endpoint.key_variable}, and its permissions."
        return (
            f"No key was sent to {endpoint.host}. To send a key, give the name of its variable with "
            f"{endpoint.key_option}."
        )

    def _learn(self, failure: Failure, request: Request) -> bool:
        """Record any new restriction that `failure` reveals. Return whether to send the request again."""
        over_the_rate = OVER_THE_RATE.search(failure.text)  # the limit on the reply counts against the rate
        if failure.status not in (200, 400, 422, 500) and not over_the_rate:  # a chat template's comes as 500
            return False
        if new := {rule for rule in Rule if re.search(rule.value, failure.text)} - self._rules:
            self._rules |= new
            return True
        if request.reply_tokens > _USUAL_REPLY and (over_the_rate or _REPLY_TOO_LONG.search(failure.text)):
            self._most_tokens = max(request.reply_tokens // 2, _USUAL_REPLY)
            return True
        return False

    def _adjusted(self, request: Request) -> Request:
        """Return the request, changed to follow the restrictions that have been learned."""
        turns: list[Turn] = []
        for turn in request.turns:
            if turn.role == "user" and turns and turns[-1].calls and Rule.NO_USER_AFTER_TOOL in self._rules:
                turns.append(Turn("assistant", "I have the results."))
            turns.append(replace(turn, original=None) if Rule.NO_REASONING in self._rules else turn)
        limit = min(request.reply_tokens, self._most_tokens or request.reply_tokens)
        cache_key = "" if Rule.NO_CACHE_HINTS in self._rules else request.cache_key
        return replace(request, turns=turns, reply_tokens=limit, cache_key=cache_key)
