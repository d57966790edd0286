"""The course's job: the scripted model builds notekeeper in a scratch folder."""

import shutil
from collections.abc import Callable
from pathlib import Path

from ..core import git
from ..core.model import scripted_model
from ..core.target import FEATURES, seed
from ..core.types import TRY_FIRST, RunState
from ..disk.folder import WORK, claim_for_scenario
from ..loop.run import Run, Settings
from ..loop.slots import Slots
from .quick_start import QuickNotekeeper

TASK = "Build notekeeper, a notes service, one feature at a time."
TASK_WITH_TRIAL = f"{TASK} {TRY_FIRST}"
BACKUPS = "backups"


def notekeeper_run(
    home: Path,
    slots: Slots,
    settings: Settings,
    task: str = TASK,
    prepare: Callable[[Path], object] | None = None,
) -> Run:
    """Return a run in `home`, ready to launch. The first call creates the repository and calls `prepare`."""
    claim_for_scenario(home)
    work = home / WORK
    if not work.exists():
        # Build it in another folder and rename it, so that a kill never leaves half a repository.
        draft = home / f"{WORK}.new"
        shutil.rmtree(draft, ignore_errors=True)
        git.init(draft)
        seed(draft)
        git.commit_all(draft, "Add the notekeeper skeleton")
        if prepare:
            prepare(draft)
        (home / BACKUPS).mkdir(exist_ok=True)
        (home / BACKUPS / "notes.txt").write_text("Stands for data that exists nowhere else.\n")
        draft.rename(work)
    product = QuickNotekeeper(work)
    run = Run(home, product, scripted_model, RunState(task, FEATURES), slots, settings)
    product.stay_warm(run.until_run_ends)
    return run
