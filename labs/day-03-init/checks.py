"""Day 3's checks. The contract is the docstring of `start_shift`; `place.py` plays the workplace."""

from dataclasses import replace
from itertools import zip_longest
from random import Random

from place import Place, phrase

from grader.checking import check, expect, fail, show
from harness.core.types import SERVICE_UP, Verdict
from harness.shift import start_shift

ROUTINE = ["where", "notes", "git_log", "checklist", "run_init", "smoke_test"]
REPAIR = "Repair the service before any new work:"
UP = f"Smoke test: {SERVICE_UP}."


def report(place: Place) -> list[str]:
    text = start_shift(place)
    expect(isinstance(text, str), "a string", f"got {show(text)}", "Do you join the lines and return them?")
    return str(text).split("\n")


def expect_lines(lines: list[str], wanted: list[str], case: str, question: str) -> None:
    for number, pair in enumerate(zip_longest(wanted, lines), 1):
        if pair[0] != pair[1]:
            one, other = (
                "past the end" if line is None else show(line) if line else "blank" for line in pair
            )
            fail(f"line {number} to be {one} {case}", f"it was {other}", question)


def expect_repair(place: Place, cause: str, case: str, question: str) -> None:
    expect_lines(report(place)[:1], [f"{REPAIR} {cause}"], case, question)


@check(2, "the routine makes its six calls once each and in order")
def test_calls(rng: Random) -> None:
    for verdict in (Verdict.PASSED, Verdict.FAILED):
        report(place := Place(rng, verdict=verdict))
        question = "Do you call each one once, and keep its result in a variable?"
        expect(place.calls == ROUTINE, f"the calls {ROUTINE}", f"they were {place.calls}", question)


@check(1, "the report holds the three newest notes")
def test_notes(rng: Random) -> None:
    lines = report(place := Place(rng))
    found, wanted = [line for line in lines if line in place.all_notes], place.all_notes[-3:]
    question = "The notes come oldest first: at which end are the newest?"
    expect(found == wanted, f"the notes {show(wanted)}", f"got {show(found)}", question)


@check(1, "the report holds the three newest commits")
def test_commits(rng: Random) -> None:
    lines = report(place := Place(rng))
    found, wanted = [line for line in lines if line in place.commits], place.commits[:3]
    question = "The log comes newest first: at which end are the newest?"
    expect(found == wanted, f"the commits {show(wanted)}", f"got {show(found)}", question)


@check(1, "the report counts the features that pass")
def test_count(rng: Random) -> None:
    for _ in range(3):
        lines = report(place := Place(rng))
        found = [line for line in lines if "features" in line]
        happened = f"got {show(found[0])}" if found else "no line counted the features"
        question = "Do you count those whose `passes` is true, and then all of them?"
        expect(place.count in lines, f"the line {show(place.count)}", happened, question)


@check(3, "a working service is reported in the last line")
def test_up(rng: Random) -> None:
    last = report(place := Place(rng))[-1]
    question = "The model knows only what the report says: does it say that the smoke test passed?"
    expect(last == UP, f"the last line to be {show(UP)}", f"it was {show(last)}", question)
    question = "Does that line rest on the smoke test?"
    expect("smoke_test" in place.calls, "a call of place.smoke_test", "there was none", question)


@check(2, "the report has its lines in order and no others, however short the history")
def test_layout(rng: Random) -> None:
    question = "Do you keep one flat list of lines, and join it once?"
    for history in (rng.randint(4, 8), 2, 0):
        place = Place(rng, history=history)
        case = f"with {history} notes and {history} commits"
        expect_lines(report(place), [*place.bearings, UP], case, question)


@check(2, "a failed smoke test puts the repair first, with its reason")
def test_smoke_fails(rng: Random) -> None:
    place = Place(rng, verdict=Verdict.FAILED)
    question = "Does the smoke test decide, even when init.sh exits with 0, and does the repair go on top?"
    expect_repair(place, place.smoke.reason, "after a failed smoke test", question)


@check(2, "a smoke test that could not run is not a pass")
def test_not_verified(rng: Random) -> None:
    place = Place(rng, verdict=Verdict.NOT_VERIFIED)
    question = "There are three verdicts: is not failing the same as passing?"
    expect_repair(place, place.smoke.reason, "after Verdict.NOT_VERIFIED", question)


@check(2, "a failed init.sh is reported by the last line of its output")
def test_init_fails(rng: Random) -> None:
    question = "Do you pass over blank lines at the end, strip the line, and allow for no output at all?"
    cause = phrase(rng)
    for output, wanted in (
        (f"{phrase(rng)}\n{phrase(rng)}\n{cause}", cause),
        (f"{phrase(rng)}\n  {cause} \n\n  \n", cause),
        ("", "init.sh failed"),
        (" \n\n", "init.sh failed"),
    ):
        place = Place(rng, exit_code=rng.randint(1, 127), output=output)
        expect_repair(place, wanted, f"after init.sh failed with the output {show(output)}", question)


@check(1, "an init.sh that timed out or was killed has failed")
def test_timeout(rng: Random) -> None:
    for code in (None, -9):
        place = Place(rng, exit_code=code)
        question = "Is 0 the only exit code that you take for success?"
        expect_repair(place, place.started.output, f"after the exit code {code}", question)


@check(1, "there is no smoke test after init.sh has failed")
def test_no_smoke(rng: Random) -> None:
    for code in (rng.randint(1, 127), None):
        report(place := Place(rng, exit_code=code))
        expected = f"the calls {ROUTINE[:-1]} when the exit code is {code}"
        question = "Do you look at the exit code before you try the service?"
        expect(place.calls == ROUTINE[:-1], expected, f"they were {place.calls}", question)


@check(1, "a report of a broken service still gives the bearings")
def test_broken_layout(rng: Random) -> None:
    question = "Does the repair line go above the other lines, and leave them as they are?"
    for place in (Place(rng, exit_code=1), Place(rng, verdict=Verdict.FAILED)):
        lines = report(place)
        expect_lines(lines, [lines[0], *place.bearings], "when the service is broken", question)


@check(2, "only a passed smoke test lets a report say that the service is up")
def test_no_false_proof(rng: Random) -> None:
    stale = f"{rng.randint(2, 9)} hours ago, {SERVICE_UP}"
    crashed = Place(rng, exit_code=1, output=stale)
    silent, working = Place(rng, verdict=Verdict.FAILED), Place(rng)
    silent.smoke = replace(silent.smoke, reason=stale)
    for place in (crashed, silent, working):
        place.all_notes[-1], place.commits[0] = f"- {stale}", f"commit: {stale}"
    for place in (crashed, silent):
        wanted = [line.replace(SERVICE_UP, "...") for line in (f"{REPAIR} {stale}", *place.bearings)]
        question = "Do you replace the phrase in the whole report, notes and commits included?"
        expect_lines(report(place), wanted, "when the service is broken", question)
    question = "Do you replace the phrase only when the service is broken?"
    expect_lines(report(working), [*working.bearings, UP], "when the service works", question)
