"""Whole nights on a real repository whose checks are flaky, slow, or broken by later work.

    python benchmarks/many_checks.py flaky [--seeds 10]
    python benchmarks/many_checks.py slow [--features 200 600 2000]
    python benchmarks/many_checks.py planted [--features 16]

Each feature has a check of its own, which is really run. Two things are injected: a seeded draw makes a
check fail, and each check moves the run's clock on. Exits 1 if a figure misses its target.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

from nightrun.core import git
from nightrun.disk.events import ConfirmationEvent, FlakyEvent, GreenEvent, select
from nightrun.launch import launch
from nightrun.morning.standings import Morning, Status, read_morning
from nightrun.real.config import Config
from nightrun.real.harness import repository_run
from nightrun.tools.runner import CommandResult, Job

CHECK = "grep -q ok "
RIGHT, WRONG = "echo ok > $NIGHTRUN_FEATURE", "echo no > $NIGHTRUN_FEATURE"
FLAKINESS, SPARE_CALLS = 0.05, 4
SECONDS, TARGET_HOURS = 5, 2.5  # for one check, and for those of 200 features
LINEAR = 1.05  # how much more a feature may cost in the longest list than in the shortest

Row = tuple[str, bool]  # what was found, and whether that meets the target


@dataclass
class Night:
    features: int
    agent: str = RIGHT
    settings: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0
    flakiness: float = 0
    seed: int = 0
    watched: bool = False  # compare what is shown with the branch at every call, and not only at the end
    check_runs: int = 0
    false_passes: set[str] = field(default_factory=set)

    def run(self) -> Morning:
        with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, XDG_STATE_HOME=scratch):
            git.init(repo := Path(scratch, "repo"))
            names = [f"F{number}" for number in range(1, self.features + 1)]
            entries = [{"id": name, "description": name, "check": CHECK + name} for name in names]
            (repo / "feature_list.json").write_text(json.dumps(entries))
            git.commit_all(repo, "Add the features")
            return self._on(repo)

    def _on(self, repo: Path) -> Morning:
        # The sandbox makes no difference to which checks run, and thousands of them start faster without it.
        config = Config(agent_cmd=self.agent, confine=False, max_steps=10_000, max_hours=100, **self.settings)
        run, rng, really_run = repository_run(repo, config, print), Random(self.seed), Job.run
        evening = math.ceil(run.now())
        run.now = lambda: evening + self.check_runs * self.seconds

        def look() -> Morning:
            morning = read_morning(run.home)
            listed = git.command(repo, "ls-tree", "nightrun").split()
            blobs = dict(zip(listed[3::4], listed[2::4], strict=True))
            good = git.feed(repo, "ok\n", "hash-object", "--stdin").strip()
            self.false_passes |= {name for name in passed(morning) if blobs.get(name) != good}
            return morning

        def injected(job: Job, command: str, *more: Any, **named: Any) -> CommandResult:
            if command.startswith(CHECK):
                self.check_runs += 1
                if rng.random() < self.flakiness:
                    return CommandResult(1, "Connection reset")
            elif self.watched:
                look()
            return really_run(job, command, *more, **named)

        with mock.patch.object(Job, "run", injected):
            launch(run)
        return look()


def passed(morning: Morning) -> set[str]:
    return {each.feature.id for each in morning.having(Status.PASSED)}


def flaky(features: int, seeds: int) -> Iterator[Row]:
    """The checks take no time, so every earlier one is run at every claim. That is the worst case."""
    for seed in range(seeds):
        right = Night(features, flakiness=FLAKINESS, seed=seed).run()
        wrong = Night(features, WRONG, {"max_failures": 1}, flakiness=FLAKINESS, seed=seed).run()
        got, calls, named = len(passed(right)), right.state.steps, len(select(right.events, FlakyEvent))
        yield (
            f"seed {seed}: a right agent has {got} of {features} in {calls} calls, with {named} checks named "
            f"as flaky. A wrong one has {len(passed(wrong))} in {wrong.state.steps}",
            got == features and calls <= features + SPARE_CALLS and not passed(wrong),
        )


def slow(sizes: list[int]) -> Iterator[Row]:
    least = math.inf
    for features in sizes:
        got = len(passed((night := Night(features, seconds=SECONDS)).run()))
        each, hours = night.check_runs / features, night.check_runs * SECONDS / 3600
        least = min(least, each)
        yield (
            f"{got} of {features}: {night.check_runs:,} check runs, {each:.2f} a feature, {hours:.2f} hours",
            got == features and each <= least * LINEAR and hours < TARGET_HOURS * features / 200,
        )


def planted(features: int) -> Iterator[Row]:
    """At each step in turn the agent breaks an earlier feature. It fixes that when told, or never does."""
    for step in range(2, features + 1):
        culprit, victim = f"F{step}", f"F{Random(step).randrange(1, step)}"
        breaks = f"test $NIGHTRUN_FEATURE != {culprit} || {{ echo no > {victim}; touch broke; }}"
        for way, agent in (
            ("fixed", f"if test -e {culprit}; then echo ok > {victim}; else {breaks}; fi; {RIGHT}"),
            ("not fixed", f"{RIGHT}; {breaks}; ! test -e broke || echo no$$ > {victim}"),
        ):
            settings = {"regression_seconds": 2 * SECONDS, "max_failures": 2}
            morning = (night := Night(features, agent, settings, SECONDS, watched=True)).run()
            found, traced = how_found(morning, culprit, victim)
            yield (
                f"{culprit} breaks {victim}, {way}: found {found}. {len(passed(morning))} pass, and "
                f"{len(night.false_passes)} were ever shown as passed while broken",
                traced and not night.false_passes and len(passed(morning)) == features - (way != "fixed"),
            )


def how_found(morning: Morning, culprit: str, victim: str) -> Row:
    lost = [event for event in select(morning.events, ConfirmationEvent) if event["failed"]]
    if not lost:
        return "at its own claim", True
    commit = next(each["commit"] for each in select(morning.events, GreenEvent) if each["feature"] == culprit)
    traced = f"It broke at commit {commit[:7]}" in lost[0]["failed"].get(victim, "")
    return f"after step {lost[0]['step']}, and {'' if traced else 'not '}traced to its commit", traced


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("flaky", "slow", "planted"))
    parser.add_argument("--features", type=int, nargs="+", metavar="N")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    sizes = sorted(
        options.features or {"flaky": [40], "slow": [200, 600, 2000], "planted": [16]}[options.part]
    )
    parts = {"flaky": flaky(sizes[0], options.seeds), "slow": slow(sizes), "planted": planted(sizes[0])}
    missed = 0
    for line, met in parts[options.part]:
        print(f"{line}{'.' if met else ': MISSED'}", flush=True)
        missed += not met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
