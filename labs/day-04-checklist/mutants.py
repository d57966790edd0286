"""Day 4's mutants: plausible mistakes in `commit_green_point`."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def around(body: str) -> Change:
    """Return a change that replaces the answer with `body`, which may use `checklist` and `git`."""
    return seam(
        "def commit_green_point(work, feature_id, result):\n"
        "    from harness.disk import checklist\n"
        "    from harness.core import git\n\n" + textwrap.indent(textwrap.dedent(body).strip(), "    ")
    )


MUTANTS = [
    Mutant(
        "flip-every-flag",
        "When one feature passes, the flag of every entry is set, as in a loop with a missing `if`.",
        caught_by="one-flag",
        change=first_of(
            replace(
                '\n    entry["passes"] = True\n    write_checklist(work, entries)',
                '\n    for each in entries:\n        each["passes"] = True'
                "\n    write_checklist(work, entries)",
            ),
            around(
                """
                if unmutated(work, feature_id, result) is None:
                    return None
                entries = checklist.committed_checklist(work)
                checklist.write_checklist(work, [{**entry, "passes": True} for entry in entries])
                git.command(work, "commit", "--all", "--amend", "--no-edit", "--allow-empty")
                return git.head(work)
                """
            ),
        ),
    ),
    Mutant(
        "trusts-the-disk",
        "The new checklist starts from the file on disk, so the agent's own flags are committed.",
        caught_by="agent-flags",
        change=around(
            """
            on_disk = checklist.read_checklist(work)
            if unmutated(work, feature_id, result) is None:
                return None
            entries = [{**e, "passes": e["passes"] or e["id"] == feature_id} for e in on_disk]
            checklist.write_checklist(work, entries)
            git.command(work, "commit", "--all", "--amend", "--no-edit", "--allow-empty")
            return git.head(work)
            """
        ),
    ),
    Mutant(
        "unverified-is-green",
        "The work is committed after any verdict except a failure, even when no check ran.",
        caught_by="not-verified",
        change=first_of(
            replace("result.verdict is not Verdict.PASSED", "result.verdict is Verdict.FAILED"),
            seam(
                """
                def commit_green_point(work, feature_id, result):
                    from harness.core.types import Verdict, VerifyResult

                    if result.verdict is Verdict.NOT_VERIFIED:
                        result = VerifyResult(Verdict.PASSED, result.reason)
                    return unmutated(work, feature_id, result)
                """
            ),
        ),
    ),
    Mutant(
        "commits-failures",
        "Work that failed is committed too, so that it is not lost.",
        caught_by="failed",
        change=around(
            """
            commit = unmutated(work, feature_id, result)
            if commit is None:
                git.commit_all(work, f"{feature_id}: work in progress")
            return commit
            """
        ),
    ),
    Mutant(
        "no-comparison",
        "A changed requirement is overwritten without an error, so nobody knows that the agent changed it.",
        caught_by="requirements",
        change=first_of(
            replace("    require_same_requirements(entries, read_checklist(work))\n", ""),
            around(
                """
                checklist.write_checklist(work, checklist.committed_checklist(work))
                return unmutated(work, feature_id, result)
                """
            ),
        ),
    ),
    Mutant(
        "note-after-commit",
        "The note is written after the commit, so it is missing from the green point.",
        caught_by="note",
        change=around(
            """
            if unmutated(work, feature_id, result) is None:
                return None
            git.command(work, "reset", "HEAD~", "--", "PROGRESS.md")
            git.command(work, "commit", "--amend", "--no-edit", "--allow-empty")
            return git.head(work)
            """
        ),
    ),
    Mutant(
        "two-commits",
        "The flag and the note get their own commit, so a crash can separate them from the code.",
        caught_by="one-commit",
        change=around(
            """
            if unmutated(work, feature_id, result) is None:
                return None
            message = git.log(work)[0][1]
            git.command(work, "reset", "HEAD~", "--", "feature_list.json", "PROGRESS.md")
            git.command(work, "commit", "--amend", "--no-edit", "--allow-empty")
            return git.commit_all(work, message)
            """
        ),
    ),
    Mutant(
        "unknown-id-ignored",
        "For an id that is not on the checklist, the function returns None instead of raising an error.",
        caught_by="unknown-id",
        change=around(
            """
            if all(entry["id"] != feature_id for entry in checklist.committed_checklist(work)):
                return None
            return unmutated(work, feature_id, result)
            """
        ),
    ),
    Mutant(
        "toggles-the-flag",
        "The flag is set to its opposite, so a feature that passes twice is open again.",
        caught_by="passes-again",
        change=replace('["passes"] = True', '["passes"] ^= True'),
    ),
]
