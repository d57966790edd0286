"""Repositories that borrow the user's history, and share no ref, stash, hook or setting with it.

Commands see one of these behind their folder's `.git`, so nothing that they do with git reaches the user,
or the harness: it points `.git` back at a folder of its own before it runs git there.
"""

import json
import os
import shutil
from pathlib import Path

from ...core import git
from .home import BRANCH, common_folder, remove

REF = f"refs/heads/{BRANCH}"
_CARRIED = ("core.ignorecase", "core.precomposeunicode", "extensions.objectformat", "user.name", "user.email")


class History:
    def __init__(self, repo: Path) -> None:
        self.common = common_folder(repo)
        listed = git.command(repo, "config", "--local", "--list", "-z").split("\0")
        theirs = {name: value for name, _, value in (entry.partition("\n") for entry in listed)}
        settings = {name: theirs[name] for name in _CARRIED if name in theirs} | {
            "core.repositoryformatversion": str(int("extensions.objectformat" in theirs)),
            "lfs.storage": str(self.common / theirs.get("lfs.storage", "lfs")),
            "remote.origin.url": theirs.get("remote.origin.url", str(repo)),  # for a submodule's relative URL
            "remote.origin.pushurl": os.devnull,
        }
        self._config = "".join(_setting(name, value) for name, value in settings.items())
        kinds = ("refs/heads", "refs/tags", "refs/remotes")
        refs = git.command(repo, "for-each-ref", "--format=%(objectname) %(refname)", *kinds).split("\n")
        self._refs = "".join(f"{line}\n" for line in refs if line and not line.endswith(f" {REF}"))

    def lend(self, folder: Path, commit: str, index: Path | None = None, head: str = REF) -> None:
        """Make `folder` the git folder of a new repository at `commit`. Only fetched submodules stay."""
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
        for path in folder.iterdir():
            if path.name != "modules":
                remove(path)
        for name in ("objects/info", "refs/heads", "info"):
            (folder / name).mkdir(parents=True)
        files = {"HEAD": f"ref: {head}\n", "config": self._config, "packed-refs": self._refs}
        files["objects/info/alternates"] = f"{self.common / 'objects'}\n"
        for name, text in (files | ({head: f"{commit}\n"} if commit else {})).items():
            (folder / name).write_bytes(os.fsencode(text))
        if (self.common / "shallow").exists():
            shutil.copy(self.common / "shallow", folder)
        if index:
            shutil.copy2(index, folder / "index")  # with its time, by which git tells what may have changed

    def object_folders(self) -> list[Path]:
        """The repository's own, and those from which it borrows in turn."""
        folders = [self.common / "objects"]
        for folder in folders:
            listing = folder / "info/alternates"
            names = os.fsdecode(listing.read_bytes()).splitlines() if listing.exists() else []
            folders += [path for name in names if (path := (folder / name).resolve()) not in folders]
        return folders


def point(work: Path, folder: Path) -> None:
    """Make `folder` the git folder of `work`, whatever a command has done to either name."""
    if work.is_symlink() or not work.is_dir():
        remove(work)
        work.mkdir()
    remove(work / ".git")
    (work / ".git").write_bytes(os.fsencode(f"gitdir: {folder}\n"))


def _setting(name: str, value: str) -> str:
    section, *subsection, key = name.split(".")
    heading = " ".join([section, *map(json.dumps, subsection)])
    return f"[{heading}]\n\t{key} = {json.dumps(value, ensure_ascii=False)}\n"
