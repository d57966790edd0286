from bisect import bisect_left

from harness.core.types import DONE, RULE, SERVICE_UP
from harness.loop.transcript import context_size, join_context


def plan(own, others):
    """The places that must go, and those that may, in the order in which they would."""
    lines = own + others
    must = [i for i in range(len(own), len(lines)) if lines[i].startswith(RULE)]
    up = [i for i, line in enumerate(lines) if SERVICE_UP in line and i not in must][-1:]
    may = [i for i in range(1, len(lines)) if i not in up and not lines[i].startswith(RULE)][::-1]
    marks = [i for i in may if lines[i].endswith(DONE)]
    return must, [i for i in may if not lines[i].endswith(DONE)] + marks


def compact(opening, transcript, budget, archive):
    if not context_size(opening, transcript) > budget:
        return opening, transcript
    own, others = opening.split("\n"), [line for entry in transcript[:-5] for line in entry.split("\n")]
    lines = own + others
    must, may = plan(own, others)

    def after(cuts):
        gone = {*must, *may[:cuts]}
        return "\n".join(line for i, line in enumerate(lines) if i not in gone), transcript[-5:]

    cuts = bisect_left(range(len(may) + 1), True, key=lambda n: context_size(*after(n)) <= budget)
    if cuts > len(may):
        raise ValueError("It cannot be made to fit.")
    archive.save(join_context(opening, transcript), [lines[i] for i in sorted(must + may[:cuts])])
    return after(cuts)
