"""The names of a checkout's files: matching them with patterns, and finding the other names of a file."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

_MOST_HOPS = 40  # from link to link, as in Linux


class Patterns:
    """Patterns that each match a file, or a folder and everything in it. `*` also matches `/`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        plain = [fold(pattern).removeprefix("./").strip("/") for pattern in patterns]
        forms = {form for pattern in plain for form in (pattern, pattern.replace("**/", ""))}
        self._regex = re.compile("|".join(fnmatch.translate(f + end) for f in forms for end in ("", "/*")))
        self._folders = {folder for form in forms for folder in folders_above(form)}

    def match(self, name: str) -> bool:
        """Return whether a pattern covers the name, whatever the case of its letters."""
        return bool(self._regex.match(fold(name)))

    def lead_through(self, name: str) -> bool:
        """Return whether a pattern names something below a folder of this name."""
        return fold(name) in self._folders


class Links:
    """The symbolic links of a checkout, which give a file more than one name."""

    def __init__(self, work: Path, links: Iterable[str]) -> None:
        self._work = work
        self.targets: dict[str, str] = {}  # where each link leads in the end, or "" if that is not inside
        self._links_to: dict[str, list[str]] = {}
        self._links_through: dict[str, list[str]] = {}  # for each link that lies on the way of others
        for link in links:
            self.targets[link], hops = self._follow(link)
            if self.targets[link] not in folders_above(link):  # or everything would be below the link
                self._links_to.setdefault(fold(self.targets[link]), []).append(link)
            for hop in hops:
                self._links_through.setdefault(hop, []).append(link)

    def names_of(self, name: str) -> list[str]:
        """Return the name, and the others under which the same file is reached."""
        names = [name]
        for known in names if self._links_to else ():
            parts = known.split("/")
            for end in range(1, len(parts) + 1):
                for link in self._links_to.get(fold("/".join(parts[:end])), ()):
                    other = "/".join([link, *parts[end:]])
                    if other not in names and len(names) < _MOST_HOPS:  # links may form a ring
                        names.append(other)
        return names + self._links_through.get(name, [])

    def _follow(self, link: str) -> tuple[str, list[str]]:
        """Return where a link leads, and the other links through which it gets there."""
        passed: list[str] = []
        place, rest = "", link.split("/")
        while rest:
            place = os.path.normpath(os.path.join(place, rest.pop(0)))
            if place.split("/")[0] == ".." or len(passed) > _MOST_HOPS:
                return "", passed[1:]
            if (self._work / place).is_symlink():
                passed.append(place)
                if os.path.isabs(target := os.readlink(self._work / place)):
                    return "", passed[1:]
                place, rest = os.path.dirname(place), [*target.split("/"), *rest]
        return "" if place == "." else place, passed[1:]


def in_any_folder(names: Iterable[str]) -> list[str]:
    """Return patterns for these names in the top folder and in every other."""
    return [pattern for name in names for pattern in (name, f"*/{name}")]


def fold(name: str) -> str:
    """Return a name in the form in which a disk that ignores case compares it."""
    return unicodedata.normalize("NFC", name).casefold()


def folders_above(name: str) -> list[str]:
    """Return the folders above a file, from the top folder, which is ""."""
    parts = name.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts))]
