"""The branch `nightrun`: whether a night may use it, and merging between it and the user's branch."""

from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.notes import CHECKLIST_FILE, NOTES_FILE
from ..disk.writing import write_atomically
from .commits import RECORDS, TAKEN, Commit, File, commit_of, contains, net_changes, read_commits
from .paths import BRANCH, REF
from .worktree import git_folder_of

_BASE_FILE = "base"  # in the run's home. It names the user's branch that the work is for


class Conflict(HarnessError):
    """The user's commits cannot be merged into the branch. Both branches are as they were."""


def require_usable(repo: Path, home: Path, green_point: str) -> None:
    """Raise HarnessError unless the branch is ours, is free, and is for the branch that the user is on."""
    here, base = git.branch(repo), base_of(home)
    if is_checked_out_elsewhere(home):
        raise HarnessError(
            f"The branch {BRANCH} is checked out elsewhere. Switch away from it, and run again."
        )
    if is_somebody_elses(repo, home, green_point):
        raise HarnessError(
            f"{repo} has a branch called {BRANCH} that nightrun did not make. It was left alone. "
            f"Rename it (`git branch -m {BRANCH} NAME`), and run again."
        )
    if commit_of(repo, REF) and base not in ("", here) and commit_of(repo, f"refs/heads/{base}"):
        if contains(repo, REF, "HEAD"):
            return  # nothing would be merged in
        if not contains(repo, "HEAD", REF) and taken_up_to(repo, REF, "HEAD") != commit_of(repo, REF):
            raise HarnessError(
                f"The branch {BRANCH} holds work for {base}, and you are on {here or 'no branch'}, whose "
                f"commits would be mixed into it. Run `git switch {base}` to go on with that work. To start "
                f"a night here, run `git branch -m {BRANCH} NAME` first."
            )
    write_atomically(home / _BASE_FILE, here)


def base_of(home: Path) -> str:
    """Return the name of the user's branch that the work is for, or "" if it is not known."""
    return (home / _BASE_FILE).read_text("utf-8", "replace") if (home / _BASE_FILE).exists() else ""


def is_checked_out_elsewhere(home: Path) -> bool:
    ours, heads = git_folder_of(home), (home.parent / "HEAD", *home.parent.glob("worktrees/*/HEAD"))
    return any(head.parent != ours and head.read_bytes().strip() == f"ref: {REF}".encode() for head in heads)


def is_somebody_elses(repo: Path, home: Path, green_point: str) -> bool:
    """Return whether a branch of our name holds commits, and none of them is nightrun's."""
    if git_folder_of(home) or commit_of(repo, REF) in ("", green_point):
        return False
    authors = git.command(repo, "log", "--format=%an", f"HEAD..{REF}", "--").splitlines()
    return bool(authors) and "nightrun" not in authors


def create_if_missing(repo: Path, green_point: str) -> str:
    """Start the branch at the user's last commit, unless it exists. Returns what to tell the user, or ""."""
    if commit_of(repo, REF):
        return ""
    notice = ""
    if green_point and commit_of(repo, green_point) and not contains(repo, "HEAD", green_point):
        if is_taken(repo, green_point, "HEAD"):
            keep_taken(repo, green_point)
        else:
            notice = (
                f"The branch {BRANCH} is gone, and starts anew. Its last green point was {green_point[:12]}."
            )
    git.command(repo, "update-ref", REF, "HEAD", "")
    return notice


def merge(work: Path, theirs: str) -> bool:
    """Merge the user's commit `theirs` into the branch. Returns whether it was new. Raises Conflict."""
    if contains(work, "HEAD", theirs):
        return False
    tip = git.head(work)
    taken = taken_up_to(work, tip, theirs)
    if taken == tip:
        keep_taken(work, tip)
        git.command(work, "reset", "--quiet", "--hard", theirs)
        return True
    if taken:  # tell git so, or what the user has since done to that work would conflict with it
        message = f"Note that your branch has the work up to {taken[:7]}\n"
        theirs = git.feed(
            work, message, "commit-tree", f"{theirs}^{{tree}}", "-p", theirs, "-p", taken
        ).strip()
    try:
        git.command(work, "merge", "--quiet", "--ff", "--no-edit", "-m", "Take in new commits", theirs)
    except git.GitError:
        if not commit_of(work, "MERGE_HEAD"):
            raise
        _resolve_conflicts(work, theirs)
    return True


def _resolve_conflicts(work: Path, theirs: str) -> None:
    """Finish a merge in which only the harness's own files conflict. Abort any other, and raise Conflict."""
    conflicts = set(git.command(work, "diff", "--name-only", "-z", "--diff-filter=U").split("\0")) - {""}
    if others := sorted(conflicts - {CHECKLIST_FILE, NOTES_FILE}):
        git.command(work, "merge", "--abort")
        raise Conflict(
            f"Your new commits conflict with the branch {BRANCH} in {', '.join(others)}. Nothing is lost: "
            f"both branches are as they were. Run `git merge {BRANCH}`, resolve the conflict, "
            "commit, and run again."
        ) from None
    # The list is written again from the user's copy afterwards, so either side will do.
    for name in conflicts:
        ours = git.command(work, "ls-tree", "HEAD", name)
        git.command(work, "checkout", "HEAD" if ours else theirs, "--", name)
    git.commit_all(work, "Take in new commits")


def taken_up_to(repo: Path, tip: str, theirs: str) -> str:
    """Return the newest commit of `tip` whose work `theirs` has taken by a squash or a rebase, or "".

    Git does not record those, so this compares files. The whole history of `theirs` counts, so it makes no
    difference what the user did to the work afterwards.
    """
    ours = read_commits(repo, f"{theirs}..{tip}")
    if not ours:
        return ""
    given = {
        (name, new)
        for each in read_commits(repo, f"{tip}..{theirs}")
        for name, (_, new) in each.changes.items()
    }
    taken, rest = "", list[Commit]()
    first: dict[str, File] = {}  # each file that `rest` changes, as it was before
    changed: set[str] = set()
    missing: set[str] = set()
    for commit in reversed(ours):
        rest.insert(0, commit)
        for name, (old, new) in commit.work.items():
            differs = first.setdefault(name, old) != new
            (changed.add if differs else changed.discard)(name)
            (missing.add if differs and (name, new) not in given else missing.discard)(name)
        if (not missing and (changed or taken)) or _taken_with_edits(rest, given):
            taken, rest, first, changed, missing = commit.id, [], {}, set(), set()
    return taken


def is_taken(repo: Path, tip: str, theirs: str) -> bool:
    """Return whether `theirs` has all the work of `tip`, by a merge of any kind."""
    tip = git.command(repo, "rev-parse", tip).strip()
    return not net_changes(read_commits(repo, f"{theirs}..{tip}")) or taken_up_to(repo, tip, theirs) == tip


def keep_taken(repo: Path, tip: str) -> None:
    """Keep a ref to squashed commits, so that the report and `reject` still know each feature's files."""
    git.command(repo, "update-ref", f"{TAKEN}{tip[:7]}", tip)


def _taken_with_edits(commits: list[Commit], given: set[tuple[str, File]]) -> bool:
    """Return whether the user has the newest commit's list or notes, and changed a file of every commit."""
    records = commits[0].changes
    if NOTES_FILE not in records or not any((n, records[n][1]) in given for n in RECORDS if n in records):
        return False
    touched, net = {name for name, _ in given}, net_changes(commits)
    lasting = (net.keys() & commit.work.keys() for commit in commits)
    return all(names & touched for names in lasting if names)
