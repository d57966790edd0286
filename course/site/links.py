"""Rewrites links that were written for the repository, so that they work on the site."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nightrun.core.types import HarnessError

FENCE = r"^[ \t]*(?P<fence>`{3,}|~{3,}).*?^[ \t]*(?P=fence)[ \t]*$"
_SPAN = r"(?P<ticks>`+)(?:(?!\n\n).)+?(?P=ticks)"
_LINK = r"!?\[(?P<text>(?:`[^`\n]*`|[^\[\]`])*)\]\((?P<target>[^\s()]+)\)"
# Code is matched too, so that what looks like a link inside it is skipped.
_PARTS = re.compile(f"{FENCE}|{_LINK}|{_SPAN}", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Links:
    """Knows where each file of the repository is on the site, and rewrites links to those files."""

    site_paths: Mapping[str, str]  # from a path in the repository to its path on the site
    checkout: Path | None  # None in an installed package, which has too few of the files to check links
    repository_url: str = ""

    def rewrite(self, markdown: str, source: str) -> str:
        """Point the links of the repository's file `source` at the site's pages."""

        def rewrite_match(part: re.Match[str]) -> str:
            if part["fence"]:
                return part[0]
            whole = part[0]
            if part["target"]:
                target = self._target(part["target"], source)
                whole = f"{whole[: -len(part['target']) - 1]}{target})" if target else part["text"]
            # GitHub needs a pipe escaped in a table's code, and Python-Markdown would show the backslash.
            in_table = markdown.startswith("|", markdown.rfind("\n", 0, part.start()) + 1)
            return whole.replace("\\|", "|") if in_table and "`" in whole else whole

        return _PARTS.sub(rewrite_match, markdown)

    def _target(self, target: str, source: str) -> str | None:
        """Return the link's address on the site, or None if the link must become plain text."""
        url = urlsplit(target)
        if url.scheme or url.netloc or not url.path:
            return target
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(url.path)))
        anchor = f"#{url.fragment}" if url.fragment else ""
        if path in self.site_paths:
            return (
                posixpath.relpath(self.site_paths[path], posixpath.dirname(self.site_paths[source]) or ".")
                + anchor
            )
        if self.checkout and not (self.checkout / path).exists():
            raise HarnessError(f"{source} links to {target}, which does not exist. Correct the link.")
        return f"{self.repository_url.rstrip('/')}/{path}{anchor}" if self.repository_url else None


def files_in(folder: Path) -> list[str]:
    """Return the path of each file under `folder`, relative to that folder. Hidden files are left out."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())
