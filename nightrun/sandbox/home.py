"""A role's private home. It takes the place of the user's home, and it lasts, so that caches work."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from .mounts import make_room
from .toolchains import VERSION_FOLDERS

# The user's toolchains are read-only, so `npm install -g` and the like go here. It is not in the home,
# because a tool that an earlier commit installed must not be there in a fresh clone.
_INSTALLS = "/tmp/nightrun-installs"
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
    for name, text in files.items():
        file = make_room(private, name)
        if not file.exists() or file.read_bytes() != text.encode():
            file.write_bytes(text.encode())
    # A mount leaves an empty folder behind. Once the user removes that version, it would look installed.
    for name in VERSION_FOLDERS:
        if (private / name).resolve() == private.resolve() / name:
            for version in (private / name).glob("*"):
                if not os.path.exists(home / name / version.name):
                    with contextlib.suppress(OSError):
                        version.rmdir()


def with_home_variables(variables: Mapping[str, str], home: Path) -> dict[str, str]:
    """Return `variables`, with those added that tell the usual tools where they can write."""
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
        # Go's cache lasts, and it would repeat the result of a test whose service has changed since.
        "GOFLAGS": f"{variables.get('GOFLAGS', '')} -count=1".strip(),
    }
