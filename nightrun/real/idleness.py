"""Halting for an agent or a model that does nothing, before it has had every feature set aside."""

from ..core.types import Verdict
from ..disk.events import Event, InterventionEvent, read_events, select
from ..loop.run import Run
from ..mechanisms import stall
from .repository.product import Repository

MOST_IDLE = 3  # features in a row. One or two may only lack a fact


class Idleness:
    """What an earlier run set aside does not count, or a resume could never get past those features."""

    def __init__(self, run: Run, product: Repository) -> None:
        self._run = run
        self._product = product
        self._idle: list[str] = []  # the feature of each step since the last that did anything
        self._known: set[str | None] = set()
        run.log.listeners.append(self._note)

    def halt_if_hopeless(self) -> None:
        """Before each call."""
        aside = self._run.state.set_aside.keys() - self._known
        names = [name for name in dict.fromkeys(self._idle) if name in aside]
        if len(names) >= MOST_IDLE:
            stall.halt(
                self._run, f"The agent changed nothing for {', '.join(names)}, so it was given no more."
            )

    def _note(self, event: Event) -> None:
        if event["kind"] == "start":
            earlier = select(read_events(self._run.home), InterventionEvent)
            self._known = {each.get("feature") for each in earlier}
        if event["kind"] != "step" or not self._run.assigned:
            return
        if event["verdict"] == Verdict.PASSED or self._product.tree.changes.paths:
            self._idle.clear()
        else:
            self._idle.append(self._run.assigned.id)
