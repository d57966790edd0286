"""Save and load a run's state, on a disk that can fail at any moment.

A state is a dict from text to text. The harness calls `load` when it starts, and `save` after each
step. One process uses the disk at a time. Any call may be in a new one, so keep nothing in memory
between calls. `Disk` says what the disk promises. You choose the files and what is in them.

You are scored on these promises, with an accident tried at every operation of every save.

- After a crash in `save`, `load` returns the old state or the new one, and the night can go on.
  A crash is a killed process or a power cut, and one crash may follow another.
- The night never goes back. Once a state has been saved or loaded, no `load` returns an older one.
- On a full disk, `save` may raise OSError, which counts as a crash. `load` still works.
- If one file is damaged after a save (a byte changes, two bytes change places, or its end is lost),
  `load` returns the latest state or raises `harness.disk.Damaged`. If the next call is `save`, that
  may raise it too, and must not make the damage look like a good state. A crash alone is never a
  reason to raise it.
- A long night, with large states, fits on a disk of four times its largest state, and writes at most
  a quarter of the bytes of all its states together. A state's size is `len(json.dumps(state))`.
"""

import json
import zlib

from .disk import Damaged, Disk, State

# The log holds the changes, one line for each save. The head names the log, and says how much of it counts.
# Replacing the head is the one moment at which a save happens.
HEAD, DRAFT = "head", "head.new"


def save(disk: Disk, state: State) -> None:
    """Make `state` the one that `load` returns."""
    name, log = _committed(disk)
    line = _changes(_replay(log), state)
    whole = _changes({}, state)
    # Bytes after the committed part are left from a crash, and nothing can be appended behind them.
    if log and disk.read(name) == log and len(log + line) < 2 * len(whole):
        disk.append(name, line)
        log += line
    else:
        name, log = "log-b" if name == "log-a" else "log-a", whole
        disk.write(name, log)
    disk.sync(name)
    disk.write(DRAFT, f"{name} {len(log)} {zlib.crc32(log)}.".encode())
    disk.sync(DRAFT)
    disk.sync_folder()  # the log's name must be safe before a head points to it
    disk.rename(DRAFT, HEAD)
    disk.sync_folder()
    for other in set(disk.names()) - {HEAD, name}:
        disk.remove(other)


def load(disk: Disk) -> State | None:
    """The latest state, or None if none has been saved yet."""
    _, log = _committed(disk)
    return _replay(log) if log else None


def _committed(disk: Disk) -> tuple[str, bytes]:
    disk.sync_folder()  # a killed process may have renamed the head, and not lived to make that safe
    if HEAD not in disk.names():
        return "", b""
    try:
        name, size, checksum = disk.read(HEAD).decode().split(" ")
        log = disk.read(name)[: int(size)]
    except (ValueError, FileNotFoundError) as error:
        raise Damaged(f"The head cannot be read: {error}") from error
    if checksum != f"{zlib.crc32(log)}.":
        raise Damaged(f"{name} does not match its checksum.")
    return name, log


def _changes(old: State, new: State) -> bytes:
    """For each entry that differs: how much of its start stays and what follows, or None if it is gone."""
    changes: dict[str, tuple[int, str] | None] = dict.fromkeys(sorted(old.keys() - new.keys()))
    for key, text in new.items():
        if old.get(key) != text:
            kept = len(old[key]) if key in old and text.startswith(old[key]) else 0
            changes[key] = (kept, text[kept:])
    return json.dumps(changes).encode() + b"\n"


def _replay(log: bytes) -> State:
    state: State = {}
    for line in log.splitlines():
        for key, change in json.loads(line).items():
            if change is None:
                del state[key]
            else:
                state[key] = state.get(key, "")[: change[0]] + change[1]
    return state
