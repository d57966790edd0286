"""A run from start to outcome. A resume is the same thing on a folder that already holds state."""

from dataclasses import replace

from .core.types import Stop
from .operations import Operations
from .run import Run
from .windows import run_windows


def launch(run: Run) -> Stop:
    """Run the loop inside the supervise slot, and return how it ended."""
    with run.until_run_ends, run.until_window_ends:
        run.slots.load(run)
        run.state = replace(run.state, outcome=None)
        run.slots.save(run)
        run.log.append("start", code=run.product.fingerprint(), total=len(run.state.features))

        ops = Operations(run, last_step=run.state.steps + run.settings.max_steps)
        stop = run.slots.supervise(run, lambda: run_windows(ops, run.settings.windows, run.settings.steps))

        run.state = replace(run.state, outcome=stop.outcome)
        run.slots.save(run)
        run.log.append("end", outcome=stop.outcome, reason=stop.reason)
        return stop
