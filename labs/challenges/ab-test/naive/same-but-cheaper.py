from collections import Counter
from math import sqrt

from harness.study import BASELINE, Run, Study


def spend_runs(study: Study) -> None:
    """Give every arm the same tasks, and alternate between the arms."""
    arms = [BASELINE, *study.changes]
    for number in range(study.runs_left // len(arms)):
        for arm in arms:
            study.run(arm, study.tasks[number % len(study.tasks)])


def conclude(runs: list[Run]) -> dict[str, str]:
    """Use a strict test on the success rate. If that finds no difference, prefer the cheaper arm."""
    count, solved, tokens = Counter[str](), Counter[str](), Counter[str]()
    for run in runs:
        count[run.arm] += 1
        solved[run.arm] += run.solved
        tokens[run.arm] += run.tokens
    conclusions = {}
    for change in count.keys() - {BASELINE}:
        gain = solved[change] / count[change] - solved[BASELINE] / count[BASELINE]
        cost = (tokens[change] / count[change]) / (tokens[BASELINE] / count[BASELINE])
        if abs(gain) > 2.5 * sqrt(0.25 / count[change] + 0.25 / count[BASELINE]):
            conclusions[change] = "better" if gain > 0 else "worse"
        elif abs(cost - 1) > 0.15:
            conclusions[change] = "better" if cost < 1 else "worse"
    return conclusions
