"""`course grade` against stock nbgrader, on generated classes.

    python benchmarks/grading.py parity [--day DAY]... [--challenge NAME]...
    python benchmarks/grading.py speed [--students 30] [--large 300] [--week 30]
    python benchmarks/grading.py matching

`parity` grades a blank, a partly right and a right answer for each day with both, and compares the marks.
`speed` times both on the same distinct Day 1 notebooks, then `course grade` alone on a larger class and on
a whole week. Give 0 to skip either. nbgrader is timed twice: running every cell, as it usually does and as
the target assumes, and checking only the answer in the sandbox. It uses one core and `course grade` all, so
the ratio of processor time is printed too. Memory comes from a second run, since measuring it takes time:
the peak of the command and its children together, with shared pages counted once. Exits 1 if marks differ
or a target is missed. Run `speed` on a quiet machine. `matching` compares the processor time of giving 200
and 2,000 submissions to a roster's students, when a third of them match nobody.
"""

import argparse
import contextlib
import csv
import os
import platform
import random
import resource
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.classroom.download import open_download
from grader.classroom.identity.roster_file import RosterFile, read_roster
from grader.labs import Lab, all_challenges, all_labs, find_lab

SEED = "4711"
RATIO = 20
MATCHING_RATIO = 15
NOISE = 1.1

Marks = dict[tuple[str, str], float]  # by student, and day or challenge


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor: float
    megabytes: float


def run(folder: Path, *arguments: object, watch_memory: bool = False) -> Cost:
    unwanted = ("NIGHTRUN_CACHE", "NIGHTRUN_SEED", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    command = [sys.executable, "-P", "-m", *map(str, arguments)]
    peak, used, began = 0, processor_time(), time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        with psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as process:
            while watch_memory and process.poll() is None:
                peak = max(peak, memory(process))
                time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            sys.exit(f"`{' '.join(command[3:])}` exited with {process.returncode}:\n{log.read()}")
    return Cost(time.perf_counter() - began, processor_time() - used, peak / 1e6)


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def memory(process: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                try:
                    total += (
                        each.memory_full_info().pss if sys.platform == "linux" else each.memory_info().rss
                    )
                except psutil.AccessDenied:  # the fork server closes its memory to others
                    total += each.memory_info().rss
    return total


def days(labs: list[Lab]) -> list[str]:
    return [f"--{'challenge' if lab.is_challenge else 'day'}={lab.key}" for lab in labs]


def make_class(folder: Path, labs: list[Lab], students: int) -> Path:
    folder.mkdir()
    run(folder, "course", "sample-class", ".", "--students", students, *days(labs))
    return folder


def grade(folder: Path, labs: list[Lab], watch_memory: bool = False) -> tuple[Cost, Marks]:
    arguments = ("course", "grade", "submitted", "--out", "results", "--seed", SEED, *days(labs))
    cost = run(folder, *arguments, watch_memory=watch_memory)
    with (folder / "results" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return cost, {(row["student"], row["day"]): float(row["score"]) for row in csv.DictReader(file)}


def autograde(folder: Path, labs: list[Lab], *options: str) -> tuple[Cost, Marks]:
    """Only `nbgrader autograde` counts towards the cost."""
    run(folder, "course", "nbgrader", ".", "--seed", SEED, *days(labs), *options)
    costs = []
    for lab in labs:
        run(folder, "nbgrader", "generate_assignment", lab.name)
        costs.append(run(folder, "nbgrader", "autograde", lab.name))
    run(folder, "nbgrader", "export", "--to", "nbgrader.csv")
    day = {lab.name: str(lab.key) for lab in labs}
    with (folder / "nbgrader.csv").open(encoding="utf-8", newline="") as file:
        marks = {
            (row["student_id"], day[row["assignment"]]): float(row["score"]) for row in csv.DictReader(file)
        }
    return Cost(sum(cost.seconds for cost in costs), sum(cost.processor for cost in costs), 0), marks


def parity(scratch: Path, labs: list[Lab]) -> bool:
    folder = make_class(scratch / "class", labs, 3)
    ours, theirs = grade(folder, labs)[1], autograde(folder, labs)[1]
    print("| Day | Student | `course grade` | nbgrader |\n|---|---|---|---|")
    for student, day in sorted(ours, key=lambda key: key[::-1]):
        print(f"| {day} | {student} | {ours[student, day]} | {theirs.get((student, day))} |")
    return verdict("The marks are the same", ours == theirs)


def speed(scratch: Path, students: int, large: int, week: int) -> bool:
    first = all_labs()[:1]
    print(
        "| Grader | Submissions | Seconds | Each | Processor seconds | Peak MB |\n|---|---|---|---|---|---|"
    )

    def measure(name: str, labs: list[Lab], size: int) -> tuple[Cost, Marks]:
        folder = make_class(scratch / name, labs, size)
        megabytes = grade(folder, labs, watch_memory=True)[0].megabytes
        cost, marks = grade(folder, labs)
        cost = Cost(cost.seconds, cost.processor, megabytes)
        row(f"`course grade`, days: {len(labs)}", len(marks), cost)
        return cost, marks

    ours, our_marks = measure("small", first, students)
    theirs, their_marks = autograde(scratch / "small", first, "--no-sandbox")
    row("`nbgrader autograde`, every cell", students, theirs)
    sandboxed, sandboxed_marks = autograde(make_class(scratch / "sandboxed", first, students), first)
    row("`nbgrader autograde`, in the sandbox", students, sandboxed)
    many = measure("large", first, large)[0] if large else None
    if week:
        measure("week", all_labs(), week)

    ratio = theirs.seconds / ours.seconds
    print(
        f"\n{ratio:.1f} times faster by the clock, {theirs.processor / ours.processor:.1f} in processor time."
    )
    print(f"{sandboxed.seconds / ours.seconds:.1f} times faster than nbgrader with the sandbox.")
    met = [verdict("The marks are the same", our_marks == their_marks == sandboxed_marks)]
    met.append(verdict(f"At least {RATIO} times faster", ratio >= RATIO))
    if many:
        no_slower = many.seconds / large <= NOISE * ours.seconds / students
        met.append(verdict(f"No slower for each at {large}, within 10%", no_slower))
        met.append(
            verdict(f"No more memory at {large}, within 10%", many.megabytes <= NOISE * ours.megabytes)
        )
    return all(met)


def matching(scratch: Path) -> bool:
    small, large = (matching_seconds(scratch / str(size), size) for size in (200, 2000))
    print(
        f"200 submissions take {small:.2f} s, and 2,000 take {large:.2f} s: a ratio of {large / small:.1f}."
    )
    return verdict(f"At most {MATCHING_RATIO} times as much", large <= MATCHING_RATIO * small)


def matching_seconds(folder: Path, size: int) -> float:
    rng = random.Random(size)  # the two classes share few names, so neither gains from the other's cache

    def word() -> str:
        return "".join(rng.choice("bcdfghklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()

    firsts, lasts = [word() for _ in range(60)], [word() for _ in range(300)]
    lines = ["id,first name,last name,email"]
    for at, (first, last) in enumerate(rng.sample([(a, b) for a in firsts for b in lasts], size)):
        lines.append(f"{2021000 + at},{first},{last},{first}.{last}@example.edu")
        names = (
            f"{2021000 + at}_{first} {last}",
            f"{first} {last}_{at}_assignsubmission_file",
            f"{last}zz{at}",
        )
        (own := folder / "class" / names[at % 3]).mkdir(parents=True)
        (own / "windows.py").touch()
    (folder / "roster.csv").write_text("\n".join(lines))
    labs, roster = all_labs(), RosterFile(folder / "roster.csv")
    read_roster(roster)  # the first call imports the decoder
    began = time.process_time()
    with open_download(folder / "class", labs, read_roster(roster)):
        return time.process_time() - began


def row(name: str, size: int, cost: Cost) -> None:
    figures = f"{cost.seconds:.1f} | {cost.seconds / size:.3f} | {cost.processor:.1f}"
    print(f"| {name} | {size} | {figures} | {round(cost.megabytes) or '-'} |", flush=True)


def verdict(claim: str, holds: bool) -> bool:
    print(f"{claim}: {'yes' if holds else 'NO'}")
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("parity", "speed", "matching"))
    parser.add_argument("--day", type=int, action="append", choices=[lab.day for lab in all_labs()])
    parser.add_argument("--challenge", action="append", choices=[lab.name for lab in all_challenges()])
    for name, default in (("--students", 30), ("--large", 300), ("--week", 30)):
        parser.add_argument(name, type=int, default=default, metavar="N")
    options = parser.parse_args()

    machine = (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    print(f"{machine}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory(prefix="nightrun-grading-") as scratch:
        if options.what == "parity":
            named = [*(options.day or ()), *(options.challenge or ())]
            met = parity(Path(scratch), [*map(find_lab, named)] or all_labs())
        elif options.what == "matching":
            met = matching(Path(scratch))
        else:
            met = speed(Path(scratch), options.students, options.large, options.week)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
