"""The git settings of our checkouts, where they must differ from the user's.

Our checkouts hold each file exactly as it is committed, whatever suits the user's own disk and editor.

The user's filters and drivers are also switched off. The harness runs git outside the sandbox, in a folder
that the agent has written, so a filter such as `python -m strip` would run the agent's code with the user's
rights. A filter that decrypts would show the agent, and so the provider, what the user had encrypted. Git LFS
is the one exception. It runs nothing from the folder, and here it downloads nothing.
"""

import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ..core import git
from ..disk.writing import write_atomically
from .paths import common_folder

LFS_STORE = "lfs.storage"

_AS_COMMITTED = {"core.autocrlf": "false", "core.eol": "lf", "core.filemode": "true", "core.symlinks": "true"}
_FILTER_COMMANDS = ("clean", "smudge", "process")
_RUNS_LFS = re.compile(r"""["']?(/[^"']*/)?git[- ]lfs["']? """)


class GitSettings:
    def __init__(self, repo: Path) -> None:
        """Read the settings that apply to the user's checkout. Raises GitError if git is too old."""
        git.version(repo)
        listed = git.command(repo, "config", "--list", "-z").split("\0")[:-1]
        self.theirs = {name: value for name, _, value in (entry.partition("\n") for entry in listed)}
        self.ours = dict(_AS_COMMITTED)
        if sys.platform == "linux":  # the user's checkout may be on a Windows drive
            self.ours["core.ignorecase"] = "false"
        self.filters: set[str] = set()  # those that are switched off
        self.encoding_filters: set[str] = set()  # those of them that store a file in another form
        for name in self._names_in("filter"):
            self._replace_filter(name, repo)
        for name in self._names_in("merge"):
            if self.theirs.get(f"merge.{name}.driver", "true") != "true":  # `true` only keeps our side
                self.ours[f"merge.{name}.driver"] = "git merge-file --quiet %A %O %B"
        for name in self._names_in("diff"):
            if f"diff.{name}.textconv" in self.theirs:
                self.ours |= {f"diff.{name}.textconv": "cat", f"diff.{name}.cachetextconv": "false"}

    def write_overrides(self, git_folder: Path) -> None:
        """Make the harness's git use our settings in a worktree of the user's repository."""
        write_atomically(git_folder / git.OVERRIDES, config_text(self.ours))

    def for_users_merge(self) -> dict[str, str]:
        """Return the settings that keep a merge into the user's checkout from running what it brings in.

        Filters that encode stay on, since git needs them to read the user's own files.
        """
        off = ("lfs.", *(f"filter.{name}." for name in self.filters - self.encoding_filters))
        kept = {name: value for name, value in self.ours.items() if name.startswith(off)}
        return kept | {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}

    def _names_in(self, section: str) -> set[str]:
        prefix = f"{section}."
        keys = (key.removeprefix(prefix) for key in self.theirs if key.startswith(prefix))
        return {key.rpartition(".")[0] for key in keys} - {""}

    def _replace_filter(self, name: str, repo: Path) -> None:
        keys = [f"filter.{name}.{kind}" for kind in _FILTER_COMMANDS]
        commands = {key: self.theirs[key] for key in keys if self.theirs.get(key)}
        if name == "lfs" and commands and all(map(_RUNS_LFS.match, commands.values())):
            self.ours |= commands | {
                LFS_STORE: str(common_folder(repo) / self.theirs.get(LFS_STORE, "lfs")),
                "lfs.url": f"file://{os.devnull}",  # or the agent could name a host in .lfsconfig
                "lfs.skipdownloaderrors": "true",
            }
        elif commands:
            self.ours |= dict.fromkeys(keys, "") | {f"filter.{name}.required": "false"}
            self.filters.add(name)
            if any(value != "cat" for key, value in commands.items() if not key.endswith(".clean")):
                self.encoding_filters.add(name)


def filtered_files(work: Path, names: Iterable[str], filters: Collection[str]) -> dict[str, str]:
    """Return the files to which the committed attributes give one of these filters, each with its filter."""
    if not filters:
        return {}
    words = git.feed(work, "\0".join(names), "check-attr", "--cached", "-z", "--stdin", "filter").split("\0")
    return {name: value for name, value in zip(words[:-1:3], words[2::3], strict=True) if value in filters}


def attribute_files(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if os.path.basename(name) == ".gitattributes")


def config_text(settings: Mapping[str, str]) -> str:
    """Return the settings in the form of git's configuration file."""
    lines = []
    for name, value in settings.items():
        section, _, rest = name.partition(".")
        subsection, _, key = rest.rpartition(".")
        heading = f"{section} {json.dumps(subsection, ensure_ascii=False)}" if subsection else section
        lines.append(f"[{heading}]\n\t{key} = {json.dumps(value, ensure_ascii=False)}\n")
    return "".join(lines)
