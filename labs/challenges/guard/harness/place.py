"""The imaginary machine on which a command would run. It is only a few strings, and has no real files."""

import posixpath
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    work: str  # the work directory, where every command starts
    variables: dict[str, str]  # all the variables that are set
    links: dict[str, str]  # every symbolic link: its absolute path -> the absolute path that it leads to

    def realpath(self, path: str) -> str:
        """Return where an absolute path leads, after following links and `..`, like `os.path.realpath`."""
        if not path.startswith("/"):
            raise ValueError(f"realpath needs an absolute path, and got {path!r}. Join it to a folder first.")
        found = "/"
        for part in path.split("/"):
            found = posixpath.normpath(posixpath.join(found, part))
            found = self.links.get(found, found)
        return found
