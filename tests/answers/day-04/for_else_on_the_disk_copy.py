from harness.core import git
from harness.core.types import DONE, Verdict
from harness.disk.checklist import (
    ChecklistError,
    committed_checklist,
    read_checklist,
    require_same_requirements,
    write_checklist,
)
from harness.disk.notes import append_note


def commit_green_point(work, feature_id, result):
    if result.verdict in (Verdict.FAILED, Verdict.NOT_VERIFIED):
        return None
    old, new = committed_checklist(work), read_checklist(work)
    require_same_requirements(old, new)
    for i in range(len(new)):
        new[i]["passes"] = old[i]["passes"]
    for entry in new:
        if entry["id"] == feature_id:
            entry["passes"] = True
            break
    else:
        raise ChecklistError(f"No such feature: {feature_id}")
    write_checklist(work, new)
    append_note(work, f"{feature_id} {DONE}: {result.reason}")
    git.commit_all(work, f"{feature_id}: {entry['description']}")
    return git.head(work)
