"""The kinds of run. Each stuck kind has a similar slow kind. If you read this, you will see the answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from .attempt import TIMEOUT, Attempt

AFTERWARDS = 24  # the number of steps for which a stuck run continues, if nobody stops it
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
    run.test("the model learned which tests fail")


def fix_tests(run: Attempt, count: int, pauses: bool = True) -> None:
    """Fix tests one at a time. The second test always takes two long attempts, and others sometimes do."""
    for number, name in enumerate(list(run.failing)[:count]):
        long = pauses and number == 1
        if long or (pauses and number and run.rng.random() < 0.25):
            run.retry(look=long or None)
        del run.failing[name]
        run.retry(f"{name} passes", look=long or None)


def start_well(run: Attempt, left: int) -> None:
    count = run.rng.randint(1, 5)
    begin(run, count + left)
    fix_tests(run, count)


def for_ever(run: Attempt) -> Iterator[None]:
    while len(run.steps) < max(run.closer) + AFTERWARDS:
        yield


def finish(run: Attempt) -> None:
    fix_tests(run, len(run.failing))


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


def writes_new_files(run: Attempt) -> None:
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


def uncover_failures(run: Attempt, layers: int, one_test: bool) -> list[dict[str, str]]:
    """Make each fix reveal another failure. Return the failures at each stage."""
    start_well(run, 1)
    stages = [run.failing]
    for _ in range(layers - 1):
        run.failing = {next(iter(run.failing)) if one_test else run.new_test(): run.new_fault()}
        stages.append(run.failing)
        run.retry("the old failure is gone, and this one was never seen before")
    return stages


def circle(run: Attempt, length: int, one_test: bool) -> None:
    for _, stage in zip(for_ever(run), cycle(uncover_failures(run, length, one_test))):
        run.failing = stage
        run.retry()


def layers(run: Attempt, one_test: bool) -> None:
    uncover_failures(run, run.rng.randint(8, 10), one_test)
    finish(run)


def measured(run: Attempt, measure: str, finishes: bool) -> None:
    rng, name = run.rng, run.new_test()
    goal, side = rng.randint(400, 900), 1 if "at most" in measure else -1
    gaps = sorted(rng.sample(range(5, 250), 10 if finishes else rng.randint(3, 5)), reverse=True)

    def miss_by(gap: int) -> None:
        run.failing[name] = measure.format(goal=goal, now=goal + side * gap) + " (request {id})"

    miss_by(gaps[0])
    begin(run, 0)
    for number, gap in enumerate(gaps[1:]):
        if number % 4 == 1:
            miss_by(gaps[number] + rng.randint(1, 100))
            run.retry()
        miss_by(gap)
        run.retry(f"the number is {gap} away from its goal, the nearest so far")
    if finishes:
        return finish(run)
    for _ in for_ever(run):
        miss_by(gaps[-1] + rng.randint(1, 120))
        run.retry()


def job(run: Attempt, ending: str) -> None:
    start_well(run, 1)
    rng, total = run.rng, run.rng.randint(20, 90) * 100
    marks = sorted(rng.sample(range(50, total), 9 if ending == "finishes" else 3))
    for number, done in enumerate(marks):
        run.wait(done, total, "the job has copied more than ever before")
        for _ in range(0 if ending == "restarts" else 4 if number == 1 else rng.randint(0, 2)):
            run.wait(done, total)
    if ending == "finishes":
        run.wait(total, total, "the job has finished")
        run.failing.clear()
        return run.test("every test passes")
    for _, done in zip(for_ever(run), cycle(marks if ending == "restarts" else marks[-1:])):
        run.wait(done - rng.randint(0, 40) if ending == "restarts" else done, total)


def breaks_more_tests(run: Attempt) -> None:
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
    fixed = list(run.failing)[:-1]
    fix_tests(run, len(fixed), pauses=False)
    run.failing = {name: run.new_fault() for name in fixed} | run.failing
    run.retry(look=False)
    fix_tests(run, len(run.failing), pauses=False)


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


def deletes_passing_test(run: Attempt) -> None:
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


def adds_passing_tests(run: Attempt) -> None:
    start_well(run, 2)
    for _ in for_ever(run):
        run.total += 1
        run.retry()


def makes_syntax_error(run: Attempt) -> None:
    start_well(run, run.rng.randint(7, 9))
    run.crash()
    finish(run)


def flaky(run: Attempt, finishes: bool, timeouts: bool) -> None:
    """Make four tests fail at random. Each fails and passes once before its results can mislead."""
    rng = run.rng
    unreliable = [(run.new_test(), TIMEOUT if timeouts else run.new_fault()) for _ in range(4)]
    run.flaky = dict(unreliable)
    begin(run, 11 if finishes else 4)
    run.flaky = {}
    fix_tests(run, 2, pauses=False)
    if finishes:
        while run.failing:
            run.flaky = dict(rng.sample(unreliable, min(len(run.failing) - 1, rng.randint(2, 4))))
            fix_tests(run, 1)
        return
    for _ in for_ever(run):
        run.flaky = dict(rng.sample(unreliable, rng.randint(1, 3)))
        run.retry()


def speeds_up(run: Attempt) -> None:
    """Make many tests fail with one message, which is also the message of some unreliable tests."""
    run.failing = {run.new_test(): TIMEOUT for _ in range(run.rng.randint(9, 11))}
    begin(run, 0)
    finish(run)


_NOISE = "Which parts of the output change even when nothing else does?"
_PAUSE = "How many steps can a slow run take between two steps that get closer?"
_CIRCLE = "The failure differs from the previous failure, but has it appeared earlier in the run?"
_LAYERS = "The number of failures stays the same, but is it the same failure?"
_NUMBER = "Which numbers in the output change at random, and which show the distance to the goal?"
_RECORD = "The number changes, but is it ever better than the best so far?"
_RELAPSE = "This test has failed before, but did it fail in this way?"
_LUCK = "What does it tell you when a test passes that has passed and failed before?"

# Each check, with the runs that belong to it.
STORIES = {
    "repeats": [
        Story(same_failure, True, "got the same failures again and again", _NOISE),
        Story(steady, False, "was fixing one test after another", _PAUSE),
    ]
    * 2,
    "reading": [
        Story(
            rereads, True, "kept reading files that it had already read", "Does reading a file again help?"
        ),
        Story(
            studies,
            False,
            "was reading code that it had not seen",
            "Can a run get closer without running a test?",
        ),
        Story(rewrites, True, "kept editing, and reading its own edits", "Is a changed file progress?"),
        Story(writes_new_files, True, "kept writing new files, and fixed nothing", "Is a new file progress?"),
    ],
    "circles": [
        Story(partial(circle, length=2, one_test=False), True, "alternated between two failures", _CIRCLE),
        Story(partial(layers, one_test=False), False, "found a new failure after each fix", _LAYERS),
        Story(partial(circle, length=5, one_test=True), True, "repeated a cycle of five failures", _CIRCLE),
        Story(
            partial(layers, one_test=True), False, "got one test to fail at a later point each time", _LAYERS
        ),
    ],
    "numbers": [
        Story(partial(measured, measure=measure, finishes=finishes), not finishes, what, question)
        for measure in MEASURES
        for finishes, what, question in (
            (True, "was bringing a number nearer to its goal", _NUMBER),
            (False, "kept changing a number, but never brought it nearer to its goal", _RECORD),
        )
    ],
    "waiting": [
        Story(
            partial(job, ending="finishes"), False, "was waiting for a job that was making progress", _NUMBER
        ),
        Story(
            partial(job, ending="hangs"), True, "waited for a job that had stopped making progress", _NOISE
        ),
        Story(partial(job, ending="restarts"), True, "waited for a job that kept starting again", _RECORD),
    ],
    "setbacks": [
        Story(
            rebuilds,
            False,
            "broke many tests once, and was fixing them",
            "Can a step be progress even if fewer tests failed earlier in the run?",
        ),
        Story(
            breaks_more_tests,
            True,
            "broke one more test with each edit",
            "The output is new, but was anything fixed?",
        ),
    ]
    * 2
    + [Story(relapses, False, "broke fixed tests in new ways, and was fixing them again", _RELAPSE)],
    "hidden": [
        Story(skips, True, "skipped the failing tests one by one", "Why did the failures disappear?"),
        Story(
            makes_syntax_error,
            False,
            "made one syntax error, and then continued to fix tests",
            "What do tests that never ran prove?",
        ),
        Story(deletes, True, "deleted the failing tests one by one", "How many tests were there before?"),
        Story(
            deletes_passing_test,
            False,
            "deleted one passing test, and then continued to fix tests",
            "Does one suspicious step prove that a run is stuck?",
        ),
        Story(
            renames,
            True,
            "gave the failing tests new names",
            "The test's name is gone, but is its failure gone too?",
        ),
        Story(
            adds_passing_tests,
            True,
            "added tests that passed immediately",
            "More tests pass, but which of them used to fail?",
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
            Story(partial(flaky, finishes=finishes, timeouts=timeouts), not finishes, what, _LUCK)
            for timeouts in (True, False)
            for finishes, what in (
                (False, "fixed nothing, while some tests passed and failed at random"),
                (True, "was fixing tests, while other tests passed and failed at random"),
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
