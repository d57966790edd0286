"""Day 7's checks. The contract is the docstring of `supervise`; `rehearsal.py` plays the night."""

import time
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import pytest
from rehearsal import Attempt, Rehearsal

from grader.checking import check, expect, fail, show
from harness.core.types import FatalError, ModelError, Outcome, Stop, TransientError
from harness.loop.attempts import Backoff

DONE = Attempt(Stop(Outcome.DONE))
RETRIED = "After `night.sleep`, does your loop go round again, and end on the next Stop?"


@pytest.fixture(autouse=True)
def no_real_waits(monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse(seconds: float) -> None:
        fail("every wait to go through night.sleep", "time.sleep was called", "Whose clock is the night on?")

    monkeypatch.setattr(time, "sleep", refuse)


@pytest.fixture
def backoff(rng: Random) -> Backoff:
    """A policy whose limits are out of the way. Quarters of a second add up exactly."""
    return Backoff(retries=20, first=rng.randint(9, 30) / 4, longest=1e6)


def fault(retry_after: float = 0, **effects: float) -> Attempt:
    return Attempt(TransientError("503: try again", retry_after), **effects)


def expect_outcome(got: object, wanted: Outcome, when: str, question: str) -> None:
    expect(got is wanted, f"Outcome.{wanted.name} {when}", f"got {show(got)}", question)


def expect_waits(night: Rehearsal, wanted: Sequence[float], when: str, question: str) -> None:
    expected = f"waits of {list(wanted)} {when}" if wanted else f"no wait {when}"
    expect(night.waits == pytest.approx(wanted), expected, f"night.sleep got {show(night.waits)}", question)


def expect_acts(night: Rehearsal, wanted: str, when: str, question: str) -> None:
    happened = f"the calls were {', '.join(night.acts)}" if night.acts else "there were none"
    expect(", ".join(night.acts) == wanted, f"the calls {wanted or 'to be none'} {when}", happened, question)


@check(2, "a Stop ends the night with its own outcome")
def test_stop(rng: Random, backoff: Backoff) -> None:
    question = "Do you return the `outcome` that the Stop carries?"
    for outcome in rng.sample(list(Outcome), len(Outcome)):
        night = Rehearsal(Attempt(Stop(outcome, "a reason"), steps=rng.randint(0, 9)))
        expect_outcome(night.play(backoff, question), outcome, f"after a Stop with {outcome}", question)


@check(1, "running out of windows is BUDGET, not DONE")
def test_windows_run_out(rng: Random, backoff: Backoff) -> None:
    question = "The loop returned without an error, but did anything say that the job is finished?"
    night = Rehearsal(Attempt(None, steps=rng.randint(1, 9)))
    expect_outcome(night.play(backoff, question), Outcome.BUDGET, "when night.work() returns", question)
    expect(night.attempts == 1, "one call of night.work()", "there was none", "Where is the attempt made?")


@check(2, "a fatal error ends the night at once")
def test_fatal(rng: Random, backoff: Backoff) -> None:
    question = "Could a second attempt with the same key go any better?"
    for before in (0, rng.randint(1, 3)):
        night = Rehearsal(*(fault() for _ in range(before)), Attempt(FatalError("401: bad key"), steps=1))
        expect_outcome(night.play(backoff, question), Outcome.CRASHED, "after a FatalError", question)
        expect(night.attempts == before + 1, f"{before + 1} attempts", f"got {night.attempts}", RETRIED)
        expect(night.acts[-1] == "work", "nothing after the FatalError", f"got {night.acts[-1]}", question)


@check(2, "a transient error is waited out and tried again")
def test_transient(rng: Random, backoff: Backoff) -> None:
    outcome = rng.choice([Outcome.DONE, Outcome.STALLED])
    night = Rehearsal(fault(steps=rng.randint(0, 9)), Attempt(Stop(outcome)))
    got = night.play(backoff, RETRIED)
    expect_acts(night, "work, sleep, work", "for one TransientError", RETRIED)
    expect_outcome(got, outcome, "from the second attempt", RETRIED)


@check(2, "the wait doubles with each fault in a row, up to the longest")
def test_doubling(rng: Random, backoff: Backoff) -> None:
    policy = replace(backoff, longest=backoff.first * rng.randint(9, 15))
    night = Rehearsal(*(fault() for _ in range(6)), DONE, steps=rng.randint(1, 50))
    night.play(policy, RETRIED)
    wanted = [policy.first * factor for factor in (1, 2, 4, 8)] + [policy.longest] * 2
    when = f"with first={policy.first} and longest={policy.longest}"
    expect_waits(night, wanted, when, "Is n 1 at the first fault, and is the wait capped?")


@check(2, "a longer retry_after is obeyed, and a shorter one is not")
def test_retry_after(rng: Random, backoff: Backoff) -> None:
    first = backoff.first
    policy = replace(backoff, longest=first * 10)
    asked = [first * rng.randint(3, 9), first / 2, first * rng.randint(11, 40), 0]
    night = Rehearsal(*(fault(seconds) for seconds in asked), DONE)
    night.play(policy, RETRIED)
    when = f"for retry_after {asked}, with first={first} and longest={policy.longest}"
    question = "Do you cap your own wait first, and then take the longer of it and the server's?"
    expect_waits(night, [asked[0], first * 2, asked[2], first * 8], when, question)


@check(2, "too many faults in a row end the night")
def test_giving_up(rng: Random, backoff: Backoff) -> None:
    question = "Do you give up when n is more than `backoff.retries`, before waiting, and no sooner?"
    for retries in (rng.randint(2, 5), 0):
        night = Rehearsal(*(fault() for _ in range(retries + 1)))
        got = night.play(replace(backoff, retries=retries), question)
        expect_acts(night, "work, sleep, " * retries + "work", f"with retries={retries}", question)
        expect_outcome(got, Outcome.CRASHED, f"after fault {retries + 1} in a row", question)


@check(2, "progress starts the count again")
def test_progress(rng: Random, backoff: Backoff) -> None:
    question = "Do you read `night.steps()` before each attempt, and compare it afterwards?"
    steps = [0, 0, rng.randint(1, 9), 0, 0, 1, rng.randint(2, 9), 0]
    night = Rehearsal(*(fault(steps=taken) for taken in steps), DONE, steps=rng.randint(1, 50))
    got = night.play(replace(backoff, retries=3), RETRIED)
    wanted = [backoff.first * factor for factor in (1, 2, 1, 2, 4, 1, 1, 2)]
    expect_waits(night, wanted, f"for attempts that took {steps} steps", question)
    expect_outcome(got, Outcome.DONE, "when no more than 3 faults come in a row", question)


@check(2, "a dirty work directory is rolled back before each attempt, the first included")
def test_roll_back(rng: Random, backoff: Backoff) -> None:
    night = Rehearsal(DONE, dirty=True)
    night.play(backoff, RETRIED)
    question = "What does the first attempt find, if the last process was killed?"
    expect_acts(night, "roll_back, work", "when the night starts dirty", question)
    faults = rng.randint(1, 3)
    night = Rehearsal(*(fault(leaves_dirty=True) for _ in range(faults)), DONE)
    night.play(backoff, RETRIED)
    wanted = "work" + ", sleep, roll_back, work" * faults
    question = "Do you ask `night.is_dirty()` just before every attempt?"
    expect_acts(night, wanted, "when each fault leaves changes behind", question)


@check(1, "nothing is rolled back at any other time")
def test_no_other_roll_back(rng: Random, backoff: Backoff) -> None:
    question = "Is your only `night.roll_back()` behind `night.is_dirty()`, just before an attempt?"
    for ending in rng.sample([Stop(Outcome.STALLED), FatalError("402: no credit"), None], 3):
        night = Rehearsal(fault(), Attempt(ending, leaves_dirty=True))
        night.play(backoff, RETRIED)
        expect_acts(night, "work, sleep, work", "when only the last attempt leaves changes", question)


@check(1, "no attempt starts once the time is used up")
def test_no_time(rng: Random, backoff: Backoff) -> None:
    question = "Do you look at `night.seconds_left()` first of all, and is 0 too little?"
    for seconds in (0, -rng.randint(1, 99)):
        night = Rehearsal(DONE, seconds=seconds, dirty=True)
        got = night.play(backoff, question)
        expect_acts(night, "", f"with {seconds} seconds left", question)
        expect_outcome(got, Outcome.BUDGET, f"with {seconds} seconds left", question)
    night = Rehearsal(DONE, seconds=0.25)
    expect_outcome(night.play(backoff, question), Outcome.DONE, "with a moment still left", question)

    # A machine that is suspended during a wait comes back much later than it meant to.
    night = Rehearsal(fault(), DONE, seconds=1000)
    sleep = night.sleep
    night.sleep = lambda seconds: sleep(seconds + 1000)
    question = "Do you look at `night.seconds_left()` before every attempt, or only the first?"
    expect_outcome(night.play(backoff, question), Outcome.BUDGET, "when a wait overran the night", question)


@check(1, "a wait that would use up the night is not begun")
def test_no_time_to_wait(rng: Random, backoff: Backoff) -> None:
    question = "Do you compare the final wait with the seconds left after the attempt, and is equal too long?"
    spent, asked = rng.randint(100, 900), rng.randint(40, 90)
    for retry_after, left in ((0, backoff.first), (0, 0.25), (asked, asked - 1)):
        night = Rehearsal(fault(retry_after, seconds=spent), DONE, seconds=spent + left)
        got = night.play(backoff, question)
        when = f"when the wait is {max(retry_after, backoff.first)} s and {left} s are left"
        expect_waits(night, [], when, question)
        expect_outcome(got, Outcome.BUDGET, when, question)
    night = Rehearsal(fault(), DONE, seconds=backoff.first + 0.25)
    expect_outcome(night.play(backoff, question), Outcome.DONE, "when the wait just fits", question)

    night = Rehearsal(fault(), seconds=0.25)
    question = "Which does the docstring test first, the retries or the time?"
    got = night.play(replace(backoff, retries=0), question)
    expect_outcome(got, Outcome.CRASHED, "with no retry left and no time to wait", question)


@check(1, "a bug or a Ctrl-C passes through")
def test_other_errors(rng: Random, backoff: Backoff) -> None:
    question = "Does each `except` name one of the docstring's three exceptions, and nothing wider?"
    bug = rng.choice([KeyError, ValueError, OSError, ZeroDivisionError])("a bug in the harness")
    for error in (bug, KeyboardInterrupt(), ModelError("neither fatal nor transient")):
        night = Rehearsal(Attempt(error))
        got = night.play(backoff, question, passing=error)
        expect(got is error, f"{show(error)} to pass through", f"supervise returned {show(got)}", question)
