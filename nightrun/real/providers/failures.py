"""Sorting a provider's errors by one question: could asking again help?"""

import contextlib
import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from ...core.types import FatalError, TransientError
from .chat import PromptTooLong

# Some of these arrive as 429, which otherwise means "later", so the body has to be read.
_BILLING = re.compile(
    r"insufficient_quota|credit_balance|credit balance|spend_limit|billing_(not_active|error|hard_limit)"
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|exceeds? (the )?(available )?context|input length exceeds"
)
_ADVICE = {
    401: "Check the key.",
    403: "Check the key and its permissions.",
    404: "Check the model's name and the base URL.",
}


def classify(status: int, body: object, headers: Mapping[str, str]) -> Exception:
    """The exception to raise for an HTTP error."""
    text = json.dumps(body, default=str).lower()
    message = f"HTTP {status}: {_message_in(body)}"
    if status == 402 or (status < 500 and _BILLING.search(text)):
        return FatalError(f"{message} The account has no credit, or has reached its spending limit.")
    if status == 413 or (status not in (401, 403, 429) and _TOO_LONG.search(text)):
        return PromptTooLong(message)
    passing = status in (408, 409, 429) or (status >= 500 and status != 501)
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        return TransientError(message, _retry_after(headers))
    about_tools = "If the server has no tool calls, add --tool-format plain." if "tool" in text else ""
    return FatalError(f"{message} {_ADVICE.get(status, about_tools)}".strip())


def _message_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body or "no details").split()).rstrip(".") + "."


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) * unit):
                return max(seconds, 0)
    with contextlib.suppress(ValueError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    return 0
