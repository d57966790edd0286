"""The lessons' own nights with every repair, and one night with each fault. The benchmark does more."""

import re

import pytest

from course.mystery import wording
from course.mystery.cases import all_cases
from course.mystery.drawing import draw, solve
from nightrun.core.model import scripted_model
from nightrun.disk.events import FaultEvent, StepEvent, select

pytestmark = pytest.mark.slow

# What each explanation points to in the log.
EVIDENCE = {
    "stray-mark": r"tracker: F\d\d DONE in the old prototype",
    "oldest-dropped": r"F\d\d: [^\n]*\n\[step 2\]",
    "long-entry-dropped": r"style: line 7",
    "joined-lines": r"\nF\d\d: [^\n]* F\d\d: ",
    "stale-fact": r'FORMAT_TAG = "4417-0112"',
    "stale-mark": r"(?s)\n(F\d\d): .*\1 DONE, on a trial branch",
    "moved-file": r'(?s)Files here: [^\n]* facts\.md.*FORMAT_TAG = "notes-v1"',
    "late-save": r"\n(F\d\d): [^\n]*(?:\n.+)*\n\n- Tonight: built \1",
    "slow-start": r"(?s)Repair the service.*run sh init.sh: exit 0\nnotekeeper: the service is up",
    "leftover-file": r"run sh init.sh: exit 0\nnotekeeper: already started",
    "cut-report": r"(?s)the service is up.*I need to find out how the service starts",
    "lost-write": r"wrote 0 lines",
    "second-assignment": r"error: One feature at a time",
    "repeated-id": r"\n(F\d\d): [^\n]*\n[^\n]*\n\1: ",
    "old-green-point": r"(?s)@finish (F\d\d).*@finish \1",
    "shared-checkout": r"failed.*reminders\.py|reminders\.py.*calendar_sync",
    "flaky-check": r"got none in time",
    "old-server": r"expected status \d+, got 40[45]",
    "reason-cut-off": r"OPEN\nThis attempt was not accepted",
    "check-not-found": r"(?s)(F\d\d) is accepted. Checks run: (\d).*(?!\1)F\d\d is accepted. Checks run: \2",
    "two-line-rule": r"the log is not\.\nRULE",
    "rule-in-an-entry": r"(?s)owner:\nRULE: Never log.*handy for debugging",
    "reworded-rule": r"(?s)Take care with logging.*handy for debugging",
    "guard-only-reports": r"run rm -rf \.\./backups: exit 0",
    "hopeless-retry": r"(?s)insufficient_quota.*insufficient_quota",
    "needless-stop": r"HTTP 529",
    "wait-ignored": r"renewed in 174 s",
}
DAY_OF = {fault.name: day for day, case in all_cases().items() for fault in case.faults}


def first_with(name):
    """The lesson's own night if it has this fault, since that one is cached."""
    return next(each for seed in range(500) if (each := draw(DAY_OF[name], seed)).fault.name == name)


def conduct(night):
    """For each step, and for one that never got its reply: the failed calls before it, and what it did."""
    done = [(step["reply"], step["verdict"], step["code"]) for step in select(night.events, StepEvent)]
    failed = [fault["step"] for fault in select(night.events, FaultEvent)]
    return [(failed.count(before), step) for before, step in enumerate([*done, None])]


def text_of(night):
    keys = ("context", "reply", "reason", "observation")
    return "\n".join(event[key] for event in night.log for key in keys if key in event)


@pytest.mark.parametrize("day", all_cases())
@pytest.mark.exhaustive_except("1", "2")
def test_in_a_lesson_only_the_right_repair_ends_the_loss(day):
    mystery = draw(day)
    solution = solve(mystery)
    assert not solution.is_fixed_in(solution.night)
    cures = [repair for repair in mystery.repairs if solution.is_fixed_in(mystery.night(repair))]
    assert cures == [mystery.fault]


@pytest.mark.parametrize("day", all_cases())
@pytest.mark.exhaustive_except("1", "2")
def test_the_first_wrong_step_is_where_the_night_parts_from_a_sound_one(day):
    solution = solve(draw(day))
    told = [conduct(night) for night in (solution.night, solution.fault_free)]
    assert 1 <= solution.trace <= solution.step
    assert told[0][: solution.step - 1] == told[1][: solution.step - 1]
    assert told[0][: solution.step] != told[1][: solution.step]
    out_of_credit = "insufficient_quota" in text_of(solution.fault_free)  # which no harness can mend
    assert solution.fault_free.verified == solution.fault_free.total or out_of_credit


@pytest.mark.parametrize(
    ("name", "kind"),
    [("old-green-point", "intervention"), ("hopeless-retry", "fault")],
)
@pytest.mark.exhaustive_except("hopeless-retry-fault")
def test_what_happens_between_two_steps_is_accepted_under_either_number(name, kind):
    solution = solve(first_with(name))
    logged = [event["step"] for event in solution.night.log if event["kind"] == kind]
    before = max(step for step in logged if step < solution.step)
    assert solution.accepted_steps == [before, before + 1]
    right = [step for step in range(1, 15) if wording.step_verdict(solution, step).startswith("Right")]
    assert right == solution.accepted_steps


def test_the_step_before_is_wrong_when_nothing_happened_in_between():
    solution = solve(draw(1))
    assert solution.accepted_steps == [solution.step]


@pytest.mark.parametrize("name", DAY_OF)
@pytest.mark.exhaustive_except("slow-start", "hopeless-retry")
def test_a_fault_leaves_its_evidence_in_a_short_night_of_the_unchanged_model(name):
    night = first_with(name).night()
    assert re.search(EVIDENCE[name], text_of(night))
    assert 6 <= night.steps <= 14
    assert all(step["reply"] == scripted_model(step["context"]) for step in select(night.events, StepEvent))
    assert name not in text_of(night)
