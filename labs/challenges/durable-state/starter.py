# ANSWER CELL: running it saves it into your lab.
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

from harness.disk import Disk, State


def save(disk: Disk, state: State) -> None:
    """Make `state` the one that `load` returns."""
    raise NotImplementedError("Challenge durable-state exercise: write save")


def load(disk: Disk) -> State | None:
    """The latest state, or None if none has been saved yet."""
    raise NotImplementedError("Challenge durable-state exercise: write load")
