"""Gives the headings of a translated page their English anchors, so that a link works in every language."""

import re
from typing import Any

from markdown import Markdown

from .links import FENCE

# Code is matched too, so that a comment inside it is skipped.
_HEADING = re.compile(
    FENCE + r"|^(?P<heading>\#{1,6} [^\n]*?)(?: +\{ (?P<attributes>[^{}\n]*) \})? *$",
    re.MULTILINE | re.DOTALL,
)


def with_english_anchors(page: str, english: str, toc_settings: dict[str, Any]) -> str:
    """Return `page` with the anchors of the headings in `english`, in the same order.

    `toc_settings` are the settings of Markdown's extension `toc`, which makes the anchors. Raises ValueError
    if the two pages do not have the same number of headings.
    """
    parser = Markdown(extensions=["attr_list", "toc"], extension_configs={"toc": toc_settings})
    anchors = re.findall(r'<h[1-6] [^>]*?id="([^"]+)"', parser.convert("\n\n".join(_headings(english))))
    if len(anchors) != len(_headings(page)):
        raise ValueError(f"it has {len(_headings(page))} headings, but the English has {len(anchors)}")

    def add_anchor(part: re.Match[str]) -> str:
        if part["fence"]:
            return part[0]
        attributes = f"#{anchors.pop(0)} {part['attributes'] or ''}".strip()
        return f"{part['heading']} {{ {attributes} }}"

    return _HEADING.sub(add_anchor, page)


def _headings(page: str) -> list[str]:
    return [part[0] for part in _HEADING.finditer(page) if part["heading"]]
