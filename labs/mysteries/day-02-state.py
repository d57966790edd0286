"""Day 2's mysteries: each opening is built from the disk, and something in it misleads the model."""

from collections.abc import Callable
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import NEED_THE_TAG, before, features, on_opening, set_slots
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
    set_slots(run, save=lambda run: None if run.state.steps % (plan.window - 1) else state.save(run))


def save_before_reading(run: Run, plan: Plan) -> None:
    before(run, "state", lambda: state.save(run))


CASE = Case(
    harness="This is the harness of Day 2. It rebuilds each window's opening from the disk. The opening "
    "contains the rules, the facts, the finished features, the unfinished features, the notes and the map. "
    "The unfinished features are listed in the order in which they should be built. A claim passes if the "
    "code loads. People have worked in this repository before tonight.",
    slots=Slots(state=state.open_from_disk, load=state.load, save=state.save, commit=note_without_a_mark),
    plan=plan,
    setup=earlier_weeks,
    faults=(
        Fault(
            name="stale-fact",
            cause="The opening had two values for one fact, and the model used the old value.",
            repair="Remove a note from the opening if the facts file covers the same subject.",
            explanation="One feature needs a value called the format tag. The facts file had the tag that "
            "was issued in May. A note from January had an older tag, and that note came later in the "
            "opening. The model used the last tag that it read. The code loaded, so the claim passed. The "
            "order of your sections decides what is cut, but it does not decide what the model believes. "
            "Keep each fact in only one place, because nothing updates the copies.",
            inject=stale_fact,
            fix=facts_in_one_place,
        ),
        Fault(
            name="stale-mark",
            cause="The notes and the state disagreed about a feature, and the model believed the notes.",
            repair="Remove a note from the opening if it contradicts the state.",
            explanation="An old note said `DONE` about a feature that had been built only on an experimental "
            "branch. The state was correct, and every opening listed the feature as unfinished. But the "
            "model saw the `DONE` marker in the note, and skipped the feature. The harness never uses the "
            "notes to make a decision, but the model does. So make sure that nothing else in the opening "
            "contradicts the state.",
            inject=stale_mark,
            fix=state_outranks_notes,
        ),
        Fault(
            name="moved-file",
            cause="A file that the opening needs was not found, and was treated as empty.",
            repair="Search the whole repository for the files that the opening needs.",
            explanation="After the first window, somebody moved `docs/facts.md` to the top level of the "
            "repository. You can see this in the map. `read_optional` returns an empty string for a missing "
            "file, so the facts disappeared from the opening without any error. One feature needs a fact "
            "called the format tag. The model could no longer see the tag, so it guessed. A missing file and "
            "an empty file are different situations, but this harness treated them in the same way.",
            inject=move_the_facts,
            fix=look_for_the_facts,
        ),
        Fault(
            name="late-save",
            cause="The state on disk was out of date when a window opened.",
            repair="Write `state.json` immediately before each opening is built.",
            explanation="To save time, the harness wrote the state only every few steps. The second window "
            "opened between two saves. One feature had passed after the last save. The opening listed that "
            "feature as unfinished, so the model built it again. The state file was complete and valid, but "
            "it was old. An atomic write prevents an incomplete record. It does not prevent a record that is "
            "out of date.",
            inject=save_now_and_then,
            fix=save_before_reading,
        ),
    ),
)
