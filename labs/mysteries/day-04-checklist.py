"""Day 4's mysteries: the checklist assigns the work and each pass is a commit, and still work is lost."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import before, features, fill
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
    """People have left remarks on the checklist, and each later window starts with a rollback."""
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

    fill(run, checklist=assign)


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
    harness="The harness is Day 4's, without the start-up routine. The checklist assigns the first open "
    "feature, a claim passes if the code loads, and each pass becomes a green point. Every window after the "
    "first begins with a rollback to the green point, to clear away unfinished work.",
    slots=HARNESS.without("init", "gate", "stall", "compaction", "guard", "supervise"),
    plan=plan,
    scene=lived_in,
    faults=(
        Fault(
            name="second-assignment",
            cause="The model took other words in its context for its assignment.",
            repair="Keep people's remarks out of the last line of the context.",
            explanation="A remark in one description began with `Work on` and another feature's id. The "
            "harness pasted it into the assignment, and the model followed the last such words that it "
            "read. It built the wrong feature, was told that it could not finish that one, and got the same "
            "line again. The checklist is data to the harness, but its text is a prompt to the model.",
            plant=second_assignment,
            mend=assign_without_remarks,
        ),
        Fault(
            name="repeated-id",
            cause="One pass counted for two entries of the checklist.",
            repair="Give the checklist's entries their ids afresh before the night starts.",
            explanation="Two entries had the same id, as the first opening shows. The harness knows a "
            "feature by its id, so when the first passed, the second counted as passing too. It was never "
            "assigned, and the run ended as `done`. The harness protects the checklist from the agent's "
            "edits, which does not make it right to begin with. Check it once, before the first step.",
            plant=repeat_an_id,
            mend=number_afresh,
        ),
        Fault(
            name="old-green-point",
            cause="Work that had passed and been committed was thrown away.",
            repair="At the start of a window, take the newest verified commit from git.",
            explanation="The harness rolled back to the commit before the newest one. The code, the flag and "
            "the note of the last feature all went together, so the new opening looked consistent, and the "
            "feature was assigned again. Only the log shows two green points for it. A rollback is exactly "
            "as safe as the harness's record of where to go back to.",
            plant=lambda run, plan: start_from(run, commits_back=1),
            mend=lambda run, plan: start_from(run, commits_back=0),
            replaces=True,
        ),
        Fault(
            name="shared-checkout",
            cause="The work directory held a change that the model had not made.",
            repair="Keep the run and the people in separate worktrees.",
            explanation="The failure names a file that no reply ever wrote. A colleague was working in the "
            "same checkout, and saved half a feature there. The model's good code failed because of it. A "
            "rollback deletes such a file, and had it loaded, the next commit would have swept it up. "
            "Commits and rollbacks are safe only in a folder where every change is the agent's.",
            plant=lambda run, plan: colleague(run, plan, lambda: run.work),
            mend=separate_checkouts,
            replaces=True,
        ),
    ),
)
