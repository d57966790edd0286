"""Two windows of six steps, without and with the start-up routine."""

from functools import partial
from pathlib import Path

from harness.demo.audit import Audit, audit
from harness.demo.initializer import initialize
from harness.demo.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.disk.folder import WORK
from harness.launch import Launch, launch
from harness.loop.run import Settings
from harness.loop.slots import Slots
from harness.mechanisms import init, state
from harness.tools import TOOLS

SLOTS = Slots(
    state=state.open_from_disk,
    init=init.start_up,
    tools=TOOLS,
    load=state.load,
    save=state.save,
    commit=state.note_progress,
)


def trial(slots: Slots, home: Path, windows: int = 2, steps: int = 6, launch: Launch = launch) -> Audit:
    launch(notekeeper_run(home, slots, Settings(windows=windows, steps=steps), TASK_WITH_TRIAL, initialize))
    return audit(home)


def broken(home: Path, steps: int = 3) -> Audit:
    """Run one window, add a file that stops the service from starting, and run another window."""
    launch(notekeeper_run(home, SLOTS, Settings(windows=1, steps=steps), TASK_WITH_TRIAL, initialize))
    (home / WORK / "features/half_finished.py").write_text("import tag_index\n", encoding="utf-8")
    return trial(SLOTS, home, windows=1, steps=steps)


RUNS = {
    "without": partial(trial, SLOTS.without("init")),
    "with": partial(trial, SLOTS),
}
EXTRA_RUNS = {"broken": broken}
