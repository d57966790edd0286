"""Word for a person, left by every run that ends as stalled."""

from ..core.types import RunState
from ..disk.events import InterventionEvent
from ..disk.writing import write_atomically
from .run import Run

ALERT_FILE = "ALERT.txt"


def waits_for_a_person(state: RunState) -> str:
    """Why nothing is left that the agent can do, or "" if something is, or if all is done."""
    if state.set_aside and all(f.passes or f.id in state.set_aside for f in state.features):
        return f"A person is needed for {', '.join(state.set_aside)}."
    return ""


def alert(run: Run, reason: str) -> None:
    """Write the alert and log it, unless it stands already, as after a resume with nothing mended."""
    lines = [reason, *(f"{feature}: {why}" for feature, why in run.state.set_aside.items())]
    text, path, step = "\n".join(lines) + "\n", run.home / ALERT_FILE, run.state.steps
    if not (path.is_file() and path.read_bytes() == text.encode(errors="backslashreplace")):
        write_atomically(path, text)
        run.log.add(InterventionEvent(kind="intervention", step=step, action="halt and alert", reason=reason))
