# ANSWER CELL: running it saves it into your lab.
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

from harness.disk import Disk, State


def save(disk: Disk, state: State) -> None:
    """Save `state`, so that `load` returns it."""
    raise NotImplementedError("Challenge durable-state exercise: write save")


def load(disk: Disk) -> State | None:
    """Return the latest state, or None if no state has been saved yet."""
    raise NotImplementedError("Challenge durable-state exercise: write load")
