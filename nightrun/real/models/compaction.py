"""The compaction slot of a real night."""

from ...loop.run import Run
from ...loop.transcript import clip
from ...mechanisms import compaction


def fit(run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
    """The compaction slot.

    Entries that were made before the limit was lowered are cut to the new size first.
    """
    longest = run.settings.observation_limit + 40  # for the entry's first line
    return compaction.compact_when_full(run, opening, [clip(entry, longest) for entry in transcript])
