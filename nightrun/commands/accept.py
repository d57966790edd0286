"""`nightrun accept` and `nightrun decline`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..disk.events import ProposalEvent
from ..disk.proposals import open_proposals
from ..loop.transcript import name_some
from ..morning.standings import Morning, read_morning
from ..real.config import read_config
from ..real.paths import BRANCH, home_of
from ..real.steering import decisions
from ..real.steering.options import confinement_of
from .console import out
from .options import Confine, Repo, tell
from .places import find_morning
from .report import hand_over
from .terminal import one_line

_ID = "The feature, as `nightrun status` names it."


def accept(
    feature: Annotated[str, typer.Argument(metavar="[ID]", help=_ID, show_default=False)] = "",
    repo: Repo = Path(),
    confine: Confine = None,
) -> None:
    """Accept a change to protected files that the agent proposed, with the rest of that feature's work.

    The checks run first. With no ID, show each proposal and change nothing.
    """
    if repo == Path() and feature and (Path(feature) / ".git").exists():
        feature, repo = "", Path(feature)  # only a folder was given
    home, morning = home_of(repo), find_morning(repo)
    if not feature:
        _show(open_proposals(morning.events), repo)
        return
    proposal = _find(morning, decisions.acceptable(morning.events), feature)
    config = read_config(repo, confine=confinement_of(home) if confine is None else confine)
    out.print(one_line(f"Trying the proposal of {proposal['feature']} in a fresh clone."), style="dim")
    done = decisions.accept(repo.resolve(), config, proposal, tell)

    name = proposal["feature"]
    out.print(one_line(f"Accepted the change to {name_some(proposal['files'])}.", 600), style="bold")
    if done.problem:
        out.print(one_line(f"{name} is not on the branch {BRANCH} yet. {done.problem}", 800), style="yellow")
        out.print("The next run builds it again, and the agent may then make that change.", style="yellow")
    else:
        state = "passes" if done.passes else "is built, and stays unverified"
        out.print(one_line(f"{name} {state}. It is in commit {done.commit[:7]} on the branch {BRANCH}."))
    hand_over(repo, read_morning(home))


def decline(
    feature: Annotated[str, typer.Argument(metavar="ID", help=_ID)],
    repo: Repo = Path(),
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The next night's agent is told.")] = "",
) -> None:
    """Decline a change to protected files that the agent proposed. The next run tries without it."""
    home, morning = home_of(repo), find_morning(repo)
    proposal = _find(morning, open_proposals(morning.events), feature)
    decisions.decline(repo.resolve(), read_config(repo), proposal, reason)
    out.print(one_line(f"Declined the change to {name_some(proposal['files'])}.", 600), style="bold")
    out.print(f"`git show {proposal['commit'][:12]}` still shows it, until you run `nightrun clean --force`.")
    hand_over(repo, read_morning(home))


def _find(morning: Morning, proposals: Mapping[str, ProposalEvent], feature: str) -> ProposalEvent:
    if morning.running:
        raise HarnessError("A night is running here. Wait for it, or stop it with Ctrl-C, and then decide.")
    if proposal := proposals.get(" ".join(feature.split())):
        return proposal
    waiting = ", ".join(open_proposals(morning.events))
    others = f"These have one: {waiting}." if waiting else "No proposal waits for you."
    raise HarnessError(one_line(f'There is no open proposal for "{feature}". {others}', 600))


def _show(proposals: Mapping[str, ProposalEvent], repo: Path) -> None:
    if not proposals:
        out.print("No proposal waits for you.")
    for name, proposal in proposals.items():
        words = shlex.join([name] if repo == Path() else [name, str(repo)])
        out.print(one_line(f"{name}: {proposal['description']}"), style="bold")
        out.print(one_line(f"The agent says: {proposal['reason'] or 'nothing'}", 1200))
        if proposal["failure"]:
            out.print(
                one_line(f"The checks fail with this change. {proposal['failure']}", 800), style="yellow"
            )
        else:
            out.print("The checks pass with this change.", style="green")
        out.verbatim(f"\n{proposal['diff']}")
        out.verbatim(f"See all its work  git show {proposal['commit'][:12]}")
        out.verbatim(f"Take it           nightrun accept {words}")
        out.verbatim(f"Turn it down      nightrun decline {words} --reason TEXT\n")
