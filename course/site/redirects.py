"""Writes a small page at each old address, which sends the reader to the page that has the content now."""

import posixpath
import re
from pathlib import Path

from .draft import Draft
from .settings import read_toml

_HEADING_ID = re.compile(r'<h[1-6] id="([^"]+)"')


def write_redirects(draft: Draft, redirects_file: Path, site: Path) -> None:
    """Add the redirects in `redirects_file` to the built site in the folder `site`.

    MkDocs has already run, so these pages are not in the navigation, the search or the sitemap. A redirect is
    skipped if the site has a real page at the old address, or has no page at the new address.
    """
    for old, new in read_toml(redirects_file, dict[str, str]).items():
        new_page, _, anchor = new.partition("#")
        old_file, new_file = site / old / "index.html", site / new_page / "index.html"
        if old_file.exists() or not new_file.is_file():
            continue
        page = f"{posixpath.relpath(new_page, old)}/"  # relative, so that it works under any sub-path
        html = draft.render(
            "redirect",
            page=page,
            section=f"{page}#{anchor}" if anchor else page,
            headings=_HEADING_ID.findall(new_file.read_text(encoding="utf-8")),
        )
        old_file.parent.mkdir(parents=True, exist_ok=True)
        old_file.write_text(html, encoding="utf-8")
