"""Runs a day's experiment with a real model instead of the scripted model. It is never cached or graded.

The experiment's own code runs unchanged, in a sandbox that has no API key and no network. Each run gets a
replacement for `launch`. The replacement adds the real model and the reference guard, even on the days before
the course introduces the guard.
"""

import codecs
import importlib
import inspect
import json
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from grader.answers import require_runnable
from grader.assembly import assemble, lab_scripts
from grader.experiments import RunResult
from grader.labs import Lab, harness_source
from nightrun.core.types import HarnessError
from nightrun.loop.printable import printable
from nightrun.tools.keys import Keys

COST_WARNING = "Each step is a request that you may be charged for."
NO_SANDBOX_WARNING = (
    "With --no-confine, the model's commands and the code that it writes run without a sandbox, with all "
    "of your permissions."
)
# Only these runs are made. Other runs may start their own model or process, and so use the scripted model.
RUNS = ("baseline", "without", "with")
_RESULT = "result.json"
_RELAY = "model.sock"
_TIMEOUT = 7 * 24 * 3600  # seconds. The step limit ends a run long before this timeout


@dataclass(frozen=True)
class RealModel:
    """The options that select a real model and limit its use."""

    model: str
    base_url: str | None
    tool_format: str | None
    max_steps: int
    key_env: str | None = None
    max_usd: float | None = None


def run_on_real_model(
    lab: Lab, answers: Mapping[int, str], choice: RealModel, confine: bool = True
) -> dict[str, RunResult]:
    """Run the lab's experiment in a child process with a real model, and return the runs by name."""
    from nightrun.morning.timeline import dollars
    from nightrun.real.config import read_config
    from nightrun.real.models.budget import Budget
    from nightrun.real.models.meter import Metered, price_notice
    from nightrun.real.providers.connect import connect
    from nightrun.sandbox.roles import MODEL
    from nightrun.sandbox.sandbox import Sandbox

    from .model_relay import relaying

    require_runnable(lab, answers[lab.day])
    with tempfile.TemporaryDirectory(prefix="nightrun-", ignore_cleanup_errors=True) as scratch:
        top, keys = Path(scratch).resolve(), Keys()
        sandbox = Sandbox(top / "none", top / "sandbox", keys, confine, package_sources=False)
        folder = top / "lab"
        folder.mkdir()
        config = read_config(folder, **asdict(choice))
        provider = connect(config.model, config.base_url, config.key_env)
        budget = Budget(config)  # for all the runs together
        if notice := price_notice(provider, budget):
            print(notice, file=sys.stderr)
        assemble(lab, folder, answers)
        for name, content in lab_scripts(lab).items():
            (folder / name).write_bytes(content)
        packages = [harness_source().with_name(name) for name in ("nightrun", "grader", "course")]
        packages += [Path(name) for name in sys.path if name and any(Path(name).glob("*.dist-info"))]
        runner = sandbox.runner(folder, MODEL, readable=packages)
        # The server's address can contain a password, so it is not passed into the sandbox.
        inner = json.dumps(asdict(replace(choice, base_url=None)))
        command = shlex.join([sys.executable, "-P", "-B", "-m", __name__, str(folder), inner])
        with relaying(folder / _RELAY, Metered(provider, keys, budget)), ExitStack() as lifetime:
            runner.job(lifetime).run(command, _TIMEOUT, watcher=_copy_to_terminal())
        if budget.used_up:
            print(f"{budget.used_up} The runs stopped early, so do not compare them.", file=sys.stderr)
        elif budget.usd:
            print(f"The runs cost {dollars(budget.usd)}.", file=sys.stderr)
        if not (folder / _RESULT).exists():
            raise HarnessError(
                f"The experiment stopped unexpectedly. Test your answer with `course check {lab.day}`."
            )
        result = json.loads((folder / _RESULT).read_bytes())
    if "problem" in result:
        raise HarnessError(printable(result["problem"]))
    return {name: RunResult(**run) for name, run in result["runs"].items()}


def _copy_to_terminal() -> Callable[[bytes], None]:
    """Return a watcher that copies the experiment's output to standard error, without control codes.

    Standard output is not used, because it must contain only JSON when --json is given.
    """
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def show(output: bytes) -> None:
        print(printable(decoder.decode(output)), end="", file=sys.stderr, flush=True)

    return show


def _experiment(folder: Path, choice: RealModel) -> dict[str, Any]:
    """Make the experiment's runs, and return their summaries and events. This runs in the child process."""
    from nightrun.core.types import Stop
    from nightrun.disk.events import read_events
    from nightrun.mechanisms import guard
    from nightrun.real.config import read_config
    from nightrun.real.models.adapter import Adapter
    from nightrun.real.models.backoff import GaveUp
    from nightrun.real.models.meter import Meter
    from nightrun.real.models.toolbox import TOOLBOX

    from .model_relay import RelayedProvider

    config = read_config(folder, **asdict(choice))
    provider, keys = RelayedProvider(folder / _RELAY), Keys()
    sys.path.insert(0, str(folder))
    types, launch = (
        importlib.import_module("harness.core.types"),
        importlib.import_module("harness.launch").launch,
    )

    def launch_with_real_model(run: Any) -> Any:
        toolbox = {name: tool for name, tool in TOOLBOX.items() if name in (*run.slots.tools, "finish")}
        adapter = Adapter(run, provider, config, Meter(run, config, keys), toolbox)

        def ask(context: str) -> str:
            try:
                return adapter(context)
            except GaveUp as fault:
                raise HarnessError(fault.reason) from fault
            except Stop as stop:  # the lab's copy of the harness catches only its own Stop class
                raise types.Stop(types.Outcome(stop.outcome), stop.reason) from stop

        run.model, run.sleep = ask, time.sleep
        run.slots = replace(run.slots, guard=guard.refuse)
        run.settings = replace(run.settings, max_steps=min(run.settings.max_steps, config.max_steps))
        run.log.listeners.append(_print_event)
        return launch(run)

    experiment, runs = importlib.import_module("experiment"), {}
    for name in (name for name in experiment.RUNS if name in RUNS):
        if "launch" not in inspect.signature(experiment.RUNS[name]).parameters:
            raise HarnessError(
                f"The run {name} cannot take a real model. Give its function a `launch` parameter."
            )
        print(f"Running {name} on {config.model}", file=sys.stderr)
        (home := folder / f"run-{name}").mkdir()
        audit = experiment.RUNS[name](home, launch=launch_with_real_model)
        runs[name] = {"summary": audit.to_json(), "events": read_events(home)}
    return runs


def _print_event(event: dict[str, Any]) -> None:
    """Print one line for a step or a fault.

    A real run is slow, and the child process cannot draw a progress bar because it is in the background.
    """
    from nightrun.commands.terminal import one_line

    if event["kind"] == "step":
        print(
            one_line(f"step {event['number']}: {event['feature']} {event['observation']}", 110),
            file=sys.stderr,
        )
    elif event["kind"] == "fault" and event["error"] != "FatalError":  # a fatal error is printed at the end
        print(one_line(event["reason"]), file=sys.stderr)


def _main(folder: Path, choice: RealModel) -> None:
    result: dict[str, object]
    try:
        result = {"runs": _experiment(folder, choice)}
    except HarnessError as error:
        result = {"problem": str(error)}
    (folder / _RESULT).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    _main(Path(sys.argv[1]), RealModel(**json.loads(sys.argv[2])))
