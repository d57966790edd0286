"""The limits on reading one submission. A submission over a limit gets a note, and grading continues."""

import contextlib
import signal
from collections.abc import Iterator
from dataclasses import dataclass

MB = 1 << 20
MAX_FILE = 64 * MB  # a notebook with every output is a few MB
MAX_ARCHIVE = 1024 * MB  # a workspace zipped with its virtualenv is a few hundred MB
MAX_MEMBERS = 200_000  # in all of a student's archives together
MAX_LISTING = 32 * MB  # a zip's list of its members
MAX_NESTING = 3
MAX_READ = 512 * MB  # total size of the notebooks and scripts
MAX_FILES = 5_000
MAX_CELLS = 5_000
MAX_VALUES = 1_000_000  # in a notebook's JSON, where a value of 2 bytes can use 100 bytes of memory
MAX_SECONDS = 20  # processor time. A typical submission needs a thousandth of this


class Refused(Exception):
    """A file cannot be read. The message completes a sentence that begins with the file's name."""


class OutOfTime(BaseException):
    """Reading a submission took too long.

    This is not an `Exception`, so no parser can catch it and report a damaged file.
    """


@dataclass
class ArchiveBudget:
    """The remaining limits for one student's archives, including nested archives."""

    members: int = MAX_MEMBERS
    copied: int = MAX_ARCHIVE  # bytes that are unpacked to the temporary folder

    def take_members(self, count: int) -> None:
        self.members -= count
        if self.members < 0:
            raise Refused(f"is over the limit of {MAX_MEMBERS:,} files in one student's archives")

    def take_bytes(self, count: int) -> None:
        self.copied -= count
        if self.copied < 0:
            raise Refused(f"is over the limit of {MAX_ARCHIVE // MB:,} MB in one student's archives")


def keep_within(size: int, limit: int) -> None:
    """Raise Refused if the size is over the limit."""
    if size > limit:
        raise Refused(f"is over the limit of {limit // MB:,} MB")


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Raise OutOfTime when the block has used MAX_SECONDS of processor time. Main thread only."""

    def stop(*_: object) -> None:
        raise OutOfTime

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
