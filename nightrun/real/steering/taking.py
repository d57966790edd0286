"""Merging the branch `nightrun` into the user's branch, unless that would cost them something.

A plain `git merge` can do harm in three ways. It replaces a file that git ignores without asking, and
`--no-overwrite-ignore` prevents that only in a fast-forward. It brings back any commit that the user has
dropped since the branch took it in. And it runs hooks, which the agent may have written, with no sandbox.
It also merges the feature list line by line, which `merged_list.py` does better.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.notes import CHECKLIST_FILE
from ...loop.transcript import name_some
from ..branch import base_of
from ..commits import ABSENT, SUBMODULE, commit_of, contains, newest_work, read_commits, taken_out_by
from ..dropped_work import first_warning
from ..git_settings import GitSettings, attribute_files, filtered_files
from ..merging import dropped_commits, name_commits, unmerged_files
from ..paths import BRANCH, REF
from .merged_list import MergedList, merge_list

_MESSAGE = f"Merge branch '{BRANCH}'"


def take_work(repo: Path, home: Path, squash: bool = False) -> str:
    """Run the user's own `git merge`, and return its output. Raises HarnessError if it is unsafe or fails."""
    if not (tip := commit_of(repo, REF)):
        raise HarnessError(f"{repo} has no branch {BRANCH}, so there is nothing to merge.")
    if commit_of(repo, "MERGE_HEAD") or unmerged_files(repo):
        raise HarnessError(f"{repo} is in the middle of a merge. Finish it, or run `git merge --abort`.")
    if contains(repo, "HEAD", tip):
        return f"You already have every commit of the branch {BRANCH}."
    if why := why_outdated(repo, home):
        raise HarnessError(
            f"{why} Nothing was merged. Run `nightrun run` first, which removes that work from the branch."
        )
    bases, differing = _merge_bases(repo, tip), _changes(repo, "HEAD", tip)
    changed_by_night = {name for base in bases for name in _changes(repo, base, tip)}
    settings = GitSettings(repo)
    written = {name: mode for name, mode in differing.items() if name in changed_by_night}
    if names := files_in_the_way(repo, written) or _unlike_their_commit(repo, written, settings.filters):
        raise HarnessError(
            "Merging would overwrite your own files, whose content is not saved in git: "
            f"{name_some(names)}. Nothing was merged. Move those files, or reject the feature that changed "
            "them. Then merge again."
        )
    if settings.filters and (names := attribute_files(written)):
        raise HarnessError(
            f"The branch {BRANCH} changes {name_some(names)}, which could make the merge run one of your git "
            "filters. Nothing was merged. If you want that change, commit it on your own branch first."
        )
    merged_list = merge_list(repo, bases[0], tip, differing.keys() & _changes(repo, bases[0], "HEAD").keys())
    if warning := first_warning(repo, home):
        raise HarnessError(f"{warning} Nothing was merged. If you want that work back, merge again.")
    output = _merge(repo, tip, settings, squash, merged_list, written)
    if merged_list and merged_list.unchecked:
        output += f"{_unchecked_notice(merged_list)}\n"
    hook = git.as_user(repo, "rev-parse", "--git-path", "hooks/post-merge").rstrip("\n")
    if (repo / hook).exists():
        output += f"The hook {hook} was not run, because it could run code that the agent wrote.\n"
    return output.replace(" (no commit created; -m option ignored)", "")


def _merge(
    repo: Path,
    tip: str,
    settings: GitSettings,
    squash: bool,
    merged_list: MergedList | None,
    written: Collection[str],
) -> str:
    """Run `git merge`, with `merged_list` in place of git's own version of the list. Returns the output."""
    # If git followed a folder that the user has renamed, it would write to paths that were not looked at.
    overrides = settings.for_users_merge() | {"merge.directoryRenames": "false"}
    options = [word for name, value in overrides.items() for word in ("-c", f"{name}={value}")]
    command = (*options, "merge", "--no-overwrite-ignore", "--no-autostash")
    how = ("--squash",) if squash else ("--no-edit", "-m", _MESSAGE)
    try:
        output = git.as_user(repo, *command, *how, *(["--no-commit"] if merged_list else []), tip)
    except git.GitError:
        if not unmerged_files(repo):
            _explain_uncommitted(repo, written)
            raise
        output = ""
    if merged_list:
        blob = git.feed(repo, os.fsdecode(merged_list.text), "hash-object", "-w", "--stdin").strip()
        git.command(repo, "update-index", "--add", "--cacheinfo", f"100644,{blob},{CHECKLIST_FILE}")
        git.as_user(repo, *options, "checkout-index", "--force", "--index", "--", CHECKLIST_FILE)
    if conflicts := unmerged_files(repo):
        notice = f" {_unchecked_notice(merged_list)}" if merged_list and merged_list.unchecked else ""
        raise HarnessError(
            f"The merge has conflicts in {', '.join(conflicts)}. Resolve them and commit, "
            f"or undo the merge with `git reset --merge`.{notice}"
        )
    if not merged_list:
        return output
    output = git.command(repo, "diff", "--cached", "--stat", "--summary")
    if squash:
        return f"{output}The work is staged, and ready for you to commit.\n"
    git.as_user(repo, *options, "commit", "--quiet", "--message", _MESSAGE)
    return f"Merged the branch {BRANCH}.\n{output}"


def _unchecked_notice(merged_list: MergedList) -> str:
    return (
        f"After nightrun confirmed {name_some(merged_list.unchecked)}, you changed the check, or a test "
        "that the check may run. So the merged list has `passes: false` for each such feature. To run the "
        "changed check, run `nightrun run`, and then merge again."
    )


def _explain_uncommitted(repo: Path, written: Collection[str]) -> None:
    """Raise HarnessError if the user has uncommitted changes of the kind over which git refuses to merge."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no")
    rows = git.command(repo, "--no-optional-locks", "status", *options).split("\0")[:-1]
    names = [row[3:] for row in rows if row[3:] in written] or [row[3:] for row in rows if row[0] != " "]
    if names:
        raise HarnessError(
            f"Git cannot merge while you have uncommitted changes to {name_some(names)}. Nothing was merged. "
            "Commit or stash them, and merge again."
        ) from None


def why_outdated(repo: Path, home: Path) -> str:
    """Return a sentence if a merge would bring back something that the user has removed, or ""."""
    if dropped := dropped_commits(repo, home, REF, "HEAD", base_of(home)):
        return f"Your branch no longer has {name_commits(dropped)}, which a merge would bring back."
    return why_cut_short(repo)


def why_cut_short(repo: Path) -> str:
    """Return a sentence if a rejection was killed before it could move the branch, or else ""."""
    if commit_of(repo, REF) and any(
        taken_out_by(each.message) for each in read_commits(repo, f"{REF}..{newest_work(repo)}")
    ):
        return f"`nightrun reject` was interrupted, and the branch {BRANCH} still contains the rejected work."
    return ""


def _merge_bases(repo: Path, tip: str) -> list[str]:
    try:
        return git.command(repo, "merge-base", "--all", "HEAD", tip).split()
    except git.GitError:
        raise HarnessError(f"Your branch and the branch {BRANCH} have no commit in common.") from None


def files_in_the_way(repo: Path, written: Mapping[str, str]) -> list[str]:
    """Return the user's ignored and untracked files that writing these paths would replace or delete."""
    found: set[Path] = set()
    for name, mode in written.items():
        # A file or a link may stand where the merge needs a folder.
        places = (repo / each for each in reversed([Path(name), *Path(name).parents[:-1]]))
        if blocking := next((path for path in places if path.is_symlink() or not path.is_dir()), None):
            found.add(blocking)
        elif mode not in (SUBMODULE, ABSENT.mode):  # a file takes the place of a whole folder
            found.update(path for path in (repo / name).rglob("*") if path.is_symlink() or not path.is_dir())
    tracked = set(git.command(repo, "ls-files", "-z").split("\0"))  # git itself guards changes to these
    return sorted({str(path.relative_to(repo)) for path in found if os.path.lexists(path)} - tracked)


def _unlike_their_commit(repo: Path, names: Collection[str], filters: Collection[str]) -> list[str]:
    """Return the files with content that a git filter kept out of git, such as a notebook's outputs."""
    return [
        name
        for name in filtered_files(repo, names, filters)
        if (repo / name).is_file() and (repo / name).read_bytes() != os.fsencode(git.show(repo, name, ""))
    ]


def _changes(repo: Path, old: str, new: str) -> dict[str, str]:
    """Return the paths that differ between two commits, each with its mode in `new`."""
    words = git.command(repo, "diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")[:-1]
    return {name: about.split()[1] for about, name in zip(words[::2], words[1::2], strict=True)}
