"""Shortens the output of a failed command: to one line for a reason, or to a size limit for a model.

Both keep the names of the tests that failed. The one line also decides whether a failure is a new one
(see `give_up.py`), so it must change when fewer tests fail.
"""

import re
from collections.abc import Sequence
from itertools import accumulate

from ..loop.transcript import name_some

WHOLE_OUTPUT = 1_000_000  # bytes to ask a runner for, before the output is shortened here
_LONGEST_LINE = 300  # characters that are looked at, and shown

# Each matches a whole line, without its indentation, and captures a test's name.
_FAILING_TESTS = [
    re.compile(pattern)
    for pattern in (
        r"(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?",  # pytest
        r"(?:FAIL|ERROR): (\w+ \(.*\).*)",  # unittest
        r"FAIL  (\S.*)",  # Vitest
        r"● (?!Console$)(\S.*)",  # Jest
        r"not ok \d+ (?!.*# (?:TODO|SKIP))(?:- )?(.+)",  # node --test and others, as TAP
        r"✖ (.+) \([\d.]+ms\)",  # node --test with its `spec` reporter
        r"test (.+) \.\.\. FAILED",  # cargo
        r"---- (.+) stdout ----",  # cargo --quiet
        r"--- FAIL: (\S+) \(.*\)",  # go
    )
]
_COUNT = re.compile(r"\b[1-9]\d* (failed|failing|failures?|errors?|problems?)\b|^[#ℹ] fail [1-9]|^FAILED \(")
# Lines with which test runners and the programs that start them end, whatever went wrong.
_CLOSING_LINE = re.compile(
    r"([#ℹ] )?(Duration|duration_ms|Start at|Time:|Done in|Finished in|Ran all test suites)\s"
    r"|g?make(\[\d+\])?: |npm (error|ERR!|notice)|ELIFECYCLE|error Command failed|info Visit "
    r"|error: test failed|(FAIL|ok|\?)\s*(\t|$)|exit status \d"
)
_NODE_STACK = re.compile(r"\n +at .*\nNode\.js v\S+$|(\n +at [^\n]*)+$", re.DOTALL)  # it follows the error


def failing_tests(output: str) -> list[str]:
    """Return the names of the tests that failed. They are sorted, since tests may run in any order."""
    matches = (pattern.fullmatch(line) for line in _lines(output) for pattern in _FAILING_TESTS)
    return sorted({match[1] for match in matches if match})


def summarise_failure(output: str) -> str:
    """Return one line that says what failed: the runner's count or the last line, and the tests' names."""
    names = failing_tests(output)
    count = next((line for line in reversed(_lines(output)) if _COUNT.search(line)), "")
    parts = [count] if count and names else [count, _last_line(output)]
    parts = [" ".join(part.strip("= ").split()) for part in dict.fromkeys(parts) if part]
    if names:
        parts.append(f"Failing: {_listed(names, '; ', _LONGEST_LINE)}")
    return ". ".join([*(part.removesuffix(".") for part in parts[:-1]), *parts[-1:]])


def shorten(output: str, limit: int) -> str:
    """Return at most `limit` characters: both ends of the output, and between them the failing tests."""
    if len(output) <= limit:
        return output
    names = failing_tests(output)
    shown = failing_tests("\n".join(_ends(output, limit - len(_notice(names, limit)))))
    notice = _notice(sorted(set(names) - set(shown)), limit)
    if len(notice) >= limit:
        return output[len(output) - limit :]
    return notice.join(_ends(output, limit - len(notice)))


def _notice(names: Sequence[str], limit: int) -> str:
    if not names:
        return "\n[The middle of the output is cut here.]\n"
    listed = _listed(names, "\n", limit // 3)
    return f"\n[The middle of the output is cut here. These tests fail in it:\n{listed}\n]\n"


def _ends(output: str, size: int) -> tuple[str, str]:
    """Return the start and the end of the output, `size` characters in all. Cut at line ends if possible."""
    half = max(size // 2, 0)
    head, tail = output[:half], output[len(output) - half :]
    if (end := head.rfind("\n")) > half // 2:
        head = head[:end]
    if 0 <= (start := tail.find("\n")) < half // 2:
        tail = tail[start + 1 :]
    return head, tail


def _last_line(output: str) -> str:
    """Return the last line that describes the failure."""
    lines = _lines(_NODE_STACK.sub("", output.rstrip()[-10_000:]))
    telling = [line for line in lines if not _CLOSING_LINE.match(line)] or lines
    return telling[-1] if telling else ""


def _lines(output: str) -> list[str]:
    return [line.strip()[:_LONGEST_LINE] for line in output.splitlines() if line.strip()]


def _listed(names: Sequence[str], separator: str, limit: int) -> str:
    """Join as many of the names as fit in about `limit` characters, and count the others."""
    sizes = accumulate(len(name) + len(separator) for name in names)
    most = max(sum(size <= limit for size in sizes), 1)
    return name_some((name[:limit] for name in names), most, separator)
