"""Computes the counts and confidence intervals of a run's trials, and loads the recorded run."""

import math
import statistics
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .experiments import EXPERIMENTS
from .trials import Trial, read_trials

RECORDING = Path(__file__).parent / "recorded" / "trials.jsonl"
_Z = statistics.NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Result:
    """The trials of one arm, in the order of their seeds."""

    records: Sequence[Trial]

    @property
    def outcomes(self) -> tuple[bool, ...]:
        return tuple(trial.counted for trial in self.records)

    @property
    def successes(self) -> int:
        return sum(self.outcomes)

    @property
    def trials(self) -> int:
        return len(self.records)

    @property
    def low(self) -> float:
        return wilson_interval(self.successes, self.trials)[0]

    @property
    def high(self) -> float:
        return wilson_interval(self.successes, self.trials)[1]

    @property
    def mean_tokens(self) -> tuple[int, int] | None:
        """Return the mean tokens in a request and in a reply, or None if any count is missing."""
        sent = [trial.reply.input_tokens for trial in self.records if trial.reply.input_tokens is not None]
        got = [trial.reply.output_tokens for trial in self.records if trial.reply.output_tokens is not None]
        if len(sent) < self.trials or len(got) < self.trials:
            return None
        return round(statistics.mean(sent)), round(statistics.mean(got))

    def __str__(self) -> str:
        return f"{self.successes} of {self.trials} ({self.low:.0%} to {self.high:.0%})"


Results = dict[str, dict[str, Result]]  # by experiment, and then by arm


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the 95% Wilson interval for a rate. It stays sensible for few trials, and at 0% and 100%."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    margin = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    low = 0.0 if successes == 0 else centre - margin
    high = 1.0 if successes == trials else centre + margin
    return low, high


def tally(trials: Sequence[Trial]) -> Results:
    """Group trials by experiment and arm, in the order of `EXPERIMENTS`. Empty arms are left out."""
    results: Results = {}
    for name, experiment in EXPERIMENTS.items():
        for arm in experiment.arms:
            if records := [trial for trial in trials if (trial.experiment, trial.arm) == (name, arm)]:
                results.setdefault(name, {})[arm] = Result(sorted(records, key=lambda trial: trial.seed))
    return results


def recorded() -> Results:
    """Return the results of the recorded run."""
    return tally(read_trials(RECORDING))


def recorded_setup() -> dict[str, str]:
    """Return the model, the server and the settings of the recorded run."""
    return tomllib.loads(RECORDING.with_name("setup.toml").read_text(encoding="utf-8"))
