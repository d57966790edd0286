# ANSWER CELL: running it saves it into your lab.
"""Challenge: tell a run that is stuck from one that is only slow."""

from harness.steps import Step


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
    raise NotImplementedError("Challenge stall-detector exercise: write why_stop")
