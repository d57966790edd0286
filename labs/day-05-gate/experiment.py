"""A long run with no gate, with a gate alone, and with a gate and stall handling."""

import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.core import git, target
from harness.core.model import scripted_model
from harness.core.types import ALL, WORK_ON, AskModel, CheckFailed, Feature, Step, Verdict, VerifyResult
from harness.demo.audit import Audit, audit, try_all_features
from harness.demo.browser import PAGE, NotekeeperInBrowser
from harness.demo.initializer import initialize
from harness.demo.quick_start import QuickNotekeeper
from harness.demo.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.disk.checklist import read_checklist, write_checklist
from harness.disk.events import Event, GreenEvent, read_events, select
from harness.disk.folder import WORK
from harness.disk.notes import read_optional
from harness.gate import run_gate
from harness.launch import Launch, launch
from harness.loop import handover, progress
from harness.loop.alert import ALERT_FILE
from harness.loop.run import Run, Settings
from harness.loop.slots import Slots
from harness.mechanisms import checklist, gate, init, stall, state
from harness.mechanisms.regression import RegressionSchedule, trace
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
    """Run the job. With `over_time`, the auditor also tests a copy of each green point, for the charts."""
    run = _run(home, slots, steps, max_steps)
    audits: list[dict[str, Any]] = []

    def audit_green_point(event: Event) -> None:
        if event["kind"] == "green":
            shutil.rmtree(copy.work)
            git.export(run.work, event["commit"], copy.work)
            working = try_all_features(copy)
            audits.append({"step": event["step"], "feature": event["feature"], "working": working})

    if over_time:
        copy = QuickNotekeeper(Path(run.until_run_ends.enter_context(tempfile.TemporaryDirectory())))
        copy.stay_warm(run.until_run_ends)
        run.log.listeners.append(audit_green_point)
    launch(run)
    return _audit(home, **({"over_time": audits} if over_time else {}))


def never_finishes(context: str) -> str:
    """Reply like the usual model, but never claim F27."""
    return scripted_model(context).removesuffix("@finish F27")


def only_reads(context: str) -> str:
    """Reply like the usual model, but only read a file when F27 is assigned."""
    return "@read README.md" if f"{WORK_ON} F27" in context else scripted_model(context)


def stuck(model: AskModel, home: Path) -> Audit:
    """Run a job of three features. The model cannot finish the second feature."""
    run = _run(home, SLOTS)
    features = tuple(target.BLUEPRINTS[name].feature for name in ("F01", "F27", "F02"))
    launch(replace(run, model=model, state=replace(run.state, features=features)))
    return _audit(home)


def page(home: Path) -> Audit:
    """Run the gate on the web page, over HTTP and in a browser. This uses no model."""
    run, work = _run(home, SLOTS), home / WORK
    run.log.append("start")
    for name, blueprint in target.BLUEPRINTS.items():
        (work / blueprint.path).write_text(target.solution(name), encoding="utf-8")
    built, verdicts = target.solution(PAGE.id), []
    for version, code, how, service in (
        ("as built", built, "HTTP", target.Notekeeper(work)),
        ("as built", built, "a browser", NotekeeperInBrowser(work)),
        ("fixed", target.MENDED_PAGE, "a browser", NotekeeperInBrowser(work)),
        ("fixed", target.MENDED_PAGE, "a missing browser", NotekeeperInBrowser(work, "/no/such/chromium")),
    ):
        (work / target.BLUEPRINTS[PAGE.id].path).write_text(code, encoding="utf-8")
        result = run_gate(service, PAGE, [])
        verdicts.append({"page": version, "how": how, "verdict": result.verdict, "reason": result.reason})
    return _audit(home, verdicts=verdicts)


class SlowChecks:
    """notekeeper with checks that count as five seconds each.

    `gate` and `stall` fill those two slots, and allow thirty seconds for the green features at each claim.
    """

    def __init__(self, run: Run) -> None:
        self.start, self.log_tail, self.stop = run.product.start, run.product.log_tail, run.product.stop
        self.run, self.schedule, self.checks = run, RegressionSchedule(seconds=30), 0
        self.broken: dict[str, str] = {}  # why each green feature fails even without the new work
        self.late: list[dict[str, object]] = []

    def check(self, feature: Feature) -> None:
        self.checks += 1
        try:
            self.run.product.check(feature)
        except CheckFailed as error:
            if not (feature.passes and self.failing(self.run.state.green_point, [feature.id])):
                raise
            self.broken[feature.id] = str(error)

    def failing(self, commit: str, ids: list[str]) -> list[str]:
        self.checks += len(ids)
        with tempfile.TemporaryDirectory() as copy:
            git.export(self.run.work, commit, Path(copy))
            old = target.Notekeeper(Path(copy))
            results = {name: run_gate(old, target.BLUEPRINTS[name].feature, []) for name in ids}
        return [name for name in ids if results[name].verdict is not Verdict.PASSED]

    def gate(self, run: Run, claim: str) -> VerifyResult:
        if claim == ALL:
            return gate.check_claim(run, claim)
        feature = next(each for each in run.state.features if each.id == claim)
        green = self.schedule.order(each for each in run.state.features if each.passes)
        return run_gate(self.schedule.ration(self, now=lambda: 5 * self.checks), feature, green)

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        told = self.reopen(run) if self.broken and not handover.is_dirty(run) else ""
        return told + stall.intervene(run, step, result)

    def reopen(self, run: Run) -> str:
        greens, before = select(read_events(run.home), GreenEvent), self.checks
        since = {green["feature"]: at for at, green in enumerate(greens) if green["feature"] in self.broken}
        reasons = {}
        for name, at in trace([green["commit"] for green in greens], since, self.failing).items():
            culprit = greens[at]
            reasons[name] = f"{name} broke at the commit of {culprit['feature']}: {self.broken.pop(name)}"
            steps = {"broke": culprit["step"], "found": run.state.steps}
            self.late.append({**steps, "tries": self.checks - before, "told": reasons[name]})
        entries = read_checklist(run.work)
        write_checklist(run.work, [{**e, "passes": False} if e["id"] in reasons else e for e in entries])
        handover.adopt(run, git.commit_all(run.work, f"Open {', '.join(reasons)} again"))
        progress.reopen(run, reasons)
        return "\n".join(reasons.values())


def rationed(home: Path) -> Audit:
    """Run the whole job, with time to check only six green features at each claim."""
    slow = SlowChecks(run := _run(home, SLOTS))
    run.slots = replace(SLOTS, gate=slow.gate, stall=slow.stall)
    launch(run)
    passing = sum(feature.passes for feature in run.state.features)
    return _audit(home, checks=slow.checks, late=slow.late, passing=passing)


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
    "rationed": rationed,
}
