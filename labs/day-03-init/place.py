"""A stand-in for `Workplace` that returns random values and records every call."""

from random import Random

from harness.core.types import Feature, Verdict, VerifyResult
from harness.tools.runner import CommandResult

WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "juniper", "kelp")


def phrase(rng: Random) -> str:
    return f"{' '.join(rng.sample(WORDS, 2))} {rng.randint(100, 999)}"


class Place:
    """Stands in for `Workplace`. Each method returns a made-up value, and `calls` lists what was called."""

    def __init__(
        self,
        rng: Random,
        *,
        exit_code: int | None = 0,
        output: str | None = None,
        verdict: Verdict = Verdict.PASSED,
        history: int = 3,  # a report shows three, so only two checks depend on which are chosen
        passing: int = 4,
        failing: int = 9,
    ) -> None:
        self.calls: list[str] = []
        self.location = f"You are in {rng.choice(WORDS)}/, on the branch {rng.choice(WORDS)}."
        self.all_notes = [f"- {phrase(rng)}" for _ in range(history)]
        self.commits = [f"commit: {phrase(rng)}" for _ in range(history)]
        flags = [True] * passing + [False] * failing
        rng.shuffle(flags)
        self.features = tuple(Feature(f"F{n:02}", phrase(rng), flag) for n, flag in enumerate(flags, 1))
        self.count = f"{sum(flags)} of {len(flags)} features pass."
        self.started = CommandResult(exit_code, phrase(rng) if output is None else output)
        self.smoke = VerifyResult(verdict, f"the answer was {phrase(rng)}", phrase(rng))

    def __repr__(self) -> str:
        return (
            f"<stand-in workplace: {len(self.all_notes)} notes, {len(self.commits)} commits, "
            f"{len(self.features)} features; run_init has exit code {self.started.exit_code} and output "
            f"{self.started.output[-80:]!r}; smoke_test is {self.smoke.verdict.name}; calls: {self.calls}>"
        )

    @property
    def bearings(self) -> list[str]:
        """The lines that every report contains, whether the service works or not."""
        return [self.location, *self.all_notes[-3:], *self.commits[:3], self.count]

    def where(self) -> str:
        self.calls.append("where")
        return self.location

    def notes(self) -> list[str]:
        self.calls.append("notes")
        return list(self.all_notes)

    def git_log(self) -> list[str]:
        self.calls.append("git_log")
        return list(self.commits)

    def checklist(self) -> tuple[Feature, ...]:
        self.calls.append("checklist")
        return self.features

    def run_init(self) -> CommandResult:
        self.calls.append("run_init")
        return self.started

    def smoke_test(self) -> VerifyResult:
        self.calls.append("smoke_test")
        return self.smoke
