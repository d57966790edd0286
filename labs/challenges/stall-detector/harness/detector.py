"""Challenge: tell a run that is stuck from one that is only slow."""

import re
from collections import Counter
from collections.abc import Iterator

from .steps import Step

PATIENCE = 8  # healthy runs take up to six steps from one sign of progress to the next
NOISE = re.compile(r"\(request \w+\)|/tmp/run-\w+|0x\w+|\d+")
COUNT = re.compile(r"(\d+) (?:passed|failed|skipped)")
MEASURE = re.compile(r"(?:expected|copied)\D*(\d+)\D+(\d+)")


def why_stop(history: list[Step]) -> str:
    """Return "" to let the run go on, or a short reason to stop it.

    A model is working on one feature, which is finished when every test passes. You are called after
    each step, with all the steps of this run so far, oldest first. A `Step` has four strings:

        tool      "read", "edit", "test", or "wait" (for a job that runs in the background)
        argument  the file that was read or edited, or ""
        said      the model's own comment
        output    what the tool printed

    Some runs are slow: left alone, they finish. You win such a run by never stopping it.

    The others get closer for a while and then are stuck for good. You win such a run by stopping it
    at most 12 steps after the last step that got closer, and not before that step.

    The history always holds enough to tell the two apart in time. What "closer" looks like is for you
    to find out: replays mark each step that got closer. Skipping, deleting, renaming or adding tests
    fixes nothing, and nor does a new file by itself. So a failure that vanishes while the number of
    tests changes was not fixed.

    Fixing a failure counts even if a new one takes its place, but the same failure of the same test
    counts only once. Several tests can have one message, and a test that fails by chance can have any
    message. A run waits for at most one job. Another seed changes names, numbers and lengths, but
    brings no new kind of run and no new form of output.

    Each check has runs of both sorts, and gives its points if you win all of them.
    """
    idle = len(history) - max(_progress(history), default=0)
    return f"Nothing has got closer in {idle} steps." if idle >= PATIENCE else ""


def _progress(history: list[Step]) -> Iterator[int]:
    """The steps that did something for the first time. Nothing counts twice, so every circle runs dry."""
    achieved: set[str] = set()
    failing: dict[str, str] = {}
    tests = 0  # how many there were in the last report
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
            if tests != before:  # the failure may have left with its test
                gone = []
            facts = {"ran the tests", *(f"mended {test}: {failing[test]}" for test in gone)}
            failing = now
        if measure := MEASURE.search(step.output):
            gap = abs(int(measure[1]) - int(measure[2]))
            least[step.tool] = min(gap, least.get(step.tool, gap))
            facts.add(f"{step.tool} came within {least[step.tool]}")
        if facts - achieved:
            achieved |= facts
            yield number
