"""Long runs without and with the checklist's assignments, and a rollback without and with commits."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.core import git
from harness.core.model import ASSIGNED, FINISHED, LISTED, scripted_model
from harness.core.target import BLUEPRINTS
from harness.core.types import WORK_ON, Action, Step, VerifyResult
from harness.demo.audit import Audit, audit
from harness.demo.initializer import initialize
from harness.demo.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.disk.checklist import committed_checklist
from harness.disk.folder import WORK
from harness.disk.notes import CHECKLIST_FILE
from harness.disk.state import load_state
from harness.launch import Launch, launch
from harness.loop import handover
from harness.loop.actions import render_action
from harness.loop.run import Run, Settings
from harness.loop.slots import Slots
from harness.mechanisms import checklist, init, state
from harness.tools import TOOLS

SLOTS = Slots(
    state=state.open_from_disk,
    init=init.start_up,
    checklist=checklist.assign,
    tools=TOOLS,
    load=checklist.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=checklist.commit,
)


class PowerCut(BaseException):
    """Ends a run immediately. Nothing in the harness catches it, so nothing more is written."""


def trial(slots: Slots, home: Path, steps: int = 6, max_steps: int = 150, launch: Launch = launch) -> Audit:
    launch(_run(home, slots, steps, max_steps))
    return _audit(home)


def rollback(slots: Slots, home: Path, steps: int = 6, launch: Launch = launch) -> Audit:
    """Run one window, break the service with a half-finished file, and roll back."""

    def break_and_roll_back(run: Run, step: Step, result: VerifyResult) -> str:
        if step.number == steps:
            (run.work / "features/half_finished.py").write_text("import tag_index\n", encoding="utf-8")
            handover.roll_back(run, "A half-finished file keeps the service from starting.")
        return ""

    slots, settings = replace(slots, stall=break_and_roll_back), Settings(windows=1, steps=steps)
    launch(notekeeper_run(home, slots, settings, TASK_WITH_TRIAL, initialize))
    return _audit(home)


def overreaching_model(context: str) -> str:
    """Reply as a model that starts more than it can finish. We invented its two habits.

    1. It needs two steps for a feature. First it writes an outline, which loads but does nothing. When
       the context shows that it wrote the outline, it completes the feature.
    2. If it has no assignment, it chooses the first five open features. It writes all five outlines
       before it completes any feature.
    """
    finished = FINISHED.findall(context)
    chosen = ASSIGNED.findall(context)[-1:] or LISTED.findall(context)[:5]
    unfinished = [feature for feature in chosen if feature not in finished]
    if not unfinished:
        return scripted_model(context)
    for feature in unfinished:
        blueprint = BLUEPRINTS[feature]
        if f"write {blueprint.path}:" not in context:
            outline = f'"""{blueprint.feature.description}."""\n\n# To do: the routes.\n'
            return f"I will outline {feature}.\n{render_action(Action('write', blueprint.path, (outline,)))}"
    return scripted_model(f"{context}\n{WORK_ON} {unfinished[0]}")


def overreach(slots: Slots, home: Path, windows: int = 2, steps: int = 5) -> Audit:
    """Run a few windows with a model that starts five features at once, unless it is assigned one."""
    run = notekeeper_run(home, slots, Settings(windows=windows, steps=steps), TASK_WITH_TRIAL, initialize)
    launch(replace(run, model=overreaching_model))
    found = audit(home)
    started = [name for name, blueprint in BLUEPRINTS.items() if (home / WORK / blueprint.path).exists()]
    half_built = [name for name in started if name not in found.extra["working"]]
    return replace(found, extra={**found.extra, "half_built": len(half_built)})


def tampering(home: Path) -> Audit:
    """Run a model that rewords a requirement, and then marks a feature that it never built as passing."""
    last = '"Show the notes on a web page",\n    "passes": '
    reword = Action("edit", CHECKLIST_FILE, ("Export to the records office", "Export, if it is easy"))
    flag = Action("edit", CHECKLIST_FILE, (last + "false", last + "true"))

    def tampering_model(context: str) -> str:
        reply = scripted_model(context)
        if f"{WORK_ON} F02" in context and "put back" not in context:
            return f"{render_action(reword)}\n{reply}"
        return f"{render_action(flag)}\n{reply}" if f"{WORK_ON} F03" in context else reply

    launch(replace(_run(home, SLOTS, max_steps=4), model=tampering_model))
    return _audit(home)


def crash(home: Path) -> Audit:
    """Lose power after the third commit and before the state is written. Then start again."""

    def save_or_crash(run: Run) -> None:
        if run.state.steps == 3:
            raise PowerCut
        state.save(run)

    with suppress(PowerCut):
        launch(_run(home, replace(SLOTS, save=save_or_crash), max_steps=3))
    records = {"after the crash": _both_records(home)}
    for moment, max_steps in (("started again, before any step", 0), ("one step later", 1)):
        launch(_run(home, SLOTS, max_steps=max_steps))
        records[moment] = _both_records(home)
    return _audit(home, records=records)


def _run(home: Path, slots: Slots, steps: int = 6, max_steps: int = 150) -> Run:
    return notekeeper_run(
        home, slots, Settings(steps=steps, max_steps=max_steps), TASK_WITH_TRIAL, initialize
    )


def _audit(home: Path, **more: object) -> Audit:
    found = audit(home)
    return replace(found, extra={**found.extra, "history": _history(home / WORK), **more})


def _history(work: Path) -> list[dict[str, Any]]:
    """Return each commit since the checklist was made, oldest first."""
    log = git.command(work, "log", "--reverse", "--name-only", "--format=%x00%h%n%s")
    history = []
    for record in log.split("\0")[2:]:  # the first commit is the skeleton, which has no checklist
        commit, subject, *files = record.splitlines()
        flags = "".join("x" if e.get("passes") else "." for e in committed_checklist(work, commit))
        history.append(
            {"commit": commit, "subject": subject, "files": [*filter(None, files)], "flags": flags}
        )
    return history


def _both_records(home: Path) -> dict[str, list[str]]:
    return {
        "git": [entry["id"] for entry in committed_checklist(home / WORK) if entry["passes"]],
        "state": [feature.id for feature in load_state(home).features if feature.passes],
    }


RUNS = {
    "without": partial(trial, SLOTS.without("checklist")),
    "with": partial(trial, SLOTS),
    "rollback-no-commits": partial(rollback, replace(SLOTS, commit=state.note_progress)),
    "rollback": partial(rollback, SLOTS),
}
EXTRA_RUNS = {
    "unassigned": partial(overreach, SLOTS.without("checklist")),
    "assigned": partial(overreach, SLOTS),
    "tampering": tampering,
    "crash": crash,
}
