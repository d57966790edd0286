"""Reading an agent's last lines for word of a limit, an outage, a bad key or no credit.

An agent that builds a rate limiter, or quotes a failing test, uses the same words. So a notice also records
how it was said, and `belief.py` weighs that.
"""

import re
from dataclasses import dataclass

from ..providers.failures import NO_CREDIT
from ..providers.resets import seconds_to_reset

LAST_LINES = 8

_LIMIT = (
    r"(hit|reached|exceeded|exhausted) your( [\w-]+){0,3} (limit|capacity)|out of (extra )?usage"
    r"|(usage|rate|session|hour|daily|weekly|monthly)[ _-]?limit( has been)?[ _](reached|exceeded|hit)"
    r"|quota (exceeded|reached|exhausted)|rate[ -]limited|too many requests|overloaded|request timed out"
    r"|(service|temporarily) unavailable|internal server error|bad gateway|gateway time-?out"
    r"|connection (error|refused|reset)|(unable to|cannot) connect"
)
_REFUSAL = (
    r"(invalid|incorrect|missing|expired) (x-)?api[ _-]?key|not logged in|credit balance is too low"
    r"|api key (is )?(missing|invalid|not valid)|please (run /|log ?|sign ?)(log)?in"
)
# A subscription's limit. Whoever is told of one has logged in.
ALLOWANCE = re.compile(
    r"your( [\w-]+){0,3} limit|out of (extra )?usage|(usage|session|hour|daily|weekly|monthly)[ _-]?limit",
    re.IGNORECASE,
)
_PASSING = re.compile(
    rf"{_LIMIT}|(usage|rate)[ _-]?limit|resource_exhausted|high demand|at capacity|stream disconnected"
    r"|(api)?connectionerror|(internalserver|serviceunavailable)error|litellm\.timeout|reconnecting"
    r"|econn(refused|reset)|enotfound|etimedout|(error|status|code|http)\W{1,4}(429|50[0234]|529)\b"
)
_LASTING = re.compile(
    rf"{_REFUSAL}|{NO_CREDIT.pattern}|authentication_?error|plan and billing details|out of credits"
    r"|(error|status|code|http)\W{1,4}40[12]\b|401 unauthorized|oauth token (has expired|revoked)"
)
_GEMINI = re.compile(r"resource_exhausted|ai\.google\.dev")  # its rate limit speaks of billing
_START = re.compile(
    r"\W*(\d[\d:.tz -]+\]? +)?"  # a symbol, or the time
    r"((api |stream |fatal |codex )?error ?[:\[(\d]|[\w.]+(error|exception):|litellm\.|http [45]\d\d\b"
    rf"|(claude( ai)? |opus |you(['’](ve|re)| have| are) |5-|\d{{3}} )?({_LIMIT}|{_REFUSAL})"
    r"( ?[^\w ]|$| (for|until|on|to access)\b))"
    r'|\{.*("is_error": ?true|"type": ?"(error|turn\.failed)"|"error": ?\{)'
)
_WENT_ON = re.compile(r"retrying in \d", re.IGNORECASE)
_SIGNED = re.compile(
    rf"{ALLOWANCE.pattern}|api error|litellm\.|is_error|turn\.failed|reconnecting\.\.\.|stream disconnected"
    r"|/login|fix external api key|credit balance|plan and billing|insufficient_quota"
)
_ACCOUNT = re.compile(r"\b(i|already|added|implemented|now|tests?|done|nothing|returns?|should|needs?)\b")
_BRIEF = 300  # characters


@dataclass(frozen=True)
class Notice:
    words: str
    lasting: bool  # a bad key or no credit, which no wait can fix
    seconds: float  # until the limit ends, or 0 if it does not say
    formal: bool  # whether it begins its line as an error does
    signed: bool  # whether it is worded as only an agent or its provider would
    alone: bool  # whether the call said little else, and gave no account of work


def notice_in(output: str, failed: bool, now: float, prompt: str = "") -> Notice | None:
    """Return what the last lines report, if anything.

    Some agents print their prompt, which reports nothing.
    """
    echoes = {"", *map(str.strip, prompt.splitlines())}
    lines = [line for line in map(str.strip, output.splitlines()) if line not in echoes]
    whole, lines = " ".join(lines).lower(), lines[-LAST_LINES:]
    alone = len(whole) <= _BRIEF and not _ACCOUNT.search(whole.replace("right now", ""))
    if not failed:  # the agent got over whatever came before its last retry
        lines = lines[max((n + 1 for n, line in enumerate(lines[:-1]) if _WENT_ON.match(line)), default=0) :]
    starts = [n for n, line in enumerate(lines) if _START.match(line.lower())]
    anywhere = failed or re.search(f"{_LIMIT}|{_REFUSAL}", " ".join(lines[-2:]).lower())
    for start in [*reversed(starts), *([0] if anywhere else [])]:
        words = " ".join(" ".join(lines[start:]).split())
        text, seconds = words.lower(), seconds_to_reset(words, now)
        lasting = bool(_LASTING.search(text)) and not seconds and not _GEMINI.search(text)
        if lasting or _PASSING.search(text) or (seconds and ("limit" in text or "quota" in text)):
            return Notice(words, lasting, seconds, start in starts, bool(_SIGNED.search(text)), alone)
    return None
