"""The harness's own cost for one step of `nightrun run`, and the size of the context.

python benchmarks/step_cost.py [--features N]... [--files N]

An agent command builds every feature at the first attempt, so each step is of the most expensive kind: it is
inspected, gated and committed. Nothing is subtracted, so the time includes starting a sandbox for the agent
and one for the checks, and the two small commands in them. The features share one check, as with a single
test suite. The last row is a large repository. The processor time includes that of git and of the sandboxes.
Exits 1 if a figure misses its target. Run it on a quiet machine.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from nightrun.core import git
from nightrun.core.types import Outcome
from nightrun.disk.events import Event
from nightrun.launch import launch
from nightrun.real.config import Config
from nightrun.real.harness import repository_run

TARGET_MS = 250
LARGE_FILES, LARGE_FEATURES, LARGE_TARGET_MS = 50_000, 10, 1000
CONFIG = Config(agent_cmd='echo ok > "$NIGHTRUN_FEATURE.txt"', max_steps=10_000)
DESCRIPTION = "A user can do one more thing, which takes a sentence or two to describe. " * 3


def measure(repo: Path, count: int, files: int = 0) -> tuple[list[float], float, int]:
    """Each step's cost and the mean processor time, in milliseconds, and the largest context's length."""
    git.init(repo)
    entries = [{"description": f"{n}. {DESCRIPTION}", "check": "test -s F01.txt"} for n in range(count)]
    (repo / "feature_list.json").write_text(json.dumps(entries))
    for number in range(files):
        (folder := repo / f"src/{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number % 100}\n")
    git.commit_all(repo, "Add the features")
    run = repository_run(repo, CONFIG, print)
    marks: list[float] = []
    used: list[float] = []
    largest = 0

    def listen(event: Event) -> None:
        nonlocal largest
        largest = max(largest, len(event["context"]) if event["kind"] == "step" else 0)
        if event["kind"] in ("start", "green"):
            marks.append(time.perf_counter())
            used.append(sum(os.times()[:4]))

    run.log.listeners.append(listen)
    stop = launch(run)
    if stop.outcome is not Outcome.DONE:
        sys.exit(f"The run did not finish: {stop}")
    return (
        [1000 * (marks[n + 1] - marks[n]) for n in range(count)],
        1000 * (used[-1] - used[0]) / count,
        largest,
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--features", type=int, action="append")
    parser.add_argument("--files", type=int, default=LARGE_FILES, help="in the large repository; 0 for none")
    options = parser.parse_args()
    rows = [(count, 0, TARGET_MS) for count in options.features or (40, 400)]
    if options.files:
        rows.append((LARGE_FEATURES, options.files, LARGE_TARGET_MS))
    print(f"The context may have {CONFIG.context_limit:,} characters.")
    print("features   files  target ms  mean ms  median ms  slowest ms  processor ms  largest context")
    missed = False
    for count, files, target in rows:
        with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, XDG_STATE_HOME=scratch):
            costs, used, largest = measure(Path(scratch, "repo"), count, files)
        mean, median = statistics.mean(costs), statistics.median(costs)
        times = f"{mean:>7.1f}  {median:>9.1f}  {max(costs):>10.1f}  {used:>12.1f}"
        print(f"{count:>8}  {files:>6}  {target:>9}  {times}  {largest:>15,}", flush=True)
        missed |= mean >= target or largest > CONFIG.context_limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
