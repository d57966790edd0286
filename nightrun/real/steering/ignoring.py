"""Finding the user's files that git would stop ignoring, because of a commit's change to a `.gitignore`."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...core import git
from ..commits import Commit

_RULES = ".gitignore"


def no_longer_ignored(repo: Path, commit: Commit) -> list[str]:
    """Return the ignored files and folders in the user's checkout that this commit stops ignoring."""
    if all(os.path.basename(name) != _RULES for name in commit.changes):
        return []
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = git.command(repo, "ls-files", *options).split("\0")[:-1]
    return sorted(_ignored_at(repo, f"{commit.id}^", names) - _ignored_at(repo, commit.id, names))


def _ignored_at(repo: Path, commit: str, names: Sequence[str]) -> set[str]:
    """Return those of the names that git would ignore in a checkout of `commit`."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            for row in git.command(repo, "ls-tree", "-r", "-z", commit).split("\0")[:-1]:
                name = row.partition("\t")[2]
                if row.startswith("100") and os.path.basename(name) == _RULES:  # git follows no link to one
                    path = Path(folder, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(os.fsencode(git.show(repo, name, commit)))
            given = "".join(f"./{name}\0" for name in names)  # a name may begin with a colon
            found = git.feed(
                repo, given, f"--work-tree={folder}", "check-ignore", "--no-index", "-z", "--stdin"
            )
        except git.GitError:  # that is also how it says that none is ignored
            return set()
    return {name.removeprefix("./") for name in found.split("\0")[:-1]}
