"""A long run in which the model chooses its work, and one in which the checklist does."""

from functools import partial
from pathlib import Path

from harness import checklist, handover, opening, startup, state, tools
from harness.audit import Audit, audit
from harness.initializer import initialize
from harness.launch import launch
from harness.run import Settings
from harness.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.slots import Slots

SLOTS = Slots(
    state=opening.open_from_disk,
    init=startup.start_up,
    checklist=checklist.assign,
    tools=tools.TOOLS,
    load=handover.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=handover.commit,
)


def trial(slots: Slots, home: Path, steps: int = 6, max_steps: int = 150) -> Audit:
    launch(
        notekeeper_run(home, slots, Settings(steps=steps, max_steps=max_steps), TASK_WITH_TRIAL, initialize)
    )
    return audit(home)


RUNS = {
    "without": partial(trial, SLOTS.without("checklist")),
    "with": partial(trial, SLOTS),
}
