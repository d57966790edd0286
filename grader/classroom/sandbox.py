"""Builds the bubblewrap sandbox for answers. It contains only Python, the checks and one scratch folder."""

import os
import re
import site
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nightrun.sandbox.bubblewrap import bubblewrap_command, why_no_sandbox
from nightrun.sandbox.mounts import Access, Mount, mounts_for, system_programs

from ..labs import Lab, harness_source

SCRATCH_BYTES = 512 << 20

_ETC = ("ld.so.cache", "alternatives", "localtime", "hosts", "nsswitch.conf", "passwd", "group")
# Never mount a whole prefix, because `python -m venv .` makes the instructor's own folder a prefix.
_PREFIX_CONTENTS = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_PROBE = "import grader.labs, importlib.util as u; assert u.find_spec('pytest'), 'pytest is not visible'"


@dataclass(frozen=True)
class Sandbox:
    private: tuple[Path, ...]  # hidden even if they lie inside a folder that Python needs
    recent: bool = True  # bubblewrap 0.8 or later, which can limit a folder's size

    def command(self, lab: Lab) -> list[str]:
        """Return the prefix that runs a command in the sandbox.

        Inside the sandbox, the lab's reference answer is a file with no code.
        """
        shown = [*system_programs(), *mounts_for([*_needed(), lab.folder.resolve().parent])]
        hidden = [*self.private, harness_source() / "__pycache__", lab.source / "__pycache__"]
        withheld = Mount(lab.source / lab.module, replacement=Path(__file__).with_name("withheld.txt"))
        scratch = "/scratch" if any(mount.path.is_relative_to("/tmp") for mount in shown) else "/tmp"

        options = []
        for link in _links(Path(sys.executable)):
            if not any(link.is_relative_to(mount.path) for mount in shown):
                options += ["--symlink", str(link.resolve()), str(link)]
        if self.recent:
            options += ["--unshare-user", "--disable-userns", "--size", str(SCRATCH_BYTES)]
        options += ["--tmpfs", scratch, "--remount-ro", "/dev", "--remount-ro", "/proc"]
        if _has_separate_process_limit():
            options += ["--setenv", "NIGHTRUN_SANDBOX", "1"]
        for variable in ("NIGHTRUN_SCRATCH", "TMPDIR", "HOME"):
            options += ["--setenv", variable, scratch]
        return bubblewrap_command([*mounts_for(hidden, Access.HIDDEN), *shown, withheld], options)


def find_sandbox(lab: Lab, private: Sequence[Path]) -> tuple[Sandbox | None, str]:
    """Return a sandbox in which Python is known to start, or None and a message that says what to do."""
    if reason := why_no_sandbox():
        return None, reason
    hidden = tuple(path.resolve() for path in (*private, Path(os.path.expanduser("~"))))
    for sandbox in (Sandbox(hidden), Sandbox(hidden, recent=False)):
        environment = os.environ | {"PYTHONUSERBASE": site.getuserbase()}
        try:
            probe = [*sandbox.command(lab), sys.executable, "-P", "-c", _PROBE]
            subprocess.run(probe, env=environment, capture_output=True, check=True, timeout=120)
            return sandbox, ""
        except subprocess.CalledProcessError as error:
            reason = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = type(error).__name__
    return None, (
        f"bubblewrap works, but this Python does not start inside it ({reason or 'it gave no reason'}). "
        "Install the course in its own virtual environment, and try again."
    )


def _has_separate_process_limit() -> bool:
    """Return whether the process limit counts only the sandbox's processes, as in Linux 5.14 and later."""
    return [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] >= [5, 14]


def _needed() -> list[Path]:
    """Return the paths that Python and the grader need inside the sandbox."""
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    return [
        *map(Path, site.getsitepackages()),
        *([Path(site.getusersitepackages())] if site.ENABLE_USER_SITE else []),
        *(Path("/etc", name) for name in _ETC),
        *(Path(prefix, name) for prefix in prefixes for name in _PREFIX_CONTENTS),
        Path(sys.executable).resolve(),
        harness_source(),
        Path(__file__).resolve().parent.parent,
    ]


def _links(path: Path) -> Iterator[Path]:
    """Yield the links that lead from a virtualenv's `python` to the real executable."""
    while path.is_symlink():
        yield path
        path = Path(os.path.normpath(path.parent / path.readlink()))
