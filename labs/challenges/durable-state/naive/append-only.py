import json

from harness.disk import Disk, State


def save(disk: Disk, state: State) -> None:
    disk.append("states", json.dumps(state).encode() + b"\n")
    disk.sync("states")
    disk.sync_folder()


def load(disk: Disk) -> State | None:
    lines = disk.read("states").splitlines() if "states" in disk.names() else []
    for line in reversed(lines):
        try:
            return json.loads(line)
        except ValueError:
            continue
    return None
