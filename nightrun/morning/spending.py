"""What the model's calls cost, added up from the log's usage events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..disk.events import Event, JudgementEvent, StepEvent, UsageEvent, select
from .timeline import dollars


@dataclass(frozen=True)
class Spending:
    sent: int  # tokens, including those read from the cache
    received: int
    cached_share: float | None  # of the tokens sent. None if the log does not say
    usd: float | None  # of the calls whose price is known. None if there is no such call
    all_priced: bool
    estimated: bool  # some counts are nightrun's guess, since the provider gave none

    @property
    def cost(self) -> str:
        """The cost in words, or "" if no price is known."""
        if self.usd is None:
            return ""
        if not self.all_priced:
            return f"at least {dollars(self.usd)}"
        return f"about {dollars(self.usd)}" if self.estimated else dollars(self.usd)

    def to_json(self) -> dict[str, Any]:
        return {
            "usd": None if self.usd is None else round(self.usd, 6),
            "all_priced": self.all_priced,
            "input_tokens": self.sent,
            "output_tokens": self.received,
            "cached_share": None if self.cached_share is None else round(self.cached_share, 4),
        }


def add_up(events: Sequence[Event]) -> Spending | None:
    """Return the sum of the calls that these events report, or None if they report none."""
    if not (usage := select(events, UsageEvent)):
        return None
    prices = [usd for call in usage if (usd := call.get("usd")) is not None]
    # Earlier releases did not log the cache, so their calls have no part in the share.
    with_cache = [call for call in usage if "cache_read_tokens" in call]
    cached = sum(call["cache_read_tokens"] for call in with_cache)
    could_be_cached = sum(call["input_tokens"] for call in with_cache)
    return Spending(
        sent=sum(call["input_tokens"] or 0 for call in usage),
        received=sum(call["output_tokens"] or 0 for call in usage),
        cached_share=cached / could_be_cached if could_be_cached else None,
        usd=sum(prices) if prices else None,
        all_priced=len(prices) == len(usage) and _reports_every_step(events),
        estimated=any(call.get("estimated") for call in usage),
    )


def _reports_every_step(events: Sequence[Event]) -> bool:
    """Return whether each step has a call besides the judge's. `--agent-cmd` reports none of its own."""
    calls = Counter(call.get("step") for call in select(events, UsageEvent))
    opinions = (each for each in select(events, JudgementEvent) if each["verdict"] in ("pass", "fail"))
    calls.subtract(opinion.get("step") for opinion in opinions)
    return all(calls[step["number"]] > 0 for step in select(events, StepEvent))
