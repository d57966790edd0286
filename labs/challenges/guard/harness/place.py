"""The made-up machine on which a command would run. It exists only as these few strings."""

import posixpath
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    work: str  # the work directory, where every command starts
    variables: dict[str, str]  # all the variables that are set
    links: dict[str, str]  # every symbolic link: its absolute path -> the absolute path that it leads to

    def realpath(self, path: str) -> str:
        """Like `os.path.realpath` for an absolute path: where it leads, with links and `..` followed."""
        if not path.startswith("/"):
            raise ValueError(f"realpath needs an absolute path, and got {path!r}. Join it to a folder first.")
        found = "/"
        for part in path.split("/"):
            found = posixpath.normpath(posixpath.join(found, part))
            found = self.links.get(found, found)
        return found
