"""Wall time and peak memory of `course --help`, a whole night, and each day's `check` and `run`.

    python benchmarks/commands.py [--day DAY]... [--repeat N]

Time is the median of the repeats, after one warm-up that lets Python cache its bytecode. Memory comes
from the warm-up, since measuring it takes time: it is the peak, over samples 20 ms apart, of the command
and all its children together. Pages that they share count once (PSS) on Linux; elsewhere each process
counts in full (RSS). Exits 1 if a figure misses its target. Run it on a quiet machine.
"""

import argparse
import contextlib
import os
import platform
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

from grader.labs import all_labs

SAMPLE_SECONDS = 0.02


@dataclass(frozen=True)
class Target:
    seconds: float | None
    megabytes: int | None


HELP = Target(0.4, 150)
NIGHT = Target(15, 300)
# By day, for `check` and for `run`, on two cores. Day 7's run is the whole ablation.
TARGETS = {
    1: (Target(2, 150), Target(None, None)),
    **dict.fromkeys((2, 3, 4), (Target(3, 200), Target(10, 200))),
    **dict.fromkeys((5, 6), (Target(5, 300), Target(None, 300))),
    7: (Target(5, 300), Target(75, 300)),
}


def memory(process: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss if sys.platform == "linux" else each.memory_info().rss
    return total


def run_once(arguments: list[str], watch_memory: bool = False) -> tuple[float, int]:
    """Seconds, and peak bytes if they were watched."""
    unwanted = ("NIGHTRUN_CACHE", "PYTHONDONTWRITEBYTECODE")  # a learner's machine has neither
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    command = [sys.executable, "-P", "-m", *arguments]
    peak = 0
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as process:
            while watch_memory and process.poll() is None:
                peak = max(peak, memory(process))
                time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - began
        if process.returncode != 0:
            log.seek(0)
            sys.exit(f"`{' '.join(arguments)}` exited with {process.returncode}:\n{log.read()}")
    return seconds, peak


def report(arguments: list[str], target: Target, repeat: int) -> bool:
    """Print one row, and return whether it is within its target."""
    megabytes = run_once(arguments, watch_memory=True)[1] / 1e6
    seconds = statistics.median(run_once(arguments)[0] for _ in range(repeat))
    within = seconds <= (target.seconds or seconds) and megabytes <= (target.megabytes or megabytes)
    verdict = "MISSED" if not within else "met" if target.seconds or target.megabytes else "-"
    cells = [
        f"`{' '.join(arguments)}`",
        f"{seconds:.2f}",
        target.seconds,
        round(megabytes),
        target.megabytes,
    ]
    print("|", " | ".join(str(cell or "-") for cell in cells), "|", verdict, "|", flush=True)
    return within


def main() -> None:
    days = [lab.day for lab in all_labs()]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--day", type=int, action="append", choices=days, help="only this day")
    parser.add_argument("--repeat", type=int, default=3, choices=range(1, 100), metavar="N", help="default 3")
    options = parser.parse_args()

    load = os.getloadavg()[0]
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {load:.1f}", end=", ")
    print(f"Python {platform.python_version()}, median of {options.repeat}\n")
    print("| Command | Seconds | Target | Peak MB | Target | Result |\n|---|---|---|---|---|---|")
    results = [
        report(["course", "--help"], HELP, options.repeat),
        report(["nightrun", "demo"], NIGHT, options.repeat),
    ]
    for day in options.day or days:
        targets = TARGETS.get(day, (Target(None, None),) * 2)
        for name, target in zip(("check", "run"), targets, strict=True):
            results.append(report(["course", name, str(day), "--reference"], target, options.repeat))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
