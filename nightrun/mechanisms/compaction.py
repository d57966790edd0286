"""The compaction slot: when to compact, and how small the result must be."""

from ..compaction import compact
from ..core.types import Outcome, Stop
from ..disk.archive import Archive
from ..loop.run import Run
from ..loop.slots import is_full, room


def compact_when_full(run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
    """Compact a full window. Stop the run if the text that must be kept does not fit."""
    if not is_full(run, opening, transcript):
        return opening, transcript
    # Each compaction loses the provider's prompt cache, so make room for several steps if possible.
    try:
        return compact(opening, transcript, room(run) * 3 // 4, Archive(run.home))
    except ValueError:
        pass
    try:
        return compact(opening, transcript, room(run), Archive(run.home))
    except ValueError as error:
        advice = "Shorten the rules, lower the observation limit or raise the context limit."
        raise Stop(Outcome.STALLED, f"{error} {advice}") from error
