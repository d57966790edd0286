"""Decides what a sandbox sees of the file system. A sandbox starts empty, and mounts add paths to it."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path

_PROGRAM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_OTHER_SYSTEM_FOLDERS = (
    *("/etc", "/sys", "/var/cache/fontconfig"),
    *("/var/lib/ca-certificates", "/var/lib/dpkg", "/var/lib/texmf"),
)
_SET_VARIABLES = ("/etc/environment", "/etc/profile.d")  # a login shell would get the variables back


class Access(Enum):
    READ = auto()
    WRITE = auto()
    HIDDEN = auto()  # an empty folder or file covers what another mount would show


@dataclass(frozen=True)
class Mount:
    path: Path  # inside the sandbox
    access: Access = Access.READ
    replacement: Path | None = None  # what is shown there, if it is not the same path outside

    @property
    def source(self) -> Path:
        return self.replacement or self.path


def mounts_for(paths: Iterable[Path], access: Access = Access.READ) -> list[Mount]:
    """Return mounts for the `paths` that exist. A link gets a mount for itself and one for its target."""
    existing = [Path(os.path.normpath(path)) for path in paths if os.path.exists(path)]
    return [Mount(name, access) for path in existing for name in dict.fromkeys([path.resolve(), path])]


def system_programs() -> list[Mount]:
    return mounts_for(map(Path, _PROGRAM_FOLDERS))


@cache
def system_mounts() -> tuple[Mount, ...]:
    """Return mounts for the system's programs and settings, hiding files that not every user may read."""
    hidden = [*_private_files("/etc"), *(Path(name) for name in _SET_VARIABLES if os.path.exists(name))]
    shown = mounts_for(map(Path, _OTHER_SYSTEM_FOLDERS))
    return (*system_programs(), *shown, *(Mount(path.resolve(), Access.HIDDEN) for path in hidden))


def arranged(mounts: Iterable[Mount]) -> dict[Path, Mount]:
    """Return the mounts that have an effect, outermost first. If two have one path, the later mount wins."""
    kept: dict[Path, Mount] = {}
    for mount in sorted({mount.path: mount for mount in mounts}.values(), key=lambda m: len(m.path.parts)):
        outer = enclosing(mount.path, kept)
        if outer is None or outer.access is Access.HIDDEN:
            if mount.access is Access.HIDDEN:
                continue  # nothing shows it
        elif not outer.replacement and not mount.replacement:
            behind_link = mount.path.resolve() != outer.path.resolve() / mount.path.relative_to(outer.path)
            if behind_link or mount.access is outer.access:
                continue  # the outer mount shows it already, or shows the link that leads to it
        kept[mount.path] = mount
    return kept


def enclosing(path: Path, mounts: dict[Path, Mount]) -> Mount | None:
    """Return the innermost mount above `path`."""
    return next((mounts[parent] for parent in path.parents if parent in mounts), None)


def exists_inside(path: Path, mounts: dict[Path, Mount]) -> bool:
    """Return whether `path` exists in the sandbox. It may be the sandbox's own file, such as a cache."""
    mount = mounts.get(path) or enclosing(path, mounts)
    if mount is None or mount.access is Access.HIDDEN:
        return False
    return os.path.exists(mount.source / path.relative_to(mount.path))


def mount_options(mounts: Iterable[Mount]) -> list[str]:
    """Return bubblewrap's options for `mounts`."""
    options: list[str] = []
    at_the_end: list[str] = []  # a hidden folder must stay writable until the mounts inside it are made
    for path, mount in arranged(mounts).items():
        if mount.access is not Access.HIDDEN:
            bind = "--bind" if mount.access is Access.WRITE else "--ro-bind"
            if mount.access is Access.READ and not mount.replacement:
                bind = "--ro-bind-try"  # the user may remove a toolchain during the night
            options += [bind, str(mount.source), str(path)]
        elif path.is_dir():
            options += ["--tmpfs", str(path)]
            at_the_end += ["--remount-ro", str(path)]
        else:
            options += ["--dev-bind", os.devnull, str(path)]
    return options + at_the_end


def clear_mount_points(mounts: dict[Path, Mount]) -> None:
    """Create the sandbox's own folders, and remove anything that a command left at a mount point."""
    for path, mount in mounts.items():
        if mount.replacement and mount.access is Access.WRITE:
            _make_usable(mount.replacement)
        outer = enclosing(path, mounts)
        if outer and outer.replacement and outer.access is Access.WRITE:
            make_room(outer.source, path.relative_to(outer.path), is_folder=mount.source.is_dir())


def make_room(top: Path, relative: Path, is_folder: bool = False) -> Path:
    """Return `top / relative`, after removing any symbolic link on the way to it.

    Commands can write in `top`. If a command left a link there, our own write could change the user's files.
    """
    path = top
    for number, part in enumerate(relative.parts, start=1):
        path = path / part
        needs_folder = is_folder or number < len(relative.parts)
        if path.is_symlink() or (needs_folder and path.exists() and not path.is_dir()):
            path.unlink()
        if needs_folder:
            _make_usable(path)
        elif path.is_file():
            path.chmod(0o600)
        elif path.exists():
            path.rename(path.with_name(f"{part}.{os.urandom(4).hex()}"))
    return path


def _make_usable(folder: Path) -> None:
    """Make `folder` if it is missing, and undo any `chmod` by which a command has locked us out of it."""
    folder.mkdir(exist_ok=True)
    folder.chmod(0o700)


def _private_files(folder: str) -> Iterator[Path]:
    """Yield the paths that this user may read but other users may not, such as root's password file."""
    for entry in os.scandir(folder):
        if entry.is_symlink() or not os.access(entry, os.R_OK):
            continue
        if not entry.stat().st_mode & stat.S_IROTH:
            yield Path(entry)
        elif entry.is_dir() and os.access(entry, os.X_OK):
            yield from _private_files(entry.path)
