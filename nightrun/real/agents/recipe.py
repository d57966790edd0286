"""What nightrun has to know about a program in order to run it by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .reader import Reader


@dataclass(frozen=True)
class Options:
    """What differs from one call to the next, or from one night to the next."""

    usd_left: float
    base_url: str
    confined: bool


@dataclass(frozen=True)
class Recipe:
    name: str  # the program's
    install: str  # the command that installs it
    command: Callable[[Options], str]  # it reads the prompt on standard input, and takes `--model NAME`
    reader: type[Reader]
    provider: str = ""  # a name in `agent_access.PROVIDERS`, or "" for a program that works with any of them
    variables: Mapping[str, str] = field(default_factory=dict)
    leftovers: str = ""  # a pattern for what it leaves in the checkout, and which is no work

    place: str = ""  # where it keeps its files, below the home folder
    moved_by: tuple[str, str] | None = None  # the variable that moves them, and its usual value below home
    # The files to write there, given whether the login is used.
    settings: Callable[[bool], Mapping[str, str]] = lambda _: {}

    login: tuple[str, ...] = ()  # the command that logs in
    login_help: str = ""
    login_files: tuple[str, ...] = ()  # the first of them exists after a login
    login_hosts: tuple[str, ...] = ()  # those that a login needs, beyond its provider's
