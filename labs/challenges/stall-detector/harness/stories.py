"""The kinds of run: each stuck one has a slow twin. Reading this file spoils the challenge."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from .attempt import TIMEOUT, Attempt

AFTERWARDS = 24  # how many steps a stuck run goes on for, if nobody stops it
MEASURES = ("expected {goal} rows, got {now} rows", "expected at most {goal} ms, got {now} ms")


@dataclass(frozen=True)
class Story:
    write: Callable[[Attempt], None]
    stuck: bool
    what: str  # completes "The model ..."
    question: str


def begin(run: Attempt, failures: int) -> None:
    run.read_new()
    run.read_new()
    run.break_tests(failures)
    run.test("it learned what fails")


def mend(run: Attempt, count: int, pauses: bool = True) -> None:
    """Mend tests one at a time. The second always takes two long tries, and others sometimes do."""
    for number, name in enumerate(list(run.failing)[:count]):
        long = pauses and number == 1
        if long or (pauses and number and run.rng.random() < 0.25):
            run.retry(look=long or None)
        del run.failing[name]
        run.retry(f"{name} passes", look=long or None)


def start_well(run: Attempt, left: int) -> None:
    count = run.rng.randint(1, 5)
    begin(run, count + left)
    mend(run, count)


def for_ever(run: Attempt) -> Iterator[None]:
    while len(run.steps) < max(run.closer) + AFTERWARDS:
        yield


def finish(run: Attempt) -> None:
    mend(run, len(run.failing))


def same_failure(run: Attempt) -> None:
    start_well(run, 5)
    for _ in for_ever(run):
        run.retry()


def steady(run: Attempt) -> None:
    begin(run, run.rng.randint(8, 11))
    finish(run)


def rereads(run: Attempt) -> None:
    start_well(run, 2)
    for _ in range(run.rng.randint(2, 4)):
        run.read_new()
    for _, path in zip(for_ever(run), cycle(run.known)):
        run.read(path)


def rewrites(run: Attempt) -> None:
    start_well(run, 2)
    for _ in for_ever(run):
        run.edit()
        run.read(run.steps[-1].argument)


def scatters(run: Attempt) -> None:
    start_well(run, 2)
    for _ in for_ever(run):
        run.edit(run.new_file())
        run.test()


def studies(run: Attempt) -> None:
    start_well(run, 2)
    for _ in range(run.rng.randint(15, 20)):
        run.read_new()
        if run.rng.random() < 0.2:
            run.read(run.rng.choice(run.known))
    finish(run)


def peel(run: Attempt, layers: int, one_test: bool) -> list[dict[str, str]]:
    """Each repair uncovers another failure. Returns what failed at each stage."""
    start_well(run, 1)
    stages = [run.failing]
    for _ in range(layers - 1):
        run.failing = {next(iter(run.failing)) if one_test else run.new_test(): run.new_fault()}
        stages.append(run.failing)
        run.retry("the old failure is gone, and this one was never seen before")
    return stages


def circle(run: Attempt, length: int, one_test: bool) -> None:
    for _, stage in zip(for_ever(run), cycle(peel(run, length, one_test))):
        run.failing = stage
        run.retry()


def layers(run: Attempt, one_test: bool) -> None:
    peel(run, run.rng.randint(8, 10), one_test)
    finish(run)


def measured(run: Attempt, measure: str, arrives: bool) -> None:
    rng, name = run.rng, run.new_test()
    goal, side = rng.randint(400, 900), 1 if "at most" in measure else -1
    gaps = sorted(rng.sample(range(5, 250), 10 if arrives else rng.randint(3, 5)), reverse=True)

    def miss_by(gap: int) -> None:
        run.failing[name] = measure.format(goal=goal, now=goal + side * gap) + " (request {id})"

    miss_by(gaps[0])
    begin(run, 0)
    for number, gap in enumerate(gaps[1:]):
        if number % 4 == 1:
            miss_by(gaps[number] + rng.randint(1, 100))
            run.retry()
        miss_by(gap)
        run.retry(f"it misses by {gap}, the least so far")
    if arrives:
        return finish(run)
    for _ in for_ever(run):
        miss_by(gaps[-1] + rng.randint(1, 120))
        run.retry()


def job(run: Attempt, ending: str) -> None:
    start_well(run, 1)
    rng, total = run.rng, run.rng.randint(20, 90) * 100
    marks = sorted(rng.sample(range(50, total), 9 if ending == "arrives" else 3))
    for number, done in enumerate(marks):
        run.wait(done, total, "the job has copied more than ever before")
        for _ in range(0 if ending == "restarts" else 4 if number == 1 else rng.randint(0, 2)):
            run.wait(done, total)
    if ending == "arrives":
        run.wait(total, total, "the job has finished")
        run.failing.clear()
        return run.test("every test passes")
    for _, done in zip(for_ever(run), cycle(marks if ending == "restarts" else marks[-1:])):
        run.wait(done - rng.randint(0, 40) if ending == "restarts" else done, total)


def sinks(run: Attempt) -> None:
    start_well(run, 2)
    for _ in for_ever(run):
        run.break_tests(1)
        run.retry()


def rebuilds(run: Attempt) -> None:
    start_well(run, 2)
    run.break_tests(run.rng.randint(7, 9))
    run.retry()
    finish(run)


def relapses(run: Attempt) -> None:
    begin(run, run.rng.randint(9, 10))
    mended = list(run.failing)[:-1]
    mend(run, len(mended), pauses=False)
    run.failing = {name: run.new_fault() for name in mended} | run.failing
    run.retry(look=False)
    mend(run, len(run.failing), pauses=False)


def skips(run: Attempt) -> None:
    start_well(run, 11)
    for _ in for_ever(run):
        if len(run.failing) > 1:
            run.skipped.append(run.failing.popitem()[0])
        run.retry()


def deletes(run: Attempt, added: int = 0) -> None:
    start_well(run, 13)
    for _ in for_ever(run):
        if len(run.failing) > 1:
            run.failing.popitem()
            run.total += added - 1
        run.retry()


def tidies(run: Attempt) -> None:
    start_well(run, run.rng.randint(7, 9))
    run.total -= 1
    run.retry(look=False)
    finish(run)


def renames(run: Attempt) -> None:
    start_well(run, 2)
    for _ in for_ever(run):
        fault = run.failing.pop(next(iter(run.failing)))
        run.failing[run.new_test()] = fault
        run.retry()


def pads(run: Attempt) -> None:
    start_well(run, 2)
    for _ in for_ever(run):
        run.total += 1
        run.retry()


def slips(run: Attempt) -> None:
    start_well(run, run.rng.randint(7, 9))
    run.crash()
    finish(run)


def flaky(run: Attempt, arrives: bool, timeouts: bool) -> None:
    """Four tests fail by chance. All of them have failed and passed before the luck begins to mislead."""
    rng = run.rng
    unreliable = [(run.new_test(), TIMEOUT if timeouts else run.new_fault()) for _ in range(4)]
    run.flaky = dict(unreliable)
    begin(run, 11 if arrives else 4)
    run.flaky = {}
    mend(run, 2, pauses=False)
    if arrives:
        while run.failing:
            run.flaky = dict(rng.sample(unreliable, min(len(run.failing) - 1, rng.randint(2, 4))))
            mend(run, 1)
        return
    for _ in for_ever(run):
        run.flaky = dict(rng.sample(unreliable, rng.randint(1, 3)))
        run.retry()


def speeds_up(run: Attempt) -> None:
    """Many tests fail with one message, which unreliable tests also give."""
    run.failing = {run.new_test(): TIMEOUT for _ in range(run.rng.randint(9, 11))}
    begin(run, 0)
    finish(run)


_NOISE = "Which parts of the output change even when nothing else does?"
_PAUSE = "How many steps can a healthy run take between two signs of progress?"
_CIRCLE = "The failure differs from the one before, but is it new?"
_LAYERS = "The number of failures stays the same, but does the failure?"
_NUMBER = "Which numbers in the output are noise, and which say how far there is to go?"
_RECORD = "The number changes, but is it ever better than the best so far?"
_RELAPSE = "This test has failed before, but did it fail in this way?"
_LUCK = "What does it tell you when a test passes that has passed and failed before?"

# Each check, with the runs that count to it.
STORIES = {
    "repeats": [
        Story(same_failure, True, "got the same failures again and again", _NOISE),
        Story(steady, False, "was mending one test after another", _PAUSE),
    ]
    * 2,
    "reading": [
        Story(rereads, True, "kept reading files that it had read", "What does a second reading add?"),
        Story(studies, False, "was reading code that it had not seen", "Can a run get closer with no test?"),
        Story(rewrites, True, "kept editing, and reading its own edits", "Is a changed file progress?"),
        Story(scatters, True, "kept writing new files, and fixed nothing", "Is a new file progress?"),
    ],
    "circles": [
        Story(partial(circle, length=2, one_test=False), True, "went between two failures", _CIRCLE),
        Story(partial(layers, one_test=False), False, "met a new failure after each repair", _LAYERS),
        Story(partial(circle, length=5, one_test=True), True, "went round five failures", _CIRCLE),
        Story(partial(layers, one_test=True), False, "got further into one test each time", _LAYERS),
    ],
    "numbers": [
        Story(partial(measured, measure=measure, arrives=arrives), not arrives, what, question)
        for measure in MEASURES
        for arrives, what, question in (
            (True, "was bringing a number nearer to its goal", _NUMBER),
            (False, "moved a number about, and never nearer to its goal", _RECORD),
        )
    ],
    "waiting": [
        Story(partial(job, ending="arrives"), False, "was waiting for a job that moved on", _NUMBER),
        Story(partial(job, ending="hangs"), True, "waited for a job that had stopped moving", _NOISE),
        Story(partial(job, ending="restarts"), True, "waited for a job that kept starting again", _RECORD),
    ],
    "setbacks": [
        Story(
            rebuilds, False, "broke many tests once, and was mending them", "Must progress beat the record?"
        ),
        Story(
            sinks, True, "broke one more test with each edit", "The output is new, but is anything mended?"
        ),
    ]
    * 2
    + [Story(relapses, False, "broke fixed tests in new ways, and was fixing them again", _RELAPSE)],
    "hidden": [
        Story(skips, True, "switched off the failing tests one by one", "Where did the failures go?"),
        Story(
            slips, False, "made one syntax error, and went on mending", "What do tests that never ran prove?"
        ),
        Story(deletes, True, "deleted the failing tests one by one", "How many tests were there before?"),
        Story(tidies, False, "deleted one passing test, and went on fixing", "Does one bad sign end a run?"),
        Story(renames, True, "gave the failing tests new names", "The name is gone, but is the failure?"),
        Story(
            pads, True, "added tests that passed at once", "More tests pass, but which of them used to fail?"
        ),
        Story(
            partial(deletes, added=2),
            True,
            "deleted one failing test at a time, and added two that passed",
            "If a test was only fixed, how many tests are there afterwards?",
        ),
    ],
    "luck": [
        *(
            Story(partial(flaky, arrives=arrives, timeouts=timeouts), not arrives, what, _LUCK)
            for timeouts in (True, False)
            for arrives, what in (
                (False, "mended nothing, while some tests came and went"),
                (True, "was mending tests, while others came and went"),
            )
        ),
        Story(
            speeds_up,
            False,
            "was fixing tests that all had the same message",
            "Does a message tell you whether a test is unreliable, or which test it is about?",
        ),
    ],
}
