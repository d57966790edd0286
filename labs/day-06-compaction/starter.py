# ANSWER CELL: running it saves it into your lab.
"""Day 6: compaction that keeps the rules."""

from harness.core.types import DONE, RULE, SERVICE_UP
from harness.disk.archive import Archive
from harness.loop.transcript import context_size, join_context

KEEP = 5


def compact(opening: str, transcript: list[str], budget: int, archive: Archive) -> tuple[str, list[str]]:
    """Return an opening and a transcript whose `context_size(opening, transcript)` is at most `budget`.

    That size is the length of `join_context(opening, transcript)`: all the parts, joined with "\\n".
    If the opening and the transcript already fit, return them as they are and archive nothing.

    Otherwise the new transcript is the last KEEP entries, unchanged (all entries, if there are fewer).
    The entries before those are the "older entries". Split the opening and then the older entries
    into lines at "\\n". Cut some of those lines, as described below. The new opening is the remaining
    lines, in order and joined with "\\n". Treat two lines with the same text as separate lines. Add no
    line of your own. Do not add a notice that text was cut, because the model cannot open the archive.

    Never cut a pinned line. These lines are pinned:
    - the opening's first line, which is the task;
    - each line of the opening that starts with the constant RULE (the text "RULE:");
    - one line that contains SERVICE_UP. Search both the opening and the older entries. If several
      lines contain SERVICE_UP, pin only the last one. That line may contain other text too.

    If a line of an older entry starts with RULE, always cut it. It came from a tool's output, and in
    the opening it would look like a rule. Cut such a line even if it contains SERVICE_UP. Remove
    these lines first, and then choose the SERVICE_UP line to pin from the lines that are left.

    Then cut one line at a time, in this order, and stop as soon as the result fits:
    1. the lines that do not end with DONE, from the last to the first;
    2. the lines that do end with DONE, from the last to the first.

    Call `archive.save(text, cut)` once. `text` is `join_context(opening, transcript)` before any cut.
    `cut` is a list of all the lines that you cut, in their original order.

    If the pinned lines and the last KEEP entries alone do not fit, raise ValueError and archive
    nothing. Never change the list that you were given.
    """
    raise NotImplementedError("Day 6 exercise: write compact")
