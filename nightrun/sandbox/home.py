"""A role's private home folder. It replaces the user's home, and is kept between nights for its caches."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from .mounts import make_room
from .settings import HOME_FILES
from .toolchains import VERSION_FOLDERS

# The user's toolchains are read-only, so `npm install -g` and the like go here. It is not in the home,
# because a tool that an earlier commit installed must not be there in a fresh clone.
_INSTALLS = "/tmp/nightrun-installs"
# Left alone, pnpm keeps its store in the checkout, where it can make hard links. Up to version 10 it reads
# the other place from this file, and from then on from a variable.
_PNPM_SETTINGS = Path(".config/pnpm/rc")
_PNPM_STORE = ".cache/pnpm-store"
# Where package managers keep what they have downloaded.
_CACHES = (
    *(".cache/pip", ".cache/uv", ".cache/pypoetry/cache", ".cache/pypoetry/artifacts", ".cache/go-build"),
    *(_PNPM_STORE, ".cache/pnpm", ".cache/yarn", ".cache/node", ".cache/node-gyp", ".cache/deno"),
    *(".cache/ms-playwright", ".cache/puppeteer", ".cache/Cypress", ".cache/composer", ".cache/ccache"),
    *(".npm", ".yarn/berry/cache", ".bun/install/cache", ".local/share/pnpm", ".local/share/uv"),
    *(".cargo/registry", ".cargo/git", ".rustup", ".nvm", "go/pkg"),
    *(".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"),
)
_CACHE_HOME = Path(".cache")
_HEADING = "# Written by nightrun.\n"
_OWN_FILES = {
    ".gitconfig": "[user]\n\tname = nightrun\n\temail = nightrun@localhost\n",
    ".profile": 'PATH="$NIGHTRUN_PATH"\n',  # agents use login shells, and /etc/profile replaces PATH
}


def prepare_home(private: Path, home: Path, settings: Mapping[Path, str]) -> None:
    """Make the folder `private`, and put copies of the user's settings in it."""
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    private.chmod(0o700)
    files = {Path(name): text for name, text in _OWN_FILES.items()}
    files |= {path.relative_to(home): text for path, text in settings.items() if path.is_relative_to(home)}
    files[_PNPM_SETTINGS] = f"{files.get(_PNPM_SETTINGS, '')}store-dir={home / _PNPM_STORE}\n"
    for name in HOME_FILES:
        if Path(name) not in files and os.path.lexists(private / name):
            file = make_room(private, Path(name))
            if file.exists() and file.read_bytes().startswith(
                _HEADING.encode()
            ):  # the user has removed theirs
                file.unlink()
    for relative, content in files.items():
        file, text = make_room(private, relative), _HEADING + content
        if not file.exists() or file.read_bytes() != text.encode():
            file.write_bytes(text.encode())
    # A mount leaves an empty folder behind. Once the user removes that version, it would look installed.
    for name in VERSION_FOLDERS:
        if (private / name).resolve() == private.resolve() / name:
            for version in (private / name).glob("*"):
                if not os.path.exists(home / name / version.name):
                    with contextlib.suppress(OSError):
                        version.rmdir()


def remember_caches(private: Path) -> None:
    """Record what the home's `.cache` contains now, so that `all_but_caches` keeps it."""
    folder = private / _CACHE_HOME
    if folder.is_dir() and not folder.is_symlink():
        others = [path for path in folder.iterdir() if str(path.relative_to(private)) not in _CACHES]
        _record_of(private).write_text(json.dumps({path.name: _listing(path) for path in others}))


def all_but_caches(private: Path) -> list[Path]:
    """Return the files and folders to delete so that only the caches are left in a private home.

    The package managers' folders are kept. Any other entry of `.cache` is kept only if `remember_caches`
    recorded it, and no file has been added to it or removed from it since. Otherwise the whole entry is
    deleted, because a partial cache could break the tool that uses it.
    """
    remembered: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        remembered = json.loads(_record_of(private).read_bytes())

    def is_remembered(path: Path) -> bool:
        is_listed = path.parent == private / _CACHE_HOME and path.name in remembered
        return is_listed and remembered[path.name] == _listing(path)

    return [path for path in _outside_caches(private, Path()) if not is_remembered(path)]


def _outside_caches(private: Path, folder: Path) -> Iterator[Path]:
    (private / folder).chmod(0o700)
    for name in os.listdir(private / folder):
        relative, path = folder / name, private / folder / name
        below = [cache for cache in _CACHES if f"{cache}/".startswith(f"{relative}/")]
        if not below or path.is_symlink() or not path.is_dir():
            yield path
        elif str(relative) not in below:
            yield from _outside_caches(private, relative)


def _record_of(private: Path) -> Path:
    """Return the file that lists the recorded caches. It is outside the home, so no command can change it."""
    return private.with_name(f"{private.name}-caches.json")


def _listing(path: Path) -> str:
    """Return a digest of the names below `path`. It follows no link."""
    walk = () if path.is_symlink() else os.walk(path)
    names = sorted(f"{folder}/{name}" for folder, folders, files in walk for name in (*folders, *files))
    return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()


def with_home_variables(variables: Mapping[str, str], home: Path) -> dict[str, str]:
    """Return `variables`, plus the variables that tell common tools where they can write."""
    path = f"{_INSTALLS}/bin:{variables.get('PATH', os.defpath)}"
    return {
        **variables,
        "HOME": str(home),
        "TMPDIR": "/tmp",
        "PATH": path,
        "NIGHTRUN_PATH": path,
        "CARGO_INSTALL_ROOT": _INSTALLS,
        "NPM_CONFIG_PREFIX": _INSTALLS,
        "GOBIN": f"{_INSTALLS}/bin",
        "UV_TOOL_BIN_DIR": f"{_INSTALLS}/bin",
        "UV_TOOL_DIR": f"{_INSTALLS}/uv",
        "UV_LINK_MODE": "copy",  # no hard link can lead from the home's mount to the checkout's
        "PNPM_HOME": f"{home}/.cache/pnpm-home",
        "pnpm_config_store_dir": str(home / _PNPM_STORE),
        # Go's cache lasts, and it would repeat the result of a test whose service has changed since.
        "GOFLAGS": f"{variables.get('GOFLAGS', '')} -count=1".strip(),
    }
