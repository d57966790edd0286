"""What git and the night's options add to the morning: each feature's files, and the commands to run next."""

import shlex
import shutil
import sys
from pathlib import Path

from ...morning.report import Command, Review, Work
from ...morning.standings import Morning, Status
from ...morning.timeline import count
from ..branch import is_taken
from ..commits import ABSENT, Commit, commit_of, net_changes, work_on_features
from ..paths import BRANCH, REF
from .options import read_options


def review_of(repo: Path, morning: Morning) -> Review:
    commits: dict[str, list[Commit]] = {}
    for name, commit in work_on_features(repo, morning.state.features):
        commits.setdefault(name, []).append(commit)
    program = _program()
    work = {name: Work(_files(each), _reject(program, repo, name)) for name, each in commits.items()}
    return Review(work, next_commands(repo, morning))


def next_commands(repo: Path, morning: Morning, inside: bool = False) -> tuple[Command, ...]:
    """Return the commands to run next. They work in any folder or, if `inside`, in the repository."""
    program, folder = _program(), shlex.quote(str(repo))
    if morning.running:
        return (Command("See where it stands", f"{program} status {folder}"),)
    there, commands = "" if inside else f"cd {folder} && ", []
    unmerged = bool(commit_of(repo, REF) and commit_of(repo, "HEAD")) and not is_taken(repo, REF, "HEAD")
    awaited = len(morning.having(Status.UNCONFIRMED))
    if unmerged:
        commands.append(Command("Review the work", f"{there}git diff HEAD...{BRANCH}"))
    if unmerged and not awaited:
        commands.append(Command("Take it", f"{there}git merge {BRANCH}"))
    if awaited:
        purpose = f"Confirm {count(awaited, 'feature')} in a fresh clone before you merge"
    else:
        purpose = (
            "Go on" if len(morning.having(Status.PASSED)) < len(morning.standings) else "Build new features"
        )
    if (options := read_options(morning.home)) is None:
        purpose += " (add your options, which this night did not keep)"
    commands.append(Command(purpose, f"{program} run {folder} {options or ''}".rstrip()))
    return (*commands, Command("When you are finished", f"{program} clean {folder}"))


def _files(commits: list[Commit]) -> dict[str, str]:
    return {
        name: "added" if old == ABSENT else "removed" if new == ABSENT else "changed"
        for name, (old, new) in sorted(net_changes(commits).items())
    }


def _reject(program: str, repo: Path, name: str) -> str:
    end_of_options = "-- " if name.startswith("-") else ""
    return f"{program} reject {end_of_options}{shlex.join([name, str(repo)])}"


def _program() -> str:
    return "nightrun" if shutil.which("nightrun") else f"{shlex.quote(sys.executable)} -m nightrun"
