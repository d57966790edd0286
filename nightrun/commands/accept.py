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
from .options import ConfineLikeLastRun, FeatureId, Reason, Repo, tell
from .places import STILL_RUNNING, find_morning
from .report import report_and_advise
from .terminal import one_line

_OPTIONAL_ID = "The id of the feature whose proposal you accept. With no id, the proposals are only shown."
_NO_PROPOSALS = "No proposal is waiting for your decision."


def accept(
    feature: Annotated[str, typer.Argument(metavar="[ID]", help=_OPTIONAL_ID, show_default=False)] = "",
    repo: Repo = Path(),
    confine: ConfineLikeLastRun = None,
) -> None:
    """Accept the agent's proposal to change protected files, together with its other work on that feature.

    The checks run before the work is added to the branch `nightrun`.
    Without an ID, this command shows each proposal and changes nothing.
    """
    if repo == Path() and feature and (Path(feature) / ".git").exists():
        feature, repo = "", Path(feature)  # only a folder was given
    home, morning = home_of(repo), find_morning(repo)
    if not feature:
        _show_proposals(open_proposals(morning.events), repo)
        return
    proposal = _find_proposal(morning, decisions.acceptable(morning.events), feature)
    config = read_config(repo, confine=confinement_of(home) if confine is None else confine)
    out.print(one_line(f"Checking the proposal for {proposal['feature']} in a fresh clone."), style="dim")
    done = decisions.accept(repo.resolve(), config, proposal, tell)

    name = proposal["feature"]
    out.print(one_line(f"Accepted the change to {name_some(proposal['files'])}.", 600), style="bold")
    if done.problem:
        out.print(one_line(f"{name} is not on the branch {BRANCH} yet. {done.problem}", 800), style="yellow")
        out.print("The next run builds the feature again, and allows that change.", style="yellow")
    else:
        state = "passes" if done.passes else "is built, but stays unverified"
        out.print(one_line(f"{name} {state}. It is in commit {done.commit[:7]} on the branch {BRANCH}."))
    report_and_advise(repo, read_morning(home))


def decline(
    feature: FeatureId,
    repo: Repo = Path(),
    reason: Reason = "",
) -> None:
    """Decline the agent's proposal to change protected files.

    The next run tries to build the feature without that change.
    """
    home, morning = home_of(repo), find_morning(repo)
    proposal = _find_proposal(morning, open_proposals(morning.events), feature)
    decisions.decline(repo.resolve(), read_config(repo), proposal, reason)
    out.print(one_line(f"Declined the change to {name_some(proposal['files'])}.", 600), style="bold")
    show = f"git show {proposal['commit'][:12]}"
    out.print(f"You can still see the change with `{show}`, until you run `nightrun clean --force`.")
    report_and_advise(repo, read_morning(home))


def _find_proposal(morning: Morning, proposals: Mapping[str, ProposalEvent], feature: str) -> ProposalEvent:
    """Return the feature's proposal. Raises HarnessError if it has none, or if a night is running."""
    if morning.running:
        raise HarnessError(STILL_RUNNING)
    if proposal := proposals.get(" ".join(feature.split())):
        return proposal
    waiting = ", ".join(open_proposals(morning.events))
    others = f"These features have a proposal: {waiting}." if waiting else _NO_PROPOSALS
    raise HarnessError(one_line(f'There is no open proposal for "{feature}". {others}', 600))


def _show_proposals(proposals: Mapping[str, ProposalEvent], repo: Path) -> None:
    """Print each proposal with its diff, and the commands that accept or decline it."""
    if not proposals:
        out.print(_NO_PROPOSALS)
    for name, proposal in proposals.items():
        words = shlex.join([name] if repo == Path() else [name, str(repo)])
        out.print(one_line(f"{name}: {proposal['description']}"), style="bold")
        out.print(one_line(f"The agent says: {proposal['reason'] or 'nothing'}", 1200))
        if proposal["failure"]:
            out.print(
                one_line(f"The checks fail even with this change. {proposal['failure']}", 800), style="yellow"
            )
        else:
            out.print("The checks pass with this change.", style="green")
        out.verbatim(f"\n{proposal['diff']}")
        out.verbatim(f"See all the work  git show {proposal['commit'][:12]}")
        out.verbatim(f"Accept it         nightrun accept {words}")
        out.verbatim(f"Decline it        nightrun decline {words} --reason TEXT\n")
