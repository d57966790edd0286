"""The bubblewrap command in which answers run: Python, the checks, one scratch folder, and nothing else."""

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
# Never a whole prefix: `python -m venv .` makes the instructor's own folder one.
_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_PROBE = "import grader.labs, importlib.util as u; assert u.find_spec('pytest'), 'pytest is not visible'"


@dataclass(frozen=True)
class Sandbox:
    private: tuple[Path, ...]  # hidden even if they lie inside a folder that Python needs
    recent: bool = True  # bubblewrap 0.8 or later, which can limit a folder's size

    def command(self, lab: Lab) -> list[str]:
        """Return the words to put before a command. The day's reference answer is an empty file in there."""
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
        options += ["--tmpfs", scratch, "--remount-ro", "/dev"]
        if _counts_processes_apart():
            options += ["--setenv", "NIGHTRUN_SANDBOX", "1"]
        for variable in ("NIGHTRUN_SCRATCH", "TMPDIR", "HOME"):
            options += ["--setenv", variable, scratch]
        return bubblewrap_command([*mounts_for(hidden, Access.HIDDEN), *shown, withheld], options)


def find_sandbox(lab: Lab, private: Sequence[Path]) -> tuple[Sandbox | None, str]:
    """Return a sandbox in which Python was seen to start, or None and sentences that say what to do."""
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
        "Install the course in a virtual environment of its own, and try again."
    )


def _counts_processes_apart() -> bool:
    """Since Linux 5.14 a limit on processes counts only those in the sandbox."""
    return [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] >= [5, 14]


def _needed() -> list[Path]:
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    return [
        *map(Path, site.getsitepackages()),
        *([Path(site.getusersitepackages())] if site.ENABLE_USER_SITE else []),
        *(Path("/etc", name) for name in _ETC),
        *(Path(prefix, name) for prefix in prefixes for name in _OF_A_PREFIX),
        Path(sys.executable).resolve(),
        harness_source(),
        Path(__file__).resolve().parent.parent,
    ]


def _links(path: Path) -> Iterator[Path]:
    """The links that lead from a virtualenv's `python` to the real one."""
    while path.is_symlink():
        yield path
        path = Path(os.path.normpath(path.parent / path.readlink()))
