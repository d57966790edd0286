"""Runs MkDocs on a draft in strict mode: a broken link or anchor fails the build."""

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
from .language import Language
from .settings import SOURCES


class _Fragments(BasePlugin):  # type: ignore[type-arg,no-untyped-call]
    """Inserts the draft's HTML fragments into the finished pages."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def on_post_page(self, html: str, /, *, page: Any, **_: Any) -> str:
        """Replace the placeholders after the search has indexed the page, so that it cannot show hints."""
        # Pages are at several depths and the site may be under a sub-path, so every address is relative.
        root = "../" * page.url.count("/") or "./"
        top = f"../{root}" if self._draft.subfolder else root

        def fragment(placeholder: re.Match[str]) -> str:
            return self._draft.fragments[placeholder[0]].replace("@root/", root).replace("@top/", top)

        return re.sub(r"<!--fragment \d+-->", fragment, html)


class _SearchWeights(BasePlugin):  # type: ignore[type-arg,no-untyped-call]
    """Gives each page its search weight from `search_weights` in mkdocs.yml."""

    def on_page_markdown(self, markdown: str, /, *, page: Any, config: Any, **_: Any) -> str:
        for pattern, weight in config.extra["search_weights"].items():
            if fnmatch(page.file.src_uri, pattern):
                page.meta.setdefault("search", {"boost": weight})
        return markdown


class _WarningCollector(logging.Handler):
    """Collects the warnings of MkDocs, for the error message."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def render(draft: Draft, drafts: Sequence[Draft], site: Path, site_url: str, order: Sequence[str]) -> None:
    """Build one of the `drafts` into its place in the folder `site`.

    The navigation has the pages in `order` first, then the others by name.
    """
    log, warnings = logging.getLogger("mkdocs"), _WarningCollector()
    log.addHandler(warnings)
    try:
        config = load_config(
            str(SOURCES / "mkdocs.yml"),
            docs_dir=str(draft.folder),
            site_dir=str(site / draft.subfolder),
            site_url=f"{site_url.rstrip('/')}/{draft.subfolder}" if site_url else None,
            strict=True,
        )
        pages = sorted(path.relative_to(draft.folder).as_posix() for path in draft.folder.rglob("*.md"))
        config.nav = navigation(config.nav or [], list(dict.fromkeys([*order, *pages])))
        config.plugins["fragments"] = _Fragments(draft)
        config.plugins["weights"] = _SearchWeights()
        config.plugins["language"] = Language(draft, drafts)
        config.plugins.on_startup(command="build", dirty=False)
        build(config)
    except MkDocsException as error:
        said = "\n".join(f"  {message}" for message in warnings.messages or [error.format_message()])
        where = f"the site's folder {draft.subfolder}" if draft.subfolder else "the site"
        raise HarnessError(f"MkDocs found errors in {where}. Fix them and build again:\n{said}") from error
    finally:
        log.removeHandler(warnings)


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
