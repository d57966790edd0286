"""The fixed wording of a context. All code that writes or reads this wording imports it from here."""

from collections.abc import Iterable

from ..core.types import WORK_ON

CUT = " [cut]"
ASSIGNMENT = WORK_ON + " {} and nothing else: "  # takes a feature's id; its description follows
LEFT_OUT = (
    "This call ran, but the results of this reply were too long together. "
    "If it is safe to repeat, send it again in a reply with fewer calls."
)


def join_context(opening: str, transcript: list[str]) -> str:
    return "\n".join([opening, *transcript])


def context_size(opening: str, transcript: list[str]) -> int:
    return len(join_context(opening, transcript))


def clip(text: str, limit: int, notice: str = CUT) -> str:
    return text if len(text) <= limit else (text[: max(limit - len(notice), 0)] + notice)[:limit]


def leave_out_longest(results: list[str], limit: int) -> list[str]:
    """Replace the longest results by a notice until all fit. Half of a result could mislead."""
    results = list(results)
    while len("\n".join(results)) > limit and len(longest := max(results, key=len)) > len(LEFT_OUT):
        results[results.index(longest)] = LEFT_OUT
    return results


def name_some(names: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """Return the first `most` of the names and count the others, as in "a, b and 3 more"."""
    names = list(names)
    shown = separator.join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
