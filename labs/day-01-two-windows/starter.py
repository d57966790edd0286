# ANSWER CELL: running it saves it into your lab.
"""Day 1: the loop over windows and steps."""

from harness.core.types import DONE, OPEN, Verdict
from harness.loop.operations import Operations


def run_windows(ops: Operations, windows: int, steps: int) -> None:
    r"""Run the loop. `windows` is the number of windows, and `steps` is the number of steps in each.

    At the start of each window, call `ops.open_window()` once to get its opening, and start an empty
    transcript (a list of strings). Each step then makes these calls, once each and in this order:

        ops.fit(opening, transcript)            -> (opening, transcript), which replace the old values
        ops.build_context(opening, transcript)  -> context
        ops.ask(context)                        -> reply
        ops.apply(reply)                        -> step
        ops.verify(step)                        -> result
        ops.record(step, result)                -> observation

    Finally, the step appends one entry to the transcript:

        f"[step {step.number}] {step.feature} {marker}\n{observation}"

    `marker` is DONE if `result.verdict` is `Verdict.PASSED`, and OPEN for any other verdict.
    If a step did not pass, continue with the next step as usual.

    Any operation may raise an exception, such as `Stop`. Let every exception reach the caller.
    """
    raise NotImplementedError("Day 1 exercise: write run_windows")
