"""Lists the files in a folder or an archive. A name from an archive is never used as a path on disk."""

import contextlib
import errno
import gzip
import lzma
import os
import re
import stat
import struct
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, cast

from .limits import MAX_ARCHIVE, MAX_FILE, MAX_LISTING, MB, ArchiveBudget, Refused, keep_within
from .reading.file_names import NameDecoder, printable

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_IGNORED_FOLDERS = {
    ".course",
    ".git",
    ".venv",
    "venv",
    "site-packages",
    "node_modules",
    "__pycache__",
    "__MACOSX",
}
_IGNORED_FILES = {".DS_Store", "Thumbs.db", "desktop.ini", "timestamp.txt", "submission_secret.txt"}
# These errors come from the grading machine. They must never be reported as a damaged submission.
MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)
_DAMAGED_FILE_ERRORS = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError, MemoryError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error),
)


@dataclass(frozen=True, slots=True)
class Entry:
    """A file or a folder, on disk or inside an archive."""

    parts: tuple[str, ...]
    opener: Callable[[], IO[bytes]] | None = None  # None for a folder
    size: int = 0
    modified: float = 0
    late: bool = False
    attempt: int = 0  # larger for a later attempt, if the platform keeps several

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_archive(self) -> bool:
        return self.opener is not None and self.name.lower().endswith(ARCHIVES)

    def below(self, levels: int = 1) -> "Entry":
        """Return this entry without the first `levels` parts of its path."""
        return replace(self, parts=self.parts[levels:])

    def inside(self, archive: "Entry") -> "Entry":
        """Return this entry with the archive's path in front of its own path."""
        return Entry(
            archive.parts + self.parts, self.opener, self.size, self.modified, self.late, self.attempt
        )

    def read(self) -> bytes:
        assert self.opener
        keep_within(self.size, MAX_FILE)
        with _errors_as_refused(), self.opener() as file:
            return file.read(self.size)


def file_entry(path: Path) -> Entry:
    status = path.stat()
    return Entry((printable(path.name),), lambda: path.open("rb"), status.st_size, status.st_mtime)


def walk(
    folder: Path, skip: Collection[Path] = (), above: tuple[str, ...] = (), decoder: NameDecoder | None = None
) -> Iterator[Entry]:
    """Yield everything under `folder`.

    Links are followed only if they are directly in `folder`, because only those belong to the instructor.
    """
    entries = list(_walk(folder, skip, above))
    paths = (decoder or NameDecoder()).decoded([entry.path for entry in entries])
    for entry, path in zip(entries, paths, strict=True):
        yield replace(entry, parts=tuple(printable(path).split("/")))


def _walk(folder: Path, skip: Collection[Path], above: tuple[str, ...]) -> Iterator[Entry]:
    try:
        with os.scandir(folder) as listing:
            children = sorted(listing, key=lambda child: child.name)
    except OSError as error:
        if not above or error.errno in MACHINE_FAULTS:
            raise
        yield Entry((*above, "*"), partial(_refuse, f"cannot be read ({error.strerror})"))
        return
    for child in children:
        path, parts = Path(child.path), (*above, child.name)
        if _is_ignored(parts) or path in skip:
            continue
        if child.is_symlink() and (above or not path.exists()):
            yield Entry(parts, partial(_refuse, "is a link, and links are not followed"))
        elif child.is_dir() and len(parts) < 40:
            yield Entry(parts)
            yield from _walk(path, skip, parts)
        elif child.is_file():
            try:
                yield replace(file_entry(path), parts=parts)
            except OSError as error:
                yield Entry(parts, partial(_refuse, f"cannot be read ({error.strerror})"))


@contextlib.contextmanager
def unpacked(
    archive: Entry, budget: ArchiveBudget, decoder: NameDecoder | None = None, is_class: bool = False
) -> Iterator[list[Entry]]:
    """Open an archive, and yield its members. They can be read until the block ends.

    Raises Refused if the archive is damaged or too large. The archive of a whole class can have any size.
    """
    assert archive.opener
    if not is_class:
        keep_within(archive.size, MAX_ARCHIVE)
    with contextlib.ExitStack() as stack:
        with _errors_as_refused():
            file = stack.enter_context(archive.opener())
            gzipped = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            # Seeking in these streams restarts from the beginning.
            if gzipped or isinstance(file, zipfile.ZipExtFile):
                stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if gzipped else file
                file = _spool(stream, stack.enter_context(tempfile.TemporaryFile()), budget)
            if gzipped or archive.name.lower().endswith(".tar"):
                members = _tar_members(stack.enter_context(tarfile.open(fileobj=file, mode="r:")))
                listed = list(islice(members, max(0, budget.members) + 1))
                budget.take_members(len(listed))
            else:
                budget.take_members(_count_members(file))
                listed = list(_zip_members(stack.enter_context(zipfile.ZipFile(file))))
        # Decode names before splitting them, because one byte of a Chinese character can equal a backslash.
        paths = (decoder or NameDecoder()).decoded([member.path for member in listed])
        entries = (
            Entry(_split(path), member.opener, member.size, member.modified, archive.late, archive.attempt)
            for member, path in zip(listed, paths, strict=True)
        )
        yield [entry for entry in entries if entry.parts and not _is_ignored(entry.parts)]


def _count_members(file: IO[bytes]) -> int:
    """Count a zip's members in its central directory, before zipfile creates an object for each member."""
    end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    size = end[zipfile._ECD_SIZE] if end else 0  # type: ignore[attr-defined]
    if size > MAX_LISTING:
        raise Refused(f"has a list of files that is over the limit of {MAX_LISTING // MB} MB")
    start = end[zipfile._ECD_LOCATION] - size if end else 0  # type: ignore[attr-defined]
    file.seek(max(0, start - 76))  # a large zip has two more records, of 76 bytes, after its list
    return file.read(size + 76).count(b"PK\x01\x02")


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        name = member.filename
        # macOS writes UTF-8 without setting the flag for it, and Windows writes its own code page.
        if not member.flag_bits & 0x800 and name == member.orig_filename:
            name = name.encode("cp437").decode(errors="surrogateescape")
        opener: Callable[[], IO[bytes]] | None = partial(archive.open, member)
        if name.endswith(("/", "\\")):
            opener = None
        elif member.flag_bits & 1:
            opener = partial(_refuse, "needs a password")
        elif stat.S_ISLNK(member.external_attr >> 16):
            opener = partial(_refuse, "is a link, and links are not followed")
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # With other methods, zipfile does not limit the output to the size that the member declares.
            opener = partial(_refuse, "uses an unusual compression method. Zip it with the default settings")
        yield Entry((name,), opener, member.file_size, time.mktime((*member.date_time, 0, 0, -1)))


def _tar_members(archive: tarfile.TarFile) -> Iterator[Entry]:
    for member in archive:
        opener = cast(Callable[[], IO[bytes]], partial(archive.extractfile, member))
        if not member.isfile():
            opener = partial(_refuse, "is a link or a device, and is not read")
        yield Entry((member.name,), None if member.isdir() else opener, member.size, member.mtime)


def _spool(source: IO[bytes], copy: IO[bytes], budget: ArchiveBudget) -> IO[bytes]:
    while chunk := source.read(MB):
        budget.take_bytes(len(chunk))
        copy.write(chunk)
    copy.seek(0)
    return copy


def _split(name: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", printable(name)) if part not in ("", ".", ".."))


def _is_ignored(parts: tuple[str, ...]) -> bool:
    frozen = ("harness", "core") in pairwise(parts)
    return (
        frozen
        or not _IGNORED_FOLDERS.isdisjoint(parts)
        or parts[-1] in _IGNORED_FILES
        or parts[-1].startswith("._")
    )


def _refuse(reason: str) -> IO[bytes]:
    raise Refused(reason)


@contextlib.contextmanager
def _errors_as_refused() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise Refused(f"cannot be read ({error.strerror})") from error
    except _DAMAGED_FILE_ERRORS as error:
        if isinstance(error, OSError) and error.errno in MACHINE_FAULTS:
            raise
        raise Refused(f"is damaged ({str(error)[:100] or type(error).__name__})") from error
