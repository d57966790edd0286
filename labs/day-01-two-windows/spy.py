"""Stand-in operations for Day 1's checks. They do no work and record every call."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from grader.checking import fail
from harness.core.types import ALL, NOTHING, Step, Verdict, VerifyResult

MAX_CALLS = 3000  # twice what the longest check needs


class Call(NamedTuple):
    name: str
    window: int  # how many windows had been opened by then
    given: tuple[Any, ...]
    returned: Any


@dataclass(repr=False)
class Spy:
    """Stands in for `Operations`. Each method returns a made-up value, and `calls` lists what was called."""

    rng: Random
    verdicts: Sequence[Verdict] = (Verdict.PASSED,)  # `verify` returns these, one after another
    fit_changes: bool = False  # whether `fit` rewrites what it gets, as compaction will
    raises: tuple[str, int, BaseException] | None = None  # the operation, the call's number, the error
    odd: tuple[str, ...] = ()  # the kinds of text that get unusual values: padded, empty, long, repeated
    calls: list[Call] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _first_step: int = 0

    def __repr__(self) -> str:
        habits = [f"verify returns {', then '.join(verdict.name for verdict in self.verdicts)}"]
        if self.fit_changes:
            habits.append("fit returns a new opening and transcript")
        if self.odd:
            habits.append(f"each {' and '.join(self.odd)} may be empty, padded, repeated or very long")
        if self.raises:
            habits.append(f"call {self.raises[1]} of {self.raises[0]} raises {self.raises[2]!r}")
        return f"<stand-in operations: {'; '.join(habits)}; {len(self.calls)} calls so far, in .calls>"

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
        # A resumed run does not start at step 1, so a counter kept by the loop would be wrong.
        self._first_step = self._first_step or self.rng.randint(11, 80)
        number = self._first_step + self._counts["apply"]
        feature = self.rng.choice([ALL, NOTHING, *[f"F{self.rng.randint(1, 40):02}"] * 6])
        return self._note("apply", (reply,), Step(number, feature, self._text("tool output")))

    def verify(self, step: Step) -> VerifyResult:
        verdict = self.verdicts[self._counts["verify"] % len(self.verdicts)]
        return self._note("verify", (step,), VerifyResult(verdict, self._text("reason")))

    def record(self, step: Step, result: VerifyResult) -> str:
        return self._note("record", (step, result), self._text("observation"))

    def _text(self, kind: str) -> str:
        text = f"{kind} {self.rng.getrandbits(24):06x}"
        if kind not in self.odd:
            return text
        self._counts[f"odd {kind}"] += 1
        forms = (f"  {text}\n\n{{café}} \n", "", f"{text} " * 2000, kind, kind, text)
        return forms[(self._counts[f"odd {kind}"] - 1) % len(forms)]

    def _note(self, name: str, given: tuple[Any, ...], returned: Any) -> Any:
        if len(self.calls) >= MAX_CALLS:
            fail("the run to end", f"it was still going after {MAX_CALLS:,} calls", "What ends each loop?")
        self._counts[name] += 1
        self.calls.append(Call(name, self._counts["open_window"], _snapshot(given), _snapshot(returned)))
        if self.raises and self.raises[:2] == (name, self._counts[name]):
            raise self.raises[2]
        return returned


def _snapshot(value: Any) -> Any:
    """Copy the lists, which the answer continues to change after the call."""
    if not isinstance(value, tuple):
        return value
    return tuple([list(item) if isinstance(item, list) else item for item in value])
