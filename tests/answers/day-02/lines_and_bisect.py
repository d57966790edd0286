from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from harness.core.types import DONE
from harness.disk.notes import AGENTS_FILE, FACTS_FILE, environment_map, read_notes, read_optional
from harness.disk.state import load_state

CUT_NOTICE = "[the rest is on disk]"


def rebuild_context(home: Path, budget: int) -> str:
    state, work = load_state(home), home / "work"
    task = state.task.strip().splitlines()
    lines: list[str] = []
    for section in (
        task,
        read_optional(work / AGENTS_FILE).strip().splitlines(),
        read_optional(work / FACTS_FILE).strip().splitlines(),
        [reasons[-1] for reasons in state.failures.values()],
        [f"{f.id} {DONE}" for f in state.features if f.passes],
        [f"{f.id}: {f.description}" for f in state.features if not f.passes],
        list(reversed(read_notes(work))),
        [environment_map(work)],
    ):
        if section:
            lines += ["", *section] if lines else section
    ends = list(accumulate(len(line) + 1 for line in lines))
    if ends[-1] - 1 > budget:
        count = bisect_right(ends, budget - len(CUT_NOTICE))
        if count < len(task):
            raise ValueError("The task does not fit.")
        lines[count:] = [CUT_NOTICE]
    return "\n".join(lines)
