"""A simulated disk with one folder. It guarantees no more than a real disk does."""

import errno
from collections.abc import Callable
from dataclasses import dataclass, field

State = dict[str, str]


class Damaged(Exception):
    """Raise this when a state was saved here, but its files can no longer be trusted."""


class Crash(BaseException):
    """The process has died. It cannot clean up, because every later operation also raises Crash."""


@dataclass
class File:
    content: bytes = b""  # what `read` returns
    synced: bytes = b""  # what the last `sync` made safe


@dataclass
class Hardware:
    """The data that remains after a process ends. Only the scenarios use this class."""

    files: list[File] = field(default_factory=list)
    names: dict[str, int] = field(default_factory=dict)  # the folder: each name's index in `files`
    synced_names: dict[str, int] = field(default_factory=dict)
    waiting: list[tuple[str, dict[str, int | None]]] = field(default_factory=list)  # unsynced name changes
    capacity: int = 10**9
    written: int = 0

    def used(self) -> int:
        return sum(len(self.files[place].content) for place in self.names.values())


class Disk:
    """The disk, as one process sees it.

    Every change goes to the operating system's memory first, and all processes see it immediately.
    If the process is killed, its changes stay in that memory. A write in progress can stop at any byte.

    If the power is cut, only what was synced is safe. Contents and names are synced separately.
    - If a file changed after its last `sync`, it may then contain the synced content, the new content,
      or only the start of the new content. After `append`, the synced start of the file stays safe.
    - Each creation, rename and removal since the last `sync_folder` is either kept or lost,
      independently of the others. A rename is never half done.

    On a full disk, `write` and `append` store the bytes that fit, and then raise OSError.
    All other methods still work.
    """

    def __init__(self, hardware: Hardware | None = None, watch: Callable[[str], bool] | None = None) -> None:
        self._hardware = hardware or Hardware()
        self._watch = watch  # is called for each change, and returns True if the process dies there

    def names(self) -> list[str]:
        """Return the names of the files in the folder, sorted."""
        return sorted(self._hardware.names)

    def read(self, name: str) -> bytes:
        """Return a file's content. Like rename, remove and sync, raise FileNotFoundError if it is missing."""
        return self._file(name).content

    def write(self, name: str, content: bytes) -> None:
        """Create the file, or empty it if it exists. Then write `content` to it."""
        self._store("write", name, content)

    def append(self, name: str, content: bytes) -> None:
        """Add `content` to the end of the file. Create the file if it does not exist."""
        self._store("append", name, content)

    def rename(self, old: str, new: str) -> None:
        """Rename a file. If a file called `new` exists, it is replaced."""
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
        """Make all the file names safe from a power cut."""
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
