from harness.core.types import DONE, RULE, SERVICE_UP
from harness.loop.transcript import context_size, join_context

KEEP = 5


def compact(opening, transcript, budget, archive):
    if context_size(opening, transcript) <= budget:
        return opening, transcript
    older, recent = transcript[:-KEEP], transcript[-KEEP:]
    lines = join_context(opening, older).split("\n")
    top = len(opening.split("\n"))
    keep = [i < top or not line.startswith(RULE) for i, line in enumerate(lines)]
    service = max((i for i, line in enumerate(lines) if keep[i] and SERVICE_UP in line), default=0)

    def text():
        return "\n".join(line for line, kept in zip(lines, keep, strict=True) if kept)

    for marked in (False, True):
        for i in range(len(lines) - 1, 0, -1):
            if i == service or lines[i].startswith(RULE) or lines[i].endswith(DONE) != marked:
                continue
            if context_size(text(), recent) > budget:
                keep[i] = False
    if context_size(text(), recent) > budget:
        raise ValueError("too small")
    archive.save(join_context(opening, transcript), [line for i, line in enumerate(lines) if not keep[i]])
    return text(), recent
