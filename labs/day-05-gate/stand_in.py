"""A stand-in service for Day 5's checks. It raises chosen exceptions and records every call."""

from dataclasses import dataclass, field
from random import Random

from grader.checking import fail
from harness.core.types import Feature

MAX_CALLS = 600


@dataclass(repr=False)
class StandIn:
    """A stand-in for a `Service`. It raises the exceptions in `errors`, and records each call in `calls`."""

    feature: Feature
    green: list[Feature]
    token: str  # makes this service's messages and log unique
    errors: dict[str, BaseException] = field(default_factory=dict)  # by "start" or a feature's id
    calls: list[str] = field(default_factory=list)  # "start", an id for each check, "stop"

    def __repr__(self) -> str:
        return f"<stand-in service: {self.story}; calls: {self.calls}>"

    @classmethod
    def drawn(cls, rng: Random, green: int = 5) -> "StandIn":
        features = [Feature(f"F{n}", f"Feature {n}", True) for n in rng.sample(range(100, 999), green + 1)]
        return cls(Feature(features[0].id, "The new one"), features[1:], f"{rng.getrandbits(24):06x}")

    @property
    def ids(self) -> list[str]:
        return [feature.id for feature in (self.feature, *self.green)]

    @property
    def story(self) -> str:
        events = [f"{name} raises {type(error).__name__}" for name, error in self.errors.items()]
        return " and then ".join(events) or "every check passes"

    @property
    def has_raised(self) -> bool:
        return any(name in self.calls for name in self.errors)

    def raising(self, name: str, kind: type[BaseException], message: str | None = None) -> "StandIn":
        self.errors[name] = kind(f"trouble {self.token}-{len(self.errors)}" if message is None else message)
        return self

    def log(self) -> str:
        """Return the log. It changes with each call, so a check can detect a tail that was read too early."""
        return f"log after {sum(call != 'stop' for call in self.calls)} calls\n" + f"{self.token}\n" * 900

    def start(self) -> None:
        self._called("start")

    def check(self, feature: Feature) -> None:
        if not isinstance(feature, Feature):
            fail("service.check to get a Feature", f"it got {feature!r}", "Do you pass the feature itself?")
        self._called(feature.id)

    def log_tail(self) -> str:
        return "" if "stop" in self.calls else self.log()

    def stop(self) -> None:
        self._called("stop")

    def _called(self, name: str) -> None:
        if len(self.calls) >= MAX_CALLS:
            fail("the gate to end", f"it was still running after {MAX_CALLS} calls", "What ends your loop?")
        self.calls.append(name)
        if name in self.errors:
            raise self.errors[name]
