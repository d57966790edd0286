"""Running checks on a commit, and running them again when they may be flaky.

A `Round` is one run of `init.sh` and the checks after it. `CheckRunner` starts rounds in the checks'
checkout, and `rerun` is the one loop that decides whether a failure is believed.
"""

import contextlib
import math
import time
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.types import CannotCheck, CheckFailed, Feature
from ..disk.events import FlakyEvent
from ..disk.notes import INIT_FILE
from ..loop.run import Run
from ..loop.transcript import name_some
from ..tools.runner import OUTPUT_LIMIT, CommandResult, Runner
from .agent_checkout import AgentCheckout
from .check_checkout import CheckCheckout
from .command_output import WHOLE_OUTPUT, shorten, summarise_failure
from .config import CONFIG_FILE, Config
from .paths import remove
from .projects import CHECKS_FOLDER
from .protection import NO_ORIGINAL, Originals, Protection
from .skipped_tests import ran_no_test

SUITE, SMOKE = "The suite", "The smoke test"  # these stand in place of a feature's id
CANNOT_CHECK = 77  # the exit code by which a check says that it could not run, as in Automake


@dataclass(frozen=True)
class RerunRule:
    """How many more results decide whether a check that has failed once counts as passing or failing."""

    passes: int  # in a row
    failures: int  # in all, the first one included


# Running a check again until it passes would let through work that is right only now and then.
STRICT = RerunRule(passes=3, failures=2)  # at a claim: the feature's own check, and the suite
USUAL = RerunRule(passes=2, failures=4)  # for a check that has passed before. A night runs thousands of those
LENIENT = RerunRule(passes=1, failures=2)  # for an older commit, of which we ask only whether it can pass


@dataclass
class Tally:
    """The runs of one check on one commit, starting with its first failure."""

    rule: RerunRule
    failures: int = 1
    passes: int = 0
    passes_in_a_row: int = 0

    def add(self, passed: bool) -> None:
        if passed:
            self.passes += 1
            self.passes_in_a_row += 1
        else:
            self.failures += 1
            self.passes_in_a_row = 0

    @property
    def holds(self) -> bool:
        return self.passes_in_a_row >= self.rule.passes

    @property
    def decided(self) -> bool:
        return self.holds or self.failures >= self.rule.failures


def rerun(
    failed: Iterable[Feature], rule: RerunRule, attempt: Callable[[Mapping[Feature, Tally]], Collection[str]]
) -> dict[Feature, Tally]:
    """Run failed checks again until `rule` has decided each of them, and return their tallies.

    `attempt` runs the checks that are still undecided, in a new round, and returns the ids that failed.
    """
    tallies = {feature: Tally(rule) for feature in failed}
    while undecided := {feature: tally for feature, tally in tallies.items() if not tally.decided}:
        failing = attempt(undecided)
        for feature, tally in undecided.items():
            tally.add(feature.id not in failing)
    return tallies


class Round:
    """One run of `init.sh` in a checkout, and the checks after it.

    They share one sandbox and its loopback.
    """

    def __init__(
        self,
        runner: Runner,
        lifetime: contextlib.ExitStack,
        seconds: float,
        deadline: float = math.inf,
        must_run_tests: Container[str] = (),
        suite_leaves_out: Sequence[str] = (),
    ) -> None:
        """Prepare the round. Each command may take `seconds`, and raises TimeoutError after `deadline`.

        A command in `must_run_tests` does not pass if it says that it skipped all its tests.
        """
        self.ran_no_test: set[str] = set()  # the other commands that said so
        self.failed_output: dict[str, str] = {}  # for each command that failed
        self.last_output = ""  # the last of those
        self._runner = runner
        self._job = runner.job(lifetime)
        self._seconds = seconds
        self._deadline = deadline
        self._must_run_tests = must_run_tests
        self._suite_leaves_out = suite_leaves_out

    def start(self) -> None:
        """Run `init.sh`, and raise CheckFailed if it fails."""
        result = self.run_init()
        if result.exit_code != 0:
            hint = (
                " The script must start services in the background, and then exit."
                if result.exit_code is None
                else ""
            )
            raise CheckFailed(f"{self._describe_failure(INIT_FILE, result)}{hint}")

    def run_init(self) -> CommandResult:
        """Run `init.sh`, if there is one, with the program that its first line names."""
        script = self._runner.work / INIT_FILE
        if not script.is_file():
            return CommandResult(0, "")
        with script.open("rb") as file:
            shebang = file.readline().decode(errors="replace").strip()
        return self._run(f"{shebang[2:] if shebang.startswith('#!') else 'sh'} ./{INIT_FILE}")

    def check(self, feature: Feature) -> None:
        """Run a feature's check, and raise CheckFailed or CannotCheck unless it passes."""
        with self._without(self._suite_leaves_out if feature.id == SUITE else ()):
            result = self._run(feature.check)
        if result.exit_code == CANNOT_CHECK:
            raise CannotCheck(self._describe_failure(feature.check, result))
        if result.exit_code != 0:
            raise CheckFailed(self._describe_failure(feature.check, result))
        if ran_no_test(feature.check, result.output):
            if feature.check in self._must_run_tests:
                said = self._describe_failure(feature.check, result)
                raise CannotCheck(f"Every test was skipped, or none was found. {said}")
            self.ran_no_test.add(feature.check)

    def failures(self, features: Collection[Feature]) -> dict[str, str]:
        """Start the round and run every check. Return the reason for each failure, by the feature's id."""
        self.start()
        by_check: dict[str, str] = {}
        for feature in {feature.check: feature for feature in features}.values():  # equal commands run once
            try:
                self.check(feature)
            except (CheckFailed, CannotCheck) as error:
                by_check[feature.check] = str(error)
        return {feature.id: by_check[feature.check] for feature in features if feature.check in by_check}

    @contextlib.contextmanager
    def _without(self, folders: Sequence[str]) -> Iterator[None]:
        """Move top folders out of the checkout inside this block. Not every test runner can skip a folder."""
        work = self._runner.work
        away = {work / name: work.with_name(f"left-out-{name}") for name in folders if (work / name).is_dir()}
        for folder, place in away.items():
            folder.rename(place)
        try:
            yield
        finally:
            for folder, place in away.items():
                remove(folder)
                place.rename(folder)

    def _run(self, command: str) -> CommandResult:
        seconds = min(self._seconds, self._deadline - time.monotonic())
        result = self._job.run(command, seconds, limit=WHOLE_OUTPUT)
        if time.monotonic() >= self._deadline:
            raise TimeoutError
        # The agent should look for a file in its own folder, and not where the check saw it.
        return CommandResult(result.exit_code, result.output.replace(f"{self._runner.work}/", "").strip())

    def _describe_failure(self, command: str, result: CommandResult) -> str:
        self.last_output = self.failed_output[command] = shorten(result.output, OUTPUT_LIMIT)
        shown = " ".join(self._runner.keys.redact(command).split())[:120]
        if result.exit_code is None:
            return f"`{shown}` did not end within {self._seconds:g} s."
        last_line = summarise_failure(result.output)
        return f"`{shown}` exited with {result.exit_code}" + (f": {last_line}" if last_line else ".")


class CheckRunner:
    """Runs rounds in the checks' checkout, for a whole night."""

    def __init__(
        self,
        run: Run,
        checkout: CheckCheckout,
        agent_checkout: AgentCheckout,
        protection: Protection,
        config: Config,
    ) -> None:
        self.checkout = checkout
        self.suite = suite_checks(config)
        self.required = list(self.suite)  # what every claim must pass. The smoke test may join at the start
        self.suite_has_passed = False
        self.always_fresh_clone = False  # set once a pass may have relied on what an earlier round left
        self.failed_output: dict[str, str] = {}  # for each command, what it printed when it last failed
        self.passed_before_work: Mapping[str, str] = {}  # why a feature's check proves nothing, by its id
        self.must_run_tests: set[str] = set()  # the commands that may not pass by skipping all their tests
        self.ran_no_test: set[str] = set()  # the other commands that have passed in that way
        self._run = run
        self._agent_checkout = agent_checkout
        self._protection = protection
        self._suite_leaves_out = config.suite_leaves_out
        self._flaky: set[str] = set()

    @contextlib.contextmanager
    def round(
        self, commit: str, fresh: bool, originals: Originals, deadline: float = math.inf
    ) -> Iterator[Round]:
        """Check out `commit` and yield a round on it, not yet started. Its processes end with the block."""
        runner = self.checkout.check_out(commit, fresh or self.always_fresh_clone, originals)
        with contextlib.ExitStack() as lifetime:
            if self.checkout.is_fresh:
                lifetime.enter_context(self._agent_checkout.hidden())
            seconds = self._run.settings.command_seconds
            current = Round(runner, lifetime, seconds, deadline, self.must_run_tests, self._suite_leaves_out)
            lifetime.callback(self.ran_no_test.update, current.ran_no_test)
            lifetime.callback(self.failed_output.update, current.failed_output)
            yield current

    def check_all(
        self, commit: str, features: Sequence[Feature], deadline: float = math.inf
    ) -> dict[str, str]:
        """Return the failures of these features, and of the required checks, in a fresh clone."""
        required = [replace(each, passes=True) for each in self.required]
        failures = self.failures(commit, [*features, *required], USUAL, deadline)
        if SUITE not in failures:
            self.suite_has_passed = True
        return failures

    def failures(
        self, commit: str, features: Sequence[Feature], rule: RerunRule, deadline: float = math.inf
    ) -> dict[str, str]:
        """Run the checks in a fresh clone, and return the reason for each failure, by the feature's id.

        A failed check is run again only if its feature's `passes` is true. Raises CheckFailed if `init.sh`
        fails, and TimeoutError at the deadline.
        """
        failures = self._failures_with(commit, features, rule, {}, deadline)
        passed = [feature for feature in features if feature.passes and feature.id not in failures]
        if passed and (originals := self._protection.originals()):
            for name, why in self._failures_with(commit, passed, rule, originals, deadline).items():
                failures[name] = f"{why}\n{explain_originals(originals)}"
        return failures

    def can_pass(self, commit: str, feature: Feature) -> bool:
        """Return whether a check passes on an older commit. If `init.sh` fails there, that counts as yes."""
        try:
            return not self.failures(commit, [replace(feature, passes=True)], LENIENT)
        except CheckFailed:
            return True

    def log_flaky(self, feature: Feature, failure: str, step: int) -> None:
        """Log that a check failed and then passed on the same commit. Each check is logged once per run."""
        if feature.check not in self._flaky:
            self._flaky.add(feature.check)
            self._run.log.add(FlakyEvent(kind="flaky", step=step, feature=feature.id, reason=failure))

    def _failures_with(
        self, commit: str, features: Sequence[Feature], rule: RerunRule, originals: Originals, deadline: float
    ) -> dict[str, str]:
        def attempt(chosen: Collection[Feature]) -> dict[str, str]:
            # Each attempt gets its own clone, or a check could pass on what its failure left behind.
            with self.round(commit, True, originals, deadline) as current:
                return current.failures(chosen)

        def attempt_again(chosen: Collection[Feature]) -> Collection[str]:
            try:
                return attempt(chosen)
            except CheckFailed:
                return [feature.id for feature in chosen]

        failures = attempt(features)
        unexpected = [feature for feature in features if feature.passes and feature.id in failures]
        for feature, tally in rerun(unexpected, rule, attempt_again).items():
            if tally.holds:
                self.log_flaky(feature, failures.pop(feature.id), self._run.state.steps)
        return failures


def as_checks(name: str, command: str) -> list[Feature]:
    """Return the `suite` or `smoke` setting as a list of one check, or an empty list if it is not set."""
    return [Feature(name, "", check=command.strip())] if command.strip() else []


def suite_checks(config: Config) -> list[Feature]:
    """Return the suite as a list of one check, or an empty list if it is not set.

    The command gets a comment that names the folders hidden from the suite. This makes it different from a
    feature's check that has the same command.
    """
    folders = " and ".join(f"{name}/" for name in config.suite_leaves_out)
    suite = as_checks(SUITE, config.suite)
    return [replace(each, check=f"{each.check}  # without {folders}") for each in suite] if folders else suite


def advice_on_suite(config: Config, work: Path) -> str:
    """Return advice for a suite that fails at the start, if the folder `checks/` may be the cause."""
    if CHECKS_FOLDER in config.suite_leaves_out or not (work / CHECKS_FOLDER).is_dir():
        return ""
    setting = f'suite_leaves_out = ["{CHECKS_FOLDER}"]'
    return f" If the suite runs the tests in {CHECKS_FOLDER}/, add {setting} to {CONFIG_FILE}."


def explain_originals(originals: Originals) -> str:
    """Return a sentence that says which of the agent's additions the checks must also pass without."""
    new = sorted(name for name in originals if originals[name] == NO_ORIGINAL)
    additions = [f"{name_some(new)}, which the user has not accepted"] if new else []
    if extended := sorted(originals.keys() - new):
        additions.append(f"the lines that were added to {name_some(extended)}")
    return f"The checks must also pass without {', and without '.join(additions)}."
