"""Bayesian: keep odds on "more", "the same" and "fewer", and run the changes that are still in doubt."""

from collections import defaultdict
from math import exp, log

GAIN = 0.22


def totals(runs):
    """By arm and task: running sums of the solved runs, of the log of the tokens, and of its square."""
    table = {}
    for arm, task, solved, tokens in runs:
        extend(table, arm, task, solved, tokens)
    return table


def extend(table, arm, task, solved, tokens):
    cell = table.setdefault(arm, {}).setdefault(task, [(0, 0.0, 0.0)])
    cell.append((cell[-1][0] + solved, cell[-1][1] + log(tokens), cell[-1][2] + log(tokens) ** 2))


def beliefs(table, change):
    """The chances that the change is better and that it is worse, from one two-by-two table for each task."""
    lead = variance = cost = spread = size = 0
    for task, own in table[change].items():
        other = table["baseline"].get(task, [(0, 0.0, 0.0)])
        n = min(len(own), len(other)) - 1  # the same early runs of both, in case of drift
        if n:
            both = own[n][0] + other[n][0]
            lead += own[n][0] - other[n][0]
            variance += both * (2 * n - both) / (2 * n - 1)
            cost += own[n][1] - other[n][1]
            squares = own[n][2] + other[n][2] - (own[n][1] + other[n][1]) ** 2 / (2 * n)
            spread += squares * 2 * n / (2 * n - 1)
            size += n
    if size < 10:
        return 0.3, 0.3
    variance += 0.5
    if abs(cost) < 0.15 * size or cost**2 < 9 * spread:
        cost = 0
    prior = 0.7 if cost else 1 / len(table)
    more, fewer = (
        prior * exp(min(50, (2 * sign * lead - GAIN * size) * GAIN * size / (2 * variance)))
        for sign in (1, -1)
    )
    total = more + 1 + fewer
    return (more + (cost < 0)) / total, (fewer + (cost > 0)) / total


def spend_runs(study):
    table, chosen = {}, list(study.changes)
    while chosen and study.runs_left >= 2 * len(study.tasks):
        chosen = chosen[: study.runs_left // len(study.tasks) - 1]
        for task in study.tasks:
            for arm in ["baseline", *chosen]:
                extend(table, *study.run(arm, task))
        sure = {change: max(beliefs(table, change)) for change in chosen}
        rounds = len(table["baseline"][study.tasks[0]]) - 1
        floor = 0 if rounds < 2 else 0.04
        chosen = sorted((c for c in chosen if floor < sure[c] < 0.98), key=sure.get, reverse=True)


def conclude(runs):
    table, said, times = totals(runs), {}, defaultdict(list)
    for time, run in enumerate(runs):
        times[run.arm, run.task].append(time)
    for change in table.keys() - {"baseline"}:
        # The runs that are compared must lie equally late on average, or drift could explain the result.
        gaps = [
            own - other
            for task in table[change]
            for own, other in zip(times[change, task], times["baseline", task], strict=False)
        ]
        if abs(sum(gaps)) > 0.2 * len(runs) * len(gaps):
            continue
        better, worse = beliefs(table, change)
        said[change] = "better" if better > 0.84 else "worse" if worse > 0.84 else "cannot tell"
    return said
