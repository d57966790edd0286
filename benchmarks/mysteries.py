"""Check on many seeds of each mystery that only the correct repair fixes the problem.

python benchmarks/mysteries.py [--seeds 20] [DAY ...]
"""

import argparse
import os
import statistics
import sys
from collections import Counter

from course.mystery.cases import all_cases
from course.mystery.drawing import Mystery, Solution, draw, solve


def problems(mystery: Mystery, solution: Solution) -> list[str]:
    found = ["the fault causes no loss"] if solution.is_fixed_in(solution.night) else []
    for repair in mystery.repairs:
        cured = solution.is_fixed_in(mystery.night(repair))
        if cured != (repair is mystery.fault):
            found.append(f"the repair for {repair.name} {'ends' if cured else 'does not end'} the loss")
    return found


def processor_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    return sum(os.times()[:4])


def sweep(day: int, seeds: int) -> int:
    """Prints the day's row, and returns the number of seeds with a problem."""
    faults: Counter[str] = Counter()
    steps, lengths, costs, bad = set(), set(), [], 0
    for seed in range(seeds):
        began = processor_seconds()
        mystery = draw(day, seed)
        solution = solve(mystery)
        found = problems(mystery, solution)
        costs.append((processor_seconds() - began) / (len(mystery.repairs) + 2))
        faults[mystery.fault.name] += 1
        steps.add(solution.step)
        lengths.add(solution.night.steps)
        bad += bool(found)
        for problem in found:
            print(f"Day {day}, seed {seed}, {mystery.fault.name}: {problem}", flush=True)
    print(
        f"Day {day}: {seeds - bad} of {seeds} seeds hold, with {len(faults)} different faults. "
        f"First wrong step {min(steps)} to {max(steps)}, of {min(lengths)} to {max(lengths)} in all. "
        f"A night takes {statistics.median(costs):.2f} processor seconds (median).",
        flush=True,
    )
    return bad


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("days", nargs="*", type=int, metavar="DAY")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    os.environ.pop("NIGHTRUN_CACHE", None)  # every night is to run
    sys.exit(1 if sum(sweep(day, arguments.seeds) for day in arguments.days or all_cases()) else 0)


if __name__ == "__main__":
    main()
