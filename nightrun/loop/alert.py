"""The alert: a message for the user, written by every run that ends as stalled."""

from collections.abc import Iterable

from ..core.types import RunState, Verdict
from ..disk.events import Event, InterventionEvent
from ..disk.writing import write_atomically
from .printable import printable
from .run import Run

ALERT_FILE = "ALERT.txt"
QUOTED = 300  # characters


def waits_for_a_person(state: RunState) -> str:
    """Return the reason to stop if some features are set aside and all the others pass. Else return ""."""
    if state.set_aside and all(f.passes or f.id in state.set_aside for f in state.features):
        return f"A person is needed for {', '.join(state.set_aside)}."
    return ""


def alert_text(state: RunState, reason: str) -> str:
    lines = [reason, *(f"{feature}: {why}" for feature, why in state.set_aside.items())]
    return printable("\n".join(lines)) + "\n"


def last_words(events: Iterable[Event]) -> str:
    """Return a sentence that quotes the last run's last reply, or "" if it passed or a fault followed it."""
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
    """Return the text before a reply's first tool call, as one line."""
    return " ".join(f"\n{reply}".partition("\n@")[0].split())


def alert(run: Run, reason: str) -> None:
    """Write the alert and log it. Do nothing if the same alert exists, as it may after a resume."""
    text, path, step = alert_text(run.state, reason), run.home / ALERT_FILE, run.state.steps
    if not (path.is_file() and path.read_bytes() == text.encode(errors="backslashreplace")):
        write_atomically(path, text)
        run.log.add(InterventionEvent(kind="intervention", step=step, action="halt and alert", reason=reason))
