"""A long run with no gate, with a gate alone, and with a gate and stall handling."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.core import git, target
from harness.core.model import scripted_model
from harness.core.types import WORK_ON, AskModel
from harness.demo.audit import Audit, audit, working_features
from harness.demo.browser import PAGE, NotekeeperInBrowser
from harness.demo.initializer import initialize
from harness.demo.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.disk.events import Event
from harness.disk.folder import WORK
from harness.disk.notes import read_optional
from harness.gate import run_gate
from harness.launch import Launch, launch
from harness.loop.alert import ALERT_FILE
from harness.loop.run import Run, Settings
from harness.loop.slots import Slots
from harness.mechanisms import checklist, gate, init, stall, state
from harness.tools import TOOLS

SLOTS = Slots(
    state=state.open_from_disk,
    init=init.start_up,
    checklist=checklist.assign,
    gate=gate.check_claim,
    stall=stall.intervene,
    tools=TOOLS,
    load=checklist.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=checklist.commit,
)


def trial(
    slots: Slots,
    home: Path,
    steps: int = 6,
    max_steps: int = 150,
    over_time: bool = False,
    launch: Launch = launch,
) -> Audit:
    """With `over_time`, the auditor also tries a copy of each green point. The harness is not told."""
    run = _run(home, slots, steps, max_steps)
    audits: list[dict[str, Any]] = []

    def audit_green_point(event: Event) -> None:
        if event["kind"] == "green":
            with tempfile.TemporaryDirectory() as copy:
                git.export(run.work, event["commit"], Path(copy))
                working = working_features(Path(copy))
            audits.append({"step": event["step"], "feature": event["feature"], "working": working})

    if over_time:
        run.log.listeners.append(audit_green_point)
    launch(run)
    return _audit(home, **({"over_time": audits} if over_time else {}))


def never_finishes(context: str) -> str:
    """On F27, it writes the file at every step and claims nothing."""
    return scripted_model(context).removesuffix("@finish F27")


def only_reads(context: str) -> str:
    """On F27, it reads and never writes."""
    return "@read README.md" if f"{WORK_ON} F27" in context else scripted_model(context)


def stuck(model: AskModel, home: Path) -> Audit:
    """A job of three features, whose second the model cannot finish."""
    run = _run(home, SLOTS)
    features = tuple(target.BLUEPRINTS[name].feature for name in ("F01", "F27", "F02"))
    launch(replace(run, model=model, state=replace(run.state, features=features)))
    return _audit(home)


def page(home: Path) -> Audit:
    """The gate's verdict on the web page, over HTTP and in a browser. No model takes part."""
    run, work = _run(home, SLOTS), home / WORK
    run.log.append("start")
    for name, blueprint in target.BLUEPRINTS.items():
        (work / blueprint.path).write_text(target.solution(name), encoding="utf-8")
    built, verdicts = target.solution(PAGE.id), []
    for version, code, how, service in (
        ("as built", built, "HTTP", target.Notekeeper(work)),
        ("as built", built, "a browser", NotekeeperInBrowser(work)),
        ("mended", target.MENDED_PAGE, "a browser", NotekeeperInBrowser(work)),
        ("mended", target.MENDED_PAGE, "a missing browser", NotekeeperInBrowser(work, "/no/such/chromium")),
    ):
        (work / target.BLUEPRINTS[PAGE.id].path).write_text(code, encoding="utf-8")
        result = run_gate(service, PAGE, [])
        verdicts.append({"page": version, "how": how, "verdict": result.verdict, "reason": result.reason})
    return _audit(home, verdicts=verdicts)


def _run(home: Path, slots: Slots, steps: int = 6, max_steps: int = 150) -> Run:
    return notekeeper_run(
        home, slots, Settings(steps=steps, max_steps=max_steps), TASK_WITH_TRIAL, initialize
    )


def _audit(home: Path, **more: object) -> Audit:
    found = audit(home)
    return replace(found, extra={**found.extra, "alert": read_optional(home / ALERT_FILE), **more})


RUNS = {
    "without": partial(trial, SLOTS.without("gate", "stall")),
    "gate-only": partial(trial, SLOTS.without("stall")),
    "with": partial(trial, SLOTS),
}
EXTRA_RUNS = {
    "no-checklist": partial(trial, SLOTS.without("checklist")),
    "same-failure": partial(stuck, scripted_model),
    "same-file": partial(stuck, never_finishes),
    "no-progress": partial(stuck, only_reads),
    "page": page,
}
