"""Word for a person, left by every run that ends as stalled."""

from collections.abc import Iterable

from ..core.types import RunState, Verdict
from ..disk.events import Event, InterventionEvent
from ..disk.writing import write_atomically
from .printable import printable
from .run import Run

ALERT_FILE = "ALERT.txt"
QUOTED = 300  # characters


def waits_for_a_person(state: RunState) -> str:
    """Why nothing is left that the agent can do, or "" if something is, or if all is done."""
    if state.set_aside and all(f.passes or f.id in state.set_aside for f in state.features):
        return f"A person is needed for {', '.join(state.set_aside)}."
    return ""


def alert_text(state: RunState, reason: str) -> str:
    lines = [reason, *(f"{feature}: {why}" for feature, why in state.set_aside.items())]
    return printable("\n".join(lines)) + "\n"


def last_words(events: Iterable[Event]) -> str:
    """A sentence that quotes the last run's last reply, or "" if that passed or a fault came after it."""
    last = None
    for event in events:
        if event["kind"] in ("start", "step", "fault"):
            last = event
    if not last or last["kind"] != "step" or last["verdict"] == Verdict.PASSED:
        return ""
    words = talk_in(printable(last["reply"]))
    if len(words) > QUOTED:
        words = f"...{words[-QUOTED:]}"
    return f"The agent's last words: {words}" if words else ""


def talk_in(reply: str) -> str:
    """What a reply says before its first call, as one line."""
    return " ".join(f"\n{reply}".partition("\n@")[0].split())


def alert(run: Run, reason: str) -> None:
    """Write the alert and log it, unless it stands already, as after a resume with nothing mended."""
    text, path, step = alert_text(run.state, reason), run.home / ALERT_FILE, run.state.steps
    if not (path.is_file() and path.read_bytes() == text.encode(errors="backslashreplace")):
        write_atomically(path, text)
        run.log.add(InterventionEvent(kind="intervention", step=step, action="halt and alert", reason=reason))
