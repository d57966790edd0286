"""The folder in which the agent works. The result of a step is a commit of the files in this folder."""

import contextlib
import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.events import InterventionEvent
from ..disk.notes import AGENTS_FILE, FACTS_FILE, NOTES_FILE
from ..loop.run import Run
from ..tools.keys import WITHHELD
from . import unconfirmed, worktree
from .commits import CANDIDATE_REF, SUBMODULE, File, ignored_among
from .confinement import CheckoutConfig
from .git_settings import attribute_files, filtered_files
from .paths import owner_of, remove
from .scratch_git import point_git_at

_READ_INTO_CONTEXT = (AGENTS_FILE, FACTS_FILE, NOTES_FILE)


@dataclass(frozen=True)
class Changes:
    """How the folder differs from the branch's last commit."""

    head: str = ""  # that commit
    tracked: tuple[str, ...] = ()
    unstaged: tuple[str, ...] = ()  # those that also differ from the index
    new: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.tracked, *self.new)


class AgentCheckout:
    def __init__(self, work: Path, git_folder: Path, config: CheckoutConfig) -> None:
        """Open `work`, a worktree of the branch. `git_folder` is git's own folder for that worktree."""
        self.work = work.resolve()
        self.keys = config.keys
        # It may lie beside the work only in a folder of ours.
        self.scratch_folder = self.work.with_name("git") if owner_of(self.work) else git_folder / "lent"
        self.changes = Changes()  # as the last scan found them
        self._git_folder = git_folder
        self._config = config
        self._settings = config.scratch_git.settings
        self._unstorable: dict[str, str] = {}  # changed files that no commit may hold, each with the reason
        if (git_folder / git.OVERRIDES).exists():  # if not, `mark_clean` writes them once that is safe
            self._settings.write_overrides(git_folder)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep `git worktree prune` from forgetting the worktree in this block, even while it is hidden."""
        (self._git_folder / "locked").write_text(
            "nightrun is using this worktree. To remove it after the run, use `nightrun clean`."
        )
        try:
            yield
        finally:
            (self._git_folder / "locked").unlink(missing_ok=True)

    # Which repository `.git` leads to.

    def use_scratch_git(self) -> None:
        """Point `.git` at the scratch repository. Call this before a command runs here."""
        point_git_at(self.work, self.scratch_folder)

    def use_real_git(self) -> None:
        """Point `.git` back at the user's repository. Call this before the harness runs git here."""
        worktree.attach(self.work, self._git_folder)

    # Looking at the files.

    def scan_changes(self) -> None:
        """Update `changes` after a command has run, and turn them into plain files that a commit can hold."""
        self.use_real_git()
        self.read_changes()
        while [name for name in self.changes.paths if self._make_plain(self.work / name)]:
            self.read_changes()
        self._remove_links_into_context()
        self._unstorable = self._over_ignored_files() | self._filtered(self._settings.encoding_filters)

    def read_changes(self) -> None:
        """Update `changes` from `git status`, and touch no file."""
        self.changes = self._status()

    def content(self, name: str) -> bytes | None:
        """Return the bytes of a plain file, or None if there is none under that name."""
        return (self.work / name).read_bytes() if self.is_file(name) else None

    def is_file(self, name: str) -> bool:
        path = self.work / name
        return _has_no_link_above(path) and not path.is_symlink() and path.is_file()

    def is_link(self, name: str) -> bool:
        return _has_no_link_above(self.work / name) and (self.work / name).is_symlink()

    def fingerprint(self) -> str:
        """Return a digest of the last commit and the changed files."""
        digest = hashlib.sha256(self.changes.head.encode())
        for name in sorted(set(self.changes.paths)):
            digest.update(os.fsencode(name) + b"\0")
            if self.is_file(name):
                with (self.work / name).open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def mentions_own_path(self) -> bool:
        """Return whether a changed file holds the path of this folder."""
        path = os.fsencode(f"{self.work.parent.name}/{self.work.name}")
        return any(path in (self.content(name) or b"") for name in self.changes.paths)

    def left_out_of_index(self) -> dict[str, str]:
        """Return the paths that are in the folder but not in git's index, each with the reason."""

        def listed(*options: str) -> list[str]:
            return git.command(self.work, "ls-files", "-z", *options).split("\0")[:-1]

        others = ("--others", "--exclude-standard", "--directory")
        modules = [row.partition("\t")[2] for row in listed("--stage") if row.startswith(SUBMODULE)]
        return (
            {name: "edits inside a submodule" for name in modules if any((self.work / name).glob("*"))}
            | dict.fromkeys(listed(*others), "a folder with no file to commit")
            | dict.fromkeys(listed(*others, "--ignored"), "git ignores it")
        )

    def why_not_storable(self, name: str) -> str:
        """Return why a changed file may never be committed, even as discarded work, or ""."""
        if name in self._unstorable:
            return self._unstorable[name]
        limit = self._config.max_file_mb
        if self.is_file(name) and (size := (self.work / name).stat().st_size) > limit * 1e6:
            return (
                f"its size is {size / 1e6:,.0f} MB, and the limit for a committed file is {limit:g} MB "
                "(`max_file_mb`). Add it to .gitignore, or delete it"
            )
        return self._objection_to_secrets(name) if self.keys.values else ""

    def _filtered(self, filters: Collection[str]) -> dict[str, str]:
        """Return the changes that the user's git would have passed through one of `filters`, with the reason.

        We run no filter, so a file that should be encrypted would be committed as plain text.
        """
        found = {
            name: f"it needs the git filter {kind}, and nightrun does not run git filters"
            for name, kind in filtered_files(self.work, self.changes.paths, filters).items()
        }
        if self._settings.filters:
            attributes = attribute_files(self.changes.paths)
            found |= dict.fromkeys(attributes, "it decides which files go through the user's git filters")
        return found

    def require_no_filtered_changes(self) -> None:
        """Raise HarnessError if a person has edited a file here that their own git would filter."""
        for name, why in self._filtered(self._settings.filters).items():
            raise HarnessError(
                f"{self.work / name} has changed, and cannot be committed there: {why}. Undo the change in "
                "that folder, make it in your own checkout, and run again."
            )

    # Committing.

    def commit(self, message: str, records: Mapping[str, bytes] | None = None) -> str:
        """Make a commit, on no branch, of the changes and of the harness's own files in `records`."""
        self._write(records or {})
        self._stage([*self.changes.paths, *(records or ())])
        return self._commit_index(message)

    def commit_files(self, message: str, files: Mapping[str, File]) -> str:
        """Make a commit, on no branch, that changes only these files. The folder stays as it is."""
        nothing = "0" * len(self.changes.head)
        rows = [f"{file.mode} {file.blob or nothing}\t{name}" for name, file in files.items()]
        try:
            git.feed(self.work, "\0".join(sorted(rows)), "update-index", "-z", "--index-info")
            return self._commit_index(message)
        finally:
            self._unstage()

    @contextlib.contextmanager
    def candidate_commit(self, message: str, records: Mapping[str, bytes]) -> Iterator[str]:
        """Yield a commit like `commit`, for the checks to try.

        Afterwards the folder is as the agent left it.
        """
        before = {name: self.content(name) for name in records}
        try:
            yield self.commit(message, records)
        finally:
            shutil.copy2(self._git_folder / "index", self._git_folder / "index-proposed")
            self._unstage()
            self._write(before)

    def accept_candidate(self, commit: str, records: Mapping[str, bytes]) -> None:
        """Put the last candidate commit on the branch."""
        self._write(records)
        (self._git_folder / "index-proposed").replace(self._git_folder / "index")
        self.advance_branch(commit)

    def advance_branch(self, commit: str) -> None:
        """Add `commit` to the unconfirmed work. The folder and the index must already match it."""
        unconfirmed.add(self.work, commit)
        self.mark_clean(commit)

    def mark_clean(self, commit: str) -> None:
        """Record that the folder equals `commit`, and reset the scratch repository to that commit."""
        self.changes = Changes(head=commit)
        if not (self._git_folder / git.OVERRIDES).exists():  # an earlier release used the user's settings
            self._settings.write_overrides(self._git_folder)
            remove(self._git_folder / "index")
            git.command(self.work, "read-tree", "--reset", "-u", commit)
        self._config.scratch_git.fill_submodules(self.work, commit, self._git_folder, keep_edits=True)
        shutil.copy2(self._git_folder / "index", self._git_folder / "index-clean")
        self._config.scratch_git.create(self.scratch_folder, commit, self._git_folder / "index")

    # Undoing.

    def restore(self, names: Iterable[str]) -> None:
        """Restore these files to their state in the last commit. A new file is deleted."""
        if not (names := list(names)):
            return
        for name in names:
            if _has_no_link_above(self.work / name):
                remove(self.work / name)
        if old := set(names).difference(self.changes.new):
            git.feed(self.work, "\0".join(old), "checkout-index", "--force", "--quiet", "-z", "--stdin")
        self.read_changes()

    def discard_changes(self, run: Run, reason: str) -> str:
        """Go back to the branch's last commit. Returns the commit that keeps the changes, or "" if none."""
        run.until_window_ends.close()  # or a process could write here afterwards
        self.use_real_git()
        git.command(self.work, "read-tree", "--reset", "HEAD")  # a kill may have left a claim in the index
        self.scan_changes()
        self.restore(name for name in self.changes.paths if self.why_not_storable(name))
        kept = ""
        if self.changes.paths:
            step = run.state.steps
            kept = self.commit(f"discarded-step-{step}")
            git.command(self.work, "update-ref", f"refs/nightrun/discarded-step-{step}-{kept[:7]}", kept)
            run.log.add(
                InterventionEvent(
                    kind="intervention", step=step, action="roll back", reason=reason, kept=kept
                )
            )
        git.command(self.work, "reset", "--quiet", "--hard", self.changes.head)
        git.command(self.work, "clean", "--quiet", "--force", "--force", "-d")
        with contextlib.suppress(git.GitError):  # it needs a lock that the user's `git gc` may hold
            git.command(self.work, "update-ref", "-d", CANDIDATE_REF)
        self.mark_clean(self.changes.head)
        return kept

    @contextlib.contextmanager
    def temporary_changes(self) -> Iterator[None]:
        """Undo what commands change inside this block, except in ignored files.

        Those changes are not the agent's work.
        """
        self._stage(self.changes.paths)
        self.use_scratch_git()
        yield
        self.use_real_git()
        if names := self._status().unstaged:
            git.feed(self.work, "\0".join(names), "checkout-index", "--force", "-z", "--stdin")
        git.command(self.work, "clean", "--quiet", "--force", "--force", "-d")
        self._unstage()
        self._remove_links_into_context()

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Rename the folder inside this block, so that even checks with no sandbox cannot find it."""
        away = self.work.rename(self.work.with_name(worktree.HIDDEN))
        try:
            yield
        finally:
            remove(self.work)
            away.rename(self.work)

    def _status(self) -> Changes:
        options = ("--porcelain=v2", "--branch", "-z", "--no-renames", "--no-ahead-behind")
        listed = ("--untracked-files=all", "--ignore-submodules")
        lines = git.command(self.work, "status", *options, *listed).split("\0")
        rows = [line.split(" ", 8 if line[0] == "1" else 10) for line in lines if line[:2] in ("1 ", "u ")]
        rows = [row for row in rows if not self._is_really_unchanged(row)]
        return Changes(
            head=next(line.split()[-1] for line in lines if line.startswith("# branch.oid")),
            tracked=tuple(row[-1] for row in rows),
            unstaged=tuple(row[-1] for row in rows if row[1][1] != "."),
            new=tuple(line[2:] for line in lines if line.startswith("? ")),
        )

    def _is_really_unchanged(self, row: list[str]) -> bool:
        """Return whether a file in `git status` still has exactly the committed bytes.

        Git lists a file as changed if it was committed with line ends that its attributes forbid.
        """
        status, committed_mode, mode, blob, name = row[1], row[3], row[5], row[6], row[-1]
        if status != ".M" or committed_mode != mode or not self.is_file(name):
            return False
        path, kind = self.work / name, "sha1" if len(blob) == 40 else "sha256"
        with contextlib.suppress(OSError), path.open("rb") as file:
            start = hashlib.new(kind, b"blob %d\0" % path.stat().st_size)
            return hashlib.file_digest(file, lambda: start).hexdigest() == blob
        return False

    def _make_plain(self, path: Path) -> bool:
        """Make a file readable, and delete a pipe or a nested `.git`. Returns whether it deleted one."""
        if not _has_no_link_above(path) or path.is_symlink() or not path.exists():
            return False
        if not os.access(path, os.R_OK):
            path.chmod(path.stat().st_mode | stat.S_IRUSR)
        if path.is_file():
            return False
        unwanted = path / ".git" if path.is_dir() else path  # git commits a nested repository as a pointer
        if not os.path.lexists(unwanted):
            return False
        remove(unwanted)
        return True

    def _remove_links_into_context(self) -> None:
        """Delete ignored links that would make the harness read a file from outside into the context.

        The harness is not sandboxed, so it could follow a link to a file that the sandbox hides.
        `ChangeFilter` handles the links that git does not ignore.
        """
        for name in _READ_INTO_CONTEXT:
            target = Path(os.path.realpath(self.work / name))
            if not target.is_relative_to(self.work):
                for link in filter(self.is_link, ignored_among(self.work, ["."])):
                    if target.is_relative_to(os.path.realpath(self.work / link)):
                        remove(self.work / link)

    def _over_ignored_files(self) -> dict[str, str]:
        """Return the new files that would overwrite the user's ignored files in a merge, with the reason."""
        repo = self._config.scratch_git.repo
        if not (theirs := [f"./{name}" for name in self.changes.new if os.path.lexists(repo / name)]):
            return {}
        try:
            ignored = git.feed(repo, "\0".join(theirs), "check-ignore", "-z", "--stdin").split("\0")[:-1]
        except git.GitError:  # none of them is ignored
            return {}
        why = (
            "the user's checkout has a git-ignored file with this name, and a merge would overwrite it. "
            "Keep the file ignored"
        )
        return {name.removeprefix("./"): why for name in ignored}

    def _objection_to_secrets(self, name: str) -> str:
        """Return an objection if the change adds a secret, or replaces one with the placeholder. Else ""."""
        secrets, placeholder = [os.fsencode(value) for value in self.keys.values], WITHHELD.encode()
        after = (
            os.fsencode(os.readlink(self.work / name)) if self.is_link(name) else self.content(name) or b""
        )
        if not any(each in after or each in os.fsencode(name) for each in (*secrets, placeholder)):
            return ""
        if name in self.changes.new:
            before, after = b"", after + os.fsencode(name)
        else:
            before = os.fsencode(git.show(self.work, name))
        if any(after.count(secret) > before.count(secret) for secret in secrets):
            return "the change added the value of a secret variable, which may not be committed"
        lost_a_secret = any(after.count(secret) < before.count(secret) for secret in secrets)
        if lost_a_secret and after.count(placeholder) > before.count(placeholder):
            return (
                f"{WITHHELD} is a placeholder that hides a secret, and it may not replace the real value. "
                "Leave that part of the file unchanged"
            )
        return ""

    def _write(self, files: Mapping[str, bytes | None]) -> None:
        for name, content in files.items():
            remove(self.work / name)  # it may be a link, of either kind, to a file of the user's
            if content is not None:
                (self.work / name).write_bytes(content)

    def _stage(self, names: Iterable[str]) -> None:
        exists = {name: self.is_file(name) or self.is_link(name) for name in names}
        if gone := [name for name in exists if not exists[name]]:
            git.feed(self.work, "\0".join(gone), "update-index", "--force-remove", "-z", "--stdin")
        if present := [name for name in exists if exists[name]]:
            git.feed(self.work, "\0".join(present), "update-index", "--add", "--replace", "-z", "--stdin")

    def _unstage(self) -> None:
        folder = self._git_folder
        os.replace(shutil.copy2(folder / "index-clean", folder / "index-next"), folder / "index")

    def _commit_index(self, message: str) -> str:
        tree = git.command(self.work, "write-tree").strip()
        commit = git.feed(self.work, f"{message}\n", "commit-tree", tree, "-p", self.changes.head).strip()
        git.command(self.work, "update-ref", CANDIDATE_REF, commit)  # or the user's `git gc` could delete it
        return commit


def _has_no_link_above(path: Path) -> bool:
    return os.path.realpath(path.parent) == str(path.parent)
