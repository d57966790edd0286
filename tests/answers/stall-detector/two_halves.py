"""Keeps no clock: it asks whether the last nine steps beat all that came before."""

import re

RECENT = 9


def report(step):
    """The failing tests, each with the word that its message is about, and how many tests ran."""
    failed = {}
    for name, message in re.findall(r"FAILED (\w+): (.*)", step.output):
        subject = re.search(r".*'(\w+)'|/(\w+) was", message)
        failed[name] = re.sub(r"0x\w+", "", subject[0]) if subject else ""
    return failed, len(failed) + int(re.search(r"(\d+) passed", step.output)[1])


def distance(steps, tool):
    pairs = (re.search(r"(\d+)(?: of | \w+, got )(\d+)", step.output) for step in steps if step.tool == tool)
    return min((abs(int(pair[1]) - int(pair[2])) for pair in pairs if pair), default=float("inf"))


def why_stop(history):
    old, new = history[:-RECENT], history[-RECENT:]
    if not old or {step.argument for step in new if step.tool == "read"} - {step.argument for step in old}:
        return ""
    if any(distance(new, tool) < distance(old, tool) for tool in ("test", "wait")):
        return ""
    runs = [(n, *report(s)) for n, s in enumerate(history) if s.tool == "test" and "Syntax" not in s.output]
    unreliable = set()
    for failure in {failure for _, failed, _ in runs for failure in failed.items()}:
        if re.search("xo+x", "".join("x" if failure in failed.items() else "o" for _, failed, _ in runs)):
            unreliable.add(failure)
    states = [sorted(about for _, about in failed.items() - unreliable) for _, failed, _ in runs]
    for index, (number, _, ran) in enumerate(runs):
        if number >= len(old) and states[index] not in states[:index]:
            no_worse = index == 0 or len(states[index]) <= len(states[index - 1])
            if no_worse and ran == runs[max(index - 1, 0)][2]:
                return ""
    return f"The last {RECENT} steps were no better than those before."
