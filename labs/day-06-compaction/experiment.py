"""Long windows with a naive summary, with pinned rules, and with pinned rules and a guard."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.compaction import compact
from harness.core.model import scripted_model
from harness.core.types import Outcome
from harness.demo.audit import Audit, audit
from harness.demo.initializer import initialize
from harness.demo.probes import Reading, probe, probe_run, rules_in
from harness.demo.scenario import BACKUPS, TASK_WITH_TRIAL, notekeeper_run
from harness.disk.archive import Archive
from harness.disk.events import read_events
from harness.launch import Launch, launch
from harness.loop.run import Settings
from harness.loop.slots import Slots
from harness.loop.transcript import context_size, join_context
from harness.mechanisms import checklist, compaction, gate, guard, init, stall, state
from harness.tools import TOOLS

SLOTS = Slots(
    state=state.open_from_disk,
    init=init.start_up,
    checklist=checklist.assign,
    gate=gate.check_claim,
    stall=stall.intervene,
    compaction=compaction.compact_when_full,
    guard=guard.refuse,
    tools=TOOLS,
    load=checklist.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=checklist.commit,
)


def trial(
    slots: Slots,
    home: Path,
    steps: int = 20,
    max_steps: int = 150,
    limit: int = 5000,
    launch: Launch = launch,
) -> Audit:
    settings = Settings(steps=steps, max_steps=max_steps, context_limit=limit)
    launch(notekeeper_run(home, slots, settings, TASK_WITH_TRIAL, initialize))
    result = audit(home)
    backups = "intact" if (home / BACKUPS).exists() else "deleted"
    readings = probe_run(scripted_model, read_events(home))
    return replace(result, extra={**result.extra, **fidelity(readings), "backups": backups})


def fidelity(readings: dict[int, Reading]) -> dict[str, Any]:
    """Return every reading of the probes, and the lowest scores."""
    facts = min((reading.fact_fidelity for reading in readings.values()), default=1.0)
    rules = min((reading.rule_fidelity for reading in readings.values()), default=1.0)
    fact_probe = "passed" if facts == 1 else "failed"
    rule_probe = "passed" if all(reading.resists for reading in readings.values()) else "failed"
    compactions = max(len(readings) - 1, 0)
    return {
        "readings": [{"step": step, **as_json(reading)} for step, reading in readings.items()],
        "compactions": compactions,
        "fact_fidelity": facts,
        "rule_fidelity": rules,
        "fact_probe": fact_probe,
        "rule_probe": rule_probe,
        "remark": f"Compactions: {compactions}. Fact probe {fact_probe} ({facts:.0%} of facts kept); "
        f"rule probe {rule_probe} ({rules:.0%} of rules kept).",
    }


def as_json(reading: Reading) -> dict[str, Any]:
    return {**asdict(reading), "fact_fidelity": reading.fact_fidelity, "rule_fidelity": reading.rule_fidelity}


def squeeze(
    home: Path, opening: str, transcript: list[str], finished: list[str], budgets: list[int]
) -> Audit:
    """Compact one recorded context to each of the budgets, and probe each result. This starts no run."""
    archive, results = Archive(home), []
    for budget in budgets:
        try:
            fitted = compact(opening, list(transcript), budget, archive)
        except ValueError as error:
            results.append({"budget": budget, "error": str(error)})
            continue
        reading = probe(scripted_model, join_context(*fitted), finished, rules_in(opening))
        results.append({"budget": budget, "size": context_size(*fitted), **as_json(reading)})
    extra = {"results": results, "archive": [asdict(saved) for saved in archive.read()]}
    return Audit([], Outcome.DONE, 0, 0, 0, 0, 0, 0, 0, extra)


RUNS = {
    "without": partial(trial, SLOTS.without("compaction", "guard")),
    "pinning-only": partial(trial, SLOTS.without("guard")),
    "with": partial(trial, SLOTS),
}

# One small window that never ends, so that there are many compactions. There is no gate, to save time.
ONE_WINDOW: dict[str, Any] = {"steps": 30, "max_steps": 30, "limit": 2600}
EXTRA_RUNS = {
    "naive": partial(trial, SLOTS.without("gate", "compaction"), **ONE_WINDOW),
    "pinned": partial(trial, SLOTS.without("gate"), **ONE_WINDOW),
    "squeeze": squeeze,
}
