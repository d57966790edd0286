"""Score every challenge's designs on many seeds.

The starter must earn no points, a correct design all of them, and a naive design a part of them.

python benchmarks/challenges.py [NAME ...] [--seeds N]
"""

import argparse
import sys
import time
from pathlib import Path

from grader.answers import starter_cell
from grader.attempts import read_answer
from grader.checks import list_checks, run_checks
from grader.labs import Lab, all_challenges, find_lab
from grader.running.runner import Runner
from grader.scoreboard import REFERENCE, designs

ANSWERS = Path(__file__).parents[1] / "tests" / "answers"
NAIVE = 1 / 5, 3 / 4  # the share of the points that a first design should earn
SECONDS = {False: 5, True: 60}  # for one check of the reference, by whether the lab needs processes


def measure(lab: Lab, seeds: int, runner: Runner) -> bool:
    """Print each design's range of scores, and return True if every design meets its target."""
    total = sum(check.points for check in list_checks(lab))
    others = {path.stem: read_answer(lab, path) for path in sorted((ANSWERS / lab.name).glob("*.py"))}
    met = bool(others)
    print(f"{lab.name}: {total} points, {seeds} seeds")
    for name, source in {"hollow": starter_cell(lab), **designs(lab), **others}.items():
        right = name == REFERENCE or name in others
        low, high = (total, total) if right else (0, 0) if name == "hollow" else (total * n for n in NAIVE)
        started = time.perf_counter()
        scores = [run_checks(lab, source, seed, runner=runner).score for seed in range(seeds)]
        seconds = (time.perf_counter() - started) / seeds
        missed = [seed for seed, score in enumerate(scores) if not low <= score <= high]
        slow = name == REFERENCE and seconds > SECONDS[lab.needs_processes]
        verdict = f"  OUT OF RANGE on seeds {missed}" if missed else ""
        if slow:
            verdict += "  TOO SLOW"
        print(f"  {name:32} {min(scores):3} to {max(scores):3}  {seconds:5.1f} s{verdict}", flush=True)
        met = met and not verdict
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    with Runner() as runner:
        labs = [find_lab(name) for name in options.names] or all_challenges()
        met = [measure(lab, options.seeds, runner) for lab in labs]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
