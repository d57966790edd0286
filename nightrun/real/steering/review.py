"""What git and the night's options add to the morning: each feature's work, and the commands to run next."""

import shlex
import shutil
import sys
from pathlib import Path

from ...core import git
from ...disk.events import ProposalEvent
from ...morning.review import Command, Concern, Review, Work
from ...morning.standings import Morning, Status
from ...morning.timeline import count, opinion
from ..commits import Commit, commit_of, contains, work_on_features
from ..merging import is_taken
from ..paths import BRANCH, REF, UNCONFIRMED, UNCONFIRMED_REF
from .changes import concerns_of, count_lines, files_of
from .options import read_options


def review_of(repo: Path, morning: Morning) -> Review:
    """Return what the night's commits changed, what deserves a look in them, and what to run next."""
    found = work_on_features(repo, morning.state.features)
    counts = count_lines(repo, (commit for _, commit in found))
    commits: dict[str, list[Commit]] = {}
    for name, commit in found:
        commits.setdefault(name, []).append(commit)
    objections = {
        each.feature.id: Concern(opinion(each.judgement))
        for each in morning.standings
        if each.feature.passes and each.judgement and each.judgement["verdict"] == "fail"
    }
    unmerged, work = _unmerged_commits(repo), {}
    for name, own in reversed(commits.items()):
        new = [commit for commit in reversed(own) if commit.id in unmerged]  # the user has seen the others
        concerns = [concern for commit in new for concern in concerns_of(repo, commit, counts[commit.id])]
        if new and name in objections:
            concerns.insert(0, objections[name])
        show = _show(repo, [commit.id for commit in reversed(own)])
        work[name] = Work(files_of(own, counts), show, _on_feature("reject", name, repo), concerns)
    proposals = [each.proposal for each in morning.standings if each.proposal]
    decisions = {proposal["feature"]: _decisions(repo, proposal) for proposal in proposals}
    return Review(work, next_commands(repo, morning), decisions)


def next_commands(repo: Path, morning: Morning, inside: bool = False) -> tuple[Command, ...]:
    """Return the commands to run next. They work in any folder or, if `inside`, in the repository."""
    program, folder = _program(), shlex.quote(str(repo))
    if morning.running:
        return (Command("See the progress", f"{program} status {folder}"),)
    there, commands = "" if inside else f"cd {folder} && ", []
    if any(each.proposal for each in morning.standings):
        commands.append(Command("See each proposal, and how to accept it", f"{there}{program} accept"))
    awaited = len(morning.having(Status.UNCONFIRMED))
    kept_apart = bool(commit_of(repo, UNCONFIRMED_REF))
    if _is_unmerged(repo, REF):
        commands.append(Command("Review the work", f"{there}git diff HEAD...{BRANCH}"))
        if kept_apart or not awaited:  # release d98a36f put unconfirmed passes on the branch itself
            commands.append(Command("Merge it", f"{program} merge {folder}"))
    if kept_apart and commit_of(repo, REF) and not contains(repo, REF, UNCONFIRMED_REF):
        purpose = "See the unconfirmed work, which a merge does not include"
        commands.append(Command(purpose, f"{there}git diff {BRANCH}...{UNCONFIRMED}"))
    if awaited:
        purpose = f"Confirm {count(awaited, 'feature')} in a fresh clone"
        if not kept_apart:
            purpose += " before you merge"
    elif len(morning.having(Status.PASSED)) < len(morning.standings):
        purpose = "Continue the work"
    else:
        purpose = "Build new features"
    if (options := read_options(morning.home)) is None:
        purpose += " (add your options, because they were not saved)"
    commands.append(Command(purpose, f"{program} run {folder} {options or ''}".rstrip()))
    return (*commands, Command("When you are finished", f"{program} clean {folder}"))


def _is_unmerged(repo: Path, ref: str) -> bool:
    return bool(commit_of(repo, ref) and commit_of(repo, "HEAD")) and not is_taken(repo, ref, "HEAD")


def _unmerged_commits(repo: Path) -> set[str]:
    """Return the night's commits whose work the user has not taken, by a merge or in any other way."""
    waiting = [ref for ref in (REF, UNCONFIRMED_REF) if _is_unmerged(repo, ref)]
    return set(git.command(repo, "rev-list", *waiting, "^HEAD", "--").split()) if waiting else set()


def _decisions(repo: Path, proposal: ProposalEvent) -> list[Command]:
    name = proposal["feature"]
    return [
        Command("See it with the rest of the feature's work", _show(repo, [proposal["commit"]])),
        Command("Accept it", _on_feature("accept", name, repo)),
        Command("Or decline it, and tell the agent why", _on_feature("decline --reason ''", name, repo)),
    ]


def _show(repo: Path, commits: list[str]) -> str:
    return shlex.join(["git", "-C", str(repo), "show", *(commit[:12] for commit in commits)])


def _on_feature(command: str, name: str, repo: Path) -> str:
    end_of_options = "-- " if name.startswith("-") else ""
    return f"{_program()} {command} {end_of_options}{shlex.join([name, str(repo)])}"


def _program() -> str:
    return "nightrun" if shutil.which("nightrun") else f"{shlex.quote(sys.executable)} -m nightrun"
