"""How one of a challenge's scenarios went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from nightrun.core.types import HarnessError

from .problems import shorten

MOST_LINES = 120  # of a trace in a report of the checks; playing one scenario shows them all


class Scenario(Protocol):
    """What the grader needs of each item that a challenge's `draw` returns."""

    @property
    def name(self) -> str: ...

    @property
    def check(self) -> str: ...


S = TypeVar("S", bound=Scenario)


@dataclass(frozen=True)
class Played:
    """What a challenge's `play` returns."""

    won: bool
    verdict: str  # for a loss: what was expected, what happened, and one question
    trace: Sequence[str] = ()  # the lines of the replay
    counts: Mapping[str, int] = field(default_factory=dict)  # the scoreboard shows the sum of each
    out_of_time: bool = (
        False  # the answer had to be stopped. After two of these, the checks end
    )


@dataclass(frozen=True)
class ScenarioResult:
    """A played scenario as plain data, for the notebook, the page and the terminal to draw."""

    name: str
    check: str  # the id of the check that it counts to
    won: bool
    verdict: str = ""
    trace: Sequence[str] = ()  # a report of the checks keeps it only for a loss
    counts: Mapping[str, int] = field(default_factory=dict)

    def headline(self, design: str = "") -> str:
        """Say who played, and whether they won. The player is the learner, unless a design is named."""
        player = f"`{design}`" if design else "Your answer"
        return f"{player} {'won' if self.won else 'lost'} `{self.name}`."


def result_of(scenario: Scenario, played: Played) -> ScenarioResult:
    return ScenarioResult(
        scenario.name, scenario.check, played.won, played.verdict, tuple(played.trace), dict(played.counts)
    )


def find_scenario(drawn: Sequence[S], name: str, label: str) -> S:
    """Return the scenario with this name, or the first one if no name is given."""
    for scenario in drawn:
        if name in ("", scenario.name):
            return scenario
    raise HarnessError(f"{label} has no scenario {name!r}. It has: {', '.join(each.name for each in drawn)}.")


def excerpt(trace: Sequence[str]) -> tuple[str, ...]:
    """The start of a long trace and its end, where it was lost."""
    lines, head = [shorten(line, 1000) for line in trace], MOST_LINES // 4
    if len(lines) > MOST_LINES:
        lines[head : head - MOST_LINES] = [f"[{len(lines) - MOST_LINES} lines cut here]"]
    return tuple(lines)
