# ANSWER CELL: running it saves it into your lab.
"""Challenge: decide whether a run is stuck or only slow."""

from harness.steps import Step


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
    raise NotImplementedError("Challenge stall-detector exercise: write why_stop")
