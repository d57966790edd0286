"""Scratch repositories, which borrow the user's history and share no ref, stash, hook or setting with it.

While a command runs in one of our checkouts, `.git` there leads to a scratch repository. So nothing that the
command does with git reaches the user or the branch. The harness points `.git` back before it runs git
itself.
"""

import json
import os
import shutil
from pathlib import Path

from ..core import git
from ..sandbox.settings import without_login
from .paths import REF, common_folder, remove

_COPIED = ("core.ignorecase", "core.precomposeunicode", "extensions.objectformat", "user.name", "user.email")


class ScratchGit:
    """Creates scratch repositories for one repository of the user's."""

    def __init__(self, repo: Path) -> None:
        self._common = common_folder(repo)
        listed = git.command(repo, "config", "--local", "--list", "-z").split("\0")
        theirs = {name: value for name, _, value in (entry.partition("\n") for entry in listed)}
        settings = {name: theirs[name] for name in _COPIED if name in theirs} | {
            "core.repositoryformatversion": "1" if "extensions.objectformat" in theirs else "0",
            "lfs.storage": str(self._common / theirs.get("lfs.storage", "lfs")),
            # A submodule's address may be relative to this one.
            "remote.origin.url": without_login(theirs.get("remote.origin.url", str(repo))),
            "remote.origin.pushurl": os.devnull,
        }
        self._config = "".join(_setting(name, value) for name, value in settings.items())
        kinds = ("refs/heads", "refs/tags", "refs/remotes")
        refs = git.command(repo, "for-each-ref", "--format=%(objectname) %(refname)", *kinds).split("\n")
        self._refs = "".join(f"{line}\n" for line in refs if line and not line.endswith(f" {REF}"))

    def create(self, folder: Path, commit: str, index: Path | None = None, head: str = REF) -> None:
        """Make `folder` the git folder of a new repository at `commit`. It keeps fetched submodules."""
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
        for path in folder.iterdir():
            if path.name != "modules":
                remove(path)
        for name in ("objects/info", "refs/heads", "info"):
            (folder / name).mkdir(parents=True)
        files = {"HEAD": f"ref: {head}\n", "config": self._config, "packed-refs": self._refs}
        files["objects/info/alternates"] = f"{self._common / 'objects'}\n"
        if commit:
            files[head] = f"{commit}\n"
        for name, text in files.items():
            (folder / name).write_bytes(os.fsencode(text))
        if (self._common / "shallow").exists():
            shutil.copy(self._common / "shallow", folder)
        if index:
            shutil.copy2(index, folder / "index")  # with its time, by which git tells what may have changed

    def object_folders(self) -> list[Path]:
        """Return the folders that hold the history: the repository's own, and those that it borrows from."""
        folders = [self._common / "objects"]
        for folder in folders:
            listing = folder / "info/alternates"
            names = os.fsdecode(listing.read_bytes()).splitlines() if listing.exists() else []
            folders += [path for name in names if (path := (folder / name).resolve()) not in folders]
        return folders


def point_git_at(work: Path, git_folder: Path) -> None:
    """Make `work/.git` lead to `git_folder`, whatever a command has done to `work` or to its `.git`."""
    if work.is_symlink() or not work.is_dir():
        remove(work)
        work.mkdir()
    remove(work / ".git")
    (work / ".git").write_bytes(os.fsencode(f"gitdir: {git_folder}\n"))


def _setting(name: str, value: str) -> str:
    section, *subsection, key = name.split(".")
    heading = " ".join([section, *map(json.dumps, subsection)])
    return f"[{heading}]\n\t{key} = {json.dumps(value, ensure_ascii=False)}\n"
