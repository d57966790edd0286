from harness.core import git
from harness.core.types import Verdict
from harness.disk import checklist, notes


def commit_green_point(work, feature_id, result):
    if result.verdict == Verdict.PASSED:
        trusted = checklist.committed_checklist(work)
        checklist.require_same_requirements(before=trusted, after=checklist.read_checklist(work))
        descriptions = {item["id"]: item["description"] for item in trusted}
        if feature_id not in descriptions:
            raise checklist.ChecklistError("unknown feature " + feature_id)
        notes.append_note(work, feature_id + " DONE: " + result.reason)
        updated = [dict(item, passes=True) if item["id"] == feature_id else item for item in trusted]
        checklist.write_checklist(work, updated)
        return git.commit_all(work, feature_id + ": " + descriptions[feature_id])
