"""Two windows of six steps, without and with the start-up routine."""

from functools import partial
from pathlib import Path

from harness import notes, opening, startup, state, tools
from harness.audit import Audit, audit
from harness.initializer import initialize
from harness.launch import launch
from harness.run import WORK, Settings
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


def broken(home: Path, steps: int = 3) -> Audit:
    """The first window leaves a file behind that stops the service from starting."""
    launch(notekeeper_run(home, SLOTS, Settings(windows=1, steps=steps), TASK_WITH_TRIAL, initialize))
    (home / WORK / "features/half_finished.py").write_text("import tag_index\n", encoding="utf-8")
    return trial(SLOTS, home, windows=1, steps=steps)


RUNS = {
    "without": partial(trial, SLOTS.without("init")),
    "with": partial(trial, SLOTS),
}
EXTRA_RUNS = {"broken": broken}
