"""Day 6: compaction that keeps the rules."""

from .archive import Archive
from .core.types import DONE, RULE, SERVICE_UP
from .summary import context_size, join_context

KEEP = 5


def compact(opening: str, transcript: list[str], budget: int, archive: Archive) -> tuple[str, list[str]]:
    """Return an opening and a transcript whose `context_size(opening, transcript)` is within `budget`.

    If they already fit, return them as they are and archive nothing.

    Otherwise the new transcript is the last KEEP entries, whole. The new opening is made from the
    lines (split at "\\n") of the opening and then of the older entries, in order, less those you cut:

    - A line is pinned if it starts with RULE or holds SERVICE_UP. Never cut a pinned line.
    - Cut the lines that do not hold DONE first, one at a time, from the last to the first.
    - Then cut those that do hold DONE, in the same way.
    - Stop as soon as the result fits.

    Call `archive.save(text, cut)` once: `text` is `join_context(opening, transcript)` as it came in,
    and `cut` lists the lines that you cut, in their original order.

    If the pinned lines and the last KEEP entries alone do not fit, raise ValueError and archive
    nothing. Never change the list that you were given.
    """
    if context_size(opening, transcript) <= budget:
        return opening, transcript
    recent = transcript[-KEEP:]
    lines = join_context(opening, transcript[:-KEEP]).split("\n")
    loose = [i for i, line in enumerate(lines) if not (line.startswith(RULE) or SERVICE_UP in line)]
    loose.sort(key=lambda i: (DONE not in lines[i], i))  # the last of these is the first to go

    kept = dict(enumerate(lines))
    while context_size("\n".join(kept.values()), recent) > budget:
        if not loose:
            raise ValueError(f"The pinned lines and the last {KEEP} entries exceed {budget} characters.")
        del kept[loose.pop()]

    archive.save(join_context(opening, transcript), [line for i, line in enumerate(lines) if i not in kept])
    return "\n".join(kept.values()), recent
