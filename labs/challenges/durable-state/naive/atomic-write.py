import json

from harness.disk import Disk, State


def save(disk: Disk, state: State) -> None:
    disk.write("draft", json.dumps(state).encode())
    disk.sync("draft")
    disk.rename("draft", "state.json")


def load(disk: Disk) -> State | None:
    return json.loads(disk.read("state.json")) if "state.json" in disk.names() else None
