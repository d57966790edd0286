"""Kill `nightrun run` on a real repository with SIGKILL, resume it, and compare with a night left alone.

    python benchmarks/kill_real.py                   # all 50 points
    python benchmarks/kill_real.py --only 4 17

A moment is anything that Python's audit events show to change the disk or start a process. The points are
spread from the first of a night's moments to its last, and every fifth lands while git is filling the
worktree or the checks' checkout. Odd points kill git too, and even ones leave it running.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any

import psutil
from users_side import Broken, User, require

from nightrun.disk.events import GreenEvent, read_outline, select

FILES = {
    "feature_list.json": json.dumps(
        [{"id": n, "description": n, "check": f"grep ok {n}.txt"} for n in "ABC"]
    ),
    "nightrun.toml": 'max_failures = 1\nsuite = "test -e build/ready"',
    "init.sh": "mkdir -p build; touch build/ready",
    **{f"src/{n // 20}/{n}.txt": f"{n}\n" for n in range(60)},
}
# It gets B wrong, so that there is a rollback, and it leaves a process in a session of its own.
AGENT = (
    "setsid sh -c 'sleep 300 && echo stray > stray' & "
    "if [ $NIGHTRUN_FEATURE = B ]; then echo no; else echo ok; fi > $NIGHTRUN_FEATURE.txt"
)
_MOMENTS = ("subprocess.Popen", "os.rename", "os.symlink", "shutil.rmtree", "shutil.copyfile")


class Tripwire:
    def __init__(self, folder: Path, moment: int = -1, checkout: int = -1, with_git: bool = True) -> None:
        self.folder, self.moment, self.checkout, self.with_git = folder, moment, checkout, with_git
        self.count = os.open(folder / "moments", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def __call__(self, event: str, details: tuple[Any, ...]) -> None:
        if event in _MOMENTS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            os.write(self.count, b".")
            self.moment -= 1
            if self.moment == -1:
                os.kill(0 if self.with_git else os.getpid(), signal.SIGKILL)
        if event == "subprocess.Popen" and (verbs := {"-u", "--hard"} & set(details[1])):
            self.checkout -= 1
            if self.checkout == -1:  # git itself strikes, as it comes to a file half way through
                victim = f"-{os.getpid()}" if self.with_git else os.getpid()
                attributes = f"core.attributesFile={self.folder}/attributes"
                at = details[1].index("read-tree" if "-u" in verbs else "reset")
                details[1][at:at] = ["-c", attributes, "-c", f"filter.kill.smudge=kill -9 {victim}; cat"]


def night(folder: Path, **where: Any) -> dict[str, object]:
    user, survivors = User(folder, FILES), []
    (folder / "attributes").write_text("30.txt filter=kill\n")
    code = user.night("--agent-cmd", AGENT, first=lambda: sys.addaudithook(Tripwire(folder, **where)))
    if where:
        require(code == -signal.SIGKILL, f"it was not killed: {user.said()}")
        user.require_unharmed()
        require_true_flags(user)
        user.shell("git fsck --no-dangling")
        survivors = commits_of_the_night(user)
        code = user.night("--agent-cmd", AGENT)
    require(code == 3, f"it exited with {code}: {user.said()}")
    user.require_unharmed()
    require(set(survivors) <= set(user.shell("git rev-list nightrun").split()), "a green point is lost")
    require(not list(user.repo.glob(".git/[rw]*/**/*.lock")), "a lock is left")
    require(not user.shell("git -C .nightrun/work status --short"), "it did not end on a green point")
    require(len(user.shell("git worktree list").splitlines()) == 2, "there is not exactly one worktree")
    require_no_process(folder)
    lines = (user.home / "events.jsonl").read_text().splitlines()
    return {
        "passes": user.passes_in_a_fresh_clone(),
        "shown as passed": user.shown_as("passed"),
        "history": user.shell("git log --format='%an %s %T' nightrun"),
        "green events": [json.loads(line)["feature"] for line in lines if '"kind": "green"' in line],
        "alert": (user.repo / ".nightrun/ALERT.txt").read_text(),
    }


def commits_of_the_night(user: User) -> list[str]:
    return user.shell("git rev-list --ignore-missing nightrun nightrun/unconfirmed --").split()


def require_true_flags(user: User) -> None:
    """Whatever the branch flags or the report shows as passed must hold, and no passed work may be lost."""
    if not user.shell("git branch --list nightrun"):
        return
    flagged = {
        e["id"] for e in json.loads(user.shell("git show nightrun:feature_list.json")) if e.get("passes")
    }
    found, shown = user.passes_in_a_fresh_clone(), user.shown_as("passed")
    require(shown <= flagged, f"{shown} are shown as passed, and the branch flags {flagged}: {user.said()}")
    require(all(found[name] for name in flagged), f"a clone gives {found} for {flagged}: {user.said()}")
    passed = {event["commit"] for event in select(read_outline(user.home), GreenEvent)}
    require(passed <= set(commits_of_the_night(user)), f"a commit that passed is lost: {user.said()}")


def require_no_process(folder: Path) -> None:
    for _ in range(100):  # the system needs a moment to end them
        everyone = psutil.process_iter(["cwd", "name"])
        if not (left := [p.info["name"] for p in everyone if (p.info["cwd"] or "").startswith(f"{folder}/")]):
            return
        time.sleep(0.05)
    raise Broken(f"processes are left: {left}")


def compare(points: int, seed: int, only: list[int] | None) -> int:
    rng, failed = Random(seed), 0
    with tempfile.TemporaryDirectory(prefix="kill-real-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve()
        expected = night(top / "alone")
        require(expected["passes"] == {"A": True, "C": True}, f"the night left alone gave {expected}")
        moments = (top / "alone/moments").stat().st_size - 3  # the count varies a little
        for number in range(1, points + 1):
            moment = int(moments * (number - 1 + rng.random()) / points) if number > 1 else 0
            where = {"moment": moment} if number % 5 else {"checkout": (number // 5 - 1) // 2 % 2}
            if only and number not in only:
                continue
            try:
                result = night(top / str(number), **where, with_git=bool(number % 2))
                problem = ", ".join(
                    f"{key} {result[key]!r}" for key in expected if result[key] != expected[key]
                )
            except Broken as broken:
                problem = str(broken)
            failed += bool(problem)
            place = f"moment {moment} of {moments}" if "moment" in where else "inside a checkout"
            print(
                f"{number:>3}  {place:<20} {f'FAILED: {problem}' if problem else 'same result'}", flush=True
            )
    print(f"{len(only or range(points)) - failed} of {len(only or range(points))} points resumed cleanly.")
    return int(failed > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="just these points, counted from 1")
    options = parser.parse_args()
    return compare(options.points, options.seed, options.only)


if __name__ == "__main__":
    sys.exit(main())
