import json

from harness.disk import Disk, State


def save(disk: Disk, state: State) -> None:
    disk.write("draft", json.dumps(state).encode())
    disk.sync("draft")
    if "state.json" in disk.names():
        disk.rename("state.json", "backup.json")
    disk.rename("draft", "state.json")
    disk.sync_folder()


def load(disk: Disk) -> State | None:
    for name in ("state.json", "backup.json"):
        try:
            return json.loads(disk.read(name))
        except (FileNotFoundError, ValueError):
            continue
    return None
