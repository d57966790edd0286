"""Prepares jieba, with which the theme's search splits Chinese text into words."""

import logging
import re
import warnings
from pathlib import Path

with warnings.catch_warnings():
    # jieba uses pkg_resources, and has string escapes that Python 3.12 warns about.
    warnings.simplefilter("ignore")
    import jieba

_TERM = re.compile(r"^#+ (.+) \{ \.site-term \}$", re.MULTILINE)


def prepare_search(glossary: Path, cache: Path) -> None:
    """Make jieba keep each term of the glossary as one word. It caches its dictionary in `cache`."""
    jieba.setLogLevel(logging.ERROR)
    cache.mkdir(parents=True, exist_ok=True)
    jieba.dt.tmp_dir = str(cache)
    headings = _TERM.findall(glossary.read_text(encoding="utf-8")) if glossary.is_file() else []
    for word in re.findall(r"\w+", " ".join(headings)):
        if not word.isascii():  # a heading may give the English term too
            jieba.add_word(word)
