"""A simulated disk with one folder, which promises no more than a real one."""

import errno
from collections.abc import Callable
from dataclasses import dataclass, field

State = dict[str, str]


class Damaged(Exception):
    """For `load` to raise: there was a state here, and it cannot be trusted."""


class Crash(BaseException):
    """The process is dead. Cleaning up is no use: every later operation raises this too."""


@dataclass
class File:
    content: bytes = b""  # what `read` gives
    synced: bytes = b""  # what the last `sync` made safe


@dataclass
class Hardware:
    """What outlives a process. Only the scenarios touch it."""

    files: list[File] = field(default_factory=list)
    names: dict[str, int] = field(default_factory=dict)  # the folder: each name's place in `files`
    synced_names: dict[str, int] = field(default_factory=dict)
    waiting: list[tuple[str, dict[str, int | None]]] = field(default_factory=list)  # changes to the folder
    capacity: int = 10**9
    written: int = 0

    def used(self) -> int:
        return sum(len(self.files[place].content) for place in self.names.values())


class Disk:
    """One process's way to the disk.

    Every change goes to the system's memory first, where all processes see it at once. If the process
    is killed, its changes stay in that memory, and a write that was under way stops at any byte.

    If the power is cut, only what was synced is safe. Contents and names are synced separately.
    - A file that changed since its `sync` has its synced content, or the new, or the start of the new.
      What `append` leaves in place stays safe.
    - Each creation, rename and removal since `sync_folder` is kept or lost, whatever becomes of the
      others. A rename is never half done.

    On a full disk, `write` and `append` store what fits and raise OSError. All else still works.
    """

    def __init__(self, hardware: Hardware | None = None, watch: Callable[[str], bool] | None = None) -> None:
        self._hardware = hardware or Hardware()
        self._watch = watch  # is told of each change, and says whether the process dies in it

    def names(self) -> list[str]:
        """The files in the folder, sorted."""
        return sorted(self._hardware.names)

    def read(self, name: str) -> bytes:
        """A file's content. Raises FileNotFoundError if there is none, as the others do."""
        return self._file(name).content

    def write(self, name: str, content: bytes) -> None:
        """Create the file or empty it, and then fill it."""
        self._store("write", name, content)

    def append(self, name: str, content: bytes) -> None:
        """Add to the end of the file, which is created if need be."""
        self._store("append", name, content)

    def rename(self, old: str, new: str) -> None:
        """Give a file another name. It replaces any file that had that name."""
        self._begin(words := f"rename({old!r}, {new!r})")
        self._file(old)
        self._change_folder(words, {old: None, new: self._hardware.names[old]})

    def remove(self, name: str) -> None:
        """Delete a file."""
        self._begin(words := f"remove({name!r})")
        self._file(name)
        self._change_folder(words, {name: None})

    def sync(self, name: str) -> None:
        """Make the file's content safe from a power cut."""
        self._begin(f"sync({name!r})")
        file = self._file(name)
        file.synced = file.content

    def sync_folder(self) -> None:
        """Make all the names safe from a power cut."""
        self._begin("sync_folder()")
        self._hardware.synced_names = dict(self._hardware.names)
        self._hardware.waiting.clear()

    def _begin(self, words: str) -> None:
        if self._watch and self._watch(words):
            raise Crash

    def _file(self, name: str) -> File:
        if name not in self._hardware.names:
            raise FileNotFoundError(errno.ENOENT, "No such file", name)
        return self._hardware.files[self._hardware.names[name]]

    def _change_folder(self, words: str, change: dict[str, int | None]) -> None:
        self._hardware.names = changed(self._hardware.names, change)
        self._hardware.waiting.append((words, change))

    def _store(self, verb: str, name: str, content: bytes) -> None:
        if not isinstance(content, bytes | bytearray):
            raise TypeError(f"{verb} takes bytes, not {type(content).__name__}. Use text.encode().")
        hardware = self._hardware
        self._begin(f"{verb}({name!r}, {len(content):,} bytes)")
        if name not in hardware.names:
            hardware.files.append(File())
            self._change_folder(f"the creation of {name!r}", {name: len(hardware.files) - 1})
        file = self._file(name)
        if verb == "write":
            file.content = b""
        fits = bytes(content[: max(hardware.capacity - hardware.used(), 0)])
        for part in (fits[: len(fits) // 2], fits[len(fits) // 2 :]):
            self._begin("")  # a moment inside the write
            file.content += part
            hardware.written += len(part)
        if len(fits) < len(content):
            raise OSError(errno.ENOSPC, "No space left on device", name)


def changed(names: dict[str, int], change: dict[str, int | None]) -> dict[str, int]:
    return {name: place for name, place in (names | change).items() if place is not None}
