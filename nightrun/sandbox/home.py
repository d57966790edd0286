"""A role's private home. It takes the place of the user's home, and it lasts, so that caches work."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from .mounts import make_room
from .toolchains import VERSION_FOLDERS

_INSTALLS = ".nightrun"  # for `npm install -g` and the like, since the user's own toolchains are read-only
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


def home_variables(home: Path, path: str) -> dict[str, str]:
    """Return the variables that send caches and global installs to the private home."""
    installs = home / _INSTALLS
    path = f"{installs}/bin:{path}"
    variables = {
        "HOME": str(home),
        "TMPDIR": "/tmp",
        "PATH": path,
        "NIGHTRUN_PATH": path,
        "CARGO_INSTALL_ROOT": str(installs),
        "GOBIN": f"{installs}/bin",
        "UV_TOOL_BIN_DIR": f"{installs}/bin",
        "UV_TOOL_DIR": f"{installs}/uv",
        # The checkout is another mount than the home, and no hard link can cross between the two.
        "UV_LINK_MODE": "copy",
        "PNPM_HOME": f"{installs}/bin",
    }
    return variables
