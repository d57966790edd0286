"""Day 3's checks. The contract is the docstring of `start_shift`; `place.py` has a stand-in workplace."""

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
            one, other = ("absent" if line is None else show(line) if line else "blank" for line in pair)
            fail(f"line {number} to be {one} {case}", f"it was {other}", question)


def expect_repair(place: Place, cause: str, case: str, question: str) -> list[str]:
    lines, wanted = report(place), f"{REPAIR} {cause}"
    found = next((line for line in lines if line.startswith("Repair")), None)
    happened = f"it was {show(found)}" if found else "no line asked for a repair"
    expect(found == wanted, f"the line {show(wanted)} {case}", happened, question)
    return lines


def expect_newest(rng: Random, what: str, newest: slice, question: str) -> None:
    for history in (rng.randint(5, 9), rng.randint(200, 300), 4, 2, 1):
        place = Place(rng, history=history)
        given = place.all_notes if what == "notes" else place.commits
        if history > 9:
            given[1] = given[0] = given[-2] = given[-1] = f"  {given[0] * 40} "
            question = "Do you leave each line as it is, even if it is long or repeated?"
        elif history < 3:
            question = "What does your slice return when the list has fewer than RECENT lines?"
        found, wanted = [line for line in report(place) if line in given], given[newest]
        expect(found == wanted, f"{show(wanted)} out of {history} {what}", f"got {show(found)}", question)


@check(2, "the routine makes its six calls once each and in order")
def test_calls(rng: Random) -> None:
    for verdict in (Verdict.PASSED, Verdict.FAILED):
        report(place := Place(rng, verdict=verdict))
        question = "Do you call each one once, and keep its result in a variable?"
        expect(place.calls == ROUTINE, f"the calls {ROUTINE}", f"they were {place.calls}", question)


@check(1, "the report contains the three newest notes")
def test_notes(rng: Random) -> None:
    expect_newest(rng, "notes", slice(-3, None), "The oldest note is first. Which end do you take?")


@check(1, "the report contains the three newest commits")
def test_commits(rng: Random) -> None:
    expect_newest(rng, "commits", slice(3), "The newest commit is first. Which end do you take?")


@check(1, "the report counts the features that pass")
def test_count(rng: Random) -> None:
    some, many = rng.randint(2, 30), rng.randint(101, 300)
    for passing, failing in ((some, rng.randint(31, 40)), (0, some), (some, 0), (1, 0), (0, 0), (many, many)):
        lines = report(place := Place(rng, passing=passing, failing=failing))
        found = [line for line in lines if "features" in line]
        happened = f"got {show(found[0])}" if found else "no line counted the features"
        question = "Is the first number the features whose `passes` is true, and the second all the features?"
        expect(place.count in lines, f"the line {show(place.count)}", happened, question)


@check(3, "a working service is reported in the last line")
def test_up(rng: Random) -> None:
    last = report(place := Place(rng))[-1]
    question = "The model knows only what the report says. Does your report say that the smoke test passed?"
    expect(last == UP, f"the last line to be {show(UP)}", f"it was {show(last)}", question)
    question = "Do you run the smoke test before you add that line?"
    expect("smoke_test" in place.calls, "a call of place.smoke_test", "there was none", question)


@check(2, "the report has the right lines in the right order, and no other lines")
def test_layout(rng: Random) -> None:
    question = "Do you keep one flat list of lines, and join it once?"
    for history in (3, 0):
        lines = report(place := Place(rng, history=history))
        if lines[-1].startswith("Smoke test"):  # another check reads that line
            lines.pop()
        expect_lines(lines, place.bearings, f"with {history} notes and {history} commits", question)


@check(2, "after a failed smoke test, the first line asks for a repair and gives the reason")
def test_smoke_fails(rng: Random) -> None:
    place = Place(rng, verdict=Verdict.FAILED)
    question = "Do you look at the smoke test's verdict, even when init.sh exits with 0?"
    lines = expect_repair(place, place.smoke.reason, "after a failed smoke test", question)
    question = "Does the repair go above all the other lines?"
    expect(lines[0].startswith(REPAIR), "the repair in line 1", f"it was {show(lines[0])}", question)
    place = Place(rng, verdict=Verdict.FAILED)
    place.smoke = replace(place.smoke, reason=f" {phrase(rng) * 100} ")
    expect_repair(place, place.smoke.reason, "after a failed smoke test", "Do you give the reason as it is?")


@check(2, "a smoke test that could not run is not a pass")
def test_not_verified(rng: Random) -> None:
    place = Place(rng, verdict=Verdict.NOT_VERIFIED)
    question = "There are three verdicts. Do you treat NOT_VERIFIED as a pass?"
    expect_repair(place, place.smoke.reason, "after Verdict.NOT_VERIFIED", question)


@check(2, "when init.sh fails, the report gives the last line of its output")
def test_init_fails(rng: Random) -> None:
    question = "Do you skip blank lines at the end, strip the line, and handle an empty output?"
    cause = phrase(rng)
    for output, wanted in (
        (f"{phrase(rng)}\n{phrase(rng)}\n{cause}", cause),
        (f"{phrase(rng)}\n  {cause} \n\n  \n", cause),
        (f"{phrase(rng)}\r\n\t{cause}\r\n\t\r\n", cause),
        (f"{phrase(rng)}\n" * 900 + cause * 100 + "\n" * 50, cause * 100),
        ("", "init.sh failed"),
        (" \n\n", "init.sh failed"),
    ):
        place = Place(rng, exit_code=rng.randint(1, 127), output=output)
        expect_repair(place, wanted, f"after init.sh failed with the output {show(output)}", question)


@check(1, "an init.sh that timed out or was killed has failed")
def test_timeout(rng: Random) -> None:
    for code in (None, -9):
        place = Place(rng, exit_code=code)
        question = "Is 0 the only exit code that you treat as success?"
        expect_repair(place, place.started.output, f"after the exit code {code}", question)


@check(1, "there is no smoke test after init.sh has failed")
def test_no_smoke(rng: Random) -> None:
    for code in (rng.randint(1, 127), None):
        report(place := Place(rng, exit_code=code))
        expected = f"the calls {ROUTINE[:-1]} when the exit code is {code}"
        question = "Do you look at the exit code before you try the service?"
        expect(place.calls == ROUTINE[:-1], expected, f"they were {place.calls}", question)


@check(1, "a report of a broken service still has the other lines")
def test_broken_layout(rng: Random) -> None:
    question = "Does the repair line go above the other lines, and leave them as they are?"
    for place in (Place(rng, exit_code=1), Place(rng, verdict=Verdict.FAILED)):
        lines = report(place)
        repair = next((line for line in lines if line.startswith("Repair")), REPAIR)
        expect_lines(lines, [repair, *place.bearings], "when the service is broken", question)


@check(2, "the report says that the service is up only if the smoke test passed")
def test_no_false_proof(rng: Random) -> None:
    stale = f"{rng.randint(2, 9)} hours ago, {SERVICE_UP}, and again {SERVICE_UP}"
    crashed = Place(rng, exit_code=1, output=stale)
    silent, working = Place(rng, verdict=Verdict.FAILED), Place(rng)
    silent.smoke = replace(silent.smoke, reason=stale)
    for place in (crashed, silent, working):
        place.location, place.all_notes[1], place.commits[1] = f"In {stale}", f"- {stale}", f"commit: {stale}"
        lines = report(place)
        wanted = [place.location, place.all_notes[1], place.commits[1]]
        case, question = "works", "Do you replace the phrase only when the service is broken?"
        if place is not working:
            wanted = [line.replace(SERVICE_UP, "...") for line in (f"{REPAIR} {stale}", *wanted)]
            case, question = "is broken", "Do you replace the phrase everywhere in the whole report?"
        for line in wanted:
            found = next((each for each in lines if each[:4] == line[:4] and "ago" in each), None)
            happened = f"it was {show(found)}" if found else "there was no such line"
            expect(line in lines, f"the line {show(line)} when the service {case}", happened, question)
