"""Stand-in operations for Day 1's checks. They do no work and write down every call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from grader.checking import fail
from harness.core.types import ALL, NOTHING, Step, Verdict, VerifyResult

MAX_CALLS = 600  # twice what the longest check needs


@dataclass(frozen=True)
class Call:
    name: str
    window: int  # how many windows had been opened by then
    given: tuple[Any, ...]
    returned: Any


@dataclass
class Spy:
    rng: Random
    verdicts: Sequence[Verdict] = (Verdict.PASSED,)  # handed out in turn
    fit_changes: bool = False  # whether `fit` rewrites what it gets, as compaction will
    raises: tuple[str, int, BaseException] | None = None  # the operation, which call of it, and what
    calls: list[Call] = field(default_factory=list)

    def to(self, name: str) -> list[Call]:
        return [call for call in self.calls if call.name == name]

    def open_window(self) -> str:
        return self._note("open_window", (), self._text("opening"))

    def fit(self, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
        fitted = (self._text("cut opening"), [self._text("summary")]) if self.fit_changes else None
        return self._note("fit", (opening, transcript), fitted or (opening, transcript))

    def build_context(self, opening: str, transcript: list[str]) -> str:
        return self._note("build_context", (opening, transcript), self._text("context"))

    def ask(self, context: str) -> str:
        return self._note("ask", (context,), self._text("reply"))

    def apply(self, reply: str) -> Step:
        earlier = self.to("apply")
        # A resumed run does not start at step 1, so a counter kept by the loop would be wrong.
        number = earlier[-1].returned.number + 1 if earlier else self.rng.randint(11, 80)
        feature = self.rng.choice([ALL, NOTHING, *(f"F{n:02}" for n in self.rng.sample(range(1, 41), 6))])
        return self._note("apply", (reply,), Step(number, feature, self._text("tool output")))

    def verify(self, step: Step) -> VerifyResult:
        verdict = self.verdicts[len(self.to("verify")) % len(self.verdicts)]
        return self._note("verify", (step,), VerifyResult(verdict, self._text("reason")))

    def record(self, step: Step, result: VerifyResult) -> str:
        return self._note("record", (step, result), self._text("observation"))

    def _text(self, kind: str) -> str:
        return f"{kind} {self.rng.getrandbits(24):06x}"

    def _note(self, name: str, given: tuple[Any, ...], returned: Any) -> Any:
        if len(self.calls) >= MAX_CALLS:
            fail("the run to end", f"it was still going after {MAX_CALLS:,} calls", "What ends each loop?")
        window = len(self.to("open_window")) + (name == "open_window")
        self.calls.append(Call(name, window, _snapshot(given), _snapshot(returned)))
        if self.raises and self.raises[:2] == (name, len(self.to(name))):
            raise self.raises[2]
        return returned


def _snapshot(value: Any) -> Any:
    """Copy the lists, which the answer goes on changing after the call."""
    if isinstance(value, tuple):
        return tuple(_snapshot(item) for item in value)
    return list(value) if isinstance(value, list) else value
