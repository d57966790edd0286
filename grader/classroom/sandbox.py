"""The bubblewrap command in which answers run: Python, the checks, one scratch folder, and nothing else."""

import os
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..labs import Lab, harness_source

SCRATCH_BYTES = 512 << 20

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_ETC = ("ld.so.cache", "alternatives", "localtime", "hosts", "nsswitch.conf", "passwd", "group")
# Never a whole prefix: `python -m venv .` makes the instructor's own folder one.
_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_PROBE = "import grader.labs, importlib.util as u; assert u.find_spec('pytest'), 'pytest is not visible'"


@dataclass(frozen=True)
class Sandbox:
    program: str
    private: tuple[Path, ...]  # hidden even if they lie inside a folder that Python needs
    recent: bool = True  # bubblewrap 0.8 or later, which can limit a folder's size

    def command(self, lab: Lab) -> list[str]:
        """What to put before a command. The day's reference answer is an empty file in there."""
        shown = sorted({*_needed(), lab.folder.resolve().parent})
        hidden = [*self.private, *{harness_source() / "__pycache__", lab.source / "__pycache__"}]
        covered = [path for path in hidden if path.exists() and any(map(path.is_relative_to, shown))]
        scratch = "/scratch" if any(path.is_relative_to("/tmp") for path in shown) else "/tmp"

        command = [self.program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        # As process 1, the warm process cannot be killed from inside, and inherits every orphan.
        command += ["--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
        read_only = ["/proc", "/dev", "/"]
        for path in sorted({*shown, *covered}, key=lambda path: len(path.parts)):
            if path in shown:
                if not any(path.is_relative_to(other) for other in shown if other != path) or any(
                    map(path.is_relative_to, covered)
                ):
                    command += ["--ro-bind", str(path), str(path)]
            elif path.is_dir():
                command += ["--tmpfs", str(path)]
                read_only.insert(0, str(path))
            else:
                command += ["--ro-bind", os.devnull, str(path)]
        for link in _links(Path(sys.executable)):
            if not any(map(link.is_relative_to, shown)):
                command += ["--symlink", str(link.resolve()), str(link)]
        empty = Path(__file__).with_name("withheld.txt")
        command += ["--ro-bind", str(empty), str(lab.source / lab.module)]
        if self.recent:
            command += ["--unshare-user", "--disable-userns", "--size", str(SCRATCH_BYTES)]
        command += ["--tmpfs", scratch]
        if _counts_processes_apart():
            command += ["--setenv", "NIGHTRUN_SANDBOX", "1"]
        for variable in ("NIGHTRUN_SCRATCH", "TMPDIR", "HOME"):
            command += ["--setenv", variable, scratch]
        return [
            *command,
            *(word for path in read_only for word in ("--remount-ro", path)),
            "--chdir",
            "/",
            "--",
        ]


def find_sandbox(lab: Lab, private: Sequence[Path]) -> tuple[Sandbox | None, str]:
    """A sandbox in which Python was seen to start, or None and the reason."""
    program = shutil.which("bwrap")
    if program is None:
        return None, "bubblewrap is not installed" if sys.platform == "linux" else "bubblewrap needs Linux"
    hidden = tuple(path.resolve() for path in (*private, Path(os.path.expanduser("~"))))
    reason = ""
    for sandbox in (Sandbox(program, hidden), Sandbox(program, hidden, recent=False)):
        environment = os.environ | {"PYTHONUSERBASE": site.getuserbase()}
        try:
            probe = [*sandbox.command(lab), sys.executable, "-P", "-c", _PROBE]
            subprocess.run(probe, env=environment, capture_output=True, check=True, timeout=120)
            return sandbox, ""
        except subprocess.CalledProcessError as error:
            reason = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = type(error).__name__
    return None, f"bubblewrap does not work here ({reason or 'it gave no reason'})"


def _counts_processes_apart() -> bool:
    """Since Linux 5.14 a limit on processes counts only those in the sandbox."""
    return [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] >= [5, 14]


def _needed() -> Iterator[Path]:
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    paths = [
        *map(Path, (*_SYSTEM, *site.getsitepackages())),
        *([Path(site.getusersitepackages())] if site.ENABLE_USER_SITE else []),
        *(Path("/etc", name) for name in _ETC),
        *(Path(prefix, name) for prefix in prefixes for name in _OF_A_PREFIX),
        Path(sys.executable).resolve(),
        harness_source(),
        Path(__file__).resolve().parent.parent,
    ]
    for path in paths:
        if path.exists():
            yield from (path, path.resolve())


def _links(path: Path) -> Iterator[Path]:
    """The links that lead from a virtualenv's `python` to the real one."""
    while path.is_symlink():
        yield path
        path = Path(os.path.normpath(path.parent / path.readlink()))
