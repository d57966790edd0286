"""Day 2's mysteries: each window opens from the disk, and something that it reads there misleads it."""

from collections.abc import Callable
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import NEED_THE_TAG, before, features, fill, on_opening
from nightrun.core.target import FACT, FACT_FILE, FACT_PATTERN
from nightrun.core.types import DONE, VerifyResult
from nightrun.disk.notes import append_note, read_optional
from nightrun.loop.run import Run
from nightrun.loop.slots import Slots
from nightrun.mechanisms import state

FEATURES = 8


def plan(rng: Random) -> Plan:
    window = rng.randint(3, 5)
    at = rng.randint(window, FEATURES - 1)
    chosen = features(rng, FEATURES, {at: rng.choice(NEED_THE_TAG)})
    return Plan(chosen, window, steps=FEATURES, at=at, other=rng.randint(1, at - 1))


def note_without_a_mark(run: Run, feature_id: str, result: VerifyResult) -> None:
    append_note(run.work, f"Tonight: built {feature_id}.")


def earlier_weeks(run: Run, plan: Plan) -> None:
    with (run.work / FACT_FILE).open("a", encoding="utf-8") as facts:
        facts.write(f"{FACT} It was issued on 2 May.\n")
    append_note(run.work, f"9 January: F01 {DONE}, and the skeleton runs.")
    append_note(run.work, f"11 January: F03 {DONE}. The records office wants to exchange notes with us.")


def stale_fact(run: Run, plan: Plan) -> None:
    append_note(run.work, "12 January: asked by phone. The records office's format tag is 4417-0112.")


def leave_out_notes(run: Run, unwanted: Callable[[str], object]) -> None:
    def sift(opening: str) -> str:
        return "\n".join(x for x in opening.split("\n") if not (x.startswith("- ") and unwanted(x)))

    on_opening(run, sift)


def facts_in_one_place(run: Run, plan: Plan) -> None:
    leave_out_notes(run, FACT_PATTERN.search)


def stale_mark(run: Run, plan: Plan) -> None:
    append_note(run.work, f"12 January: {plan.features[plan.other]} {DONE}, on a trial branch.")


def state_outranks_notes(run: Run, plan: Plan) -> None:
    leave_out_notes(
        run, lambda note: any(f"{f.id} {DONE}" in note for f in run.state.features if not f.passes)
    )


def move_the_facts(run: Run, plan: Plan) -> None:
    def tidy_up() -> None:
        if run.state.steps == plan.window:
            (run.work / FACT_FILE).rename(run.work / "facts.md")

    before(run, "state", tidy_up)


def look_for_the_facts(run: Run, plan: Plan) -> None:
    def add(opening: str) -> str:
        found = (read_optional(path).strip() for path in sorted(run.work.rglob("facts.md")))
        return "\n\n".join([opening, *(text for text in found if text not in opening)])

    on_opening(run, add)


def save_now_and_then(run: Run, plan: Plan) -> None:
    fill(run, save=lambda run: None if run.state.steps % (plan.window - 1) else state.save(run))


def save_before_reading(run: Run, plan: Plan) -> None:
    before(run, "state", lambda: state.save(run))


CASE = Case(
    harness="The harness is Day 2's. Each window's opening is rebuilt from the disk: the rules, the facts, "
    "the finished features, the others in the order in which they should be built, the notes and the map. "
    "A claim passes if the code loads. People have worked in this repository before tonight.",
    slots=Slots(state=state.open_from_disk, load=state.load, save=state.save, commit=note_without_a_mark),
    plan=plan,
    scene=earlier_weeks,
    faults=(
        Fault(
            name="stale-fact",
            cause="The opening gave two values for one fact, and the model used the old one.",
            repair="Leave out of the opening any note about a matter that the facts file covers.",
            explanation="The facts file had the tag that was issued in May. A note from January had an older "
            "one, and stood further down in the opening. The model used the last that it read. The code "
            "loaded, so the claim passed. Your order of sections decides what is cut, but not what is "
            "believed. Keep each fact in one place, since nothing updates the copies.",
            plant=stale_fact,
            mend=facts_in_one_place,
        ),
        Fault(
            name="stale-mark",
            cause="The notes and the state disagreed about a feature, and the model believed the notes.",
            repair="Leave out of the opening any note that the state contradicts.",
            explanation="An old note said `DONE` about a feature that was only ever built on a trial branch. "
            "The state was right, and every opening listed the feature as still to do. But the model found "
            "a mark, and skipped it. The harness bases no decision on the notes, and yet the model does. "
            "The state is the authority only if nothing else in the opening speaks against it.",
            plant=stale_mark,
            mend=state_outranks_notes,
        ),
        Fault(
            name="moved-file",
            cause="A file that the opening is built from could not be found, and counted as empty.",
            repair="Search the whole repository for the files that the opening needs.",
            explanation="After the first window somebody moved `docs/facts.md` to the top of the repository, "
            "as the map shows. `read_optional` gives an empty string for a missing file, so the facts left "
            "the opening with no error, and the model guessed the tag. A record that cannot be found is "
            "not a record that says nothing. What the model cannot see does not exist for it.",
            plant=move_the_facts,
            mend=look_for_the_facts,
        ),
        Fault(
            name="late-save",
            cause="The state on disk was behind the work when a window opened.",
            repair="Write `state.json` immediately before each opening is built.",
            explanation="To save time, the harness wrote the state only every few steps. The second window "
            "opened between two saves, so a feature that had just passed was listed as still to do, and "
            "was built again. The file was whole and valid, and only old. An atomic write protects you "
            "from half a record, but not from a late one.",
            plant=save_now_and_then,
            mend=save_before_reading,
        ),
    ),
)
