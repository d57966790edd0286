"""Scratch repositories, which borrow the user's history and share no ref, stash, hook or setting with it.

While a command runs in one of our checkouts, `.git` there leads to a scratch repository. So nothing that the
command does with git reaches the user or the branch. The harness points `.git` back before it runs git
itself.
"""

import os
import shutil
from pathlib import Path
from urllib.parse import quote

from ..core import git
from ..loop.transcript import name_some
from ..sandbox.settings import without_login
from .commits import SUBMODULE, commit_of
from .git_settings import LFS_STORE, GitSettings, config_text, filtered_files
from .paths import REF, common_folder, remove

_COPIED = ("core.ignorecase", "core.precomposeunicode", "extensions.objectformat", "user.name", "user.email")


class ScratchGit:
    """Creates scratch repositories for one repository of the user's."""

    def __init__(self, repo: Path) -> None:
        self.repo = repo
        self.settings = GitSettings(repo)
        self._common = common_folder(repo)
        self._settings = self._copied_settings() | self.settings.ours
        kinds = ("refs/heads", "refs/tags", "refs/remotes")
        refs = git.command(repo, "for-each-ref", "--format=%(objectname) %(refname)", *kinds).split("\n")
        self._refs = "".join(f"{line}\n" for line in refs if line and not line.endswith(f" {REF}"))
        listed = _submodules_in(repo, "HEAD") if (repo / ".gitmodules").exists() else {}
        self._submodules = {
            name: ScratchGit(repo / name) for name in listed if (repo / name / ".git").exists()
        }
        self._empty_submodules = [
            name
            for name, commit in listed.items()
            if name not in self._submodules or not commit_of(repo / name, commit)
        ]

    def notices(self) -> list[str]:
        """Return what the user should know about how our checkouts differ from theirs."""
        found = []
        if self._empty_submodules:
            found.append(
                f"These submodules are not checked out in {self.repo}, so they are also empty for the agent "
                f"and the checks: {', '.join(self._empty_submodules)}. If the checks need them and init.sh "
                "does not fetch them, run `git submodule update --init --recursive`."
            )
        if any(name.endswith(".promisor") for name in self.settings.theirs):
            found.append(
                f"{self.repo} is a partial clone. The agent can read old versions of files only if "
                "`allow_hosts` names your remote's host, and the remote needs no login."
            )
        if filters := self.settings.encoding_filters:
            tracked = git.command(self.repo, "ls-files", "-z").split("\0")[:-1]
            if files := filtered_files(self.repo, tracked, filters):
                found.append(
                    f"nightrun does not run the git filter {', '.join(sorted(set(files.values())))}. The "
                    "agent and the checks see the following files as git stores them, and cannot change "
                    f"them: {name_some(list(files))}."
                )
        return found + [notice for module in self._submodules.values() for notice in module.notices()]

    def create(
        self, folder: Path, commit: str, index: Path | None = None, head: str = REF, for_harness: bool = False
    ) -> None:
        """Make `folder` the git folder of a new repository at `commit`. It keeps fetched submodules.

        Only a repository that is `for_harness` writes to the user's LFS store. Commands get their own.
        """
        settings = {name: value for name, value in self._settings.items() if for_harness or name != LFS_STORE}
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
        for path in folder.iterdir():
            if path.name != "modules":
                remove(path)
        for name in ("objects/info", "refs/heads", "info"):
            (folder / name).mkdir(parents=True)
        files = {"HEAD": f"ref: {head}\n", "config": config_text(settings), "packed-refs": self._refs}
        files["objects/info/alternates"] = f"{self._common / 'objects'}\n"
        if commit:
            files[head] = f"{commit}\n"
        for name, text in files.items():
            (folder / name).write_bytes(os.fsencode(text))
        for name in ("shallow", "info/attributes"):
            if (self._common / name).exists():
                shutil.copyfile(self._common / name, folder / name)
        if index:
            shutil.copy2(index, folder / "index")  # with its time, by which git tells what may have changed

    def fill_submodules(self, work: Path, commit: str, git_folder: Path, keep_edits: bool = False) -> None:
        """Check out in `work` each submodule of `commit` that the user has, from their copy of it.

        `git_folder` is the harness's own for `work`, and keeps an index for each submodule. With
        `keep_edits`, a submodule that has files is left alone unless `commit` points it elsewhere.
        """
        if not self._submodules:
            return
        for name, wanted in _submodules_in(work, commit, *self._submodules).items():
            module, place = self._submodules.get(name), work.resolve() / name
            own = git_folder / "submodules" / quote(name, safe="")
            if (
                not module
                or place.resolve() != place
                or place.is_file()
                or not commit_of(module.repo, wanted)
            ):
                continue
            place.mkdir(parents=True, exist_ok=True)
            held = (own / REF).read_text().strip() if (own / REF).exists() else wanted
            if keep_edits and held == wanted and any(place.iterdir()):
                continue
            if not own.exists():
                own.parent.mkdir(parents=True, exist_ok=True)
                module.create(own, wanted, for_harness=True)
            module.create(place / ".git", wanted)
            git.command(place, f"--git-dir={own}", "reset", "--quiet", "--hard", wanted)
            git.command(place, f"--git-dir={own}", "clean", "--quiet", "--force", "--force", "-d")
            shutil.copy2(own / "index", place / ".git")
            module.fill_submodules(place, wanted, own, keep_edits)

    def object_folders(self) -> list[Path]:
        """Return the folders that hold the history: the repository's own, and those that it borrows from."""
        folders = [self._common / "objects"]
        for folder in folders:
            listing = folder / "info/alternates"
            names = os.fsdecode(listing.read_bytes()).splitlines() if listing.exists() else []
            folders += [path for name in names if (path := (folder / name).resolve()) not in folders]
        if LFS_STORE in self._settings and (store := Path(self._settings[LFS_STORE], "objects")).is_dir():
            folders.append(store)
        return folders + [each for module in self._submodules.values() for each in module.object_folders()]

    def _copied_settings(self) -> dict[str, str]:
        theirs = self.settings.theirs
        listed = git.command(self.repo, "config", "--local", "--name-only", "--list", "-z").split("\0")
        settings = {name: theirs[name] for name in _COPIED if name in listed}
        settings["core.repositoryformatversion"] = "1" if "extensions.objectformat" in settings else "0"
        # A partial clone fetches old files from these remotes when they are asked for.
        promisors = [name.removesuffix(".promisor") for name in listed if name.endswith(".promisor")]
        for remote in promisors:
            for key in (f"{remote}.promisor", f"{remote}.partialclonefilter"):
                if key in theirs:
                    settings[key] = theirs[key]
        for remote in ("remote.origin", *promisors):  # a submodule's address may be relative to origin's
            settings[f"{remote}.url"] = without_login(theirs.get(f"{remote}.url", str(self.repo)))
            settings[f"{remote}.pushurl"] = os.devnull
        return settings


def point_git_at(work: Path, git_folder: Path) -> None:
    """Make `work/.git` lead to `git_folder`, whatever a command has done to `work` or to its `.git`."""
    if work.is_symlink() or not work.is_dir():
        remove(work)
        work.mkdir()
    remove(work / ".git")
    (work / ".git").write_bytes(os.fsencode(f"gitdir: {git_folder}\n"))


def _submodules_in(repo: Path, commit: str, *names: str) -> dict[str, str]:
    """Return the commit to which each submodule points, among `names` if any are given."""
    if not commit_of(repo, commit):
        return {}
    listed = git.command(repo, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *names)
    rows = (row.partition("\t") for row in listed.split("\0") if row.startswith(SUBMODULE))
    return {name: about.split()[2] for about, _, name in rows}
