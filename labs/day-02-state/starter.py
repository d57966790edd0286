# ANSWER CELL: running it saves it into your lab.
"""Day 2: a window's opening, rebuilt from disk."""

from pathlib import Path

from harness.core.types import DONE
from harness.disk.notes import AGENTS_FILE, FACTS_FILE, environment_map, read_notes, read_optional
from harness.disk.state import load_state

CUT_NOTICE = "[the rest is on disk]"


def rebuild_context(home: Path, budget: int) -> str:
    """Build a window's opening from the run's folder `home`, and return at most `budget` characters.

    Let `state = load_state(home)` and `work = home / "work"`. These are the sections, most important first:

    1. `state.task`.
    2. The rules: `read_optional(work / AGENTS_FILE)`.
    3. The facts: `read_optional(work / FACTS_FILE)`.
    4. The latest failures. Each value in the dict `state.failures` is a list of one or more reasons.
       Take the last (newest) reason from each list, and put each of those reasons on its own line.
    5. A line `f"{feature.id} {DONE}"` for each feature in `state.features` whose `passes` is true.
    6. A line `f"{feature.id}: {feature.description}"` for each of the other features.
    7. The notes, newest first. `read_notes(work)` returns a list of lines, oldest first, so reverse it.
    8. `environment_map(work)`.

    Strip each section and skip the empty sections. Join the others with one blank line between them.

    If that text fits in the budget, return it. If the text is too long, remove whole lines from its end,
    and add CUT_NOTICE as the last line. Keep as many lines as the budget allows. Blank lines count as
    lines. The newlines and the notice count towards the budget. Raise ValueError if you would have to remove
    any part of the task. The task may have several lines.

    Read the disk at every call, and write nothing. Let an error from `load_state` reach the caller.
    """
    raise NotImplementedError("Day 2 exercise: write rebuild_context")
