"""The answer's history in a notebook: listing the versions, and putting one back into the answer cell."""

import os
from typing import Any

from grader.answers import MARKER

from ..jupyter import SERVER_FOLDER
from ..store.history import History
from . import show
from .progress import display


def listing(history: History) -> show.Block:
    """Every version, newest first. Each opens to its text, and to how it differs from the current one."""
    if not history.versions:
        return show.notice("There are no versions yet. Running the answer cell makes one.")
    folds = []
    for number, version in reversed(list(enumerate(history.versions, 1))):
        facts = [version.origin_in_words, version.local_time, *history.labels(number)]
        change = None
        if history.current_text and number != history.current:
            change = show.diff(history.current_text, version.text, "From the current version to this one")
        summary = f"Version {number}: {', '.join(filter(None, facts))}"
        folds.append(show.fold(summary, change, show.text(version.text)))
    return show.stack(show.caption("To go back to version N, run `lab.restore(N)` in a new cell."), *folds)


def put_in_cell(shell: Any, source: str, *, is_bare_call: bool, in_answer_cell: bool) -> str:
    """Put the text into the notebook, and return words for where it went.

    A cell that holds only the call is replaced, so that "Run All" does not make the call again.
    """
    source = source.rstrip() if MARKER in source else f"{MARKER}\n{source.rstrip()}"
    if is_bare_call and in_answer_cell:
        shell.set_next_input(source, replace=True)
        return "in this cell now."
    if is_bare_call and os.environ.get(SERVER_FOLDER):
        display({}, raw=True, metadata={"nightrun": {"answer": source}})  # saving.js acts on it
        shell.set_next_input("", replace=True)
        return "in the answer cell now."
    # Elsewhere a kernel can change only the cell that is running, or add one below it.
    shell.set_next_input(source, replace=is_bare_call)
    where = "this cell now" if is_bare_call else "a new cell below"
    return f"in {where}. If the notebook still has its own answer cell, move the text there."
