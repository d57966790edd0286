"""Changes to protected files that the user has accepted, and that their own branch does not have yet."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from ..core import git
from .commits import contains
from .protected_files import ProtectedFiles, is_inside
from .protected_parts import keeps_lines


class AcceptedChanges:
    def __init__(
        self, work: Path, users_commit: str, files: ProtectedFiles, accepted: Mapping[str, str]
    ) -> None:
        """Find the accepted changes that still apply.

        `accepted` maps each file to a commit that contains the version which the user accepted.
        """
        self.commits: dict[str, str] = {}  # those of them that still stand
        self.overtaken: set[str] = set()  # the files that the user has changed since
        self._work = work
        self._users_commit = users_commit
        self._files = files
        for commit in set(accepted.values()):
            with contextlib.suppress(git.GitError):  # the commit may be gone
                if not contains(work, users_commit, commit):
                    since = ("diff", "--name-only", "--no-renames", "-z", f"{commit}...{users_commit}", "--")
                    changed = set(git.command(work, *since).split("\0"))
                    names = {name for name in accepted if accepted[name] == commit}
                    self.commits |= dict.fromkeys(names - changed, commit)
                    self.overtaken |= names & changed

    def content(self, name: str) -> bytes | None:
        """Return a file as the user accepted it, or None if they agreed to delete it."""
        return content_at(self._work, self.commits[name], name)

    def is_made_in(self, name: str, content: bytes | None) -> bool:
        """Return whether this content has the accepted change, and nothing else that is forbidden."""
        if name not in self.commits:
            return False
        files, accepted = self._files, self.content(name)
        if files.is_wholly_protected(name) or accepted is None or content is None:
            return content == accepted
        users = content_at(self._work, self._users_commit, name)
        if name in files.tests:
            # A change that only takes lines out has not been made while they are all there.
            is_undone = keeps_lines(users, content) and not keeps_lines(users, accepted)
            return keeps_lines(accepted, content) and not is_undone
        wanted, now = files.parts(name, accepted), files.parts(name, content)
        return all(now.get(part) == wanted.get(part) for part in files.parts(name, users))

    def is_made_in_checkout(self, name: str) -> bool:
        path = self._work / name
        if name not in self.commits:
            return False
        return self.is_made_in(name, path.read_bytes() if is_inside(path, self._work) else None)

    def not_yet_made(self) -> dict[str, list[str]]:
        """Return the files whose accepted change is not on the branch, grouped by the commit that has it."""
        awaited: dict[str, list[str]] = {}
        for name, commit in sorted(self.commits.items()):
            if not self.is_made_in(name, content_at(self._work, "HEAD", name)):
                awaited.setdefault(commit, []).append(name)
        return awaited


def content_at(work: Path, commit: str, name: str) -> bytes | None:
    """Return a file's bytes in a commit, or None if it is not there."""
    try:
        return os.fsencode(git.show(work, name, commit))
    except git.GitError:
        return None
