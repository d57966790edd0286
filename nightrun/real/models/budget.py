"""The limits on what is spent, in dollars and in tokens."""

from collections.abc import Iterable

from ...core.types import Outcome, Stop
from ...disk.events import Event, UsageEvent
from ...morning.timeline import dollars
from ..config import Config
from .prices import Usage

UNPRICED_TOKENS = 5_000_000  # the limit on tokens that have no known price, unless `max_tokens` is set


class Budget:
    def __init__(self, config: Config) -> None:
        self.max_usd = config.max_usd
        self.max_tokens = config.max_tokens or UNPRICED_TOKENS
        self._counts_priced_tokens = config.max_tokens is not None
        self.usd = 0.0
        self.tokens = 0  # those that count against `max_tokens`

    @property
    def usd_left(self) -> float:
        return max(self.max_usd - self.usd, 0)

    def add(self, usage: Usage) -> None:
        self.usd += usage.usd or 0
        if usage.usd is None or self._counts_priced_tokens:
            self.tokens += usage.input_tokens + usage.output_tokens

    @property
    def used_up(self) -> str:
        """A sentence about the limit that has been reached, or ""."""
        if self.usd >= self.max_usd:
            spent = f"The budget of {dollars(self.max_usd)} is used up: {dollars(self.usd)} was spent."
            return f"{spent} Use `--max-usd` to change the budget."
        if self.tokens >= self.max_tokens:
            return f"The budget of {self.max_tokens:,} tokens is used up."
        return ""

    def require(self) -> None:
        """Raise Stop if a limit has been reached. Call it before anything that may be paid for."""
        if self.used_up:
            raise Stop(Outcome.BUDGET, self.used_up)

    def no_price_notice(self, name: str) -> str:
        """Return what to tell the user about a model whose tokens are counted but have no known price."""
        return (
            f"No price is known for {name}, so nightrun cannot limit its cost in dollars. "
            f"The run stops after {self.max_tokens:,} tokens instead (`max_tokens`)."
        )


def usage_of(event: UsageEvent) -> Usage:
    return Usage(event["input_tokens"] or 0, event["output_tokens"] or 0, usd=event.get("usd"))


def usage_of_killed_runs(events: Iterable[Event]) -> list[Usage]:
    """Return what was used since the last run that had an outcome."""
    used: list[Usage] = []
    for event in events:
        if event["kind"] == "end":
            used = []
        elif event["kind"] == "usage":
            used.append(usage_of(event))
    return used
