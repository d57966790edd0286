"""Start a run and take it to its outcome. If its folder already has a state, this resumes the run."""

from collections.abc import Callable

from .core.types import Outcome, Stop
from .disk.events import EndEvent, StartEvent
from .loop import progress
from .loop.alert import alert
from .loop.operations import Operations
from .loop.run import Run
from .windows import run_windows

Launch = Callable[[Run], Stop]


def launch(run: Run) -> Stop:
    """Run the loop inside the supervise slot, and return how the run ended."""
    with run.until_run_ends, run.until_window_ends:
        run.slots.load(run)
        progress.begin(run)
        run.slots.save(run)
        run.log.add(StartEvent(kind="start", code=run.product.fingerprint(), total=len(run.state.features)))

        ops = Operations(run, last_step=run.state.steps + run.settings.max_steps)
        stop = run.slots.supervise(run, lambda: run_windows(ops, run.settings.windows, run.settings.steps))

        if stop.outcome is Outcome.STALLED:
            alert(run, stop.reason)
        progress.end(run, stop.outcome)
        run.slots.save(run)
        run.log.add(EndEvent(kind="end", outcome=stop.outcome, reason=stop.reason))
        return stop
