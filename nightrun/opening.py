"""The state slot: each window opens on what the disk says."""

from .context import rebuild_context
from .run import Run


def open_from_disk(run: Run) -> str:
    return rebuild_context(run.home, run.settings.opening_budget)
