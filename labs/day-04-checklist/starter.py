# ANSWER CELL: running it saves it into your lab.
"""Day 4: a passed feature becomes a green point."""

from pathlib import Path

from harness.core import git
from harness.core.types import DONE, Verdict, VerifyResult
from harness.disk.checklist import (
    ChecklistError,
    committed_checklist,
    read_checklist,
    require_same_requirements,
    write_checklist,
)
from harness.disk.notes import append_note


def commit_green_point(work: Path, feature_id: str, result: VerifyResult) -> str | None:
    """Commit a feature that passed, and return the commit's id.

    If `result.verdict` is anything other than `Verdict.PASSED`, change nothing and return None.

    There are two checklists. `committed_checklist(work)` returns the one in the last commit.
    `read_checklist(work)` returns the one in the work directory, which the agent may have edited.
    Each checklist is a list of dicts with "id", "passes" and other keys.

    Raise ChecklistError, before you change anything, in these two cases:

    - the agent changed the requirements. Only the `passes` values may differ between the two checklists.
      To compare them, call `require_same_requirements(before, after)`, which raises the error for you;
    - no entry has the id `feature_id`.

    Otherwise make exactly one commit (`git.commit_all(work, message)` returns its id) that contains:

    - the code, as it is;
    - the checklist (`write_checklist(work, entries)`). It is the committed checklist with only one
      change: this feature's `passes` is True. Any flag that the agent changed is discarded;
    - one new note (`append_note(work, text)`): f"{feature_id} {DONE}: {result.reason}".

    The commit message is f"{feature_id}: {description}", with the entry's "description".
    If the feature's `passes` is already True, still add the note and make the commit.
    """
    raise NotImplementedError("Day 4 exercise: write commit_green_point")
