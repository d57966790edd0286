"""Day 7's checks. The contract is the docstring of `supervise`; `rehearsal.py` has the stand-in night."""

import time
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import pytest
from rehearsal import Attempt, Overrun, Rehearsal

from grader.checking import check, expect, fail, show
from harness.core.types import FatalError, ModelError, Outcome, Stop, TransientError
from harness.loop.attempts import Backoff
from harness.supervisor import supervise

DONE = Attempt(Stop(Outcome.DONE))
RETRIED = "After `night.sleep`, does your loop make another attempt, and end if that attempt raises Stop?"
JITTER = (
    "Do you add jitter? It helps when many clients share a server, but a night is one client. The contract "
    "requires exact waits, so that two nights with the same faults can be compared."
)


@pytest.fixture(autouse=True)
def no_real_waits(monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse(seconds: float) -> None:
        fail("every wait to go through night.sleep", "time.sleep was called", "Can you use night.sleep?")

    monkeypatch.setattr(time, "sleep", refuse)


@pytest.fixture
def backoff(rng: Random) -> Backoff:
    """Return a policy whose limits are too high to matter. Quarters of a second add up exactly as floats."""
    return Backoff(retries=20, first=rng.randint(9, 30) / 4, longest=1e6)


def fault(retry_after: float = 0, **effects: float) -> Attempt:
    return Attempt(TransientError("503: try again", retry_after), **effects)


def play(night: Rehearsal, backoff: Backoff, question: str, passing: BaseException | None = None) -> object:
    """Run the answer and return its result. If it raises the exception `passing`, return that."""
    try:
        return supervise(night, backoff)
    except Overrun:
        last = night.script[-1].ends
        ending = f"raised {show(last)}" if last else "returned"
        fail(f"supervise to end after attempt {len(night.script)}, which {ending}", "it continued", question)
    except BaseException as error:
        if error is passing:
            return error
        if any(error is attempt.ends for attempt in night.script):
            fail("an outcome", f"supervise raised {show(error)}", "Which `except` should catch it?")
        raise


def own_waits(backoff: Backoff, faults: int) -> list[float] | None:
    """Return the answer's waits for faults in a row, or None if they differ between two nights.

    Only one check tests these waits. The other checks accept them, so that a wrong wait fails only one check.
    """
    nights = [Rehearsal(*(fault() for _ in range(faults)), DONE) for _ in range(2)]
    for night in nights:
        play(night, replace(backoff, retries=faults + 2), RETRIED)
    waits = nights[0].waits
    expect(len(waits) == faults, f"a wait after each of {faults} faults", f"got {show(waits)}", RETRIED)
    return waits if waits == nights[1].waits else None


def obeys(backoff: Backoff, retry_after: float) -> bool:
    play(night := Rehearsal(fault(retry_after), DONE), backoff, RETRIED)
    return night.waits == [retry_after]


def expect_outcome(got: object, wanted: Outcome, when: str, question: str) -> None:
    expect(got is wanted, f"Outcome.{wanted.name} {when}", f"got {show(got)}", question)


def expect_waits(night: Rehearsal, wanted: Sequence[float], when: str, question: str) -> None:
    expected = f"waits of {show(list(wanted))} {when}" if wanted else f"no wait {when}"
    expect(night.waits == pytest.approx(wanted), expected, f"night.sleep got {show(night.waits)}", question)


def expect_acts(night: Rehearsal, wanted: str, when: str, question: str, ignoring: str = "") -> None:
    acts = ", ".join(act for act in night.acts if act != ignoring)
    happened = f"the calls were {acts}" if acts else "there were none"
    expected = f"the calls {wanted}" if wanted else "no calls"
    expect(acts == wanted, f"{expected} {when}", happened, question)


@check(2, "a Stop ends the night with the outcome of that Stop")
def test_stop(rng: Random, backoff: Backoff) -> None:
    question = "Do you return the `outcome` attribute of the Stop?"
    for outcome in rng.sample(list(Outcome), len(Outcome)):
        night = Rehearsal(Attempt(Stop(outcome, "a reason"), steps=rng.randint(0, 9)))
        expect_outcome(play(night, backoff, question), outcome, f"after a Stop with {outcome}", question)


@check(1, "when all the windows are used up, the outcome is BUDGET and not DONE")
def test_windows_run_out(rng: Random, backoff: Backoff) -> None:
    question = "The loop returned without an error, but did anything say that the job is finished?"
    night = Rehearsal(Attempt(None, steps=rng.randint(1, 9)))
    expect_outcome(play(night, backoff, question), Outcome.BUDGET, "when night.work() returns", question)
    expect(night.attempts == 1, "one call of night.work()", "there was none", "Do you call it?")


@check(2, "a fatal error ends the night immediately")
def test_fatal(rng: Random, backoff: Backoff) -> None:
    question = "Could a second attempt with the same key succeed?"
    for before in (0, rng.randint(1, 3)):
        night = Rehearsal(*(fault() for _ in range(before)), Attempt(FatalError("401: bad key"), steps=1))
        expect_outcome(play(night, backoff, question), Outcome.CRASHED, "after a FatalError", question)
        expect(night.attempts == before + 1, f"{before + 1} attempts", f"got {night.attempts}", RETRIED)
        expect(night.acts[-1] == "work", "nothing after the FatalError", f"got {night.acts[-1]}", question)


@check(2, "after a transient error, the supervisor waits and tries again")
def test_transient(rng: Random, backoff: Backoff) -> None:
    outcome = rng.choice([Outcome.DONE, Outcome.STALLED])
    night = Rehearsal(fault(steps=rng.randint(0, 9)), Attempt(Stop(outcome)))
    got = play(night, backoff, RETRIED)
    expect_acts(night, "work, sleep, work", "for one TransientError", RETRIED, ignoring="roll_back")
    expect_outcome(got, outcome, "from the second attempt", RETRIED)


@check(2, "the wait doubles with each fault in a row, up to backoff.longest")
def test_doubling(rng: Random, backoff: Backoff) -> None:
    question = (
        "Is n 1 at the first fault, and is the wait at most `longest`?" if own_waits(backoff, 6) else JITTER
    )
    first = backoff.first
    for faults, longest in ((6, first * rng.randint(9, 15)), (2, first / 2), (rng.randint(30, 40), 1e6)):
        night = Rehearsal(*(fault() for _ in range(faults)), DONE, steps=rng.randint(1, 50))
        play(night, Backoff(faults + 2, first, longest), RETRIED)
        wanted = [min(first * 2**n, longest) for n in range(faults)]
        expect_waits(night, wanted, f"with first={first} and longest={longest}", question)


@check(2, "retry_after is used only if it is longer than the supervisor's own wait")
def test_retry_after(rng: Random, backoff: Backoff) -> None:
    first = backoff.first
    policy = replace(backoff, longest=first * 10)
    own = own_waits(policy, 4)
    asked = [first * rng.randint(3, 9), first / 2, first * rng.randint(4000, 9000), 0]
    night = Rehearsal(*(fault(seconds) for seconds in asked), DONE)
    play(night, policy, RETRIED)
    when = f"for retry_after {asked}, with first={first} and longest={policy.longest}"
    question = "Do you limit your own wait to `longest` first, and then compare it with `retry_after`?"
    least = own or [0, *night.waits[1:2], 0, *night.waits[3:]]
    expect_waits(night, list(map(max, asked, least + [0] * 4)), when, question)


@check(2, "too many faults in a row end the night")
def test_giving_up(rng: Random, backoff: Backoff) -> None:
    question = "Do you return, without waiting, exactly when n is more than `backoff.retries`?"
    for retries in (rng.randint(2, 5), 0, 1, rng.randint(21, 30)):
        night = Rehearsal(*(fault() for _ in range(retries + 1)))
        got = play(night, replace(backoff, retries=retries), question)
        expect_acts(
            night, "work, sleep, " * retries + "work", f"with retries={retries}", question, "roll_back"
        )
        expect_outcome(got, Outcome.CRASHED, f"after fault {retries + 1} in a row", question)


@check(2, "the count of faults starts again after an attempt that made progress")
def test_progress(rng: Random, backoff: Backoff) -> None:
    question = "Do you read `night.steps()` before each attempt, and set n to 1 if it has grown?"
    own = own_waits(backoff, 3)
    steps = [0, 0, rng.randint(1, 9), 0, 0, 1, rng.randint(2, 9), 0]
    for taken, counts in ((steps, (1, 2, 1, 2, 3, 1, 1, 2)), ([1] * 120, [1] * 120)):
        night = Rehearsal(*(fault(steps=each) for each in taken), DONE, steps=rng.randint(1, 50))
        got = play(night, replace(backoff, retries=4), RETRIED)
        when = f"for attempts that took {show(taken, 40)} steps"
        if own:
            expect_waits(night, [own[n - 1] for n in counts], when, question)
        expect_outcome(got, Outcome.DONE, f"{when}, with retries=4", question)


@check(2, "a dirty work directory is rolled back before each attempt, including the first")
def test_roll_back(rng: Random, backoff: Backoff) -> None:
    night = Rehearsal(DONE, dirty=True)
    play(night, backoff, RETRIED)
    question = "Do you also roll back before the first attempt? A killed process can leave changes."
    expect_acts(night, "roll_back, work", "when the night starts dirty", question)
    faults = rng.randint(1, 3)
    night = Rehearsal(*(fault(leaves_dirty=True) for _ in range(faults)), DONE, dirty=True)
    play(night, backoff, RETRIED)
    wanted = "roll_back, work" + ", sleep, roll_back, work" * faults
    question = "Do you ask `night.is_dirty()` just before every attempt?"
    expect_acts(night, wanted, "when each fault leaves uncommitted changes", question)


@check(1, "nothing is rolled back at any other time")
def test_no_other_roll_back(rng: Random, backoff: Backoff) -> None:
    question = "Do you call `night.roll_back()` only just before an attempt, and only if `night.is_dirty()`?"
    for ending in rng.sample([Stop(Outcome.STALLED), FatalError("402: no credit"), None], 3):
        night = Rehearsal(fault(), Attempt(ending, leaves_dirty=True))
        play(night, backoff, RETRIED)
        expect_acts(night, "work, sleep, work", "when only the last attempt leaves changes", question)


@check(1, "no attempt starts after the time is used up")
def test_no_time(rng: Random, backoff: Backoff) -> None:
    question = "Do you check `night.seconds_left()` before anything else, and stop if it is 0 or less?"
    for seconds in (0, -rng.randint(1, 99)):
        night = Rehearsal(DONE, seconds=seconds, dirty=True)
        got = play(night, backoff, question)
        expect_acts(night, "", f"with {seconds} seconds left", question)
        expect_outcome(got, Outcome.BUDGET, f"with {seconds} seconds left", question)
    night = Rehearsal(DONE, seconds=0.25)
    expect_outcome(play(night, backoff, question), Outcome.DONE, "with 0.25 seconds left", question)

    # A machine that is suspended during a wait wakes up much later than planned.
    night = Rehearsal(fault(), DONE, seconds=1000, oversleeps=1000)
    question = "Do you check `night.seconds_left()` before every attempt, or only before the first?"
    expect_outcome(
        play(night, backoff, question), Outcome.BUDGET, "when the time ended during a wait", question
    )


@check(1, "the supervisor does not start a wait that would use all the remaining time")
def test_no_time_to_wait(rng: Random, backoff: Backoff) -> None:
    question = "Do you compare the final wait with the seconds left after the attempt, using >= and not >?"
    spent, asked = rng.randint(100, 900), rng.randint(40, 90)
    own = own_waits(backoff, 1) or []
    for retry_after, left in (*((0, wait) for wait in own), (0, 2**-20), (asked, asked - 1), (asked, asked)):
        if retry_after and not obeys(backoff, asked):
            continue  # another check reports this
        night = Rehearsal(fault(retry_after, seconds=spent), DONE, seconds=spent + left)
        got = play(night, backoff, question)
        when = f"when the wait is {retry_after or (own or [backoff.first])[0]:g} s and {left:g} s are left"
        expect_waits(night, [], when, question)
        expect_outcome(got, Outcome.BUDGET, when, question)
    night = Rehearsal(fault(), DONE, seconds=own[0] + 0.25 if own else 1000)
    expect_outcome(play(night, backoff, question), Outcome.DONE, "when the wait just fits", question)

    night = Rehearsal(fault(), seconds=0.25)
    question = "Which does the docstring test first, the retries or the time?"
    got = play(night, replace(backoff, retries=0), question)
    expect_outcome(got, Outcome.CRASHED, "with no retry left and no time to wait", question)


@check(1, "a bug or a Ctrl-C reaches the caller")
def test_other_errors(rng: Random, backoff: Backoff) -> None:
    question = "Do you catch only Stop, FatalError and TransientError?"
    bug = rng.choice([KeyError, ValueError, OSError, ZeroDivisionError])("a bug in the harness")
    for error in (bug, KeyboardInterrupt(), ModelError("neither fatal nor transient")):
        night = Rehearsal(Attempt(error))
        got = play(night, backoff, question, passing=error)
        expect(
            got is error, f"{show(error)} to reach the caller", f"supervise returned {show(got)}", question
        )
