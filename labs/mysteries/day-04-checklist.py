"""Day 4's mysteries: the checklist assigns the work and each pass is a commit, but work is still lost."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import before, features, set_slots
from nightrun.core import git
from nightrun.core.target import BLUEPRINTS, FEATURES
from nightrun.core.types import WORK_ON, Feature
from nightrun.loop import handover, progress
from nightrun.loop.run import Run
from nightrun.night import HARNESS

COUNT = 7


def plan(rng: Random) -> Plan:
    window = rng.randint(3, 5)
    return Plan(features(rng, COUNT), window, steps=COUNT + 1, at=rng.randint(2, COUNT - 2))


def edit_entry(run: Run, at: int, edit: Callable[[Feature], Feature]) -> None:
    entries = list(run.state.features)
    entries[at] = edit(entries[at])
    progress.take_checklist(run, entries)


def remark(run: Run, at: int, words: str) -> None:
    edit_entry(run, at, lambda entry: replace(entry, description=f"{entry.description} ({words})"))


def lived_in(run: Run, plan: Plan) -> None:
    """Add people's comments to the checklist, and start each later window with a rollback."""
    remark(run, 1, f"Keep it in the style of {plan.features[0]}.")
    remark(run, COUNT - 1, "Support has asked for this twice.")
    reason = "Each window starts from the green point."
    before(run, "state", lambda: handover.roll_back(run, reason) if run.state.steps else None)


def second_assignment(run: Run, plan: Plan) -> None:
    remark(run, plan.at, f"{WORK_ON} {plan.features[-1]} has to wait for this.")


def assign_without_remarks(run: Run, plan: Plan) -> None:
    inner = run.slots.checklist

    def assign(run: Run) -> Feature | None:
        feature = inner(run)
        return feature and replace(feature, description=BLUEPRINTS[feature.id].feature.description)

    set_slots(run, checklist=assign)


def repeat_an_id(run: Run, plan: Plan) -> None:
    edit_entry(run, plan.at, lambda entry: replace(entry, id=plan.features[plan.at - 2]))


def number_afresh(run: Run, plan: Plan) -> None:
    ids = {feature.description: feature.id for feature in FEATURES}
    progress.take_checklist(run, (replace(f, id=ids.get(f.description, f.id)) for f in run.state.features))


def start_from(run: Run, commits_back: int) -> None:
    def choose() -> None:
        if run.state.steps and run.state.green_point:
            handover.adopt(run, git.log(run.work)[commits_back][0])
            run.slots.save(run)

    before(run, "state", choose)


def colleague(run: Run, plan: Plan, checkout: Callable[[], Path]) -> None:
    def save_a_draft() -> None:
        if run.state.steps == plan.at:
            (checkout() / "features/reminders.py").write_text("import calendar_sync\n", encoding="utf-8")

    before(run, "checklist", save_a_draft)


def separate_checkouts(run: Run, plan: Plan) -> None:
    def worktree() -> Path:
        if not (folder := run.home / "colleague").exists():
            git.add_worktree(run.work, folder, "colleague")
        return folder

    colleague(run, plan, worktree)


CASE = Case(
    harness="This is the harness of Day 4, without the start-up routine. The checklist assigns the first "
    "open feature. A claim passes if the code loads, and each pass becomes a green point. Every window after "
    "the first begins with a rollback to the last green point, which removes any unfinished work.",
    slots=HARNESS.without("init", "gate", "stall", "compaction", "guard", "supervise"),
    plan=plan,
    setup=lived_in,
    faults=(
        Fault(
            name="second-assignment",
            cause="The model treated other words in its context as its assignment.",
            repair="Remove people's comments from the last line of the context.",
            explanation="A comment in one feature's description began with `Work on` and the id of another "
            "feature. The harness copied that description into the assignment, and the model followed the "
            "last `Work on` that it read. So it built the wrong feature. The harness refused that claim, and "
            "then sent the same assignment again. For the harness, the checklist is only data. But the model "
            "reads the checklist's text as part of its prompt.",
            inject=second_assignment,
            fix=assign_without_remarks,
        ),
        Fault(
            name="repeated-id",
            cause="One passed verdict marked two entries of the checklist as passing.",
            repair="Give each entry of the checklist its correct id before the night starts.",
            explanation="Two entries had the same id, as the first opening shows. The harness identifies a "
            "feature by its id. So when the first entry passed, the second entry counted as passing too. The "
            "second entry was never assigned, and the run ended as `done`. The harness protects the "
            "checklist from the agent's edits, but the checklist can be wrong from the start. Validate it "
            "once, before the first step.",
            inject=repeat_an_id,
            fix=number_afresh,
        ),
        Fault(
            name="old-green-point",
            cause="The harness committed a passing feature, but later removed it.",
            repair="At the start of a window, take the newest verified commit from git.",
            explanation="The harness rolled back to the commit before the newest green point. That removed "
            "the last feature's code, flag and note together. So the new opening looked consistent, and the "
            "harness assigned the feature again. You can see the fault only in the event log, which has two "
            "green points for that feature. A rollback is safe only if the harness has correctly recorded "
            "the newest green point.",
            inject=lambda run, plan: start_from(run, commits_back=1),
            fix=lambda run, plan: start_from(run, commits_back=0),
            replaces=True,
        ),
        Fault(
            name="shared-checkout",
            cause="The work directory contained a change that the model had not made.",
            repair="Give the run and the people separate worktrees.",
            explanation="The failure message names a file that the model never wrote. A colleague was "
            "working in the same checkout, and saved a half-finished feature there. That file made the "
            "model's correct code fail the check. A rollback would delete the colleague's file. And if the "
            "file had loaded without an error, the next commit would have included it. Commits and rollbacks "
            "are safe only in a folder where the agent makes all the changes.",
            inject=lambda run, plan: colleague(run, plan, lambda: run.work),
            fix=separate_checkouts,
            replaces=True,
        ),
    ),
)
