"""Two windows of three steps, with no information passed from one window to the next."""

from pathlib import Path

from harness.core.model import scripted_model
from harness.core.types import DONE
from harness.demo.audit import Audit, audit
from harness.demo.scenario import notekeeper_run
from harness.launch import Launch, launch
from harness.loop.run import Settings
from harness.loop.slots import Slots


def baseline(home: Path, windows: int = 2, steps: int = 3, launch: Launch = launch) -> Audit:
    launch(notekeeper_run(home, Slots(), Settings(windows=windows, steps=steps)))
    return audit(home)


def tainted(home: Path, windows: int = 2, steps: int = 3) -> Audit:
    """Run the same harness with a model that can see its settings. Never do this in a real experiment."""
    run = notekeeper_run(home, Slots(), Settings(windows=windows, steps=steps))

    def tainted_model(context: str) -> str:
        earlier = run.state.features[: (run.state.windows - 1) * run.settings.steps]
        return scripted_model(context + "".join(f"\n{feature.id} {DONE}" for feature in earlier))

    run.model = tainted_model
    launch(run)
    return audit(home)


RUNS = {"baseline": baseline}
EXTRA_RUNS = {"tainted": tainted}
