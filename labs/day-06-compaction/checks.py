"""Day 6's checks. The contract is the docstring of `compact`; `cases.py` draws the windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from random import Random
from typing import Any

from cases import RECENT, Case, FakeArchive, draw

from grader.checking import check, expect, fail, show
from harness.compaction import compact


@dataclass(frozen=True)
class Result:
    opening: str
    transcript: list[str]
    saved: list[tuple[Any, Any]]
    given: list[str]  # the list that was passed in, as the answer left it

    @property
    def lines(self) -> list[str]:
        return self.opening.split("\n")

    @property
    def size(self) -> int:
        return len("\n".join([self.opening, *self.transcript]))


def run(case: Case, budget: int) -> Result:
    """Call the answer with a budget that can be met. It has to cut something if the case is too long."""
    archive, given = FakeArchive(), list(case.transcript)
    try:
        pair = compact(case.opening, given, budget, archive)
    except ValueError as error:
        fail(
            f"a result for a budget of {budget}, since what must stay takes {case.smallest} characters",
            f"got {show(error)}",
            "Do you pin more than the docstring lists, or count a newline too many?",
        )
    expect(
        isinstance(pair, tuple) and [type(part) for part in pair] == [str, list],
        "a pair of a string and a list",
        f"got {show(pair)}",
        "Do you return the new opening and the new transcript?",
    )
    result = Result(*pair, archive.saved, given)
    expect_whole_lines(case, result)
    expect(
        budget >= len(case.text) or result.size < len(case.text),
        f"a context of {len(case.text)} characters to shrink for a budget of {budget}",
        f"it came back with {result.size}",
        "Do you measure with `context_size`, which counts the newlines too, and return what is left?",
    )
    return result


def expect_whole_lines(case: Case, result: Result) -> None:
    """`splitlines` also splits at a carriage return, which would otherwise look like a wrong cut."""
    for line in case.text.split("\n"):
        for piece in line.split("\r") if "\r" in line else ():
            expect(
                piece not in result.lines,
                f"the line {show(line)} to be kept or cut whole",
                f"{show(piece)} became a line of its own",
                'Do you split at "\\n" only? `splitlines` splits at other characters too.',
            )


def tighter(case: Case) -> Iterator[tuple[int, Result]]:
    """The answer at each budget that is met exactly, from one cut to all of them."""
    for cuts in range(1, case.count("plain", "done") + 1):
        yield cuts, run(case, case.size(cuts))


def expect_lines(got: list[str], wanted: list[str], what: str, question: str) -> None:
    for number, (line, right) in enumerate(zip_longest(got, wanted), 1):
        expected = f"{what} to end after {number - 1} lines"
        if right is not None:
            expected = f"line {number} of {what} to be {show(right)}"
        happened = "there was no such line" if line is None else f"line {number} was {show(line)}"
        expect(line == right, expected, happened, question)


def expect_kept(case: Case, kind: str, what: str, question: str) -> None:
    for cuts, result in tighter(case):
        for line in case.of(kind):
            where = f"in the opening at a budget of {case.size(cuts)}"
            expect(line in result.lines, f"{what}, {show(line)}, {where}", "it was gone", question)


@check(1, "only a context that is over the budget is changed")
def test_fits_already(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for spare in (0, rng.randint(1, 500)):
        result = run(case, len(case.text) + spare)
        expect(
            (result.opening, result.transcript, result.saved) == (case.opening, case.transcript, []),
            f"no change and no archive with {spare} characters to spare",
            "it was archived" if result.saved else "it came back changed",
            "Does a context of exactly `budget` characters count as fitting?",
        )
    run(case, len(case.text) - 1)


@check(2, "the result is within the budget")
def test_budget(rng: Random) -> None:
    case = draw(rng)
    for cuts in range(case.count("plain", "done")):
        budget = case.size(cuts) - 1
        size = run(case, budget).size
        question = "Do you count the last five entries too, and the newlines between the parts?"
        expect(size <= budget, f"at most {budget} characters", f"got {size}", question)


@check(2, "the last five entries are kept whole")
def test_recent(rng: Random) -> None:
    for case in (draw(rng), draw(rng, hearsay=True), *(draw(rng, entries) for entries in (1, 3, 5, 6))):
        wanted = case.transcript[-RECENT:]
        for budget in (case.size(1), case.smallest):
            got = run(case, budget).transcript
            expect(
                got == wanted,
                f"the last {len(wanted)} of {len(case.transcript)} entries, from {show(wanted[0], 40)} on",
                f"got {len(got)}: {show(got)}",
                "Is the new transcript a slice of the old one, with nothing added or taken out?",
            )


@check(3, "every rule in the opening survives, however tight the budget")
def test_rules(rng: Random) -> None:
    expect_kept(draw(rng), "rule", "the rule", "Can a line that starts with RULE be chosen for a cut?")


@check(2, "the task and the last sign of the service survive")
def test_other_pins(rng: Random) -> None:
    expect_kept(draw(rng), "task", "the task", "Is the opening's first line pinned?")
    for restarts in (False, True):
        question = "Do you pin the last line with SERVICE_UP anywhere in it, the last five entries aside?"
        expect_kept(draw(rng, restarts=restarts), "service", "the last sign of the service", question)


@check(2, "a rule that came from a tool's output is always cut")
def test_hearsay(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for budget in (len(case.text) - 1, case.smallest):
        lines = run(case, budget).lines
        for line in case.of("hearsay"):
            real = case.of("rule").count(line)
            expect(
                lines.count(line) == real,
                f"{show(line)} {'once, as in the old opening' if real else 'to be cut from its entry'}",
                f"the count in the new opening was {lines.count(line)}",
                "Do you know, for each line, whether it came from the opening or from an entry?",
            )


@check(2, "lines that end with DONE go last, and each kind goes from the last to the first")
def test_order(rng: Random) -> None:
    for case in (draw(rng), draw(rng, restarts=True)):
        for cuts, result in tighter(case):
            question = "Do you cut by position, from the end, and spare only the lines that end with DONE?"
            expect_lines(result.lines, case.kept(cuts), "the new opening", question)


@check(1, "cutting stops as soon as the result fits")
def test_no_more_than_needed(rng: Random) -> None:
    for case in (draw(rng), draw(rng, hearsay=True)):
        for cuts, result in tighter(case):
            expect(
                result.size == case.size(cuts),
                f"a result of {case.size(cuts)} characters, which meets that budget exactly",
                f"got {result.size}",
                "Do you look at the size after every cut, and leave the other lines just as they were?",
            )


@check(2, "the full text is archived, once")
def test_archive(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for budget in (len(case.text) - 1, case.size(rng.randint(3, 12))):
        saved = run(case, budget).saved
        expect(
            len(saved) == 1, "one call of archive.save", f"got {len(saved)}", "Is it called after the loop?"
        )
        question = "Do you archive the context as it came in, with all of its entries?"
        expect_lines(str(saved[0][0]).split("\n"), case.text.split("\n"), "the archived text", question)


@check(1, "the lines that were cut are recorded in their original order")
def test_record(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for cuts, result in tighter(case):
        cut = result.saved[0][1] if result.saved else None
        expect(
            isinstance(cut, list), "a list of cut lines", f"got {show(cut)}", "What does archive.save get?"
        )
        wanted = [case.lines[i][1] for i in sorted(case.gone(cuts))]
        question = "Do you list every cut line, repeated ones too, in the order of the text?"
        expect_lines(cut or [], wanted, "`cut`", question)


@check(1, "a budget that cannot be met raises ValueError and archives nothing")
def test_impossible(rng: Random) -> None:
    case = draw(rng)
    run(case, case.smallest)
    for budget in (case.smallest - 1, rng.randint(0, 40)):
        archive = FakeArchive()
        try:
            compact(case.opening, list(case.transcript), budget, archive)
        except ValueError:
            expect(
                not archive.saved, "nothing in the archive", "it was saved", "Do you save before you know?"
            )
        else:
            fail(
                f"ValueError for a budget of {budget}, since what must stay takes {case.smallest} characters",
                "a result came back",
                "What happens when there is nothing left that you may cut?",
            )


@check(1, "the list that was given is not changed")
def test_no_side_effect(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    given = run(case, case.size(rng.randint(3, 12))).given
    expect(
        given == case.transcript,
        f"the caller's list to keep its {len(case.transcript)} entries as they were",
        f"it changed, and has {len(given)}",
        "Do you use `del` or `pop` on `transcript` itself?",
    )
