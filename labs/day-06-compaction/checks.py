"""Day 6's checks. The contract is the docstring of `compact`; `cases.py` generates the windows.

Each check tests one clause of the contract, and ignores mistakes that another check reports.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from random import Random
from typing import Any

from cases import RECENT, Case, FakeArchive, draw

from grader.checking import Mismatch, check, expect, fail, show
from harness.compaction import compact
from harness.core.types import DONE, RULE, SERVICE_UP

NO_NOTICE = (
    "Do you add a notice of the cut? That is right on Days 2 and 3, where the model can read the rest. "
    "The model cannot open the archive, so here a notice would only waste room. "
    "The harness logs each compaction for you."
)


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


class GaveUp(Mismatch):
    """The answer raised ValueError for a budget that can be met."""


def run(case: Case, budget: int) -> Result:
    """Call the answer with a budget that can be met."""
    archive, given = FakeArchive(), list(case.transcript)
    try:
        pair = compact(case.opening, given, budget, archive)
    except ValueError as error:
        raise GaveUp(
            f"Expected a result for a budget of {budget}, because the text that must be kept has "
            f"{case.smallest} characters; got {show(error)}.\n"
            "Do you pin more lines than the docstring lists, or count one newline too many?"
        ) from None
    expect(
        isinstance(pair, tuple) and [type(part) for part in pair] == [str, list],
        "a pair of a string and a list",
        f"got {show(pair)}",
        "Do you return the new opening and the new transcript?",
    )
    return Result(*pair, archive.saved, given)


def cut_once(case: Case) -> Result:
    """Call the answer with a budget that needs several cuts, but not all possible cuts."""
    budget = (len(case.text) + case.smallest) // 2
    result = run(case, budget)
    expect(
        result.size < len(case.text),
        f"a context of {len(case.text)} characters to shrink for a budget of {budget}",
        f"the result had {result.size} characters",
        "Do you measure with `context_size`, which counts the newlines too, and return the kept lines?",
    )
    return result


def tighter(case: Case, less: int = 0, most: int = 60) -> Iterator[tuple[int, Result]]:
    """Call the answer with smaller and smaller budgets. Each is `less` below the size after some cut."""
    cut_once(case)
    cuts = case.count("plain", "done")
    last = cuts - 1 if less else cuts
    for count in range(1, last + 1, 1 + cuts // most):
        budget = case.size(count) - less
        try:
            yield budget, run(case, budget)
        except GaveUp:
            if count <= cuts // 2:
                raise
            return  # only the check on ValueError reports an answer that raises a little too early


def added(case: Case, result: Result) -> list[str]:
    """Return the lines of the new opening that the context did not have."""
    known = set(case.text.split("\n"))
    return [line for line in result.lines if line not in known]


def expect_order(case: Case, question: str, most: int = 60) -> None:
    """Check that the right unpinned lines are kept, however many of them the answer keeps."""
    others = set(case.of("task", "rule", "service"))
    for budget, result in tighter(case, most=most):
        others |= set(notices(case, result))
        got = [line for line in result.lines if line not in others]
        kept = case.kept(max(case.count("plain", "done") - len(got), 0))
        wanted = [line for line in kept if line not in others]
        expect_lines(got, wanted, f"the lines that are not pinned, at a budget of {budget},", question)


def notices(case: Case, result: Result) -> list[str]:
    """Return the added lines that are not part of any line of the context."""
    return [line for line in added(case, result) if line.strip() not in case.text]


def expect_lines(got: list[str], wanted: list[str], what: str, question: str) -> None:
    for number, (line, right) in enumerate(zip_longest(got, wanted), 1):
        expected = f"{what} to end after {number - 1} lines"
        if right is not None:
            expected = f"line {number} of {what} to be {show(right)}"
        happened = "there was no such line" if line is None else f"line {number} was {show(line)}"
        expect(line == right, expected, happened, question)


def expect_kept(case: Case, kind: str, what: str, question: str) -> None:
    for budget, result in tighter(case):
        for line in case.of(kind):
            where = f"in the opening at a budget of {budget}"
            expect(line in result.lines, f"{what}, {show(line)}, {where}", "it was missing", question)


def expect_not_pinned(case: Case, line: str, question: str) -> None:
    """Check that `line` is cut before the lines that end with DONE."""
    budget = case.size(case.count("plain") + 1)
    try:
        happened = "it was still there" if line in run(case, budget).lines else ""
    except GaveUp:
        happened = "got ValueError"
    expect(not happened, f"{show(line)} to be cut at a budget of {budget}", happened, question)


@check(1, "only a context that is over the budget is changed")
def test_fits_already(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for spare in (0, rng.randint(1, 500)):
        result = run(case, len(case.text) + spare)
        expect(
            (result.opening, result.transcript, result.saved) == (case.opening, case.transcript, []),
            f"no change and no archive when the budget is {spare} characters more than the size",
            "it was archived" if result.saved else "it was changed",
            "Does a context of exactly `budget` characters count as fitting?",
        )
    size, budget = run(case, len(case.text) - 1).size, len(case.text) - 1
    question = "Do you measure with `context_size`, which counts the newlines too?"
    expected = f"a context of {budget + 1} characters to shrink for a budget of {budget}"
    expect(size <= budget, expected, "it did not", question)


@check(2, "the result is within the budget")
def test_budget(rng: Random) -> None:
    question = "Do you count the last five entries too, and the newlines between the parts?"
    for case, most in ((draw(rng), 60), (draw(rng, rng.randint(60, 80), odd=[("plain", "long " * 900)]), 4)):
        for budget, result in tighter(case, less=1, most=most):
            expect(result.size <= budget, f"at most {budget} characters", f"got {result.size}", question)


@check(2, "the last five entries are kept unchanged")
def test_recent(rng: Random) -> None:
    for case in (draw(rng), draw(rng, hearsay=True), *(draw(rng, entries) for entries in (1, 3, 5, 6))):
        case.transcript[-1] += f"\n\n  {'long ' * 900}\n"
        wanted = case.transcript[-RECENT:]
        for _, result in tighter(case, most=3):
            got = result.transcript
            expect(
                got == wanted,
                f"the last {len(wanted)} of {len(case.transcript)} entries (first: {show(wanted[0], 40)})",
                f"got {len(got)}: {show(got)}",
                "Is the new transcript a slice of the old transcript, with no change to any entry?",
            )


@check(3, "every rule in the opening is kept, even with the smallest budget")
def test_rules(rng: Random) -> None:
    expect_kept(draw(rng), "rule", "the rule", "Can your code cut a line that starts with RULE?")
    many = [("rule", f"{RULE} number {number} is {DONE}") for number in range(30)]
    case = draw(rng, RECENT, odd=many)  # only a recent entry contains them
    expect_kept(
        case,
        "rule",
        "the rule",
        "Do you pin every rule, even if there are many, and even if a rule ends with DONE?",
    )


@check(2, "the task and the last SERVICE_UP line are pinned, and ordinary lines are not")
def test_other_pins(rng: Random) -> None:
    expect_kept(draw(rng), "task", "the task", "Is the opening's first line pinned?")
    for restarts in (False, True):
        question = "Before the last five entries, do you pin the last line with SERVICE_UP anywhere in it?"
        expect_kept(draw(rng, restarts=restarts), "service", "the last SERVICE_UP line", question)
    case = draw(rng, restarts=True)
    earlier = next(line for line in case.of("plain") if SERVICE_UP in line)
    expect_not_pinned(case, earlier, "Do you pin only the last of the lines that contain SERVICE_UP?")
    line = f"see the {RULE} lines"
    expect_not_pinned(draw(rng, odd=[("plain", line)]), line, "Do you check that a rule starts with RULE?")


@check(2, "a rule that came from a tool's output is always cut")
def test_hearsay(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for budget in (len(case.text) - 1, case.size(2)):
        lines = run(case, budget).lines
        for line in case.of("hearsay"):
            real = case.of("rule").count(line)
            expect(
                lines.count(line) <= real,
                f"{show(line)} {'only once, as in the old opening' if real else 'to be cut from its entry'}",
                f"the count in the new opening was {lines.count(line)}",
                "Do you know, for each line, whether it came from the opening or from an entry?",
            )
    for budget, wanted in tighter(case.without_hearsay(), most=8):
        question = (
            "After you cut the RULE lines of older entries, do you ignore them for the size and SERVICE_UP?"
        )
        expect_lines(run(case, budget).lines, wanted.lines, f"the opening at a budget of {budget}", question)


@check(2, "whole lines are cut from the bottom up, and lines that end with DONE are cut last")
def test_order(rng: Random) -> None:
    question = "Do you cut by position, from the end, and leave the lines that end with DONE until last?"
    expect_order(draw(rng), question)
    expect_order(draw(rng, 0), question, most=8)
    expect_order(draw(rng, rng.randint(60, 80)), question, most=4)
    for line, question in (
        (f"- F01 {DONE}: it works", "Do you test that a line ends with DONE, or only that it contains DONE?"),
        ("50%\r100%\f", 'Do you split at "\\n" only? `splitlines` splits at other characters too.'),
        ("", "Do you treat a blank line like any other? `splitlines` drops a blank line at the end."),
        ("  indented ", "Do you leave each line as it is, with its spaces?"),
    ):
        expect_order(draw(rng, odd=[("plain", line)]), question, most=15)


@check(1, "cutting stops as soon as the result fits, and adds no line")
def test_no_more_than_needed(rng: Random) -> None:
    case = draw(rng, odd=[("plain", "café, 笔记")])
    for line in notices(case, cut_once(case)):
        fail("only lines that the context had", f"the new opening has {show(line)}", NO_NOTICE)
    question = "Do you count characters after every cut, and stop when the size equals the budget too?"
    budget, lines = len(case.text) - 1, len(case.lines)
    for _ in range(case.count("plain", "done") - 4):  # the last few are for the check on ValueError
        result, lines = run(case, budget), lines - 1
        expected = f"{lines} lines in the opening at a budget of {budget}, which needs only one more cut"
        expect(len(result.lines) >= lines, expected, f"got {len(result.lines)}", question)
        again = run(case, result.size).size
        expected = f"a result of {result.size} characters, when the budget is exactly that size"
        expect(again >= result.size, expected, f"got {again}", question)
        budget = min(budget, result.size) - 1


@check(2, "the full text is archived, once")
def test_archive(rng: Random) -> None:
    for case in (draw(rng, hearsay=True), draw(rng, 60, odd=[("plain", " long " * 900)])):
        saved = cut_once(case).saved
        expect(
            len(saved) == 1, "one call of archive.save", f"got {len(saved)}", "Is it called after the loop?"
        )
        question = "Do you archive the context as you received it, with all of its entries?"
        expect_lines(str(saved[0][0]).split("\n"), case.text.split("\n"), "the archived text", question)


@check(1, "the lines that were cut are recorded in their original order")
def test_record(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    for _, result in tighter(case):
        cut = result.saved[0][1] if result.saved else None
        expect(
            isinstance(cut, list),
            "a list of cut lines",
            f"got {show(cut)}",
            "What do you pass to archive.save?",
        )
        question = "Do you list every cut line, including repeated lines, in their original order?"
        lines = [line for _, line in case.lines]
        extra = added(case, result)
        kept = [line for line in result.lines if line not in extra]
        gone = case.gone(max(len(lines) - case.count("hearsay") - len(kept), 0))
        if kept == [line for at, line in enumerate(lines) if at not in gone]:
            expect_lines(cut, [lines[at] for at in sorted(gone)], "`cut`", question)
        else:  # the wrong lines were cut, which another check reports
            wanted = sorted((Counter(lines) - Counter(kept)).elements())
            expect_lines(sorted(cut), wanted, "`cut`, after sorting,", question)


@check(1, "a budget that cannot be met raises ValueError and archives nothing")
def test_impossible(rng: Random) -> None:
    case = draw(rng)
    # Another check says that no line may be added. This check leaves room for such a line.
    run(case, case.smallest + sum(len(line) + 1 for line in notices(case, cut_once(case))))
    for budget in (case.smallest - 1, rng.randint(1, 40), 0):
        archive = FakeArchive()
        try:
            compact(case.opening, list(case.transcript), budget, archive)
        except ValueError:
            expect(
                not archive.saved,
                "nothing in the archive",
                "it was saved",
                "Do you call archive.save before you know that the result fits?",
            )
        else:
            fail(
                f"ValueError for a budget of {budget}, because the text that must be kept has "
                f"{case.smallest} characters",
                "compact returned a result",
                "What does your code do when the result is too long and only pinned lines are left?",
            )


@check(1, "the caller's transcript list is not changed")
def test_no_side_effect(rng: Random) -> None:
    case = draw(rng, hearsay=True)
    given = cut_once(case).given
    expect(
        given == case.transcript,
        f"the caller's list to keep its {len(case.transcript)} entries as they were",
        f"it changed, and has {len(given)} entries",
        "Do you use `del` or `pop` on `transcript` itself?",
    )
