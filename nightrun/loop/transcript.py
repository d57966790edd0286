"""How a context is worded. Whatever writes or reads that wording takes it from here."""

import re

from ..core.types import DONE, OPEN, WORK_ON

CUT = " [cut]"
ASSIGNMENT = WORK_ON + " {} and nothing else: "  # takes a feature's id; its description follows
ASSIGNMENT_START = re.compile(f"^{ASSIGNMENT.format('.*')}", re.MULTILINE)
# An entry's first line, as Day 1's contract gives it: the whole line, and in it the claim.
ENTRY_HEADING = re.compile(rf"^(\[step \d+\] (.*) (?:{DONE}|{OPEN}))$", re.MULTILINE)


def join_context(opening: str, transcript: list[str]) -> str:
    return "\n".join([opening, *transcript])


def context_size(opening: str, transcript: list[str]) -> int:
    return len(join_context(opening, transcript))


def clip(text: str, limit: int, notice: str = CUT) -> str:
    return text if len(text) <= limit else (text[: max(limit - len(notice), 0)] + notice)[:limit]
