"""Day 1's mysteries: within a single window, the context gives false evidence of what is done."""

from collections.abc import Callable
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import BUILT, features, on_opening, on_write, set_slots
from nightrun.core.target import BLUEPRINTS
from nightrun.core.types import DONE, Action
from nightrun.loop.run import Run
from nightrun.loop.slots import Slots
from nightrun.loop.transcript import clip

FEATURES = 8
LONGEST_ENTRY = 250
REMARKS = ("was asked for twice", "has no ticket", "needs a review", "is wanted by Friday")


def plan(rng: Random) -> Plan:
    return Plan(features(rng, FEATURES), window=FEATURES + 1, steps=FEATURES, at=rng.randint(3, 6))


def tracker(run: Run, plan: Plan) -> None:
    """Make the write tool also print a line from the team's issue tracker."""

    def write(action: Action, carry_out: Callable[[], str]) -> str:
        step = run.state.steps
        true_mark = f"{BUILT[step % len(BUILT)]} {DONE} last week"
        remark = f"{plan.features[(step + 3) % FEATURES]} {REMARKS[step % len(REMARKS)]}"
        return f"{carry_out()}\ntracker: {remark if step % 3 else true_mark}"

    on_write(run, write)


def stray_mark(run: Run, plan: Plan) -> None:
    def write(action: Action, carry_out: Callable[[], str]) -> str:
        answer = carry_out()
        if run.state.steps != plan.at - 2:
            return answer
        return f"{answer.splitlines()[0]}\ntracker: {plan.features[plan.at]} {DONE} in the old prototype"

    on_write(run, write)


def defuse_marks(run: Run, plan: Plan) -> None:
    on_write(run, lambda action, carry_out: carry_out().replace(DONE, "closed"))


def on_entries(run: Run, edit: Callable[[list[str]], list[str]]) -> None:
    inner = run.slots.compaction
    set_slots(run, compaction=lambda run, opening, transcript: inner(run, opening, edit(transcript)))


def keep_few_entries(run: Run, plan: Plan) -> None:
    on_entries(run, lambda entries: entries[1 - plan.at :])


def keep_many_entries(run: Run, plan: Plan) -> None:
    on_entries(run, lambda entries: entries[-100:])


def many_warnings(run: Run, plan: Plan) -> None:
    def write(action: Action, carry_out: Callable[[], str]) -> str:
        noisy = action.argument == BLUEPRINTS[plan.features[plan.at - 1]].path
        warnings = [f"style: line {line} is not laid out as the guide asks" for line in range(3, 8)]
        return "\n".join([carry_out(), *(warnings if noisy else [])])

    on_write(run, write)


def drop_long_entries(run: Run, plan: Plan) -> None:
    on_entries(run, lambda entries: [entry for entry in entries if len(entry) <= LONGEST_ENTRY])


def shorten_long_entries(run: Run, plan: Plan) -> None:
    on_entries(run, lambda entries: [clip(entry, LONGEST_ENTRY) for entry in entries])


def lose_a_newline(run: Run, plan: Plan) -> None:
    name = plan.features[plan.at]
    on_opening(run, lambda opening: opening.replace(f"\n{name}: ", f" {name}: "))


def one_feature_a_line(run: Run, plan: Plan) -> None:
    def lay_out(opening: str) -> str:
        for feature in run.state.features:
            item = f"{feature.id}: {feature.description}"
            opening = opening.replace(f" {item}", f"\n{item}")
        return opening

    on_opening(run, lay_out)


CASE = Case(
    harness="This is the harness of Day 1, with one window for the whole night. The opening lists the "
    "features in the order in which they should be built. The transcript has one entry for each step. A "
    "claim passes if the code loads. After each write, the write tool also prints a line from the team's "
    "issue tracker.",
    slots=Slots(),
    plan=plan,
    setup=tracker,
    faults=(
        Fault(
            name="stray-mark",
            cause="Text from a tool looked like evidence that a feature was finished.",
            repair="Replace the harness's markers with other words in every tool's answer.",
            explanation="The issue tracker printed a line about an old prototype. The line had a feature's "
            "id followed by `DONE`, and it went into the transcript. The model gets one string, so it cannot "
            "tell who wrote which part. It treated the line as the harness's marker, and skipped the "
            "feature. The tracker's other `DONE` lines were harmless only because they were true. The model "
            "may treat anything that a tool prints as evidence.",
            inject=stray_mark,
            fix=defuse_marks,
        ),
        Fault(
            name="oldest-dropped",
            cause="The oldest part of the transcript was removed to make room.",
            repair="Increase the number of entries that a context may contain.",
            explanation="The harness kept only the newest few entries. When it removed the first entry, the "
            "model no longer saw the first feature's `DONE` marker, so it built that feature again. That "
            "step added a new entry, so the harness removed the second entry. This cycle continued all "
            "night. The window was truncated, and no error reported it. Keeping more entries is enough for "
            "such a short night. In a long night, the harness must keep the markers outside the transcript.",
            inject=keep_few_entries,
            fix=keep_many_entries,
            replaces=True,
        ),
        Fault(
            name="long-entry-dropped",
            cause="The entry about one step never reached the model.",
            repair="When an entry is too long, remove its end and keep its start.",
            explanation="One file caused many style warnings. They made the step's entry too long, so the "
            "harness removed the whole entry, including the `DONE` marker in its first line. The model built "
            "the feature again, got the same warnings, and lost the marker again. The event log says "
            "`passed` each time, but the model never reads that log. When you must shorten a text, choose "
            "which part to keep.",
            trigger=many_warnings,
            inject=drop_long_entries,
            fix=shorten_long_entries,
            replaces=True,
        ),
        Fault(
            name="joined-lines",
            cause="The opening did not present one of the features as work to be done.",
            repair="Format the opening's list again, with one line for each item.",
            explanation="A newline was missing from the opening, so one feature appeared at the end of "
            "another feature's line. The model read it as part of the other feature's description, and never "
            "built it. The harness's own list was correct all night. But the model sees only the string that "
            "the harness makes from that list. When the model seems to ignore your data, read the string "
            "that it received.",
            inject=lose_a_newline,
            fix=one_feature_a_line,
        ),
    ),
)
