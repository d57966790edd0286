"""The same six steps: with no state, with state, and with state that nobody reads back."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.context import rebuild_context
from harness.core.process import ProcessGroup
from harness.core.target import FEATURES
from harness.demo.audit import Audit, audit
from harness.demo.scenario import notekeeper_run
from harness.disk.folder import WORK
from harness.disk.notes import AGENTS_FILE
from harness.disk.state import load_state, save_state
from harness.launch import Launch, launch
from harness.loop.run import Settings
from harness.loop.slots import Slots
from harness.mechanisms import state

SAVED = Slots(load=state.load, save=state.save, commit=state.note_progress)
READ_BACK = replace(SAVED, state=state.open_from_disk)
BUDGET = Settings().opening_budget
HANDBOOK = "\n## Handbook\n\n" + "".join(
    f'IMPORTANT: for "{feature.description}", follow the style of the code nearby.\n' for feature in FEATURES
)


def six_steps(
    slots: Slots, home: Path, windows: int = 2, steps: int = 3, budget: int = BUDGET, launch: Launch = launch
) -> Audit:
    launch(notekeeper_run(home, slots, Settings(windows=windows, steps=steps, opening_budget=budget)))
    return audit(home)


def new_process(home: Path, windows: int = 2, steps: int = 3, budget: int = BUDGET) -> Audit:
    """Run the first window here, and each later window in a new process that shares only the disk."""
    one_window(home, steps, budget)
    for _ in range(windows - 1):
        with ProcessGroup() as group:
            child = group.spawn([sys.executable, "-P", "-B", __file__, str(home), str(steps), str(budget)])
            if child.wait() != 0:
                raise RuntimeError("The window in the new process failed.")
    return audit(home)


def one_window(home: Path, steps: int, budget: int) -> None:
    launch(notekeeper_run(home, READ_BACK, Settings(windows=1, steps=steps, opening_budget=budget)))


def meddled(meddle: Callable[[Path], None], home: Path, windows: int = 2, steps: int = 3) -> Audit:
    """Run the `with` experiment, but call `meddle` to change the disk after the first window."""
    one_window(home, steps, BUDGET)
    meddle(home)
    result = six_steps(READ_BACK, home, windows - 1, steps)
    passing = sum(feature.passes for feature in load_state(home).features)
    return replace(result, extra={**result.extra, "passing_in_the_state": passing})


def paste_handbook(home: Path) -> None:
    with (home / WORK / AGENTS_FILE).open("a", encoding="utf-8") as file:
        file.write(HANDBOOK)


def point_to_handbook(home: Path) -> None:
    (home / WORK / "docs/handbook.md").write_text(HANDBOOK, encoding="utf-8")
    with (home / WORK / AGENTS_FILE).open("a", encoding="utf-8") as file:
        file.write("\nAdvice on each feature is in docs/handbook.md.\n")


def mark_f04_by_mistake(home: Path) -> None:
    saved = load_state(home)
    features = tuple(replace(f, passes=True) if f.id == "F04" else f for f in saved.features)
    save_state(home, replace(saved, features=features))


def budgets(home: Path) -> Audit:
    """Run one window, then build the next opening at many budgets. None means a ValueError."""

    def opening_at(budget: int) -> str | None:
        try:
            return rebuild_context(home, budget)
        except ValueError:
            return None

    result = six_steps(READ_BACK, home, windows=1)
    sizes = range(50, BUDGET + 1, 50)
    short = {str(size): opening_at(size) for size in sizes}
    paste_handbook(home)
    huge = {str(size): opening_at(size) for size in sizes}
    return replace(result, extra={**result.extra, "short": short, "huge": huge})


RUNS = {
    "without": partial(six_steps, Slots()),
    "with": partial(six_steps, READ_BACK),
    "saved-not-read": partial(six_steps, SAVED),
    "new-process": new_process,
}
EXTRA_RUNS = {
    "huge-agents-file": partial(meddled, paste_handbook),
    "pointer": partial(meddled, point_to_handbook),
    "wrong-state": partial(meddled, mark_f04_by_mistake),
    "budgets": budgets,
}

if __name__ == "__main__":
    one_window(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
