"""Classifies a provider's errors by whether a retry could help."""

import contextlib
import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from ...core.types import FatalError, TransientError
from ...loop.printable import encodable
from .chat import LostReply, PromptTooLong, SafetyStop
from .resets import seconds_to_reset

# Some of these arrive as 429, which otherwise means "later", so the body has to be read.
NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance|credit balance|spend_limit|billing_(not_active|error|hard_limit)"
    r"|insufficient[ _](account )?(balance|credit|funds)|balance is insufficient|exceeded_current_quota_error"
    r"|余额不足|欠费"
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|exceeds? (the )?(available )?context|input length exceeds|input token count.{0,40} exceeds"
)
# One request is more than the account may use in a minute. It comes as a 429, and no wait can help.
OVER_THE_RATE = re.compile(r"request too large.{0,300}tokens per min")
# The codes with which OpenAI ends a piece of work. Its guide says to stop, and to tell a person.
SAFETY_STOP = re.compile(r"\b(misalignment_policy_violation|bio_policy|cyber_policy)\b")
_GATEWAY_TIMEOUTS = (504, 524)  # the model behind the gateway may have gone on
# Ollama's and llama.cpp's words, which come in a 500, and Groq's.
_BAD_CALL = re.compile(r"error parsing tool call|failed to parse tool call|tool_use_failed")
# What an error's name stands for, where it comes inside a 200 and so has no status of its own.
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "data_residency_mismatch": 400,
    "insufficient_quota": 402,
    "billing_error": 402,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


class Failure(Exception):
    """An error as the server sent it, before `classify` has seen it."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str], begun: bool = False) -> None:
        self.status, self.body, self.headers = status, body, headers
        self.begun = begun  # whether the model had begun its reply
        self.text = _searchable(body)

    @property
    def is_bad_call(self) -> bool:
        """Whether the model did reply, with a call that the server could not read."""
        return bool(_BAD_CALL.search(self.text))


def classify(
    status: int,
    body: object,
    headers: Mapping[str, str],
    begun: bool = False,
    about_key: str = "Check the key and its permissions.",
) -> Exception:
    """Return the exception to raise for an HTTP error, or for an error inside a 200."""
    text = _searchable(body)
    message = f"HTTP {status}: {_message_in(body)}"
    if status == 200:
        status, message = _status_in(body), f"The server reported an error: {_message_in(body)}"
        status = 402 if NO_CREDIT.search(text) else status
    if code := SAFETY_STOP.search(text):
        details = encodable(_find(body, "detailed_explanation"))
        return SafetyStop(
            f"The provider stopped the work for safety reasons ({code[1]}). Read the last steps in the "
            f"log before you run again. {message} {details}".strip()
        )
    if OVER_THE_RATE.search(text):
        return PromptTooLong(f"The request is too large for the account's rate limit. {message}")
    if status == 402 or (status < 500 and NO_CREDIT.search(text)):
        return FatalError(f"{message} The account has no credit, or has reached its spending limit.")
    if status == 413 or (status not in (401, 403, 429) and _TOO_LONG.search(text)):
        return PromptTooLong(message)
    passing = status in (408, 409, 429) or (status >= 500 and status != 501)
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        kind = LostReply if begun or status in _GATEWAY_TIMEOUTS else TransientError
        return kind(message, _retry_after(headers) or seconds_to_reset(text, time.time()))
    advice = "If the server does not support tool calls, add --tool-format plain." if "tool" in text else ""
    if status in (401, 403):
        advice = about_key
    elif status == 404 or status < 400:
        advice = "Check the model's name and the base URL."
    return FatalError(f"{message} {advice}".strip())


def _find(body: object, key: str) -> str:
    """Return the text under `key`, at any depth of an error."""
    if not isinstance(body, dict):
        return ""
    return str(body.get(key) or "") or "".join(_find(value, key) for value in body.values())


def _searchable(body: object) -> str:
    return json.dumps(body, default=str, ensure_ascii=False).lower()


def _status_in(error: object) -> int:
    for name in (str(error.get(key)) for key in ("code", "type") if isinstance(error, dict)):
        if re.fullmatch("[45][0-9][0-9]", name):
            return int(name)
        if name in _STATUSES:
            return _STATUSES[name]
    return 500


def _message_in(body: object) -> str:
    cause = ""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        if isinstance(more := body.get("metadata"), dict):  # where OpenRouter puts its provider's own words
            cause = more.get("raw") or ""
        body = inner
    words = encodable(f"{body or 'no details'} {cause}")
    return " ".join(words.split()).rstrip(".") + "."


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) * unit):
                return max(seconds, 0)
    with contextlib.suppress(ValueError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    return 0
