"""Day 2's checks. The contract is the docstring of `rebuild_context`; `disk.py` makes random folders."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from random import Random

import pytest
from disk import WIDE_WORDS, WORDS, Disk, draw

from grader.checking import check, expect, fail, show
from harness.context import rebuild_context
from harness.core.types import DONE, RunState
from harness.disk.state import STATE_FILE, StateError, save_state

NOTICE = "[the rest is on disk]"
PLENTY = 1_000_000


@pytest.fixture
def disk(rng: Random, tmp_path: Path) -> Disk:
    return draw(rng, tmp_path)


@pytest.fixture(params=["short", "long"])
def any_disk(request: pytest.FixtureRequest, rng: Random, tmp_path: Path) -> Disk:
    if request.param == "short":
        return draw(rng, tmp_path)
    return draw(rng, tmp_path, size=rng.randint(110, 130), words=WORDS + WIDE_WORDS)


def rebuild(disk: Disk, budget: int = PLENTY) -> str:
    text = rebuild_context(disk.home, budget)
    expect(isinstance(text, str), "a string", f"got {show(text)}", "Does every branch return the text?")
    expect(text, "an opening", "got an empty string", "Do you return the sections that you collected?")
    return text


def expect_section(disk: Disk, name: str, what: str, question: str) -> list[str]:
    """Check that the opening has this section's lines in the right order. Return all the opening's lines."""
    lines = rebuild(disk).split("\n")
    wanted = [line for line in disk.sections[name] if line]
    if missing := [line for line in wanted if line not in lines]:
        if len(wanted) > 20 and len(missing) < len(wanted):
            question = f"Only {len(wanted) - len(missing)} of {len(wanted)} are there. Do you skip some?"
        fail(f"{what}, with the line {show(missing[0])}", "there was no such line", question)
    found = [line for line in lines if line in wanted]
    if len(found) < len(wanted):
        question = "Two of these lines are equal. Do you keep both?"
    expect(found == wanted, f"{what} as {show(wanted)}", f"they were {show(found)}", question)
    expect(
        name == "to do" or "\n".join(disk.sections[name]) in "\n".join(lines),
        f"{what} to stay together, as {show(disk.sections[name])}",
        "the lines between them were different",
        "Do you join a section's lines with one newline, and keep a file's blank lines?",
    )
    return lines


def expect_text(text: str, wanted: str, case: str, question: str) -> None:
    for number, pair in enumerate(zip_longest(wanted.split("\n"), text.split("\n")), 1):
        if pair[0] != pair[1]:
            one, other = ("absent" if line is None else show(line) if line else "blank" for line in pair)
            fail(f"line {number} to be {one} {case}", f"it was {other}", question)


def cuts(disk: Disk) -> dict[int, str]:
    """Return the expected opening for the smallest and the largest budget that lead to each cut.

    The texts are cut from the answer's own opening, so that a mistake in a section is not counted twice.
    """
    whole = rebuild(disk)
    lines = whole.split("\n")
    texts = ["\n".join([*lines[:kept], NOTICE]) for kept in range(len(disk.sections["task"]), len(lines))]
    texts = [text for text in texts if len(text) < len(whole)]
    expect(texts[1:], "an opening with all its sections", f"got {show(whole)}", "Do you join all eight?")
    ends = [*map(len, texts[1:]), len(whole)]
    return {size: text for text, end in zip(texts, ends, strict=True) for size in (len(text), end - 1)}


def cut_to(disk: Disk, budget: int, question: str) -> str:
    try:
        return rebuild(disk, budget)
    except ValueError as error:
        fail(f"an opening at a budget of {budget}, where the task fits", f"got {show(error)}", question)


@check(1, "the opening starts with the task")
def test_task(disk: Disk) -> None:
    text, task = rebuild(disk), disk.state.task.strip()
    question = "Is `state.task` your first section?"
    expect(text.startswith(task), f"it to start with {show(task)}", f"it was {show(text)}", question)


@check(1, "the rules and the facts are read from the work directory")
def test_rules_and_facts(any_disk: Disk) -> None:
    disk = any_disk
    for name in ("rules", "facts"):
        expect_section(disk, name, f"the {name}", 'Do you look for that file under `home / "work"`?')


@check(3, "finished features are marked DONE and the others are listed")
def test_features(any_disk: Disk) -> None:
    disk = any_disk
    question = "Does each feature's `passes` decide which of the two lines it gets?"
    expect_section(disk, "finished", "the finished features", question)
    lines = expect_section(disk, "to do", "the unfinished features", question)
    for feature in disk.state.features:
        wrong = f"{feature.id}: {feature.description}" if feature.passes else f"{feature.id} {DONE}"
        expected = f"one line for {feature.id}, whose `passes` is {feature.passes}"
        expect(wrong not in lines, expected, f"there was also {show(wrong)}", question)


@check(1, "only the newest reason for each failure is shown")
def test_failures(any_disk: Disk) -> None:
    disk = any_disk
    question = "The oldest reason is first in the list. Which reason do you take?"
    lines = expect_section(disk, "failures", "the newest reasons", question)
    for *older, newest in disk.state.failures.values():
        stale = [reason for reason in older if reason in lines]
        expect(not stale, f"only {show(newest)}", f"there was also {show(stale)}", question)


@check(1, "the notes come newest first")
def test_notes(any_disk: Disk) -> None:
    disk = any_disk
    expect_section(disk, "notes", "the notes", "Do you reverse the list from `read_notes`?")


@check(2, "the sections come in order, with one blank line between them")
def test_layout(rng: Random, tmp_path: Path) -> None:
    disk = draw(rng, tmp_path, size=1)  # one note and one reason, since other checks look at their order
    save_state(disk.home, replace(disk.state, task=f"\n  {disk.state.task} "))
    question = "Do you strip each of the eight sections, and put them in the docstring's order?"
    expect_text(rebuild(disk), disk.opening, "when everything fits", question)


@check(1, "an empty section leaves no gap")
def test_fresh_run(rng: Random, tmp_path: Path) -> None:
    disk = draw(rng, tmp_path, fresh=True)
    question = "Do you skip a section that is empty after you strip it?"
    expect_text(rebuild(disk), disk.opening, "for a new run", question)


@check(3, "every call reads the disk again")
def test_reads_again(rng: Random, disk: Disk) -> None:
    rebuild(disk)
    later = draw(rng, disk.home)
    text = rebuild(later)
    for name, question in (
        ("finished", "Do you load the state at every call, or do you reuse data from an earlier call?"),
        ("rules", "Is AGENTS.md read at every call?"),
    ):
        for line in later.sections[name]:
            expect(line in text, f"{show(line)} after the disk had changed", "it was not there", question)


@check(1, "an opening that fits exactly is not cut")
def test_exact_fit(disk: Disk) -> None:
    whole = rebuild(disk)
    question = "A text of exactly `budget` characters fits. Do you compare with `<=`?"
    expect(disk.sections["map"][0] in whole, "the map in the opening", "it was missing", "Do you add it?")
    expect_text(rebuild(disk, len(whole)), whole, f"when text and budget are both {len(whole)}", question)

    # This opening is so short that the task and the notice together would be longer than the complete text.
    (disk.home / "empty/work").mkdir(parents=True)
    tiny = Disk(disk.home / "empty", RunState("Build it.", ()), {})
    save_state(tiny.home, tiny.state)
    whole, question = (
        rebuild(tiny),
        "If the complete text fits, do you return it before you test whether the notice fits?",
    )
    expect_text(cut_to(tiny, len(whole), question), whole, "for a very short opening", question)


@check(3, "the opening never exceeds its budget")
def test_budget(disk: Disk) -> None:
    question = "Do you count the newlines, and the notice itself?"
    for budget in list(cuts(disk))[2:]:  # another check tries the smallest budget in which the task fits
        text = cut_to(disk, budget, question)
        expect(len(text) <= budget, f"at most {budget} characters", f"got {len(text)}", question)
        first = disk.sections["task"][0]
        expected = f"the task to remain at a budget of {budget}"
        expect(text.startswith(first), expected, f"got {show(text)}", "Which end do you cut from?")


@check(2, "a cut keeps as many complete lines as possible, and adds the notice")
def test_cut(rng: Random, disk: Disk) -> None:
    def expect_cuts(disk: Disk, wanted: Iterable[tuple[int, str]], question: str) -> None:
        for budget, text in wanted:
            expect_text(cut_to(disk, budget, question), text, f"at a budget of {budget}", question)

    question = "Do you keep as many complete lines as fit together with the notice? Blank lines count too."
    expect_cuts(disk, list(cuts(disk).items())[2:], question)
    long = draw(rng, disk.home / "long", size=rng.randint(40, 60))
    expect_cuts(long, rng.sample(list(cuts(long).items())[2:], 5), question)

    wide = draw(rng, disk.home / "wide", words=WIDE_WORDS)
    whole, tight = rebuild(wide), list(cuts(wide).items())[2:]
    question = "This text has letters such as é. Do you count characters, with `len(text)`, and not bytes?"
    expect_cuts(wide, [(len(whole) + 1, whole), *tight[::-7]], question)


@check(1, "a budget that is too small for the task raises ValueError")
def test_too_small(disk: Disk) -> None:
    least, shortest = min(cuts(disk).items())
    question = "Do all of the task's lines, a newline and the notice fit? A task can have a blank line."
    expect_text(cut_to(disk, least, question), shortest, f"at a budget of {least}", question)
    for budget in (least - 1, least - len(disk.sections["task"][-1]), len(NOTICE), 5, 0):
        try:
            text = rebuild_context(disk.home, budget)
        except ValueError:
            continue
        fail(f"ValueError at a budget of {budget}, where {least} are needed", f"got {show(text)}", question)


@check(2, "a torn state file raises an error, and is not treated as a new run")
def test_torn(rng: Random, disk: Disk) -> None:
    rebuild(disk, PLENTY - 1)  # another budget, so that a remembered opening does not count here too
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
            happened = f"{show(error)} was raised instead"
        case = "missing" if content is None else f"cut off after {len(content)} bytes"
        fail(
            f"StateError for a state file that is {case}", happened, "Do you catch the error of `load_state`?"
        )


@check(1, "rebuilding changes nothing on disk")
def test_writes_nothing(disk: Disk) -> None:
    def files() -> dict[str, object]:
        paths = (path for path in disk.home.rglob("*") if path.is_file())
        return {str(path.relative_to(disk.home)): (path.read_bytes(), path.stat().st_ino) for path in paths}

    before = files()
    for budget in (PLENTY, len(disk.opening) // 2):
        text, after = rebuild(disk, budget), files()
        changed = sorted(name for name in before | after if before.get(name) != after.get(name))
        expect(not changed, "no file to change", f"{changed} changed", "What do you write or save?")
        read = any(line in text for lines in disk.sections.values() for line in lines if line)
        expect(read, "an opening made from the disk", f"got {show(text)}", "Is the state loaded?")
