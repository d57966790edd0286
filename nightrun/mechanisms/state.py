"""The state slot, which builds each opening from disk, and the slots that load and save the state."""

import os

from ..context import rebuild_context
from ..core.types import DONE, VerifyResult
from ..disk.notes import append_note
from ..disk.state import STATE_FILE, load_state, lock_folder, save_state
from ..loop import progress
from ..loop.run import Run


def open_from_disk(run: Run) -> str:
    return rebuild_context(run.home, run.settings.opening_budget)


def load(run: Run) -> None:
    """Lock the run's folder, and load its state if it has one. Fills the load slot."""
    run.until_run_ends.callback(lock_folder(run.home).release)
    if os.path.lexists(run.home / STATE_FILE):  # a link to a missing file is not "no progress yet"
        progress.take_up(run, load_state(run.home))


def save(run: Run) -> None:
    """Write the state to disk. Fills the save slot."""
    save_state(run.home, run.state)


def note_progress(run: Run, feature_id: str, result: VerifyResult) -> None:
    """Add a progress note about a pass. Fills the commit slot until Day 4 adds real commits."""
    description = next(feature.description for feature in run.state.features if feature.id == feature_id)
    append_note(run.work, f"{feature_id} {DONE}: {description}. {result.reason}")
