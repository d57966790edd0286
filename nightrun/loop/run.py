"""One run: its folder, its settings and everything that the operations share."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ..core.types import AskModel, Feature, Product, RunState
from ..disk.events import EventLog
from ..disk.folder import WORK
from .slots import Slots


@dataclass(frozen=True)
class Settings:
    """Sizes are in characters. Limits count from the start of this process, so a resume resets them."""

    windows: int = 150
    steps: int = 20  # in each window
    max_steps: int = 150
    max_seconds: float = 8 * 3600
    command_seconds: float = 60
    context_limit: int = 5000
    opening_budget: int = 3000
    observation_limit: int = 400
    results_limit: int = 0  # if set, a step has this much more room for complete tool results
    max_failures: int = 3  # failures of one feature
    max_edits: int = 5  # edits of one file without a pass
    patience: int = 12  # steps without a pass


@dataclass
class Run:
    home: Path  # contains the work directory, and next to it the files that the agent must not change
    product: Product
    model: AskModel
    state: RunState
    slots: Slots = field(default_factory=Slots)
    settings: Settings = field(default_factory=Settings)
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep
    assigned: Feature | None = None
    results: list[str] = field(default_factory=list)  # one for each call of the last reply
    until_run_ends: ExitStack = field(default_factory=ExitStack)
    until_window_ends: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        self.work = self.home / WORK
        self.log = EventLog(self.home)
        self._started = self.now()

    def seconds_left(self) -> float:
        return self.settings.max_seconds - (self.now() - self._started)
