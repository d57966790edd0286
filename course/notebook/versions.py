"""Shows the answer's history in a notebook, and restores a version into the answer cell."""

import os
from typing import Any

from grader.answers import MARKER

from ..jupyter import SERVER_FOLDER
from ..store.history import History
from . import show
from .progress import display


def listing(history: History) -> show.Block:
    """Return every version, newest first.

    Each fold has the text and its difference from the current version.
    """
    if not history.versions:
        return show.notice("There are no versions yet. Run the answer cell to save the first version.")
    folds = []
    for number, version in reversed(list(enumerate(history.versions, 1))):
        facts = [version.origin_in_words, version.local_time, *history.labels(number)]
        change = None
        if history.current_text and number != history.current:
            change = show.diff(history.current_text, version.text, "Changes from the current version")
        summary = f"Version {number}: {', '.join(filter(None, facts))}"
        folds.append(show.fold(summary, change, show.text(version.text)))
    return show.stack(show.caption("To restore version N, run `lab.restore(N)` in a new cell."), *folds)


def put_in_cell(shell: Any, source: str, *, is_restore_cell: bool, in_answer_cell: bool) -> str:
    """Put the text into the notebook, and return the end of a sentence that says where the text is.

    A cell that contains only the `lab.restore` call is replaced, so that "Run All" does not repeat the call.
    """
    source = source.rstrip() if MARKER in source else f"{MARKER}\n{source.rstrip()}"
    if is_restore_cell and in_answer_cell:
        shell.set_next_input(source, replace=True)
        return "in this cell now."
    if is_restore_cell and os.environ.get(SERVER_FOLDER):
        display({}, raw=True, metadata={"nightrun": {"answer": source}})  # saving.js acts on it
        shell.set_next_input("", replace=True)
        return "in the answer cell now."
    # Without saving.js, a kernel can only change the running cell or add a cell below it.
    shell.set_next_input(source, replace=is_restore_cell)
    where = "this cell now" if is_restore_cell else "a new cell below"
    return f"in {where}. If the notebook still has its own answer cell, move the text there."
