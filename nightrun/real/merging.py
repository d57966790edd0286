"""Bringing the user's new commits onto the branch `nightrun`, whatever they have done to their history.

| The user has | The branch |
|---|---|
| added commits | merges them |
| taken the work by a squash or a rebase | moves to their last commit |
| dropped a commit of their own, or amended any | has its other commits made again on their last one |
| dropped a commit of the night's | keeps it. See `dropped_work.py` |

Whenever the branch leaves commits behind, a ref keeps them. `steering/taking.py` merges the other way.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.notes import read_optional
from ..disk.writing import write_atomically
from .commits import AUTHOR, RECORDS, TAKEN, Commit, File, commit_of, contains, net_changes, read_commits
from .paths import BRANCH

_MERGED_FILE = "merged"  # in the run's home. It lists the user's last commit at the start of each run
_MOST_RECORDED = 100
_REPLACED = "refs/nightrun/replaced-"  # the branch as it was, before its commits were made again
_START_ANEW = (
    f"run `git branch -m {BRANCH} NAME`. That keeps the old branch under another name, and the next run "
    "creates a new branch."
)


class Conflict(HarnessError):
    """The user's commits cannot be merged into the branch. Both branches are as they were."""


def take_in(work: Path, home: Path, theirs: str, base: str) -> str:
    """Bring the user's commit `theirs` onto the branch. Return a notice, or "" if nothing changed.

    `base` names the user's branch that the work is for. Raises Conflict.
    """
    notice, tip = "", git.head(work)
    if tip != theirs and (dropped := dropped_commits(work, home, tip, theirs, base)):
        _replay(work, theirs, dropped)
        notice = (
            f"Your branch no longer has {name_commits(dropped)}. So nightrun rebased its own commits on the "
            f"branch {BRANCH} onto your last commit."
        )
    elif tip != theirs and not contains(work, tip, theirs):
        _merge(work, theirs)
        notice = "nightrun will check its earlier work together with your new commits."
    if theirs not in (recorded := recorded_commits(home)):
        write_atomically(home / _MERGED_FILE, "\n".join([*recorded, theirs][-_MOST_RECORDED:]))
    return notice


def recorded_commits(home: Path) -> list[str]:
    """Return the user's last commit at the start of each run."""
    return read_optional(home / _MERGED_FILE).split()


def dropped_commits(repo: Path, home: Path, tip: str, theirs: str, base: str) -> list[Commit]:
    """Return the commits of `tip` that the user has removed or amended, and that must not come back."""
    return _own_dropped(repo, home, tip, theirs, base) + _amended(repo, tip, theirs)


def _amended(repo: Path, tip: str, theirs: str) -> list[Commit]:
    """Return the night's commits that `theirs` has copies of, if the user has amended any of the copies.

    An amended commit keeps its author and its time. Its message may be new.
    """
    by_us = ("--no-merges", "--fixed-strings", f"--author={AUTHOR}")
    if not (versions := read_commits(repo, *by_us, f"{tip}..{theirs}")):
        return []
    taken = taken_up_to(repo, tip, theirs) or theirs
    originals = read_commits(repo, *by_us, tip, f"^{theirs}")
    waiting = set(git.command(repo, "rev-list", tip, f"^{taken}", "--").split())
    replaced, is_changed = set(), False
    for version in versions:
        same_time = [each for each in originals if each.time == version.time]
        matches = [each for each in same_time if each.message == version.message]
        matches += [each for each in same_time if each.work == version.work]
        matches += [each for each in same_time if _starting_points(each) & _starting_points(version)]
        if matches and matches[0].id in waiting:
            replaced.add(matches[0].id)
            is_changed |= matches[0].work != version.work
    return [each for each in originals if each.id in replaced] if is_changed else []


def _starting_points(commit: Commit) -> set[tuple[str, File]]:
    return {(name, old) for name, (old, _) in commit.work.items()}


def _own_dropped(repo: Path, home: Path, tip: str, theirs: str, base: str) -> list[Commit]:
    """Return the user's own commits that `tip` holds, and that neither `theirs` nor `base` still has."""
    still_theirs = ["--not", theirs, *([f"refs/heads/{base}"] if base else [])]
    once_theirs = recorded_commits(home) or _fork_point(repo, base, tip)
    selection = ("--ignore-missing", "--no-merges", *once_theirs, *still_theirs)
    if not once_theirs or not (gone := git.command(repo, "rev-list", *selection, "--").split()):
        return []
    # Commits of ours are gone too if the user has merged a night, and then undone that merge.
    ours = git.command(repo, "rev-list", "--fixed-strings", f"--author={AUTHOR}", *selection, "--").split()
    dropped = set(gone).difference(ours)
    return [commit for commit in read_commits(repo, f"{theirs}..{tip}") if commit.id in dropped]


def name_commits(commits: Sequence[Commit]) -> str:
    """Return words such as `commit 1a2b3c4 ("Add a key") and 2 more`."""
    subject = commits[0].message.partition("\n")[0]
    more = f" and {len(commits) - 1} more" if len(commits) > 1 else ""
    return f'commit {commits[0].id[:7]} ("{subject}"){more}'


def is_taken(repo: Path, tip: str, theirs: str) -> bool:
    """Return whether `theirs` has all the work of `tip`, by a merge, a squash or a rebase."""
    tip = git.command(repo, "rev-parse", tip).strip()
    return not net_changes(read_commits(repo, f"{theirs}..{tip}")) or taken_up_to(repo, tip, theirs) == tip


def keep_taken(repo: Path, tip: str) -> str:
    """Keep a ref to squashed commits, so that the report and `reject` still know each feature's files."""
    git.command(repo, "update-ref", ref := f"{TAKEN}{tip[:7]}", tip)
    return ref


def taken_up_to(repo: Path, tip: str, theirs: str) -> str:
    """Return the newest commit of `tip` whose work `theirs` has through a squash or a rebase, or "".

    Git does not record a squash or a rebase. So the work counts as merged only if every changed file has
    appeared in the user's commits with exactly the same bytes as on the branch. Later edits by the user make
    no difference.
    """
    ours = read_commits(repo, f"{theirs}..{tip}")
    if not ours:
        return ""
    given = {
        (name, new)
        for each in read_commits(repo, f"{tip}..{theirs}")
        for name, (_, new) in each.changes.items()
    }
    taken = ""
    first: dict[str, File] = {}  # each file that has changed since `taken`, as it was before
    changed: set[str] = set()
    missing: set[str] = set()
    for commit in reversed(ours):
        for name, (old, new) in commit.work.items():
            differs = first.setdefault(name, old) != new
            changed.discard(name)
            missing.discard(name)
            if differs:
                changed.add(name)
                if (name, new) not in given:
                    missing.add(name)
        if not missing and (changed or taken):
            taken, first, changed = commit.id, {}, set()
    return taken


def _fork_point(repo: Path, base: str, tip: str) -> list[str]:
    """Ask git's reflog for the user's newest commit in `tip`. Earlier releases did not record it."""
    try:
        return git.command(repo, "merge-base", "--fork-point", f"refs/heads/{base}", tip).split()
    except git.GitError:
        return []


def _merge(work: Path, theirs: str) -> None:
    """Merge `theirs` into the checkout's current commit. Raises Conflict."""
    tip = git.head(work)
    taken = taken_up_to(work, tip, theirs)
    if taken == tip:
        keep_taken(work, tip)
        git.command(work, "reset", "--quiet", "--hard", theirs)
        return
    if taken:  # tell git so, or what the user has since done to that work would conflict with it
        message = f"Note that your branch has the work up to {taken[:7]}\n"
        parents = ("-p", theirs, "-p", taken)
        theirs = git.feed(work, message, "commit-tree", f"{theirs}^{{tree}}", *parents).strip()
    try:
        git.command(work, "merge", "--quiet", "--ff", "--no-edit", "-m", "Take in new commits", theirs)
    except git.GitError:
        if not commit_of(work, "MERGE_HEAD"):
            raise
        if conflicts := _resolve_records(work, "HEAD", theirs):
            git.command(work, "merge", "--abort")
            raise Conflict(
                f"Your new commits conflict with the branch {BRANCH} in {', '.join(conflicts)}. Both "
                "branches are unchanged. Run `nightrun merge`, resolve the conflict, commit, and run again. "
                f"If you need no more work from that branch, you can instead {_START_ANEW}"
            ) from None
        git.command(work, "commit", "--quiet", "--message", "Take in new commits")


def _replay(work: Path, theirs: str, dropped: Sequence[Commit]) -> None:
    """Rebase the branch's own commits onto `theirs`, so that `dropped` is no longer in its history.

    The branch moves only once, at the end. So a kill cannot leave the rebase half done.
    """
    tip, parent = git.head(work), theirs
    taken = taken_up_to(work, tip, theirs)
    selection = ("--reverse", "--topo-order", "--no-merges", tip, f"^{theirs}", f"^{taken or theirs}")
    left_out = {each.id for each in dropped}
    git.command(work, "read-tree", "--reset", "-u", theirs)
    for commit in git.command(work, "rev-list", *selection, "--").split():
        if commit in left_out:
            continue
        try:
            git.command(work, "cherry-pick", "--no-commit", commit)
        except git.GitError:
            if not unmerged_files(work):
                raise
            if conflicts := _resolve_records(work, commit, parent):
                git.command(work, "reset", "--quiet", "--hard", tip)
                raise Conflict(
                    f"Your branch no longer has {name_commits(dropped)}. So nightrun tried to rebase its "
                    f"work onto your last commit, but commit {commit[:7]} conflicts in "
                    f"{', '.join(conflicts)}. Both branches are unchanged. To keep the night's work, run "
                    f"`git rebase --onto {theirs[:12]} {dropped[0].id[:12]}` in {work}, resolve the "
                    f"conflict, and run again. To continue without that work, {_START_ANEW}"
                ) from None
        parent = _commit_again(work, commit, parent)
    git.command(work, "update-ref", f"{TAKEN if taken == tip else _REPLACED}{tip[:7]}", tip)
    git.command(work, "reset", "--quiet", "--hard", parent)


def _commit_again(work: Path, commit: str, parent: str) -> str:
    """Commit the index on top of `parent`, with the author, the dates and the message of `commit`."""
    header, _, message = git.command(work, "cat-file", "commit", commit).partition("\n\n")
    kept = re.findall(r"^(?:author|committer|encoding) .*\n", f"{header}\n", re.MULTILINE)
    text = f"tree {git.command(work, 'write-tree').strip()}\nparent {parent}\n{''.join(kept)}\n{message}"
    return git.feed(work, text, "hash-object", "-t", "commit", "-w", "--stdin").strip()


def unmerged_files(work: Path) -> list[str]:
    rows = git.command(work, "ls-files", "-z", "--unmerged").split("\0")[:-1]
    return sorted({row.partition("\t")[2] for row in rows})


def _resolve_records(work: Path, ours: str, theirs: str) -> list[str]:
    """Resolve conflicts in the harness's own files. If other files conflict, return their names instead."""
    conflicts = unmerged_files(work)
    if others := [name for name in conflicts if name not in RECORDS]:
        return others
    for name in conflicts:  # the list is written again from the user's copy afterwards, so either will do
        side = ours if git.command(work, "ls-tree", ours, name) else theirs
        git.command(work, "checkout", side, "--", name)
    return []
