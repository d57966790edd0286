"""The slots that the operations call, each with a simple default. Later days replace the defaults."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..core.types import Action, Feature, ModelError, Outcome, Step, Stop, VerifyResult
from .actions import ToolError
from .summary import summarise
from .transcript import context_size

if TYPE_CHECKING:  # avoids a circular import: a run contains its slots, and each slot receives the run
    from .run import Run

MECHANISMS = ("state", "init", "checklist", "gate", "stall", "compaction", "guard", "supervise")


def bare_list(run: Run) -> str:
    features = "\n".join(f"{feature.id}: {feature.description}" for feature in run.state.features)
    return f"{run.state.task}\n\n{features}"


def code_loads(run: Run, claim: str) -> VerifyResult:
    return run.product.loads()


def naive_summary(run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
    return summarise(opening, transcript) if is_full(run, opening, transcript) else (opening, transcript)


def is_full(run: Run, opening: str, transcript: list[str]) -> bool:
    return context_size(opening, transcript) > room(run)


def room(run: Run) -> int:
    """Return the characters available for the opening and the transcript. 10% is kept for the assignment."""
    return run.settings.context_limit * 9 // 10


def run_once(run: Run, loop: Callable[[], None]) -> Stop:
    try:
        loop()
    except Stop as stop:
        return stop
    except ModelError as error:
        return Stop(Outcome.CRASHED, str(error))
    return Stop(Outcome.BUDGET, "The last window is used up.")


def write(run: Run, action: Action) -> str:
    if not action.argument or len(action.blocks) != 1:
        raise ToolError("Give a path, then the whole file in one fenced block.")
    path = run.work / action.argument
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(action.blocks[0], encoding="utf-8", newline="")
    return f"wrote {len(action.blocks[0].splitlines())} lines"


def _no_text(*_: object) -> str:
    return ""


def _nothing(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Slots:
    # One slot for each mechanism. To remove a mechanism, restore its default.
    state: Callable[[Run], str] = bare_list  # a window's opening
    init: Callable[[Run], str] = _no_text  # the start-up routine's report, added to the opening
    checklist: Callable[[Run], Feature | None] = _nothing  # the assignment
    gate: Callable[[Run, str], VerifyResult] = code_loads  # the verdict on a claim
    stall: Callable[[Run, Step, VerifyResult], str] = _no_text  # intervenes, and returns what it did
    compaction: Callable[[Run, str, list[str]], tuple[str, list[str]]] = naive_summary
    guard: Callable[[Run, Action], str] = _no_text  # why an action is refused
    supervise: Callable[[Run, Callable[[], None]], Stop] = run_once  # wraps the loop

    # Supporting slots that the mechanisms need. They stay when a mechanism is removed.
    tools: Mapping[str, Callable[[Run, Action], str]] = field(default_factory=lambda: {"write": write})
    load: Callable[[Run], None] = _nothing  # before the first window
    save: Callable[[Run], None] = _nothing  # whenever the state has changed
    inspect: Callable[[Run], str] = _no_text  # why the files cannot be accepted after a step
    commit: Callable[[Run, str, VerifyResult], None] = _nothing  # after a feature passes
    recall: Callable[[Run], str] = _no_text  # what the transcript keeps of the model's own reply

    def without(self, *mechanisms: str) -> Slots:
        if unknown := set(mechanisms) - set(MECHANISMS):
            raise ValueError(f"No mechanism is called {min(unknown)!r}. Choose from {', '.join(MECHANISMS)}.")
        return replace(self, **{name: getattr(Slots(), name) for name in mechanisms})
