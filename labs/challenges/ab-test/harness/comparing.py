"""Challenge: spend a fixed number of noisy runs on some changes, and say which of them help."""

from collections import defaultdict
from dataclasses import dataclass
from math import log, sqrt
from statistics import NormalDist

from .study import BASELINE, Run, Study

SMALLEST_GAIN, SMALLEST_SAVING = 0.2, log(1.2)
FALSE_ALARMS = 0.06  # the chance of a false alarm in one study, shared between its changes


def spend_runs(study: Study) -> None:
    """Make the runs of one study. `conclude` is then called with all of them.

        study.changes          the names of the proposed changes. The names are no clue
        study.tasks            the names of the tasks
        study.runs_left        how many runs you may still make. Asking for one more loses the check
        study.run(arm, task)   makes one run and returns it. An arm is "baseline" or one change
        study.runs             the runs so far, oldest first

    A `Run` has `arm`, `task`, `solved` (True or False, found by an auditor) and `tokens`. Runs are
    independent, and you may look at each result before you choose the next run. Studies have nothing in
    common, even if the names repeat. Any of these can hold in a study, and you are not told which do:

      - Tasks differ in how hard they are, and in how many tokens they take.
      - A change helps on some tasks and hurts on others. Similar tasks may stand together in the list.
      - The model slowly gets better or worse during the study, in tasks solved and in tokens. This is
        the same for every arm, and it follows the number of runs made so far.
      - About one run in five, of any arm, uses ten times the usual tokens.
      - Most of the changes, or all of them, do nothing.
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
        undecided.sort(key=lambda change: pairs[change].promise(), reverse=True)
        # Keep only as many as can still get about three rounds each.
        affordable = max(2, study.runs_left // (3 * len(study.tasks)))
        open_changes = (
            undecided[:affordable] if pairs[open_changes[0]].count > len(study.tasks) else undecided
        )


def conclude(runs: list[Run]) -> dict[str, str]:
    """Return "better", "worse" or "cannot tell" for each change. One that you leave out is "cannot tell".

    `runs` is oldest first. In three of the checks somebody else made the runs, and `spend_runs` is not
    called. That person may have
      - made very few runs: as few as one run of each arm in the whole study;
      - run a change more often on some tasks than on others;
      - run one change later than the other arms, while the model drifted. The runs of that change then
        do not overlap in time with the baseline's runs, which come before them or on both sides.
    When somebody else made the runs, a change that helps on one task does not hurt on another.

    THE TRUTH. Imagine endless runs of a change and of the baseline, equally many on every task.
      - If the change solves a larger share, it is better, whatever it costs. If a smaller share, worse.
      - If it solves the same share, it is better with fewer tokens, and worse with more.
      - If both are the same, it is neither, and the only right answer is "cannot tell".
    A real difference is never small. In the share solved it is at least 20 points, as from 50% to 70%.
    In tokens it is at least 20%.

    THE SCORE. A batch has 40 to 120 studies. A claim is a "better" or a "worse", and a real effect is
    a change that truly is one of those. You win a batch if, over all of its studies,
      - your right claims cover at least 60% of the real effects, and
      - at most 10% of your claims are false.
    A check has one batch or two, and gives its points if you win them all. Another seed changes the
    luck, but brings no new kind of study. A check may compute for 3 seconds, so allow about 10 ms for
    a study.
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
    """Runs of one change, each set against the baseline's run of the same task in the same round."""

    count: int = 0
    wins: int = 0
    losses: int = 0
    log_ratios: float = 0.0  # of the tokens, summed
    squares: float = 0.0  # of those, summed

    def add(self, baseline: Run, changed: Run) -> None:
        self.count += 1
        self.wins += changed.solved > baseline.solved
        self.losses += changed.solved < baseline.solved
        log_ratio = log(changed.tokens / baseline.tokens)
        self.log_ratios += log_ratio
        self.squares += log_ratio**2

    def z(self) -> float:
        """Return the lead in wins, in units of the lead that luck alone gives (McNemar's test)."""
        return (self.wins - self.losses) / sqrt(max(1, self.wins + self.losses))

    def z_against(self, gain: float) -> float:
        """Return how many standard errors the measured gain lies above this one."""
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

    def promise(self) -> float:
        return abs(self.z()) + 2 * abs(self.token_direction())

    def conclusion(self, threshold: float) -> str:
        words = {1: "better", -1: "worse"}
        if abs(self.z()) > threshold:
            return words[1 if self.z() > 0 else -1]
        # A change that alters the cost is no longer one idea among many, so less evidence will do.
        direction = self.token_direction()
        if direction * self.z() < -1.7:
            return words[-direction]
        # The tokens decide only once a real difference in the other direction is ruled out.
        if direction and direction * self.z_against(-direction * SMALLEST_GAIN) > 1.8:
            return words[direction]
        return "cannot tell"
