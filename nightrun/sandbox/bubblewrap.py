"""Builds the bubblewrap command line, and explains to the user why bubblewrap cannot start."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..core.types import HarnessError
from .mounts import Mount, mount_options, system_programs

# A new network, process list and session, with no privileges. The command is process 1, so nothing inside
# can kill it, and when it ends the kernel ends everything else.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--as-pid-1")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_INSTALL = (
    "bubblewrap is not installed. Install it with your system's package manager, "
    "for example `sudo apt install bubblewrap`."
)
_LOAD_PROFILE = (
    "Ubuntu's AppArmor blocks bubblewrap until you load its profile. Run `sudo apt install "
    "apparmor-profiles`, then `sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict "
    "/etc/apparmor.d/`, then `sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
)
_ALLOW_NAMESPACES = (
    "It needs user namespaces. Most containers and WSL 1 do not allow them, and some systems turn them off "
    "with the sysctl `user.max_user_namespaces` or `kernel.unprivileged_userns_clone`."
)


def bubblewrap_command(mounts: Iterable[Mount], options: Iterable[str] = ()) -> list[str]:
    """Return the arguments to put before a command, so that it sees only `mounts`."""
    program = shutil.which("bwrap") or "bwrap"
    basics = ["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]
    # Root could change the kernel's settings there. Others need it writable, to start a sandbox inside.
    if os.stat("/proc/sys").st_uid == os.geteuid():
        basics += ["--remount-ro", "/proc"]
    last = ["--remount-ro", "/", "--chdir", "/", "--"]
    return [program, *_ISOLATION, *basics, *mount_options(mounts), *options, *last]


def why_no_sandbox() -> str:
    """Try bubblewrap. Return "" if it works, and otherwise what is wrong and what to do about it."""
    if sys.platform != "linux":
        return "The sandbox is bubblewrap, which needs Linux. Use a Linux container or virtual machine."
    program = shutil.which("bwrap")
    if program is None:
        return _INSTALL
    error = _try_to_start(program)
    if not error:
        return ""
    restricted = os.access(_APPARMOR_SWITCH, os.R_OK) and _APPARMOR_SWITCH.read_text().strip() == "1"
    return f"bubblewrap cannot start here ({error}). {_LOAD_PROFILE if restricted else _ALLOW_NAMESPACES}"


def require_bubblewrap() -> None:
    """Raise HarnessError unless a sandbox can start."""
    if reason := why_no_sandbox():
        raise HarnessError(
            f"Nothing was run, because there is no sandbox. {reason}\nIf you are in a container that "
            "contains only this project, you can add --no-confine to run without the sandbox. "
            "docs/safety.md explains how to set up such a container."
        )


@cache
def _try_to_start(program: str) -> str:
    """Run an empty command under bubblewrap. Return the error message, or "" if it worked."""
    command = [program, *bubblewrap_command(system_programs())[1:], "/bin/sh", "-c", ":"]
    try:
        trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        return type(error).__name__
    if trial.returncode == 0:
        return ""
    last_line = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line or f"it exited with {trial.returncode}"
