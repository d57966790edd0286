"""Removes one feature's work from the branch by adding a commit. The history is not rewritten."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...core import git
from ...core.types import OPEN, CheckFailed, Feature, HarnessError, Outcome, RunState
from ...disk.events import read_outline
from ...disk.notes import CHECKLIST_FILE, INIT_FILE, NOTES_FILE
from ...loop import progress
from ...loop.run import Run
from ...morning.standings import rejections
from ..commits import Commit, File, work_on_features
from ..config import Config
from ..confinement import CheckoutConfig
from ..feature_list import read_features, require_committed_list
from ..paths import BRANCH
from ..rejection_log import log_rejection, reasons_in, rejection_message
from ..repository import Repository, lock_run, open_repository
from ..resume import leave_tidy
from ..undoing import Clash, Undoing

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
    """Remove a feature's work from the branch.

    If that cannot be done cleanly, raise HarnessError and do nothing.
    """
    start = RunState(config.task, read_features(repo))
    require_committed_list(repo)
    checkout_config = CheckoutConfig(repo, config)
    request = replace(request, reason=checkout_config.keys.redact(request.reason.strip()))
    run = lock_run(repo, config, start)
    with run.until_run_ends:
        work = work_on_features(repo, run.state.features)  # before the merge, which may drop squashed commits
        repository = open_repository(run, repo, config, checkout_config, tell, must_merge=False)
        try:
            return _reject(run, repository, work, request)
        finally:
            leave_tidy(run, repository.checkout, "The rejection was interrupted.")


def _reject(run: Run, repository: Repository, work: Work, request: Request) -> Rejection:
    checkout, feature_list, name = repository.checkout, repository.feature_list, request.feature
    unmerged = git.command(repository.path, "rev-list", f"HEAD..{checkout.changes.head}", "--").split()
    undoing = Undoing(checkout.work, checkout.changes.head)
    out = _what_must_go(undoing, work, request)
    files = {path: undoing.stored(file) for path, file in undoing.without(_commits(work, out)).items()}

    message = rejection_message(out, request.reason)
    claimed = feature_list.claimed - {*out, *rejections(read_outline(run.home))}
    features = [replace(f, passes=bool(f.check) and f.id in claimed) for f in feature_list.features]
    commit = checkout.commit_files(message, files | _records(repository, features, reasons_in(message)))
    tried = [f for f in features if f.passes or (f.check and f.id == name)]
    try:
        failures = repository.checks.check_all(commit, tried)
    except CheckFailed as error:
        problem = (
            f"{INIT_FILE} fails without the work of {name}. No check could run, so nothing was removed. "
            f"{error}"
        )
        advice = repository.checkout_config.advice(list(repository.checks.failed_output.values()))
        fix = f"Fix {INIT_FILE}, commit, and reject the feature again."
        raise HarnessError("\n".join([problem, fix, *advice])) from error

    git.command(checkout.work, "read-tree", "--reset", "-u", commit)
    checkout.advance_branch(commit)
    log_rejection(run, commit)
    opened = {
        f.id: f"{f.id} fails without the work of {name}, which was rejected: {failures[f.id]}"
        for f in features
        if f.passes and f.id in failures
    }
    _open_again(run, repository, features, out, opened)

    warnings = [f"{f.id} fails now. {failures[f.id]}" for f in repository.checks.suite if f.id in failures]
    if any(f.id == name for f in tried) and name not in failures:
        if files:
            warnings.append(f"The check of {name} passes even without its work, so it may prove nothing.")
        else:
            warnings.append(
                f"The check of {name} still passes, because an earlier commit contains the code that makes "
                "it pass. To remove that code, reject the feature that added it."
            )
    merged = any(each.id not in unmerged for each in _commits(work, out))
    return Rejection(commit, tuple(out), tuple(sorted(files)), opened, tuple(warnings), merged)


def _what_must_go(undoing: Undoing, work: Work, request: Request) -> list[str]:
    """Return the rejected feature, and the fewest later features that must be removed with it."""

    def clash(names: Collection[str]) -> str:
        try:
            undoing.without(_commits(work, names))
        except Clash as found:
            return str(found)
        return ""

    name, order = request.feature, [each for each, _ in reversed(work)]
    if name not in order:
        raise HarnessError(f"The branch {BRANCH} has no commit with work for {name}.")
    out, later = [name], [each for each in dict.fromkeys(order[order.index(name) :]) if each != name]
    path = clash(out)
    while later and clash(out):
        out.append(later.pop(0))
    if left := clash(out):
        raise HarnessError(
            f"The work of {name} cannot be removed, because a later manual edit changed the same lines of "
            f"{left}. Nothing was removed. Undo that edit, commit, and reject {name} again."
        )
    for each in reversed(out[1:-1]):
        if not clash(fewer := [other for other in out if other != each]):
            out = fewer
    if out[1:] and not request.with_later:
        raise HarnessError(
            f"The work of {name} cannot be removed alone, because {', '.join(out[1:])} changed the same "
            f"lines of {path}. Nothing was removed. Add --with-later to remove that later work too. The "
            "next run will build it again."
        )
    return out


def _commits(work: Work, names: Collection[str]) -> list[Commit]:
    return [commit for name, commit in work if name in names]


def _records(repository: Repository, features: list[Feature], reasons: Mapping[str, str]) -> dict[str, File]:
    """Store the list and the notes as they will be after the rejection, and return them by name."""
    checkout = repository.checkout
    texts = {CHECKLIST_FILE: repository.feature_list.with_flags({f.id for f in features if f.passes})}
    if notes := checkout.content(NOTES_FILE):
        lines = "".join(f"- {name} {OPEN}: {' '.join(why.split())}\n" for name, why in reasons.items())
        texts[NOTES_FILE] = notes.removesuffix(b"\n") + f"\n{lines}".encode(errors="replace")
    store = ("hash-object", "-w", "--stdin", "--path")
    return {
        name: File("100644", git.feed(checkout.work, os.fsdecode(text), *store, name).strip())
        for name, text in texts.items()
    }


def _open_again(
    run: Run, repository: Repository, features: list[Feature], out: list[str], opened: dict[str, str]
) -> None:
    listed = {feature.id for feature in features}
    progress.take_checklist(run, features)
    progress.try_anew(run, [*out, *(name for name in run.state.set_aside if name not in listed)])
    progress.reopen(run, opened)
    if run.state.outcome is Outcome.DONE:
        progress.begin(run)  # it is no longer done
    regressions = repository.regressions
    regressions.commit_flags(f"Open again what fails without {out[0]}")
    regressions.log_confirmation(opened)
    run.slots.save(run)
    regressions.mark_all_confirmed()
