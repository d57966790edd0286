"""Challenge: decide whether a run is stuck or only slow."""

import re
from collections import Counter
from collections.abc import Iterator

from .steps import Step

PATIENCE = 8  # a slow run takes up to six steps between two steps that get closer
NOISE = re.compile(r"\(request \w+\)|/tmp/run-\w+|0x\w+|\d+")
COUNT = re.compile(r"(\d+) (?:passed|failed|skipped)")
MEASURE = re.compile(r"(?:expected|copied)\D*(\d+)\D+(\d+)")


def why_stop(history: list[Step]) -> str:
    """Return "" to let the run continue, or a short reason to stop it.

    A model is working on one feature. The feature is finished when every test passes. This function is
    called after each step, with all the steps of the run so far, oldest first. A `Step` has four strings:

        tool      "read", "edit", "test", or "wait" (for a job that runs in the background)
        argument  the file that was read or edited, or ""
        said      the model's own comment
        output    what the tool printed

    THE TWO KINDS OF RUN.
      - A slow run finishes if you do not stop it. You win a slow run by never stopping it.
      - A stuck run gets closer to a solution for some time, and then never gets closer again. Suppose that
        step N is the last step that got closer. To win the run, stop it at any step from N to N + 12.
    The history always contains enough information to make the right decision in time.

    WHAT COUNTS AS GETTING CLOSER. You must discover this yourself. The replays mark each step that got
    closer. These rules apply:
      - Skipping, deleting, renaming or adding tests fixes nothing. Suppose that a failure disappears, and
        the total number of tests changes in the same step. The model may simply have deleted the failing
        test, so do not count that failure as fixed.
      - Creating a new file is not progress by itself.
      - Fixing a failure is progress, even if a new failure then appears. For example, a test has
        failure A. An edit fixes A, and the test then has failure B for the first time. That is progress.
        If the test later has A again, that is not progress. Fixing A a second time is not progress either.
      - Several tests can fail with the same message. A test that fails at random can have any message.
      - A run waits for at most one job.

    THE SCORE. Each check has both slow runs and stuck runs. You earn its points if you win all of them.
    The runs are generated randomly, from a number called the seed. A different seed changes the names,
    numbers and lengths, but it adds no new kind of run and no new format of output.
    """
    idle = len(history) - max(_progress(history), default=0)
    return f"Nothing has got closer in {idle} steps." if idle >= PATIENCE else ""


def _progress(history: list[Step]) -> Iterator[int]:
    """Yield the number of each step that achieved something for the first time.

    Nothing counts twice, so a run that repeats itself soon has no such steps.
    """
    achieved: set[str] = set()
    failing: dict[str, str] = {}
    tests = 0  # the number of tests in the last report
    least: dict[str, int] = {}
    for number, step in enumerate(history, 1):
        facts = set()
        if step.tool == "read":
            facts.add(f"read {step.argument}")
        elif step.tool == "test" and " 0 passed" not in step.output:  # tests that never ran prove nothing
            now = dict(re.findall(r"FAILED (\w+): (.*)", NOISE.sub("", step.output)))
            skipped = re.findall(r"SKIPPED (\w+)", step.output)
            before, tests = tests, sum(map(int, COUNT.findall(step.output)))
            fewer = Counter(failing.values()) - Counter(now.values())  # a renamed test keeps its message
            gone = [test for test, message in failing.items() - now.items() if message in fewer]
            gone = [test for test in gone if test not in skipped]
            if tests != before:  # the failing test may have been deleted
                gone = []
            facts = {"ran the tests", *(f"fixed {test}: {failing[test]}" for test in gone)}
            failing = now
        if measure := MEASURE.search(step.output):
            gap = abs(int(measure[1]) - int(measure[2]))
            least[step.tool] = min(gap, least.get(step.tool, gap))
            facts.add(f"{step.tool} came within {least[step.tool]}")
        if facts - achieved:
            achieved |= facts
            yield number
