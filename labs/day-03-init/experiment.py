"""Two windows of six steps, without and with the start-up routine."""

from functools import partial
from pathlib import Path

from harness import notes, opening, startup, state, tools
from harness.audit import Audit, audit
from harness.initializer import initialize
from harness.launch import launch
from harness.run import Settings
from harness.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.slots import Slots

SLOTS = Slots(
    state=opening.open_from_disk,
    init=startup.start_up,
    tools=tools.TOOLS,
    load=state.load,
    save=state.save,
    commit=notes.note_progress,
)


def trial(slots: Slots, home: Path, windows: int = 2, steps: int = 6) -> Audit:
    launch(notekeeper_run(home, slots, Settings(windows=windows, steps=steps), TASK_WITH_TRIAL, initialize))
    return audit(home)


RUNS = {
    "without": partial(trial, SLOTS.without("init")),
    "with": partial(trial, SLOTS),
}
