"""The same six steps: with no state, with state, and with state that nobody reads back."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import notes, opening, state
from harness.audit import Audit, audit
from harness.core.process import ProcessGroup
from harness.launch import launch
from harness.run import Settings
from harness.scenario import notekeeper_run
from harness.slots import Slots

SAVED = Slots(load=state.load, save=state.save, commit=notes.note_progress)
READ_BACK = replace(SAVED, state=opening.open_from_disk)


def six_steps(slots: Slots, home: Path, windows: int = 2, steps: int = 3, budget: int = 3000) -> Audit:
    launch(notekeeper_run(home, slots, Settings(windows=windows, steps=steps, opening_budget=budget)))
    return audit(home)


def new_process(home: Path, windows: int = 2, steps: int = 3, budget: int = 3000) -> Audit:
    """The first window runs here, and each later one in a new process that shares only the disk."""
    one_window(home, steps, budget)
    for _ in range(windows - 1):
        with ProcessGroup() as group:
            child = group.spawn([sys.executable, "-P", "-B", __file__, str(home), str(steps), str(budget)])
            if child.wait() != 0:
                raise RuntimeError("The window in the new process failed.")
    return audit(home)


def one_window(home: Path, steps: int, budget: int) -> None:
    launch(notekeeper_run(home, READ_BACK, Settings(windows=1, steps=steps, opening_budget=budget)))


RUNS = {
    "without": partial(six_steps, Slots()),
    "with": partial(six_steps, READ_BACK),
    "saved-not-read": partial(six_steps, SAVED),
    "new-process": new_process,
}

if __name__ == "__main__":
    one_window(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
