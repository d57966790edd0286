"""A pass that turns out not to hold: find the commit that broke it, and open its feature with that fact."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace

from ....core import git
from ....core.types import CheckFailed
from ....disk.confirmed import write_confirmed
from ....disk.events import ConfirmationEvent, GreenEvent, read_events, select
from ....loop import progress
from ....loop.alert import ALERT_FILE
from ....loop.run import Run
from ....loop.transcript import clip
from ....mechanisms import stall
from ....mechanisms.regression import trace
from .bench import Bench
from .tally import LENIENT

TRACE_SECONDS = 900
MOST_LOSSES = 3  # in one run, or two features could go on breaking each other until morning
_LEFTOVER = (
    "It fails on commit {commit} too, where it passed earlier: perhaps on something that an earlier round "
    "had left behind, or something outside the repository has changed."
)
_TRACED = "It broke at commit {commit} ({subject}). Mend it, and keep what that commit added."


def take_back(run: Run, bench: Bench, reasons: Mapping[str, str]) -> None:
    """Open these features again. The caller commits the flags."""
    commit = run.state.green_point
    run.log.add(
        ConfirmationEvent(kind="confirmation", step=run.state.steps, commit=commit, failed={**reasons})
    )
    progress.reopen(run, reasons)
    (run.home / ALERT_FILE).unlink(missing_ok=True)
    bench.losses.update(list(reasons))
    for name, reason in reasons.items():
        if bench.losses[name] >= MOST_LOSSES:
            stall.switch_task(run, name, f"It has lost its pass {MOST_LOSSES} times. {reason}")
    run.slots.save(run)


def explain(
    run: Run, bench: Bench, failures: Mapping[str, str], deadline: float = math.inf
) -> dict[str, str]:
    """Each failure on the green point, with the commit that is to blame if there is time to find it."""
    write_confirmed(run.home, run.state.green_point, ())  # that may take long, and be cut short
    try:
        causes = _causes(run, bench, failures, min(deadline, time.monotonic() + TRACE_SECONDS))
    except TimeoutError:
        causes = dict.fromkeys(failures, "There was no time to find the commit that broke it.")
    return {
        name: f"{name} fails in a fresh clone: {why}\n{causes.get(name, '')}".strip()
        for name, why in failures.items()
    }


def take_up(run: Run, bench: Bench, failures: Mapping[str, str]) -> None:
    """As a run begins, after its flags were tried in a fresh clone and `failures` were found."""
    earlier: dict[str, str] = {}  # why each was opened again, if it has not been built since
    built: set[str] = set()
    for event in read_events(run.home):
        if event["kind"] == "green":
            built.add(event["feature"])
            earlier.pop(event["feature"], None)
        elif event["kind"] == "confirmation":
            earlier |= event["failed"]
    bench.log_flaky(run, run.state.steps)
    still_open = {feature.id for feature in run.state.features if not feature.passes}
    progress.reopen(run, {name: reason for name, reason in earlier.items() if name in still_open})
    if new := {name: why for name, why in failures.items() if name in built and name not in earlier}:
        take_back(run, bench, explain(run, bench, new))
    confirm_all(run)


def subject(lost: Mapping[str, str]) -> str:
    """For the commit of the flags."""
    return f"Open again what fails in a fresh clone: {', '.join(list(lost)[:10])}"


def confirm_all(run: Run) -> None:
    write_confirmed(run.home, run.state.green_point, (f.id for f in run.state.features if f.passes))


def _causes(run: Run, bench: Bench, failures: Mapping[str, str], deadline: float) -> dict[str, str]:
    greens = {green["commit"]: green["feature"] for green in select(read_events(run.home), GreenEvent)}
    commits = git.command(run.work, "rev-list", "--first-parent", "--reverse", run.state.green_point).split()
    built = {greens[commit]: index for index, commit in enumerate(commits) if commit in greens}
    if not built:
        return {}
    before_the_night = max(next(index for index, commit in enumerate(commits) if commit in greens) - 1, 0)
    since = {name: built.get(name, before_the_night) for name in failures}
    features = {feature.id: replace(feature, passes=True) for feature in run.state.features}

    def failing(commit: str, ids: list[str]) -> list[str]:
        try:
            return list(bench.failures(commit, [features[name] for name in ids], LENIENT, deadline))
        except CheckFailed:
            return ids

    causes = {}
    for name, index in trace(commits, since, failing).items():
        commit = commits[index]
        if index > since[name]:
            title = git.command(run.work, "log", "-1", "--format=%s", commit).strip()
            causes[name] = _TRACED.format(commit=commit[:7], subject=clip(title, 80))
            bench.culprits[name] = causes[name]
            bench.rota.put_first(greens.get(commit, ""))  # it is what the repair is most likely to break
        elif name in built:
            causes[name] = _LEFTOVER.format(commit=commit[:7])
            bench.distrustful = True
    return causes
