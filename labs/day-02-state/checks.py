"""Day 2's checks. The contract is the docstring of `rebuild_context`; `disk.py` draws the folders."""

from itertools import zip_longest
from pathlib import Path
from random import Random

import pytest
from disk import Disk, draw

from grader.checking import check, expect, fail, show
from harness.context import rebuild_context
from harness.core.types import DONE
from harness.disk.state import STATE_FILE, StateError

NOTICE = "[the rest is on disk]"
PLENTY = 100_000


@pytest.fixture
def disk(rng: Random, tmp_path: Path) -> Disk:
    return draw(rng, tmp_path)


def rebuild(disk: Disk, budget: int = PLENTY) -> str:
    text = rebuild_context(disk.home, budget)
    expect(isinstance(text, str), "a string", f"got {show(text)}", "Does every path return the text?")
    expect(text, "an opening", "got an empty string", "Do you return the sections that you gathered?")
    return text


def expect_section(disk: Disk, name: str, what: str, question: str) -> list[str]:
    """The opening's lines, once this section's are found among them in their order."""
    lines = rebuild(disk).split("\n")
    wanted = [line for line in disk.sections[name] if line]
    for line in wanted:
        expect(line in lines, f"{what}, with the line {show(line)}", "there was no such line", question)
    found = [line for line in lines if line in wanted]
    expect(found == wanted, f"{what} as {show(wanted)}", f"they came as {show(found)}", question)
    return lines


def expect_text(text: str, wanted: str, case: str, question: str) -> None:
    for number, pair in enumerate(zip_longest(wanted.split("\n"), text.split("\n")), 1):
        if pair[0] != pair[1]:
            one, other = (
                "past the end" if line is None else show(line) if line else "blank" for line in pair
            )
            fail(f"line {number} to be {one} {case}", f"it was {other}", question)


def cuts(disk: Disk) -> dict[int, str]:
    """What each tight budget should give: the least and the most at which each cut is the right one."""
    lines = disk.opening.split("\n")
    texts = ["\n".join([*lines[:kept], NOTICE]) for kept in range(len(disk.sections["task"]), len(lines))]
    texts = [text for text in texts if len(text) < len(disk.opening)]
    ends = [*map(len, texts[1:]), len(disk.opening)]
    return {size: text for text, end in zip(texts, ends, strict=True) for size in (len(text), end - 1)}


@check(1, "the opening starts with the task")
def test_task(disk: Disk) -> None:
    text, task = rebuild(disk), disk.state.task.strip()
    question = "Is `state.task` your first section?"
    expect(text.startswith(task), f"it to start with {show(task)}", f"it was {show(text)}", question)


@check(1, "the rules and the facts are read from the work directory")
def test_rules_and_facts(disk: Disk) -> None:
    for name in ("rules", "facts"):
        expect_section(disk, name, f"the {name}", 'Do you look for that file under `home / "work"`?')


@check(3, "finished features are marked DONE and the others are listed")
def test_features(disk: Disk) -> None:
    question = "Does each feature's `passes` decide which of the two lines it gets?"
    expect_section(disk, "finished", "the finished features", question)
    lines = expect_section(disk, "to do", "the unfinished features", question)
    for feature in disk.state.features:
        wrong = f"{feature.id}: {feature.description}" if feature.passes else f"{feature.id} {DONE}"
        expected = f"one line for {feature.id}, whose `passes` is {feature.passes}"
        expect(wrong not in lines, expected, f"there was also {show(wrong)}", question)


@check(1, "each failure is shown by its newest reason alone")
def test_failures(disk: Disk) -> None:
    question = "The reasons come oldest first: which one do you take?"
    lines = expect_section(disk, "failures", "the newest reasons", question)
    for *older, newest in disk.state.failures.values():
        stale = [reason for reason in older if reason in lines]
        expect(not stale, f"only {show(newest)}", f"there was also {show(stale)}", question)


@check(1, "the notes come newest first")
def test_notes(disk: Disk) -> None:
    expect_section(disk, "notes", "the notes", "Do you turn the list from `read_notes` round?")


@check(2, "the sections come in order, with one blank line between them")
def test_layout(disk: Disk) -> None:
    question = "Is each of the eight sections stripped, and in the docstring's place?"
    expect_text(rebuild(disk), disk.opening, "with room for everything", question)


@check(1, "an empty section leaves no gap")
def test_fresh_run(rng: Random, tmp_path: Path) -> None:
    disk = draw(rng, tmp_path, fresh=True)
    question = "Do you leave out a section that is empty once it is stripped?"
    expect_text(rebuild(disk), disk.opening, "for a run that has only just begun", question)


@check(3, "every call reads the disk again")
def test_reads_again(rng: Random, disk: Disk) -> None:
    rebuild(disk)
    later = draw(rng, disk.home)
    text = rebuild(later)
    for name, question in (
        ("finished", "Is the state loaded at every call, or is something remembered from the last one?"),
        ("rules", "Is AGENTS.md read at every call?"),
    ):
        for line in later.sections[name]:
            expect(line in text, f"{show(line)} after the disk had changed", "it was not there", question)


@check(1, "an opening that just fits is returned whole")
def test_exact_fit(disk: Disk) -> None:
    whole = rebuild(disk)
    question = "Is a text of exactly `budget` characters over the budget?"
    expect(disk.sections["map"][0] in whole, "the map in a whole opening", "it was missing", "Is it added?")
    expect_text(rebuild(disk, len(whole)), whole, f"when text and budget are both {len(whole)}", question)


@check(3, "the opening never exceeds its budget")
def test_budget(disk: Disk) -> None:
    question = "Do you count the newlines, and the notice itself?"
    for budget in cuts(disk):
        text = rebuild(disk, budget)
        expect(len(text) <= budget, f"at most {budget} characters", f"got {len(text)}", question)
        first = disk.sections["task"][0]
        expected = f"the task to survive a budget of {budget}"
        expect(text.startswith(first), expected, f"got {show(text)}", "Which end do you cut from?")


@check(2, "a cut keeps as many whole lines as fit, then says so")
def test_cut(disk: Disk) -> None:
    question = "Do you keep whole lines, blank ones too, up to the first that leaves no room for the notice?"
    for budget, wanted in cuts(disk).items():
        expect_text(rebuild(disk, budget), wanted, f"at a budget of {budget}", question)


@check(1, "a budget that cannot hold the task raises ValueError")
def test_too_small(rng: Random, disk: Disk) -> None:
    least = min(cuts(disk))
    question = "Do all of the task's lines, a newline and the notice fit?"
    try:
        rebuild(disk, least)
    except ValueError:
        fail(f"a budget of {least} to be just enough", "it raised ValueError", question)
    for budget in (least - 1, rng.randint(len(NOTICE), least - 2), 5, 0):
        try:
            text = rebuild_context(disk.home, budget)
        except ValueError:
            continue
        fail(f"ValueError at a budget of {budget}, where {least} are needed", f"got {show(text)}", question)


@check(2, "a torn state file is an error and not a fresh start")
def test_torn(rng: Random, disk: Disk) -> None:
    rebuild(disk)
    path = disk.home / STATE_FILE
    whole = path.read_bytes()
    for content in (whole[: rng.randint(1, len(whole) - 2)], b"", None):
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content)
        try:
            happened = f"got {show(rebuild_context(disk.home, PLENTY))}"
        except StateError:
            continue
        except Exception as error:
            happened = f"{show(error)} came out instead"
        case = "missing" if content is None else f"cut off after {len(content)} bytes"
        fail(f"StateError for a state file that is {case}", happened, "Does `load_state` get to raise?")


@check(1, "rebuilding changes nothing on disk")
def test_writes_nothing(disk: Disk) -> None:
    def files() -> dict[str, object]:
        paths = (path for path in disk.home.rglob("*") if path.is_file())
        return {str(path.relative_to(disk.home)): (path.read_bytes(), path.stat().st_ino) for path in paths}

    before = files()
    for budget in (PLENTY, len(disk.opening) // 2):
        text, after = rebuild(disk, budget), files()
        changed = sorted(name for name in before | after if before.get(name) != after.get(name))
        expect(not changed, "every file to be left alone", f"{changed} changed", "What do you write or save?")
        first = disk.sections["task"][0]
        expect(first in text, "an opening with the task in it", f"got {show(text)}", "Is the state loaded?")
