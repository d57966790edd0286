"""Taking one feature's work off the branch, by one more commit. Nothing is rewritten, so nothing is lost."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...core import git
from ...core.types import OPEN, CheckFailed, Feature, HarnessError, Outcome, RunState
from ...disk.confirmed import write_confirmed
from ...disk.events import ConfirmationEvent, RejectionEvent, read_events
from ...disk.notes import CHECKLIST_FILE, INIT_FILE, NOTES_FILE
from ...loop import progress
from ...loop.run import Run
from ...mechanisms import state
from ...morning.standings import rejections
from ..config import Config
from ..repository import worktree
from ..repository.branch.commits import TAKES_OUT, Commit, File, work_on_features
from ..repository.branch.undoing import Clash, Undoing
from ..repository.checking import late
from ..repository.feature_list import features_of, read_entries
from ..repository.home import BRANCH, home_of, make_home
from ..repository.intake import Intake
from ..repository.product import Repository
from ..repository.screening import keys_for

Work = list[tuple[str, Commit]]  # newest first, each after its feature's id


@dataclass(frozen=True)
class Request:
    feature: str
    reason: str = ""
    with_later: bool = False  # whether features that changed the same lines may go too


@dataclass(frozen=True)
class Rejection:
    commit: str
    features: tuple[str, ...]  # whose work is out, the one that was asked for first
    files: tuple[str, ...]
    opened: Mapping[str, str]  # other features, which fail without that work
    warnings: tuple[str, ...]
    merged: bool  # whether the user's own branch still holds the work


def take_out(repo: Path, config: Config, request: Request, tell: Callable[[str], None]) -> Rejection:
    """Raises HarnessError, with no work taken out, if that cannot be done cleanly."""
    home, entries, keys = home_of(repo), read_entries(repo), keys_for(repo)
    worktree.require_committed_list(repo)
    settings = config.settings()
    product = Repository(settings.command_seconds, config.smoke, config.suite)
    intake = Intake(repo, product, tell, entries, config, keys)
    make_home(repo)
    run = Run(home, product, str, RunState(config.task, features_of(entries)), settings=settings)
    with run.until_run_ends:
        intake.open(run)
        try:
            return _reject(run, intake, replace(request, reason=keys.redact(request.reason.strip())))
        finally:
            intake.leave(run, "The rejection was broken off.")


def _reject(run: Run, intake: Intake, request: Request) -> Rejection:
    product, tree, name = intake.product, intake.product.tree, request.feature
    # Before the merge, while all that the night built is still known to be the night's.
    work, claimed = work_on_features(intake.repo, run.state.features), intake.read_lists()
    try:
        intake.take_commits()  # or a merge would not take the work out of a squash of it
    except worktree.Conflict:
        intake.tell(f"Your new commits conflict with the branch {BRANCH}, and wait for the next run.")
    unmerged = git.command(intake.repo, "rev-list", f"HEAD..{tree.changes.head}", "--").split()
    undoing = Undoing(tree.work, tree.changes.head)
    out = _what_must_go(undoing, work, request)
    files = {path: undoing.stored(file) for path, file in undoing.without(_commits(work, out)).items()}

    said = f"A person rejected it: {request.reason}" if request.reason else "A person rejected it."
    reasons = {name: said} | dict.fromkeys(out[1:], f"It was built on {name}, which a person rejected.")
    claimed -= {*out, *rejections(read_events(run.home))}
    features = [replace(f, passes=bool(f.check) and f.id in claimed) for f in features_of(intake.entries)]
    message = "\n".join([f"Reject {name}", "", " ".join(said.split()), "", *(TAKES_OUT + n for n in out)])
    commit = tree.commit_of(message, files | _records(intake, features, reasons))
    tried = [f for f in features if f.passes or (f.check and f.id == name)]
    try:
        failures = product.try_afresh(commit, tried)
    except CheckFailed as error:
        raise HarnessError(
            f"Without the work of {name}, no check can be tried, so nothing was taken out. {error}\n"
            f"Mend {INIT_FILE}, commit, and reject it again."
        ) from error

    for each, reason in reasons.items():
        run.log.add(
            RejectionEvent(kind="rejection", step=run.state.steps, feature=each, reason=reason, commit=commit)
        )
    product.bench.log_flaky(run, run.state.steps)
    write_confirmed(run.home, commit, ())  # before the branch moves, in case of a kill
    git.command(tree.work, "read-tree", "--reset", "-u", commit)
    tree.advance(commit)
    opened = {
        f.id: f"{f.id} fails without the work of {name}, which a person rejected: {failures[f.id]}"
        for f in features
        if f.passes and f.id in failures
    }
    _open_again(run, intake, features, out, opened)

    warnings = [f"{f.id} fails now. {failures[f.id]}" for f in product.suite if f.id in failures]
    if any(f.id == name for f in tried) and name not in failures:
        warnings.append(f"The check of {name} passes even without its work, so it may prove nothing.")
    merged = any(each.id not in unmerged for each in _commits(work, out))
    return Rejection(commit, tuple(out), tuple(sorted(files)), opened, tuple(warnings), merged)


def _what_must_go(undoing: Undoing, work: Work, request: Request) -> list[str]:
    """The feature, and the fewest later ones without which its lines cannot be told from theirs."""

    def clash(names: Collection[str]) -> str:
        try:
            undoing.without(_commits(work, names))
        except Clash as found:
            return str(found)
        return ""

    name, order = request.feature, [each for each, _ in reversed(work)]
    if name not in order:
        raise HarnessError(f"No commit of the branch {BRANCH} holds work for {name}.")
    out, later = [name], [each for each in dict.fromkeys(order[order.index(name) :]) if each != name]
    path = clash(out)
    while later and clash(out):
        out.append(later.pop(0))
    if left := clash(out):
        raise HarnessError(
            f"The work of {name} cannot be taken out: a person has since changed the same lines of {left}. "
            f"Nothing was taken out. Make that file what it was before, commit, and reject {name} again."
        )
    for each in reversed(out[1:-1]):
        if not clash(fewer := [other for other in out if other != each]):
            out = fewer
    if out[1:] and not request.with_later:
        raise HarnessError(
            f"The work of {name} cannot be taken out alone: {', '.join(out[1:])} changed the same lines of "
            f"{path}. Nothing was taken out. To take that out too, and have it built again, add --with-later."
        )
    return out


def _commits(work: Work, names: Collection[str]) -> list[Commit]:
    return [commit for name, commit in work if name in names]


def _records(intake: Intake, features: list[Feature], reasons: Mapping[str, str]) -> dict[str, File]:
    tree = intake.product.tree
    texts = {CHECKLIST_FILE: intake.product.listing.with_flags({f.id for f in features if f.passes})}
    if notes := tree.content(NOTES_FILE):
        lines = "".join(f"- {name} {OPEN}: {' '.join(why.split())}\n" for name, why in reasons.items())
        texts[NOTES_FILE] = notes.removesuffix(b"\n") + f"\n{lines}".encode(errors="replace")
    store = ("hash-object", "-w", "--stdin", "--path")
    return {
        name: File("100644", git.feed(tree.work, os.fsdecode(text), *store, name).strip())
        for name, text in texts.items()
    }


def _open_again(
    run: Run, intake: Intake, features: list[Feature], out: list[str], opened: dict[str, str]
) -> None:
    listed = {feature.id for feature in features}
    progress.take_checklist(run, features)
    progress.try_anew(run, [*out, *(name for name in run.state.set_aside if name not in listed)])
    progress.reopen(run, opened)
    if run.state.outcome is Outcome.DONE:
        progress.begin(run)  # it is no longer done
    intake.write_flags(run, f"Open again what fails without {out[0]}")
    step, commit = run.state.steps, run.state.green_point
    run.log.add(ConfirmationEvent(kind="confirmation", step=step, commit=commit, failed=opened))
    state.save(run)
    late.confirm_all(run)
