"""The result of playing one scenario of a challenge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from nightrun.core.types import HarnessError

from .problems import shorten

MAX_TRACE_LINES = 120  # in a check report. Playing a single scenario shows the complete trace


class Scenario(Protocol):
    """The attributes that the grader requires of each item that a challenge's `draw` returns."""

    @property
    def name(self) -> str: ...

    @property
    def check(self) -> str: ...


S = TypeVar("S", bound=Scenario)


@dataclass(frozen=True)
class Played:
    """The result that a challenge's `play` returns."""

    won: bool
    verdict: str  # for a loss: what was expected, what happened, and one question
    trace: Sequence[str] = ()  # the lines of the replay
    counts: Mapping[str, int] = field(default_factory=dict)  # the scoreboard shows the sum of each
    out_of_time: bool = False  # the answer had to be stopped. After two timeouts, the checks end


@dataclass(frozen=True)
class ScenarioResult:
    """A played scenario as plain data, which the notebook, the page and the terminal can display."""

    name: str
    check: str  # the id of the check that the scenario belongs to
    won: bool
    verdict: str = ""
    trace: Sequence[str] = ()  # a check report keeps the trace only for a lost scenario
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
    """Shorten a long trace to its start and its end. The end shows where the scenario was lost."""
    lines, head = [shorten(line, 1000) for line in trace], MAX_TRACE_LINES // 4
    if len(lines) > MAX_TRACE_LINES:
        lines[head : head - MAX_TRACE_LINES] = [f"[{len(lines) - MAX_TRACE_LINES} lines cut here]"]
    return tuple(lines)
