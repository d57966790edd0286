"""Running MkDocs on a draft, strictly: a broken link or anchor fails the build."""

import logging
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException
from mkdocs.plugins import BasePlugin

from nightrun.core.types import HarnessError

from .draft import Draft


class _Fragments(BasePlugin):  # type: ignore[type-arg,no-untyped-call]
    def __init__(self, draft: Draft) -> None:
        self._fragments = draft.fragments

    def on_post_page(self, html: str, /, *, page: Any, **_: Any) -> str:
        """This comes after the search has read the page. Its excerpts would unfold hints and answers."""
        # Pages lie at several depths and the site may lie under a sub-path, so every address is relative.
        root = "../" * page.url.count("/") or "./"
        return re.sub(r"<!--fragment \d+-->", lambda at: self._fragments[at[0]].replace("@root/", root), html)


class _Weights(BasePlugin):  # type: ignore[type-arg,no-untyped-call]
    def on_page_markdown(self, markdown: str, /, *, page: Any, config: Any, **_: Any) -> str:
        for pattern, weight in config.extra["search_weights"].items():
            if fnmatch(page.file.src_uri, pattern):
                page.meta.setdefault("search", {"boost": weight})
        return markdown


class _Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def render(draft: Draft, settings: Path, out: Path, site_url: str, order: Sequence[str] = ()) -> None:
    """The pages in `order` are listed in that order, and the others by name."""
    log, complaints = logging.getLogger("mkdocs"), _Complaints()
    log.addHandler(complaints)
    try:
        config = load_config(
            str(settings),
            docs_dir=str(draft.folder),
            site_dir=str(out),
            site_url=site_url or None,
            strict=True,
        )
        pages = sorted(path.relative_to(draft.folder).as_posix() for path in draft.folder.rglob("*.md"))
        config.nav = navigation(config.nav or [], list(dict.fromkeys([*order, *pages])))
        config.plugins["fragments"] = _Fragments(draft)
        config.plugins["weights"] = _Weights()
        config.plugins.on_startup(command="build", dirty=False)
        build(config)
    except MkDocsException as error:
        said = "\n".join(f"  {message}" for message in complaints.messages or [error.format_message()])
        raise HarnessError(f"MkDocs refused the site. Mend this and build again:\n{said}") from error
    finally:
        log.removeHandler(complaints)


def navigation(entries: Sequence[Any], pages: list[str]) -> list[Any]:
    """Fill in the patterns of mkdocs.yml's `nav`. The first entry to match a page takes it from `pages`."""
    filled: list[Any] = []
    for entry in entries:
        title, content = next(iter(entry.items())) if isinstance(entry, dict) else (None, entry)
        if isinstance(content, list):
            filled += [{title: section}] if (section := navigation(content, pages)) else []
            continue
        for page in [page for page in pages if fnmatch(page, content)]:
            pages.remove(page)
            filled.append({title: page} if title else page)
    return filled
