"""Run `nightrun demo` unchanged, and kill it with SIGKILL at one chosen point. See kill_points.py.

The harness has no hooks for this. Python's audit events say what the process is about to do, a limit on
file size stops a write half way, and git's own hooks and filters run while git holds its locks.
"""

import json
import os
import resource
import signal
import sys
import threading
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from nightrun import cli


class Kind(StrEnum):
    GIT_COMMIT = "git-commit"  # git dies too, holding the branch's lock
    STATE_WRITE = "state-write"  # half way through the new state's text
    BEFORE_STATE = "before-state"  # the green point is made and logged, and the state does not know
    GIT_ADD = "git-add"  # git dies too, holding the index's lock
    AFTER_COMMIT = "after-commit"  # the branch has moved, and git has not yet returned
    GIT_SURVIVES = "git-survives"  # only the harness dies, and git finishes its commit alone
    LOG_WRITE = "log-write"  # half way through a line of the event log
    CHECKLIST_WRITE = "checklist-write"  # half way through the checklist
    SNAPSHOT = "snapshot"  # while git keeps the changes that a rollback will discard
    ROLLBACK = "rollback"  # inside `git reset`
    GATE = "gate"  # while the service is being tried
    ANY_MOMENT = "any-moment"  # after a delay
    SET_UP = "set-up"  # while the repository is being made
    ALERT = "alert"  # after the last green point, before the alert
    LAST_EVENT = "last-event"  # the state has its outcome, and the log does not


@dataclass(frozen=True)
class Point:
    """The first moment of this kind once the state on disk has reached `step`."""

    kind: Kind
    step: int
    chance: int  # 0 to 99: which byte, which command, or how long a delay


# The git command to interrupt, and the stage of its reference transaction at which the hook strikes.
_IN_GIT = {
    Kind.GIT_ADD: ("add", ""),
    Kind.GIT_COMMIT: ("commit", "prepared"),
    Kind.AFTER_COMMIT: ("commit", "committed"),
    Kind.GIT_SURVIVES: ("commit", "prepared"),
    Kind.SNAPSHOT: ("update-ref", "prepared"),
    Kind.ROLLBACK: ("reset", "prepared"),
}


def die(*_: object) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


class Tripwire:
    def __init__(self, home: Path, point: Point) -> None:
        self.home, self.point = home, point
        self.passes = {Kind.SET_UP: point.chance % 9, Kind.LOG_WRITE: point.chance % 2}.get(point.kind, 0)
        self.busy = False  # our own file operations raise audit events too

    def __call__(self, event: str, details: tuple[Any, ...]) -> None:
        if self.busy or event not in ("open", "os.rename", "subprocess.Popen", "socket.connect"):
            return
        self.busy = True
        if self.matches(event, details) and self.is_due():
            if not self.passes:
                self.spring(details)
                return
            self.passes -= 1
        self.busy = False

    def matches(self, event: str, details: tuple[Any, ...]) -> bool:
        writing = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        written = Path(str(details[0])).name if writing else ""
        command = details[1] if event == "subprocess.Popen" else []
        match self.point.kind:
            case Kind.STATE_WRITE:
                return "state.json" in written
            case Kind.BEFORE_STATE:
                return event == "os.rename" and "state.json" in str(details[1]) and self.just_logged("green")
            case Kind.LOG_WRITE:
                return written == "events.jsonl"
            case Kind.LAST_EVENT:
                return written == "events.jsonl" and bool(self.state().get("outcome"))
            case Kind.CHECKLIST_WRITE:
                return "feature_list.json" in written
            case Kind.ALERT:
                return "ALERT" in written
            case Kind.GATE:
                return event == "socket.connect"
            case Kind.SET_UP | Kind.ANY_MOMENT:
                return bool(command)
        return "git" in command and _IN_GIT[self.point.kind][0] in command

    def is_due(self) -> bool:
        return self.point.kind is Kind.SET_UP or self.state().get("steps", -1) >= self.point.step

    def spring(self, details: tuple[Any, ...]) -> None:
        kind = self.point.kind
        if kind in _IN_GIT:
            self.kill_inside_git(details[1])
        elif kind in (Kind.STATE_WRITE, Kind.CHECKLIST_WRITE, Kind.LOG_WRITE):
            already = os.path.getsize(details[0]) if kind is Kind.LOG_WRITE else 0
            signal.signal(signal.SIGXFSZ, die)
            resource.setrlimit(resource.RLIMIT_FSIZE, (already + 1 + self.point.chance,) * 2)
        elif kind is Kind.ANY_MOMENT:
            threading.Timer(self.point.chance / 500, die).start()
        else:
            die()

    def kill_inside_git(self, command: list[str]) -> None:
        """Add settings to the command that is about to start, so that git itself calls our script."""
        folder, stage = self.home.parent, _IN_GIT[self.point.kind][1]
        victims = f"{os.getpid()}" if self.point.kind is Kind.GIT_SURVIVES else f"{os.getpid()} $PPID"
        script = folder / "reference-transaction"
        script.write_text(f'#!/bin/sh\n[ "$1" != "{stage}" ] || kill -9 {victims}\n')
        script.chmod(0o755)
        (folder / "attributes").write_text("* filter=kill\n")
        settings = [f"core.hooksPath={folder}"]
        if not stage:
            settings = [f"core.attributesFile={folder}/attributes", f"filter.kill.clean=exec '{script}'"]
        at = command.index(_IN_GIT[self.point.kind][0])
        command[at:at] = [word for setting in settings for word in ("-c", setting)]

    def state(self) -> dict[str, Any]:
        path = self.home / "state.json"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def just_logged(self, kind: str) -> bool:
        path = self.home / "events.jsonl"
        return path.exists() and f'"kind": "{kind}"'.encode() in path.read_bytes().splitlines()[-1]


if __name__ == "__main__":
    _, home, kind, step, chance = sys.argv
    sys.addaudithook(Tripwire(Path(home), Point(Kind(kind), int(step), int(chance))))
    sys.argv = ["nightrun", "demo", home]
    cli.main()
