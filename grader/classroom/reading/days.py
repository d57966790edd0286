"""Recognises a day in a file name or in a column's heading, in any of the course's languages."""

import re
from functools import cache

from ...translation import Translation, languages, load_translation


def day_label(translation: Translation) -> str:
    """Return the language's form of "Day 3", with `{day}` in place of the number."""
    return translation.translate("Day {day}")


@cache
def day_patterns() -> tuple[re.Pattern[str], ...]:
    """Return a pattern for each language. The English one finds the 3 in "Day 3", "day3" and "day-03"."""
    patterns = []
    for language in languages():
        label = day_label(load_translation(language)).replace("{day}", " {day} ")
        parts = (r"(\d{1,3})(?!\d)" if word == "{day}" else re.escape(word) for word in label.split())
        patterns.append(re.compile(r"(?<![a-z])" + "[-_ ]?".join(parts), re.IGNORECASE))
    return tuple(patterns)
