"""Save and load a night's state, on a disk that can fail at any moment.

A state is a dict whose keys and values are strings. The harness calls `load` when it starts, and `save`
after each step. Only one process uses the disk at a time. Any call may happen in a new process, so keep
nothing in memory between calls. The docstring of `Disk` says what the disk guarantees. You choose the
files and their contents.

You are scored on the requirements below. A scenario runs your code many times. Each time, a different disk
operation fails. A night is one unattended run of the harness.

- CRASHES. A crash is a killed process or a power cut, and one crash may follow another. After a crash in
  `save`, `load` must return the old state or the new state, and the night must be able to continue.
- NO OLDER STATE. Suppose that state A is saved, and state B is next. After `save` has finished saving B,
  `load` must never return A or an older state. If a crash interrupts the saving of B, `load` may return
  A or B. But once `load` has returned B, it must never return A again.
- A FULL DISK. On a full disk, `save` may raise OSError. The rules for a crash then apply.
  `load` must still work while the disk is full.
- DAMAGE. One file may be damaged after a save: a byte changes, two bytes are swapped, or the end of the
  file is lost. Then `load` must return the latest state or raise `harness.disk.Damaged`.
  The first call after the damage may be `save` instead of `load`. That `save` may either save the new
  state or raise `Damaged`. In both cases, a later `load` must not return a wrong state.
  Never raise `Damaged` when there was only a crash.
- SIZE. A state's size is `len(json.dumps(state))`. In a long night with large states, your use of the disk
  has two limits.
  First, the disk is small. Take the size of the largest state in the night, and multiply it by four.
  That is the size of the disk, and all your files must fit on it.
  Second, you may write only a limited number of bytes during the night. Add up the sizes of all the
  states that are saved in the night. You may write at most a quarter of that total.
"""

import json
import zlib

from .disk import Damaged, Disk, State

# The log has one line of changes for each save. The head file names the log, and says how much is valid.
# A save takes effect at the moment when the head file is replaced.
HEAD, DRAFT = "head", "head.new"


def save(disk: Disk, state: State) -> None:
    """Save `state`, so that `load` returns it."""
    name, log = _committed(disk)
    line = _changes(_replay(log), state)
    whole = _changes({}, state)
    # A crash can leave extra bytes after the valid part. Appending after them would corrupt the log.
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
    """Return the latest state, or None if no state has been saved yet."""
    _, log = _committed(disk)
    return _replay(log) if log else None


def _committed(disk: Disk) -> tuple[str, bytes]:
    """Return the name of the current log and its valid bytes. Raise Damaged if they fail the checksum."""
    disk.sync_folder()  # a killed process may have renamed the head without syncing the rename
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
    """Return one line of the log, which describes how to turn `old` into `new`.

    For a changed entry, the line has the length of the start that stays, and the text that follows.
    For a removed entry, it has None.
    """
    changes: dict[str, tuple[int, str] | None] = dict.fromkeys(sorted(old.keys() - new.keys()))
    for key, text in new.items():
        if old.get(key) != text:
            kept = len(old[key]) if key in old and text.startswith(old[key]) else 0
            changes[key] = (kept, text[kept:])
    return json.dumps(changes).encode() + b"\n"


def _replay(log: bytes) -> State:
    """Return the state that results from applying every line of the log."""
    state: State = {}
    for line in log.splitlines():
        for key, change in json.loads(line).items():
            if change is None:
                del state[key]
            else:
                state[key] = state.get(key, "")[: change[0]] + change[1]
    return state
