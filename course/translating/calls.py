"""Finds the literal strings that code, templates and scripts pass to `translate`."""

import io
from pathlib import Path

_EXTRACTORS = {
    ".py": "python",
    ".js": "javascript",
    ".html": "jinja2.ext:babel_extract",
    ".jinja": "jinja2.ext:babel_extract",
}


def strings_to_translate(path: Path) -> list[str]:
    """Return the strings in one file, in order. A file of any other type has none."""
    if path.suffix not in _EXTRACTORS or b"translate(" not in (code := path.read_bytes()):
        return []
    from babel.messages.extract import extract  # slow to import

    options = {"parse_template_string": True, "silent": "false"}
    calls = extract(_EXTRACTORS[path.suffix], io.BytesIO(code), {"translate": None}, (), options)
    return [str(text) for _, text, *_ in calls]
