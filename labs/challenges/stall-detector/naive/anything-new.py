import re

from harness.steps import Step


def why_stop(history: list[Step]) -> str:
    """Count any new output as progress, but ignore numbers, ids and the order of the lines."""
    seen, last = set(), 0
    for number, step in enumerate(history, 1):
        lines = frozenset(re.sub(r"request \w+|run-\w+|0x\w+|\d+", "", step.output).splitlines())
        if step.tool != "edit" and lines not in seen:
            seen.add(lines)
            last = number
    return "Nothing new in ten steps." if len(history) - last >= 10 else ""
