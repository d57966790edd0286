"""The compaction slot of a real night.

Each compaction invalidates the provider's cache. So it happens only when the window is full, and it keeps
little: a new opening, one line for each recent step, and the complete text of the newest steps.
"""

from ...core.types import RULE, Outcome, Stop
from ...disk.archive import Archive
from ...loop.run import Run
from ...loop.slots import room
from ...loop.transcript import clip, context_size, join_context
from ..config import CONFIG_FILE
from .turns import NO_CLAIM, Chat

EARLIER = "Your last steps before those below. Their results are no longer shown:"


def fit(run: Run, opening: str, transcript: list[str], chat: Chat | None = None) -> tuple[str, list[str]]:
    """Compact the window if it is full. `chat` holds a model's long calls and reasoning, which count too."""
    chat, limit = chat or Chat(), run.settings.context_limit
    if context_size(opening, transcript) + chat.extra_size <= room(run) and chat.reasoning_size <= limit:
        return opening, transcript
    fresh = _fresh_opening(run, opening)
    kept = _newest(transcript, chat, limit // 8)
    dropped = transcript[: len(transcript) - len(kept)]
    fresh += _summary(dropped, limit // 20)
    space = room(run) - len(fresh) - 1
    kept = [clip(entry, space) for entry in kept]  # it may be from before the limit was lowered
    too_long = sum(_size(entry, chat) for entry in kept) > min(space, limit // 2)
    chat.restart(keep=() if too_long else {_step_of(entry) for entry in kept})

    before, remaining = join_context(opening, transcript), set(join_context(fresh, kept).split("\n"))
    Archive(run.home).save(before, [line for line in before.split("\n") if line not in remaining])
    return fresh, kept


def _fresh_opening(run: Run, old: str) -> str:
    """Return a new opening that keeps every rule of the old one, even if its size limit is now smaller."""
    advice = f"Shorten the rules or `task` in {CONFIG_FILE}, or use a model with a larger window."
    try:
        lines = run.slots.state(run).split("\n")
    except ValueError as error:
        raise Stop(Outcome.STALLED, f"{error} {advice}") from error
    lines += [line for line in old.split("\n") if line.startswith(RULE) and line not in lines]
    if len(fresh := "\n".join(lines)) > room(run) * 3 // 4:
        limit = run.settings.context_limit
        raise Stop(Outcome.STALLED, f"The rules leave no room in a context of {limit:,} characters. {advice}")
    return fresh


def _newest(transcript: list[str], chat: Chat, size: int) -> list[str]:
    """Return the newest entries that fit in `size`. The last always stays, as the model has not seen it."""
    kept: list[str] = []
    for entry in reversed(transcript):
        exchange = chat.exchanges.get(_step_of(entry))
        size -= _size(entry, chat) + (exchange.reasoning_size if exchange else 0)
        if kept and size < 0:
            break
        kept.insert(0, entry)
    return kept


def _summary(entries: list[str], size: int) -> str:
    """Return a line for each of the last entries, with its heading and its calls."""
    lines: list[str] = []
    size -= len(EARLIER)
    for entry in reversed(entries):
        heading, *rest = entry.split("\n")
        calls = [line.removeprefix("> @") for line in rest if line.startswith("> @")]
        line = clip(f"- {heading.removesuffix(NO_CLAIM)}: {'; '.join(calls)}".removesuffix(": "), 200)
        size -= len(line) + 1
        if size < 0:
            break
        lines.insert(0, line)
    return "\n".join(["", "", EARLIER, *lines]) if lines else ""


def _size(entry: str, chat: Chat) -> int:
    exchange = chat.exchanges.get(_step_of(entry))
    return len(entry) + (exchange.extra_size if exchange else 0)


def _step_of(entry: str) -> int:
    return int(entry.removeprefix("[step ").partition("]")[0])
