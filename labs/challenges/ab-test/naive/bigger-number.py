from harness.study import BASELINE, Run, Study


def spend_runs(study: Study) -> None:
    """Give every arm the same tasks, and alternate between the arms."""
    arms = [BASELINE, *study.changes]
    for number in range(study.runs_left // len(arms)):
        for arm in arms:
            study.run(arm, study.tasks[number % len(study.tasks)])


def conclude(runs: list[Run]) -> dict[str, str]:
    """Make a claim when the success rates differ by at least 15 percentage points."""
    results: dict[str, list[bool]] = {}
    for run in runs:
        results.setdefault(run.arm, []).append(run.solved)
    shares = {arm: sum(solved) / len(solved) for arm, solved in results.items()}
    gains = {arm: share - shares[BASELINE] for arm, share in shares.items()}
    return {arm: "better" if gain > 0 else "worse" for arm, gain in gains.items() if abs(gain) >= 0.15}
