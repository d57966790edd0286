"""The hidden true effects in a study, and the random runs that they produce. All the numbers are invented."""

from dataclasses import dataclass
from random import Random

from .study import BASELINE, Run, Study, StudyError

# A name says nothing about what a change does: the names are assigned at random.
NAMES = [
    "add-examples", "bigger-window", "fewer-tools", "file-map", "lint-on-edit", "longer-notes",
    "new-prompt", "pin-rules", "plan-first", "retry-once", "shorter-logs", "shorter-prompt",
    "small-steps", "think-longer",
]  # fmt: skip


@dataclass(frozen=True)
class Effect:
    """What a change really does."""

    story: str
    solved: float = 0.0  # added to the share of tasks solved
    tokens: float = 1.0  # multiplies the tokens

    @property
    def truth(self) -> str:
        """Return "better", "worse", or "" for a change that is neither."""
        if self.solved:
            return "better" if self.solved > 0 else "worse"
        if self.tokens != 1:
            return "better" if self.tokens < 1 else "worse"
        return ""


@dataclass(frozen=True)
class World:
    effects: dict[str, Effect]  # by change
    chances: dict[str, dict[str, float]]  # by arm and task, the chance that a run solves it
    sizes: dict[str, int]  # by task, the baseline's usual tokens
    budget: int
    drift: float = 0.0  # from the first run to the last, every chance moves by this much
    token_noise: float = 0.3  # a run's tokens are up to this share above or below the usual
    wandering: float = 0.0  # the chance that a run uses ten times the tokens

    def study(self, rng: Random) -> Study:
        """Return a new study of this world, whose luck comes from `rng`."""
        factors = {BASELINE: 1.0} | {name: effect.tokens for name, effect in self.effects.items()}
        cells = {
            (arm, task): (chance, self.sizes[task] * factors[arm])
            for arm, chances in self.chances.items()
            for task, chance in chances.items()
        }
        random, noise, wandering = rng.random, self.token_noise, self.wandering
        shift, step = -self.drift / 2, self.drift / self.budget

        def attempt(arm: str, task: str) -> Run:
            nonlocal shift
            try:
                chance, tokens = cells[arm, task]
            except KeyError:
                raise StudyError(f"the study has no arm {arm!r} with a task {task!r}") from None
            shift += step
            tokens *= (1 - shift) * (1 + noise * (2 * random() - 1))
            if wandering and random() < wandering:
                tokens *= 10
            return Run(arm, task, random() < chance + shift, round(tokens))

        return Study(tuple(self.effects), tuple(self.sizes), self.budget, attempt)


def changed_chances(chances: list[float], gain: float) -> list[float]:
    """Move the mean chance by `gain`. A gain helps the hard tasks most, and a loss hurts the easy ones."""
    mean = sum(chances) / len(chances)
    if gain > 0:
        return [chance + gain * (1 - chance) / (1 - mean) for chance in chances]
    if gain < 0:
        return [chance + gain * chance / mean for chance in chances]
    return list(chances)
