"""Decides which hosts a sandbox may reach. Package registries come from the user's own tools."""

import contextlib
import ipaddress
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from ..core.types import HarnessError
from ..disk.writing import write_atomically

_VERSION = 1
_HOST = re.compile(r"(?P<name>(\*\.)?[a-z0-9_][a-z0-9_.-]{0,252}|\[[0-9a-f:.]+\])(:(?P<port>[0-9]{1,5}))?")
_URL = re.compile(r"""https?://[^\s"',|}]+""")
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home", ".home.arpa", ".corp")
_MOST_REFUSALS = 100
_FIRST_FREE_PORT = 1024  # only root can listen on a lower one
_FIRST_SERVICE = ipaddress.IPv4Address("127.77.0.1")


@dataclass(frozen=True, order=True)
class Host:
    name: str
    port: int = 0  # 0: every port

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    def covers(self, other: "Host") -> bool:
        return fnmatchcase(other.name, self.name) and self.port in (0, other.port)

    @property
    def is_loopback(self) -> bool:
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(self.name).is_loopback
        return self.name == "localhost"

    @property
    def looks_public(self) -> bool:
        """Whether the name looks like a public host. The proxy also checks its addresses."""
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(self.name).is_global
        return bool(re.search(r"\.[a-z][a-z0-9-]+$", self.name)) and not self.name.endswith(_LOCAL_ENDINGS)


def parse_host(text: str) -> Host:
    """Read `NAME` or `NAME:PORT`. Raises ValueError."""
    found = _HOST.fullmatch(text.strip().lower())
    if not found or (found["port"] and not 0 < int(found["port"]) < 65536):
        raise ValueError(text)
    return Host(found["name"].strip("[]").rstrip("."), int(found["port"] or 0))


def host_of(url: str) -> Host:
    """Return the host and port of a web address. Raises ValueError."""
    parts = urlsplit(url)
    host = parse_host(parts.netloc.rpartition("@")[2])
    return Host(host.name, host.port or (443 if parts.scheme == "https" else 80))


def hosts_in(text: str) -> Iterator[Host]:
    """Yield the host of each web address in `text`."""
    for url in _URL.findall(text):
        with contextlib.suppress(ValueError):
            yield host_of(url)


def read_allow_hosts(entries: Iterable[str]) -> list[Host]:
    """Read the setting `allow_hosts`."""
    hosts = []
    for entry in entries:
        try:
            host = parse_host(entry)
        except ValueError:
            raise HarnessError(
                f"`allow_hosts` contains {entry!r}, which is not valid. Write each host as NAME or "
                'NAME:PORT, with no https:// and no path, such as "api.example.com" or "localhost:5432".'
            ) from None
        if host.is_loopback and host.port < _FIRST_FREE_PORT:
            raise HarnessError(
                f"`allow_hosts` contains {entry!r}. For a service on this machine, give its port, as in "
                '"localhost:5432". The port must be 1024 or higher.'
            )
        hosts.append(host)
    return hosts


def service_addresses(allowed: Iterable[Host]) -> dict[str, Host]:
    """Give each service, such as `db.example.com:5432`, an address on the sandbox's own loopback.

    A database client cannot use an HTTP proxy. It resolves the name itself, so `hosts_file` maps the name to
    this address.
    """
    services = [host for host in allowed if host.port >= _FIRST_FREE_PORT and not host.is_loopback]
    services = [host for host in services if re.fullmatch(r"[\w.-]*[a-z][\w-]*", host.name)]
    names = list(dict.fromkeys(host.name for host in services))
    return {f"{_FIRST_SERVICE + names.index(host.name)}:{host.port}": host for host in services}


def hosts_file(services: Mapping[str, Host], original: str) -> str:
    """Return the sandbox's /etc/hosts."""
    ours = {host.name: address.partition(":")[0] for address, host in services.items()}
    lines = [f"{address} {name}" for name, address in ours.items()]
    lines += [line for line in original.splitlines() if ours.keys().isdisjoint(line.split())]
    return "".join(f"{line}\n" for line in lines)


def allow_hosts_line(allowed: Sequence[str], refused: Iterable[str]) -> str:
    """Return the line for `nightrun.toml` that also allows the `refused` hosts."""
    return f"allow_hosts = {json.dumps(list(dict.fromkeys([*allowed, *refused])))}"


class HostRecord:
    """The hosts that were refused tonight, and those that the user's own commit was seen to need."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self.is_learning = False
        self.refused: set[Host] = set()
        self.learned = _read_learned(file) if file and file.exists() else set()

    def refuse(self, host: Host) -> None:
        if len(self.refused) < _MOST_REFUSALS:
            self.refused.add(host)

    @contextlib.contextmanager
    def learning(self) -> Iterator[None]:
        """Allow public hosts inside this block, and save the new ones when the block ends."""
        before, self.is_learning = set(self.learned), True
        try:
            yield
        finally:
            self.is_learning = False
            if self._file and self.learned != before:
                content = {"version": _VERSION, "hosts": [str(host) for host in sorted(self.learned)]}
                write_atomically(self._file, json.dumps(content, indent=2) + "\n")


@dataclass(frozen=True)
class HostRules:
    """What the jobs of one role may reach."""

    named: tuple[Host, ...]  # by `allow_hosts`, the package settings, or the agent's provider
    package_sources: Callable[[], Iterable[Host]]  # slow, so asked only about a host that is not named
    record: HostRecord
    services: Mapping[str, Host]  # from `service_addresses`

    def trusts(self, host: Host) -> bool:
        """Return whether `host` is allowed, even if it resolves to a private address."""
        if any(named.covers(host) for named in self.named):
            return True
        return any(source.covers(host) for source in self.package_sources())

    def allows_if_public(self, host: Host) -> bool:
        """Return whether `host` is allowed on the condition that all its addresses are public."""
        return host.looks_public and (self.record.is_learning or host in self.record.learned)

    def forwarded_ports(self) -> dict[str, Host]:
        """Return the addresses inside the sandbox that lead straight to a service outside it."""
        ports = dict(self.services)
        for host in self.named:
            if host.is_loopback:
                for address in ("127.0.0.1", "::1") if host.name == "localhost" else (host.name,):
                    ports[f"{address}:{host.port}"] = host
                if host.name == "127.0.0.1":
                    ports.setdefault(f"::1:{host.port}", host)  # inside, `localhost` may mean either
        return ports


def _read_learned(file: Path) -> set[Host]:
    try:
        content = json.loads(file.read_bytes())
        if content["version"] > _VERSION:
            raise HarnessError(
                f"{file} was written by a newer version of nightrun. Upgrade nightrun, or delete the file."
            )
        return {parse_host(name) for name in content["hosts"]}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HarnessError(
            f"{file} is damaged. Delete it. The next run will detect the hosts that your project needs again."
        ) from error
