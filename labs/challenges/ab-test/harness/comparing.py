"""Challenge: use a fixed number of noisy runs to test some changes, and say which changes help."""

from collections import defaultdict
from dataclasses import dataclass
from math import log, sqrt
from statistics import NormalDist

from .study import BASELINE, Run, Study

SMALLEST_GAIN, SMALLEST_SAVING = 0.2, log(1.2)
FALSE_ALARMS = 0.06  # the chance of a false alarm in one study, shared between its changes


def spend_runs(study: Study) -> None:
    """Make the runs of one study. Afterwards, `conclude` is called with all of those runs.

        study.changes          the names of the proposed changes. A name says nothing about the effect
        study.tasks            the names of the tasks
        study.runs_left        how many runs you may still make. If you try to make more, the check fails
        study.run(arm, task)   makes one run and returns it. An arm is "baseline" or the name of a change
        study.runs             the runs so far, oldest first

    A `Run` has `arm`, `task`, `solved` (True or False, decided by an auditor) and `tokens`. Runs are
    independent, and you may look at each result before you choose the next run. Different studies are
    unrelated, even if they use the same names.

    Any of the following can be true in a study, and you are not told which are true:
      - Some tasks are harder than others, and some take more tokens than others.
      - A change helps on some tasks and does harm on others. Similar tasks may be next to each other in
        the list.
      - The model drifts: it slowly gets better or worse during the study. Both its success rate and the
        number of tokens that it uses change. The drift is the same for every arm, and depends on the
        number of runs made so far.
      - About one run in five, in any arm, uses ten times the usual number of tokens.
      - Most of the changes, or all of them, have no effect.
    """
    pairs = {change: Pairs() for change in study.changes}
    open_changes = list(study.changes)
    while open_changes and study.runs_left > len(open_changes):
        for task in study.tasks:
            if study.runs_left <= len(open_changes):
                return
            baseline = study.run(BASELINE, task)
            for change in open_changes:
                pairs[change].add(baseline, study.run(change, task))
        undecided = [change for change in open_changes if not pairs[change].is_settled()]
        undecided.sort(key=lambda change: pairs[change].priority(), reverse=True)
        # Keep only as many changes as can still get about three rounds each.
        affordable = max(2, study.runs_left // (3 * len(study.tasks)))
        open_changes = (
            undecided[:affordable] if pairs[open_changes[0]].count > len(study.tasks) else undecided
        )


def conclude(runs: list[Run]) -> dict[str, str]:
    """Return a dict that maps each change to "better", "worse" or "cannot tell".

    A change that is missing from the dict counts as "cannot tell". `runs` is in order, oldest first.

    RUNS THAT SOMEBODY ELSE MADE. In three of the checks, somebody else made the runs, and `spend_runs` is
    not called. That person may have done any of these:
      - They made very few runs, perhaps only one run of each arm in the entire study.
      - They ran a change more often on some tasks than on others.
      - They ran one change later than the other arms, while the model drifted. In this case, they first
        ran the baseline and the other changes. Then they ran only the late change. After that, they may
        have run the baseline again.
    In these three checks, a change that helps on one task never does harm on another task.

    THE RIGHT CONCLUSION. The right conclusion depends on the true results. Imagine that
    you run each arm equally often on every task, and so often that luck has no effect. An arm's success
    rate is the share of those runs that succeed. Now compare a change with the baseline:
      - If the change has a higher success rate, it is better. If it has a lower rate, it is worse.
        In both cases, the tokens do not matter.
      - If the success rates are equal, the change is better if it uses fewer tokens, and worse if it
        uses more.
      - If the tokens are equal too, the only right answer is "cannot tell".
    A real difference is never small. In the success rate it is at least 20 percentage points, such as from
    50% to 70%. In tokens it is at least 20%.

    THE SCORE. A batch has 40 to 120 studies. A claim is an answer of "better" or "worse". A real effect is
    a change that truly is better or worse. The results of all the studies in a batch are added together.
    You win the batch if both of these are true:
      - you make the right claim for at least 60% of the real effects;
      - at most 10% of your claims are false.
    A check has one or two batches, and you earn its points if you win all of them. Another seed changes
    the random results, but it adds no new kind of study. Each check has 3 seconds of computing time, so
    use at most about 10 ms for each study.
    """
    times: dict[str, list[int]] = defaultdict(list)
    for time, run in enumerate(runs):
        times[run.arm].append(time)
    baseline_times = times.pop(BASELINE, [])
    if not baseline_times:
        return {}
    conclusions = {}
    for change, own_times in times.items():
        # Because of drift, use only the period in which both arms were being run.
        start = max(baseline_times[0], own_times[0]) - len(times)
        end = min(baseline_times[-1], own_times[-1]) + len(times)
        partners: dict[str, list[Run]] = defaultdict(list)
        for time in reversed(baseline_times):
            if start <= time <= end:
                partners[runs[time].task].append(runs[time])
        pairs = Pairs()
        for time in own_times:
            if start <= time <= end and (waiting := partners[runs[time].task]):
                pairs.add(waiting.pop(), runs[time])
        conclusions[change] = pairs.conclusion(NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / len(times)))
    return conclusions


@dataclass
class Pairs:
    """Totals for one change. Each of its runs is paired with a baseline run of the same task and round."""

    count: int = 0
    wins: int = 0
    losses: int = 0
    log_ratios: float = 0.0  # the sum of log(change's tokens / baseline's tokens)
    squares: float = 0.0  # the sum of the squares of those logarithms

    def add(self, baseline: Run, changed: Run) -> None:
        self.count += 1
        self.wins += changed.solved > baseline.solved
        self.losses += changed.solved < baseline.solved
        log_ratio = log(changed.tokens / baseline.tokens)
        self.log_ratios += log_ratio
        self.squares += log_ratio**2

    def z(self) -> float:
        """Return wins minus losses, divided by the typical difference from luck alone (McNemar's test)."""
        return (self.wins - self.losses) / sqrt(max(1, self.wins + self.losses))

    def z_against(self, gain: float) -> float:
        """Return how many standard errors the measured gain is above `gain`."""
        return (self.wins - self.losses - gain * self.count) / sqrt(self.wins + self.losses + 1)

    def token_direction(self) -> int:
        """Return 1 if the change clearly saves tokens, -1 if it clearly costs more, and otherwise 0."""
        beyond_luck = abs(self.log_ratios) > 3 * sqrt(self.squares)
        if not beyond_luck or abs(self.log_ratios) < self.count * SMALLEST_SAVING * 0.8:
            return 0
        return 1 if self.log_ratios < 0 else -1

    def is_settled(self) -> bool:
        if direction := self.token_direction():
            return direction * self.z() < -3 or direction * self.z_against(-direction * SMALLEST_GAIN) > 2.5
        no_effect = self.z_against(SMALLEST_GAIN) < -2 and self.z_against(-SMALLEST_GAIN) > 2
        return no_effect or abs(self.z()) > 3.3

    def priority(self) -> float:
        return abs(self.z()) + 2 * abs(self.token_direction())

    def conclusion(self, threshold: float) -> str:
        words = {1: "better", -1: "worse"}
        if abs(self.z()) > threshold:
            return words[1 if self.z() > 0 else -1]
        # Few changes clearly affect the tokens, so less evidence is needed for one that does.
        direction = self.token_direction()
        if direction * self.z() < -1.7:
            return words[-direction]
        # The tokens decide only if the runs exclude an opposite effect on the success rate.
        if direction and direction * self.z_against(-direction * SMALLEST_GAIN) > 1.8:
            return words[direction]
        return "cannot tell"
