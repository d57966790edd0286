from math import sqrt

from harness.study import BASELINE, Run, Study


def spend_runs(study: Study) -> None:
    """Measure the baseline, and then each change, with equally many runs."""
    arms = [BASELINE, *study.changes]
    each = study.runs_left // len(arms)
    for arm in arms:
        for number in range(each):
            study.run(arm, study.tasks[number % len(study.tasks)])


def conclude(runs: list[Run]) -> dict[str, str]:
    """Compare each change's success rate with the baseline's, by the usual test at the 5% level."""
    results: dict[str, list[bool]] = {}
    for run in runs:
        results.setdefault(run.arm, []).append(run.solved)
    baseline = results.pop(BASELINE)
    conclusions = {}
    for change, solved in results.items():
        gain = sum(solved) / len(solved) - sum(baseline) / len(baseline)
        share = sum(solved + baseline) / len(solved + baseline)
        error = sqrt(share * (1 - share) * (1 / len(solved) + 1 / len(baseline)))
        if abs(gain) > 1.96 * error:
            conclusions[change] = "better" if gain > 0 else "worse"
    return conclusions
