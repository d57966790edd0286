"""Kill a night with SIGKILL at seeded points, resume it, and compare it with a night left alone.

    python benchmarks/kill_points.py                 # all 50 points, a night for each
    python benchmarks/kill_points.py --only 4 17     # two of them again

A resumed night must end with the same outcome, files, alert and audit. Every commit from before the kill
must survive, each green point must be made once, and no lock or process may be left. The number of steps
may differ, since the step that was under way is taken again. Exits 1 if any point fails.
This is the demo's night; kill_real.py does the same on a real repository.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from random import Random

import psutil
from tripwire import Kind, Point

from nightrun.core import git
from nightrun.demo.audit import audit
from nightrun.disk.events import read_events
from nightrun.disk.state import STATE_FILE, load_state
from nightrun.loop.alert import ALERT_FILE
from nightrun.morning.standings import read_morning

LAST_STEP = 44  # every kind of point still comes up after this step
ONCE = (Kind.ALERT, Kind.LAST_EVENT)  # a night has one such moment
LEAVES_A_LOCK = (Kind.GIT_ADD, Kind.GIT_COMMIT, Kind.SNAPSHOT, Kind.ROLLBACK)
PATIENCE = 600  # seconds for one process


class Broken(Exception):
    """A promise about resuming does not hold."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Broken(problem)


def seeded_points(number: int, seed: int) -> list[Point]:
    """Every kind once, then round and round, so that the first 15 points cover them all."""
    rng = Random(seed)
    kinds = [*Kind, *islice(cycle(kind for kind in Kind if kind not in ONCE), number)][:number]
    points = [Point(kind, rng.randint(0, LAST_STEP), rng.randrange(100)) for kind in kinds]
    return [Point(p.kind, 0, p.chance) if p.kind in (Kind.SET_UP, *ONCE) else p for p in points]


def start(home: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    """Everything that the child starts has its current folder under `home.parent`, and is found by that."""
    return subprocess.run(
        [sys.executable, "-P", *map(str, arguments)],
        cwd=home.parent,
        env=os.environ | {"TMPDIR": str(home.parent)},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def kill_at(home: Path, point: Point) -> set[str]:
    """Run the night until the point kills it, and return the commits that must survive."""
    child = start(home, Path(__file__).resolve().with_name("tripwire.py"), home, *vars(point).values())
    require(child.returncode == -signal.SIGKILL, f"it was not killed: {child.stderr[-300:]}")
    require_no_process(home)
    require(locks(home) or point.kind not in LEAVES_A_LOCK, "the kill did not land inside git")
    if (home / STATE_FILE).exists():
        require(not read_morning(home).running, "status says that the dead run is going")
    return set(history(home)) if (home / "work").exists() else set()


def finish(home: Path, survivors: set[str]) -> dict[str, object]:
    """Run the night to its end, see that it is in order, and return its result."""
    child = start(home, "-m", "nightrun", "demo", home)
    require(child.returncode == 0, f"the demo exited with {child.returncode}: {child.stderr[-300:]}")
    require_no_process(home)
    require(not locks(home), f"locks are left: {locks(home)}")
    work, state, commits = home / "work", load_state(home), history(home)
    require(survivors <= set(commits), "a green point from before the kill is lost")
    require(git.head(work) == state.green_point and not git.is_dirty(work), "it did not end on a green point")

    once = Counter(feature.id for feature in state.features if feature.passes)
    made = Counter(subject.partition(":")[0] for subject in commits.values() if ":" in subject)
    logged = Counter(event["feature"] for event in read_events(home) if event["kind"] == "green")
    for verb, counts in (("committed", made), ("logged", logged)):
        require(counts == once, f"not {verb} exactly once: {sorted((counts - once) | (once - counts))}")
    git.command(work, "fsck", "--no-dangling")
    audited = audit(home)
    return {
        "outcome": (state.outcome, audited.outcome),
        "working features": audited.extra["working"],
        "violations": audited.violations,
        "features set aside": state.set_aside,
        "history": list(commits.values()),
        "files": git.command(work, "rev-parse", "HEAD^{tree}"),
        "alert": (home / ALERT_FILE).exists() and (home / ALERT_FILE).read_text(),
    }


def night(points: Sequence[Point]) -> dict[str, object] | Broken:
    with tempfile.TemporaryDirectory(prefix="kill-point-") as scratch:
        home = Path(scratch).resolve() / "night"
        try:
            return finish(home, {commit for point in points for commit in kill_at(home, point)})
        except Broken as broken:
            return broken


def history(home: Path) -> dict[str, str]:
    return dict(git.log(home / "work", limit=1000))


def locks(home: Path) -> list[str]:
    return [path.name for path in home.glob("work/.git/**/*.lock")]


def require_no_process(home: Path) -> None:
    for _ in range(200):  # the system needs a moment to end them
        everyone = psutil.process_iter(["cwd", "name"])
        left = [p.info["name"] for p in everyone if Path(p.info["cwd"] or "/").is_relative_to(home.parent)]
        if not left:
            return
        time.sleep(0.05)
    raise Broken(f"processes are left: {left}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="just these points, counted from 1")
    parser.add_argument("--one-night", action="store_true", help="kill one night at each point in turn")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    points = dict(enumerate(seeded_points(max(options.points, 0), options.seed), 1))
    if not points or options.jobs < 1 or not set(options.only or ()) <= set(points):
        parser.error("--points and --jobs must be at least 1, and --only between 1 and --points")
    chosen = options.only or list(points)
    in_order = sorted(
        chosen, key=lambda n: (points[n].kind in ONCE, points[n].kind != Kind.SET_UP, points[n].step)
    )
    nights = [in_order] if options.one_night else [[number] for number in chosen]

    began, failed = time.monotonic(), 0
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(night, [[points[number] for number in each] for each in [[], *nights]])
        if isinstance(expected := next(results), Broken):
            pool.shutdown(cancel_futures=True)
            sys.exit(f"The night that was left alone failed: {expected}")
        for numbers, result in zip(nights, results, strict=True):
            if isinstance(result, Broken):
                problem = str(result)
            else:
                problem = ", ".join(f"different {key}" for key in expected if result[key] != expected[key])
            if problem:
                failed += len(numbers)
            for n in numbers:
                verdict = f"FAILED: {problem}" if problem else "same result"
                print(f"{n:>3}  {points[n].kind:<16} from step {points[n].step:<3} {verdict}", flush=True)
    seconds = time.monotonic() - began
    print(f"{len(chosen) - failed} of {len(chosen)} points resumed cleanly, in {seconds:.0f} s.")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
