"""Tells the user which setting to change when a command fails only because of the sandbox."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..core.types import HarnessError
from ..tools.runner import CommandResult, Runner
from .hosts import Host, allow_hosts_line
from .mounts import Mount, exists_inside
from .roles import programs_in
from .toolchains import is_system_program

_SECONDS = 60
_PATH = re.compile(r"""(?<![\w.:/])(?:~|\$HOME|\$\{HOME\})?/[^\s'"`:;,()<>|\[\]]+""")
_MOST_NAMED = 5
_LOGIN_REFUSED = re.compile(r"\bE?40[13]\b|ENEEDAUTH|Unauthorized|User for ")
# The shell sets the first four, and every failing test in Rust names the last.
_NEVER_NEEDED = ("PWD", "OLDPWD", "SHLVL", "_", "RUST_BACKTRACE")


@dataclass(frozen=True)
class Settings:
    """The user's current settings. A line that we suggest includes these values too."""

    pass_env: Sequence[str]
    allow_hosts: Sequence[str]
    readable: Sequence[str]


def check_programs(
    commands: Iterable[str],
    probe_runner: Callable[[Iterable[Path]], Runner],
    home: Path,
    settings: Settings,
) -> None:
    """Raise HarnessError if a program in `commands` works only when an additional folder is readable.

    Each program is only asked for its version. If that fails, it is run again with more folders readable and
    with no network. The output of that second run is discarded.
    """
    names = {word for command in commands for word in programs_in(command) if "/" not in word}
    for program in sorted(filter(None, map(shutil.which, names))):
        if is_system_program(Path(program)) or not os.path.isabs(program):
            continue
        # Go has no --version.
        question = f"{shlex.quote(program)} {'version' if Path(program).name == 'go' else '--version'}"
        result = _ask(probe_runner(()), question)
        if result.exit_code in (0, None):
            continue
        if Path(program).resolve().name == "snap":
            raise HarnessError(
                f"{program} is a snap package, and a snap cannot start inside the sandbox. Put the folder "
                "that contains the real program at the start of PATH (for example, /snap/go/current/bin). "
                "Or install the program without snap."
            )
        for folder in _candidates(Path(program), result.output, home):
            if _is_better(_ask(probe_runner([folder]), question), result):
                last_line = result.output.rpartition("\n")[2]
                raise HarnessError(
                    f"{_short(Path(program), home)} does not work in the sandbox, because it needs "
                    f"{_short(folder, home)}. Its last output: {last_line or 'none'}\n"
                    + _advice("readable", settings.readable, [_short(folder, home)])
                )


def hidden_paths(
    text: str, views: Sequence[dict[Path, Mount]], home: Path, ours: Sequence[Path], settings: Settings
) -> str:
    """Return advice about the paths in `text` that exist, but are hidden in all the sandbox's `views`."""
    hidden = [
        _short(path, home)
        for path in _paths_in(text, home)
        if not any(exists_inside(path, mounts) for mounts in views)
        and not any(path.is_relative_to(top) for top in (*ours, Path("/dev"), Path("/proc")))
        and not any(top.is_relative_to(path) for top in (*ours, home, Path("/tmp")))
    ][:_MOST_NAMED]
    if not hidden:
        return ""
    return f"The sandbox hides {', '.join(hidden)}. " + _advice("readable", settings.readable, hidden)


def missing_variables(text: str, passed: Mapping[str, str], settings: Settings) -> str:
    """Return advice about the variables in `text` that the user has set, but commands do not receive."""
    words = dict.fromkeys(re.findall(r"\b[A-Z][A-Z0-9_]{2,}\b", text))
    names = [name for name in words if name in os.environ and name not in (*passed, *_NEVER_NEEDED)]
    if not names:
        return ""
    return f"These environment variables are not passed to commands: {', '.join(names)}. " + _advice(
        "pass_env", settings.pass_env, names
    )


def closed_hosts(text: str, refused: Sequence[str], allowed: Sequence[Host], settings: Settings) -> str:
    """Return advice about the refused hosts, and about the user's local services on ports in `text`."""
    ports = {int(number) for number in re.findall(r"(?:[:,] ?|[Pp]ort[ =:]+)(\d{4,5})\b", text)}
    ports -= {host.port for host in allowed if host.is_loopback}
    if ports:
        connections = psutil.net_connections("tcp")
        ports &= {each.laddr[1] for each in connections if each.laddr and each.status == psutil.CONN_LISTEN}
    hosts = [*refused, *(f"localhost:{port}" for port in sorted(ports))]
    if not hosts:
        return ""
    return (
        f"The sandbox blocks connections to {', '.join(hosts)}. To allow them, put this in nightrun.toml: "
        + allow_hosts_line(settings.allow_hosts, hosts)
    )


def withheld_logins(text: str, files: Mapping[Path, str], home: Path, settings: Settings) -> str:
    """Return advice about package settings files, if `text` says that a login was refused."""
    names = [_short(path, home) for path, content in files.items() if "http" in content]
    if not names or not _LOGIN_REFUSED.search(text):
        return ""
    said = f"The sandbox has a copy of {', '.join(names)} with the passwords and tokens removed. "
    return said + _advice("readable", settings.readable, names)


def _ask(runner: Runner, question: str) -> CommandResult:
    with ExitStack() as lifetime:
        return runner.job(lifetime).run(question, _SECONDS)


def _is_better(result: CommandResult, before: CommandResult) -> bool:
    """Return whether the program got further than it did `before`.

    A program may not support --version. So it is enough that the shell could now start it.
    """
    not_started = (126, 127)
    return result.exit_code == 0 or (before.exit_code in not_started and result.exit_code not in not_started)


def _candidates(program: Path, output: str, home: Path) -> list[Path]:
    """Return the folders that `program` may need, deepest first.

    They are the folders that its script or its output mentions, and their parent folders.
    """
    with program.open("rb") as file:
        script = file.read(4096).decode(errors="replace") if file.read(2) == b"#!" else ""
    starts = [program.resolve(), *_paths_in(f"{output}\n{script}", home)]
    folders = {folder for start in starts for folder in (start, *start.parents) if folder.is_dir()}
    folders = {folder for folder in folders if not home.is_relative_to(folder) and len(folder.parts) > 2}
    return sorted((each for each in folders if not is_system_program(each)), key=lambda f: (-len(f.parts), f))


def _paths_in(text: str, home: Path) -> list[Path]:
    """Return the existing paths that `text` mentions."""
    names = [re.sub(r"^(~|\$HOME|\$\{HOME\})", lambda _: str(home), name) for name in _PATH.findall(text)]
    paths = [Path(os.path.normpath("/" + name.rstrip(".").lstrip("/"))) for name in names]
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def _short(path: Path, home: Path) -> str:
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def _advice(setting: str, present: Sequence[str], added: Sequence[str]) -> str:
    values = json.dumps(list(dict.fromkeys([*present, *added])), ensure_ascii=False)
    return f"To allow access, put this in nightrun.toml: {setting} = {values}"
