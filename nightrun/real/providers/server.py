"""What every API's client does alike: sort the errors, and learn which rules this server has.

A model's name does not tell the rules, since any model can be served under any name. A refusal does, and
costs no tokens. So the request is adjusted and sent again at once, and stays so for the run.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import replace
from enum import Enum

import httpx2

from ...core.types import TransientError
from .chat import Completion, Request, Turn
from .failures import Failure, classify

_USUAL_REPLY = 8000  # tokens. A limit above this one is halved if it is refused
_REPLY_TOO_LONG = re.compile(r"max_(completion_|output_|new_)?tokens|in the (completion|output)")


class Rule(Enum):
    """A restriction that some servers have. Its value matches the words in which a server states it."""

    NO_USER_AFTER_TOOL = r"role 'user' after role 'tool'|roles must alternate"  # Mistral's models
    NO_STREAM_OPTIONS = r"stream_options"
    NO_STREAM = r"to stream this model|stream(ing)?\W* (is )?(not |un)supported|not support stream"
    NO_REASONING = (
        r"reasoning\w*\W* is (not |un)supported|extra_forbidden.*reasoning"
        r"|invalid_encrypted_content|invalid\W+signature\W+in\W+thinking"
    )


class Server(ABC):
    def __init__(self, name: str, host: str) -> None:
        self._name, self._host = name, host
        self._rules: set[Rule] = set()
        self._most_tokens: int | None = None

    def complete(self, request: Request) -> Completion:
        while True:
            try:
                return self._ask(adjusted := self._adjusted(request))
            except Failure as failure:
                if failure.is_bad_call:
                    return Completion("", unfinished="held a tool call that the server could not parse")
                if not self._learn(failure, adjusted):
                    raise classify(failure.status, failure.body, failure.headers) from failure
            except httpx2.RequestError as error:
                raise self._no_answer(error) from error
            except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
                raise TransientError(
                    "The server's answer is not a model's reply. Check the base URL."
                ) from error

    @abstractmethod
    def _ask(self, request: Request) -> Completion:
        """Send one request. Raises Failure for an error that the server reports."""

    def _no_answer(self, error: Exception) -> TransientError:
        return TransientError(f"No answer from {self._host}: {error}")

    def _learn(self, failure: Failure, request: Request) -> bool:
        if failure.status not in (200, 400, 422, 500):  # a chat template's refusal comes as a 500
            return False
        if new := {rule for rule in Rule if re.search(rule.value, failure.text)} - self._rules:
            self._rules |= new
            return True
        if request.reply_tokens > _USUAL_REPLY and _REPLY_TOO_LONG.search(failure.text):
            self._most_tokens = max(request.reply_tokens // 2, _USUAL_REPLY)
            return True
        return False

    def _adjusted(self, request: Request) -> Request:
        turns = []
        for turn in request.turns:
            turns.append(replace(turn, original=None) if Rule.NO_REASONING in self._rules else turn)
            if turn.calls and Rule.NO_USER_AFTER_TOOL in self._rules:
                turns.append(Turn("assistant", "I have the results."))
        limit = min(request.reply_tokens, self._most_tokens or request.reply_tokens)
        return replace(request, turns=turns, reply_tokens=limit)
