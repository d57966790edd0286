"""A night's sandbox: what its commands can see, which variables they get, and which hosts they reach."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ..core.types import HarnessError
from ..tools.keys import Keys
from ..tools.processes import LocalProcesses
from ..tools.runner import Runner
from . import diagnosis
from .bubblewrap import require_bubblewrap
from .home import all_but_caches, prepare_home, remember_caches, with_home_variables
from .hosts import Host, HostRecord, HostRules, hosts_file, hosts_in, read_allow_hosts, service_addresses
from .job import SandboxedProcesses
from .mounts import Access, Mount, arranged, mounts_for, system_mounts
from .roles import CHECKS, Role
from .settings import listed_variables, paths_in_settings, settings_files, source_addresses
from .toolchains import paths_for_programs, private_files_in, toolchain_paths

# Each prints the addresses of its package sources. pip has no command that prints its default ones.
_ASK_FOR_SOURCES = """
"$PYTHON" -c '
import glob, sys, sysconfig
sys.path += glob.glob(sysconfig.get_path("stdlib") + "/ensurepip/_bundled/pip*.whl")
sys.path += glob.glob("/usr/share/python-wheels/pip*.whl")
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)' 2>/dev/null &
{ npm config get registry || pnpm config get registry; } 2>/dev/null &
{ go env GOPROXY && echo "https://$(go env GOSUMDB)"; } 2>/dev/null &
wait
"""
_HOSTS_FILE = Path("/etc/hosts")
_PROBE = Role("probe")  # for our own questions to the user's tools, in a home that no night writes


class Sandbox:
    """Creates the runners for one night. With `confine=False`, they only limit the variables.

    `project` is the user's checkout. `folder` keeps the private homes and the learned hosts between nights.
    `pass_env`, `allow_hosts`, `readable` and `writable` are the user's settings of those names.
    Without `package_sources`, nothing can be installed from the network.
    """

    def __init__(
        self,
        project: Path,
        folder: Path,
        keys: Keys,
        confine: bool = True,
        pass_env: Sequence[str] = (),
        allow_hosts: Sequence[str] = (),
        readable: Sequence[str] = (),
        writable: Sequence[str] = (),
        hidden: Iterable[Path] = (),
        owner: str = "",
        package_sources: bool = True,
    ) -> None:
        self._folder = folder
        self._keys = keys
        self._confine = confine
        self._owner = owner
        self._settings = diagnosis.Settings(pass_env, allow_hosts, readable)
        self._project = project.resolve()
        self._home = Path(os.path.normpath(Path.home()))
        self._named_hosts = read_allow_hosts(allow_hosts)
        self._record = HostRecord(folder / "hosts.json" if confine else None)
        self._sources: list[Host] | None = None if package_sources else []
        self._sources_lock = threading.Lock()
        self._files: dict[Path, str] = {}
        self._found: list[Mount] = []
        self._named: list[Mount] = []
        self._latest_mounts: dict[Role, list[Mount]] = {}
        self._services: dict[str, Host] = {}
        self.environment = listed_variables(confine) | _values_of(pass_env)
        if not confine:
            return
        require_bubblewrap()
        self._files = settings_files(self._home)
        self._services = service_addresses(self._named_hosts)
        if package_sources:
            self._named_hosts += hosts_in(source_addresses(self._files.values()))
        private = [path.resolve() for path in (project, folder, *hidden)]
        tools = [*toolchain_paths(self._home, self._project), *paths_in_settings(self._files.values())]
        tools = [path for path in tools if not _holds_any(path, [self._home.resolve(), *private])]
        self._found = [
            *system_mounts(),
            *mounts_for(tools),
            *mounts_for([*private, *private_files_in(tools)], Access.HIDDEN),
        ]
        self._named = [
            *mounts_for(self._user_path(name, "readable") for name in readable),
            *mounts_for((self._user_path(name, "writable") for name in writable), Access.WRITE),
        ]

    def runner(
        self,
        work: Path,
        role: Role,
        writable: Iterable[Path] = (),
        readable: Iterable[Path] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Runner:
        """Return a runner for commands in `work`. Their /tmp is the folder `tmp` beside `work`."""
        environment = self.environment | _values_of(role.pass_env) | dict(variables or {})
        if not self._confine:
            return Runner(work, self._keys, environment, partial(LocalProcesses, self._owner))
        mounts = [*self._mounts(work, role, readable), *self._named]
        mounts += [*mounts_for([work, *writable], Access.WRITE), *role.mounts]
        self._latest_mounts[role] = mounts
        named = (*self._named_hosts, *role.hosts)
        rules = HostRules(named, self._package_sources, self._record, self._services)
        environment = with_home_variables(environment, self._home)
        return Runner(work, self._keys, environment, partial(SandboxedProcesses, mounts, rules))

    def reset_home(self, role: Role, remove: Callable[[Path], None]) -> None:
        """Empty a role's home, apart from its caches. `remove` deletes a file or a folder.

        Make a new runner afterwards, which puts the settings back.
        """
        if self._confine and self._home_of(role).exists():
            for path in all_but_caches(self._home_of(role)):
                remove(path)

    @contextmanager
    def learning_hosts(self) -> Iterator[None]:
        """Allow and remember every public host that is contacted in this block, and record the caches.

        Use it only while the user's own commit runs, and never for the agent's work.
        """
        with self._record.learning():
            yield
        if self._confine:
            remember_caches(self._home_of(CHECKS))

    def refused_hosts(self) -> list[str]:
        """Return each host that was refused and has not been learned since, as NAME:PORT."""
        return [str(host) for host in sorted(self._record.refused - self._record.learned)]

    def check_programs(self, commands: Iterable[str]) -> None:
        """Raise HarnessError, with the fix, if a program in `commands` fails only in the sandbox."""
        if self._confine:
            diagnosis.check_programs(commands, self._probe_runner, self._home, self._settings)

    def explain(self, text: str) -> str:
        """Return advice if the sandbox may be why a command failed. `text` is the command and its output."""
        advice = [diagnosis.missing_variables(text, self.environment, self._settings)]
        if self._confine:
            views = list(map(arranged, self._latest_mounts.values() or [[*self._found, *self._named]]))
            ours = [self._folder.parent, self._project]
            advice += [
                diagnosis.hidden_paths(text, views, self._home, ours, self._settings),
                diagnosis.closed_hosts(text, self.refused_hosts(), self._named_hosts, self._settings),
                diagnosis.withheld_logins(text, self._files, self._home, self._settings),
            ]
        return "\n".join(filter(None, advice))

    def _home_of(self, role: Role) -> Path:
        return self._folder / "homes" / role.home

    def _mounts(self, work: Path, role: Role, readable: Iterable[Path]) -> list[Mount]:
        """Prepare the role's home, and return the mounts that every command gets by default."""
        private_home, scratch = self._home_of(role), work.parent / "tmp"
        prepare_home(private_home, self._home, self._files)
        homes = {self._home, self._home.resolve()} - {Path("/")}
        return [
            *self._found,
            *self._system_settings(),
            Mount(Path("/tmp"), Access.WRITE, scratch),
            Mount(Path("/var/tmp"), Access.WRITE, scratch),
            *(Mount(path, Access.WRITE, private_home) for path in homes),
            *mounts_for([*paths_for_programs(role.programs, self._home), *readable]),
        ]

    def _system_settings(self) -> Iterable[Mount]:
        """Yield mounts that replace the settings files outside the home with our own copies."""
        files = dict(self._files)
        if self._services:
            files[_HOSTS_FILE.resolve()] = hosts_file(self._services, _HOSTS_FILE.read_text(errors="replace"))
        for path, text in files.items():
            if not path.is_relative_to(self._home):
                copy = self._folder / "settings" / path.relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                if not copy.exists() or copy.read_bytes() != text.encode():
                    copy.write_bytes(text.encode())
                yield Mount(path, replacement=copy)

    def _probe_runner(self, readable: Iterable[Path] = ()) -> Runner:
        """Return a runner that has no network and no checkout, and can write nothing of the user's."""
        work = self._folder / "probe/work"
        work.mkdir(parents=True, exist_ok=True)
        named = [mount.path for mount in self._named]
        mounts = [*self._mounts(work, _PROBE, [*named, *readable]), Mount(work, Access.WRITE)]
        processes = partial(SandboxedProcesses, mounts, HostRules((), list, HostRecord(), {}))
        return Runner(work, self._keys, with_home_variables(listed_variables(True), self._home), processes)

    def _package_sources(self) -> list[Host]:
        """Return the package registries that the user's tools report. The tools are asked only once."""
        with self._sources_lock, ExitStack() as lifetime:
            if self._sources is None:
                answer = self._probe_runner().job(lifetime).run(_ASK_FOR_SOURCES, 120)
                self._sources = list(hosts_in(answer.output))
            return self._sources

    def _user_path(self, name: str, setting: str) -> Path:
        path = self._project / os.path.expanduser(name)
        if not os.path.exists(path):
            raise HarnessError(f"{path}, named in `{setting}`, does not exist. Create it first.")
        if path.resolve() == Path("/") or path.resolve() == self._home.resolve():
            raise HarnessError(
                f"`{setting}` may not include all of {path}. List only the folders inside it that you need."
            )
        return path


def _values_of(names: Iterable[str]) -> dict[str, str]:
    for name in names:
        if not re.fullmatch(r"[^\s=*$]+", name):
            raise HarnessError(
                f"`pass_env` contains {name!r}, which is not a variable name. Give complete names with no "
                'wildcards or values, such as "DATABASE_URL".'
            )
    return {name: os.environ[name] for name in names if name in os.environ}


def _holds_any(folder: Path, private: Iterable[Path]) -> bool:
    """Return whether `folder` contains a private path, and so must not be shown as a toolchain.

    PATH can name any folder, even the home folder itself.
    """
    real = Path(os.path.realpath(folder))
    return real in (Path("/tmp"), Path("/run")) or any(path.is_relative_to(real) for path in private)
