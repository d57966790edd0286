"""How one of a challenge's scenarios went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .problems import shorten

MOST_LINES = 120  # of a trace that leaves the answer's process; playing it in the kernel shows them all


@dataclass(frozen=True)
class ScenarioResult:
    name: str
    check: str  # the id of the check that it counts to
    won: bool
    verdict: str = ""
    trace: Sequence[str] = ()  # kept only if it was lost
    counts: Mapping[str, int] = field(default_factory=dict)


def excerpt(trace: Sequence[str]) -> tuple[str, ...]:
    """The start of a long trace and its end, where it was lost."""
    lines, head = [shorten(line, 1000) for line in trace], MOST_LINES // 4
    if len(lines) > MOST_LINES:
        lines[head : head - MOST_LINES] = [f"[{len(lines) - MOST_LINES} lines cut here]"]
    return tuple(lines)
