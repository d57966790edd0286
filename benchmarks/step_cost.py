"""The harness's own cost for one step of `nightrun run`, and the size of the context.

    python benchmarks/step_cost.py [--features N]...

An agent command builds every feature at the first attempt, so each step is of the dearest kind: it is
inspected, gated and committed. The time that the agent and the checks themselves take is subtracted;
making a process group for them and clearing up after them is counted. The features share one check, as
with a single test suite. Exits 1 if a figure misses its target. Run it on a quiet machine.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

from nightrun.core import git
from nightrun.core.types import Outcome
from nightrun.disk.events import Event
from nightrun.launch import launch
from nightrun.real.config import Config
from nightrun.real.harness import repository_run
from nightrun.tools.runner import Job

TARGET_MS = 100
CONFIG = Config(agent_cmd='echo ok > "$NIGHTRUN_FEATURE.txt"', max_steps=10_000)
DESCRIPTION = "A user can do one more thing, which takes a sentence or two to describe. " * 3


def measure(repo: Path, count: int) -> tuple[list[float], int]:
    """Each step's cost in milliseconds, and the largest context in characters."""
    git.init(repo)
    entries = [{"description": f"{n}. {DESCRIPTION}", "check": "test -s F01.txt"} for n in range(count)]
    (repo / "feature_list.json").write_text(json.dumps(entries))
    git.commit_all(repo, "Add the features")
    run = repository_run(repo, CONFIG, print)
    in_commands, marks, largest, run_command = 0.0, [], 0, Job.run

    def timed(*arguments: Any) -> Any:
        nonlocal in_commands
        started = time.perf_counter()
        result = run_command(*arguments)
        in_commands += time.perf_counter() - started
        return result

    def listen(event: Event) -> None:
        nonlocal largest
        largest = max(largest, len(event["context"]) if event["kind"] == "step" else 0)
        if event["kind"] in ("start", "green"):
            marks.append(time.perf_counter() - in_commands)

    run.log.listeners.append(listen)
    with mock.patch.object(Job, "run", timed):
        stop = launch(run)
    if stop.outcome is not Outcome.DONE:
        sys.exit(f"The run did not finish: {stop}")
    return [1000 * (marks[n + 1] - marks[n]) for n in range(count)], largest


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--features", type=int, action="append")
    print(
        f"Targets: a mean under {TARGET_MS} ms, and a context of at most {CONFIG.context_limit:,} characters."
    )
    print("features  mean ms  median ms  slowest ms  largest context")
    missed = False
    for count in parser.parse_args().features or (40, 400):
        with tempfile.TemporaryDirectory() as scratch:
            costs, largest = measure(Path(scratch), count)
        mean, median = statistics.mean(costs), statistics.median(costs)
        print(f"{count:>8}  {mean:>7.1f}  {median:>9.1f}  {max(costs):>10.1f}  {largest:>15,}")
        missed |= mean >= TARGET_MS or largest > CONFIG.context_limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
