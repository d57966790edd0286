from harness.core.git import commit_all
from harness.core.types import DONE, Verdict
from harness.disk.checklist import (
    ChecklistError,
    committed_checklist,
    read_checklist,
    require_same_requirements,
    write_checklist,
)
from harness.disk.notes import append_note


def plan(work, feature_id):
    """Everything that can refuse, and nothing that writes."""
    entries = committed_checklist(work)
    try:
        position = [entry["id"] for entry in entries].index(feature_id)
    except ValueError:
        raise ChecklistError(f"{feature_id}?") from None
    require_same_requirements(entries, read_checklist(work))
    entries[position].update(passes=True)
    return entries, "{id}: {description}".format(**entries[position])


def commit_green_point(work, feature_id, result):
    match result.verdict:
        case Verdict.PASSED:
            entries, message = plan(work, feature_id)
            write_checklist(work, entries)
            append_note(work, f"{feature_id} {DONE}: {result.reason}")
            return commit_all(work, message)
        case _:
            return None
