"""Day 1's checks. The contract is the docstring of `run_windows`; `spy.py` has stand-in operations."""

import re
from collections.abc import Iterator
from random import Random
from typing import Any

import pytest
from spy import Call, Spy

from grader.checking import check, expect, fail, show
from harness.core.types import DONE, OPEN, Outcome, Stop, TransientError, Verdict
from harness.windows import run_windows

STEP = ("fit", "build_context", "ask", "apply", "verify", "record")
ORDER = ("open_window", *STEP)


def run(spy: Spy, windows: int = 0, steps: int = 0) -> tuple[int, int]:
    """Run the answer. A random size has more steps than windows, to catch an answer that swaps the two."""
    windows, steps = windows or spy.rng.randint(2, 3), steps or spy.rng.randint(4, 6)
    run_windows(spy, windows, steps)
    return windows, steps


def sized(value: object) -> str:
    """Return the value for a message. Add the length of a long text, because only a part of it is shown."""
    return show(value) + (f" ({len(value):,} characters)" if isinstance(value, str) and value[150:] else "")


def follow(spy: Spy, first: str, then: str) -> list[tuple[Call, Call]]:
    """Pair each call of `then` with the latest earlier call of `first` in the same window."""
    pairs, latest = [], None
    for call in spy.calls:
        if call.name == then and latest and latest.window == call.window:
            pairs.append((latest, call))
        if call.name == first:
            latest = call
    expect(
        pairs,
        f"a call of ops.{first}, and then a call of ops.{then} in the same window",
        "that never happened",
        "Does your loop make every call that the docstring lists, in the same order?",
    )
    return pairs


def expect_given(call: Call, position: int, value: object, what: str, question: str) -> None:
    given = call.given[position]
    expect(
        given == value, f"ops.{call.name} to get {what}, {sized(value)}", f"it got {sized(given)}", question
    )


def entries(spy: Spy) -> Iterator[tuple[Call, Any]]:
    """Yield each step's call of `record`, with the last transcript entry that the next step received."""
    for record, fit in follow(spy, "record", "fit"):
        transcript = fit.given[1]
        expect(
            isinstance(transcript, list) and transcript,
            "the transcript to be a list with an entry for the previous step",
            f"ops.fit got {show(transcript)}",
            "Does each step append its entry, and does the next step use the same list?",
        )
        yield record, transcript[-1]


def expect_markers(spy: Spy, verdicts: set[Verdict], question: str) -> None:
    run(spy)
    found = [
        (verify.returned.verdict, str(fit.given[1][-1]) if fit.given[1] else "")
        for verify, fit in follow(spy, "verify", "fit")
        if verify.returned.verdict in verdicts
    ]
    expect(found, "another step after a step that did not pass", "there was none", "What ended the window?")
    for verdict, entry in found:
        right, wrong = (DONE, OPEN) if verdict is Verdict.PASSED else (OPEN, DONE)
        expected = f"the marker {right} after Verdict.{verdict.name}"
        expect(right in entry and wrong not in entry, expected, f"the entry was {show(entry)}", question)


def expect_to_escape(rng: Random, operation: str, error: BaseException) -> None:
    spy, escaped = Spy(rng, raises=(operation, 2, error)), None
    try:
        run(spy)
    except BaseException as caught:
        if len(spy.to(operation)) < 2:
            raise  # the answer crashed before the stand-in raised its error
        escaped = caught
    calls = spy.to(operation)
    expect(len(calls) > 1, f"ops.{operation} to be called again", "it was not", "Do both loops repeat?")
    expect(
        escaped is error,
        f"the {type(error).__name__} raised by ops.{operation} to reach the caller of run_windows",
        f"{show(escaped)} was raised instead" if escaped else "run_windows returned normally",
        "Does your code catch it with `except`? Only the caller should handle the exception.",
    )
    expect(
        spy.calls[-1] is calls[1],
        f"no more calls after ops.{operation} raised",
        f"ops.{spy.calls[-1].name} was called",
        "Does a `finally` or a retry keep the loop going?",
    )


@check(1, "each window is opened exactly once")
def test_windows_are_counted(rng: Random) -> None:
    for windows in (rng.randint(2, 3), rng.randint(5, 8), 1, rng.randint(101, 110)):
        run_windows(spy := Spy(rng), windows, 4 if windows < 9 else 1)
        opened = len(spy.to("open_window"))
        question = "Is that call inside the loop over windows, and outside the loop over steps?"
        expected = f"one call of ops.open_window for each window, {windows} in all"
        expect(opened == windows, expected, f"the count was {opened}", question)


@check(1, "each window runs the given number of steps")
def test_steps_are_counted(rng: Random) -> None:
    for steps in (rng.randint(3, 6), rng.randint(12, 25), 1, rng.randint(101, 110)):
        run_windows(spy := Spy(rng), 2, steps)
        taken = [sum(call.window == window for call in spy.to("ask")) for window in (1, 2)]
        expect(
            taken == [steps, steps],
            f"one call of ops.ask for each step, {steps} in each of two windows",
            f"the counts were {taken[0]} and {taken[1]}",
            "What does your inner loop count, and does anything end that loop early?",
        )


@check(2, "the operations are called once each and in order")
def test_order(rng: Random) -> None:
    for size in ((), (2, rng.randint(25, 40))):
        run(spy := Spy(rng), *size)
        made = [call.name for call in spy.calls]
        # Other checks count the windows and the steps, so here each window may have any number.
        wanted = {"open_window"}
        for at, (last, got) in enumerate(zip(["", *made], [*made, ""], strict=True)):
            if last:
                between_steps = {"fit", "open_window", ""}
                wanted = between_steps if last == "record" else {ORDER[ORDER.index(last) + 1]}
            expect(
                got in wanted,
                f"ops.{min(wanted - {''})} {f'after ops.{last}' if last else 'first'}",
                f"call {at + 1} was ops.{got}" if got else f"the run ended after {at} calls",
                "Compare the docstring's list of calls with your loop. Where is the first difference?",
            )


@check(1, "each window uses its own opening")
def test_opening(rng: Random) -> None:
    run(spy := Spy(rng, odd=("opening",)), windows=6)
    for opened, fit in follow(spy, "open_window", "fit"):
        question = "Do you keep what ops.open_window returns, each time that you call it?"
        expect_given(fit, 0, opened.returned, f"the opening of window {opened.window}", question)


@check(3, "each window starts with an empty transcript")
def test_transcript_is_reset(rng: Random) -> None:
    # Twice, because a list kept between calls of run_windows would leak into a resumed run.
    for spy in (Spy(rng), Spy(rng, fit_changes=True)):
        run(spy)
        firsts = {fit.window: fit.given[1] for _, fit in reversed(follow(spy, "open_window", "fit"))}
        expect(len(firsts) > 1, "a second window", "only one took a step", "Do you loop over the windows?")
        for window, transcript in sorted(firsts.items()):
            expected = f"window {window} to start with the transcript []"
            question = "Where does your transcript get emptied?"
            stale = isinstance(transcript, list) and transcript
            happened = f"it still contained {show(stale[0])}" if stale else f"it was {show(transcript)}"
            expect(transcript == [], expected, happened, question)


@check(1, "the context is built from the values that ops.fit returns")
def test_context_uses_fit(rng: Random) -> None:
    run(spy := Spy(rng, fit_changes=True, odd=("cut opening",)))
    for fit, build in follow(spy, "fit", "build_context"):
        question = "Do you assign both values that ops.fit returns?"
        expect_given(build, 0, fit.returned[0], "the opening that ops.fit returned", question)
        expect_given(build, 1, fit.returned[1], "the transcript that ops.fit returned", question)


@check(2, "the next step keeps the opening and transcript that ops.fit returned")
def test_fit_lasts(rng: Random) -> None:
    run(spy := Spy(rng, fit_changes=True))
    for before, after in follow(spy, "fit", "fit"):
        question = "Do you assign the result of ops.fit to your own `opening` and `transcript`?"
        opening, transcript = before.returned
        expect_given(after, 0, opening, "the opening that it returned a step earlier", question)
        expect(
            list(after.given[1])[:1] == transcript,
            f"the transcript to begin with what ops.fit returned a step earlier, {show(transcript)}",
            f"it was {show(after.given[1])}",
            question,
        )


@check(1, "the context is sent to the model, and the model's reply is applied")
def test_context_and_reply(rng: Random) -> None:
    run(spy := Spy(rng, odd=("context", "reply")))
    for build, ask in follow(spy, "build_context", "ask"):
        expect_given(ask, 0, build.returned, "this step's context", "Which string does the model see?")
    for ask, apply in follow(spy, "ask", "apply"):
        expect_given(apply, 0, ask.returned, "this step's reply", "Do you keep what ops.ask returns?")


@check(1, "each step is verified, then recorded with its result")
def test_verify_and_record(rng: Random) -> None:
    run(spy := Spy(rng, verdicts=list(Verdict)))
    for operation in ("verify", "record"):
        for apply, call in follow(spy, "apply", operation):
            expect_given(call, 0, apply.returned, "this step", "Do you use what ops.apply returns?")
    for verify, record in follow(spy, "verify", "record"):
        expect_given(record, 1, verify.returned, "this step's result", "Do you pass the whole result?")


@check(2, "each step adds one entry to the end of the transcript, and removes none")
def test_transcript_grows(rng: Random) -> None:
    for odd, size in (((), ()), ((), (1, rng.randint(210, 240))), (("observation",), (1, 40))):
        run(spy := Spy(rng, odd=odd), *size)
        for before, after in follow(spy, "fit", "fit"):
            old, new = before.returned[1], after.given[1]
            if isinstance(new, list) and new and new[:-1] == old:
                continue
            question = "Do you append one string for each step, and keep the same list for the whole window?"
            if isinstance(new, list) and old and old[0] not in new:
                question = "Do you remove or shorten old entries? Only ops.fit may, because it logs each cut."
            happened = f"it had {len(new)}: {show(new)}" if isinstance(new, list) else f"it was {show(new)}"
            expected = f"a transcript of length {len(old) + 1}: the earlier entries, then this step's entry"
            fail(expected, happened, question)


@check(2, "an entry contains the step's number, feature, marker and observation")
def test_entry(rng: Random) -> None:
    for odd, verdicts in (((), [Verdict.PASSED]), ((), list(Verdict)), (("observation",), [Verdict.PASSED])):
        run(spy := Spy(rng, verdicts=verdicts, odd=odd), steps=8)
        steps = {id(record): apply.returned for apply, record in follow(spy, "apply", "record")}
        for record, entry in entries(spy):
            step = steps.get(id(record), record.given[0])
            # The next two checks test whether the marker is the right one.
            word = re.match(rf"\S+ \S+ \S+ ({DONE}|{OPEN}|[a-z]+)", str(entry))
            wanted = f"[step {step.number}] {step.feature} {word[1] if word else DONE}\n{record.returned}"
            question = "Do you use the same values as the docstring's f-string, without changing them?"
            expect(entry == wanted, f"the entry {sized(wanted)}", f"it was {sized(entry)}", question)


@check(2, "a passed step is marked DONE, and a failed step is marked OPEN")
def test_marker(rng: Random) -> None:
    verdicts = [Verdict.PASSED, Verdict.FAILED]
    question = "Is the marker chosen by comparing `result.verdict` with `Verdict.PASSED`?"
    for order in (verdicts, verdicts[::-1]):
        expect_markers(Spy(rng, verdicts=order), set(verdicts), question)


@check(2, "a step that was not verified is marked OPEN")
def test_unverified(rng: Random) -> None:
    spy = Spy(rng, verdicts=[Verdict.PASSED, Verdict.NOT_VERIFIED])
    expect_markers(
        spy, {Verdict.NOT_VERIFIED}, "There are three verdicts. Do you treat NOT_VERIFIED as a pass?"
    )


@check(1, "the loop continues after a step that did not pass")
@pytest.mark.parametrize("verdict", [Verdict.FAILED, Verdict.NOT_VERIFIED])
def test_failure_goes_on(rng: Random, verdict: Verdict) -> None:
    steps = rng.randint(21, 30)
    run(passing := Spy(rng), 2, steps)
    run(spy := Spy(rng, verdicts=[verdict]), 2, steps)
    wanted, recorded = len(passing.to("record")) or 2 * steps, len(spy.to("record"))
    question = "Does a `break`, `continue` or `return` depend on the verdict?"
    when = f"when every verdict is Verdict.{verdict.name}"
    expect(recorded == wanted, f"{wanted} recorded steps {when}", f"there were {recorded}", question)
    made, usual = ([call.name for call in each.calls] for each in (spy, passing))
    expect(made == usual, f"the same calls as after a pass {when}", f"they were {show(made)}", question)


@check(2, "a Stop from any operation passes through the loop")
def test_stop(rng: Random) -> None:
    for operation in ORDER:
        expect_to_escape(rng, operation, Stop(rng.choice(list(Outcome))))


@check(1, "any other exception passes through the loop too")
def test_errors(rng: Random) -> None:
    for operation in ORDER:
        for error in (TransientError("rate limited"), OSError("disk full"), KeyboardInterrupt()):
            expect_to_escape(rng, operation, error)


@check(1, "with 0 windows nothing is called, and with 0 steps each window is only opened")
def test_zero(rng: Random) -> None:
    size = rng.randint(2, 4)
    for windows, steps in ((0, size), (size, 0)):
        run_windows(spy := Spy(rng), windows, steps)
        made, wanted = [call.name for call in spy.calls], ["open_window"] * windows
        expect(
            made == wanted,
            f"{wanted or 'no calls'} for {windows} windows of {steps} steps",
            f"the calls were {show(made)}",
            "Does one of your loops always run at least once? Or do you return early when `steps` is 0?",
        )
