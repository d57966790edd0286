"""A naive summary of a full window. It keeps the lines about features, and only part of the other text."""

import re

from ..core.types import DONE, SERVICE_UP

_FACT = re.compile(rf"^\S+\d: |\d {DONE}\b|{SERVICE_UP}")


def summarise(opening: str, transcript: list[str]) -> tuple[str, list[str]]:
    """Keep the task, the newest entry, the open and finished features, and half of each other paragraph."""
    task, *paragraphs = opening.split("\n\n")
    kept = [task]
    for paragraph in paragraphs:
        lines = paragraph.split("\n")
        kept.append("\n".join(x for i, x in enumerate(lines) if i < len(lines) // 2 or _FACT.search(x)))
    kept.append("\n".join(x for entry in transcript[:-1] for x in entry.split("\n") if _FACT.search(x)))
    return "\n\n".join(filter(None, kept)), transcript[-1:]
