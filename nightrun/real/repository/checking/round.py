"""A round: `init.sh` starts one commit in one checkout, and each `check` tries that."""

import math
import re
import time
from contextlib import ExitStack

from ....core.types import CannotCheck, CheckFailed, Feature, Service
from ....disk.notes import INIT_FILE
from ....tools.runner import CommandResult, Runner

CANNOT_CHECK = 77  # the exit code by which a check says that it could not run, as in Automake
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What Node prints after the error itself.
_TRAILER = re.compile(r"\n +at .*\nNode\.js v\S+$|(\n +at [^\n]*)+$", re.DOTALL)


class Round:
    """One start of the product in one checkout, and the checks made on it. It is a `Service`."""

    def __init__(self, runner: Runner, seconds: float) -> None:
        self._runner = runner
        self._seconds = seconds
        self._lifetime = ExitStack()
        self._job = runner.job(self._lifetime)
        self._passed: set[str] = set()
        self._tail = ""
        self.deadline = math.inf  # past it a command raises TimeoutError, which is no verdict

    def start(self) -> None:
        if (result := self.run_init()).exit_code != 0:
            hint = " It must start services in the background, and end." if result.exit_code is None else ""
            raise CheckFailed(f"{self._failure(INIT_FILE, result)}{hint}")

    def run_init(self) -> CommandResult:
        script = self._runner.work / INIT_FILE
        if not script.is_file():
            return CommandResult(0, "")
        with script.open("rb") as file:
            shebang = file.readline().decode(errors="replace").strip()
        return self._run(f"{shebang[2:] if shebang.startswith('#!') else 'sh'} ./{INIT_FILE}")

    def check(self, feature: Feature) -> None:
        if not feature.check:
            raise CannotCheck("it has no check")
        if feature.check in self._passed:  # many features may share one test suite
            return
        result = self._run(feature.check)
        if result.exit_code == CANNOT_CHECK:
            raise CannotCheck(self._failure(feature.check, result))
        if result.exit_code != 0:
            raise CheckFailed(self._failure(feature.check, result))
        self._passed.add(feature.check)

    def log_tail(self) -> str:
        return self._tail

    def stop(self) -> None:
        self._lifetime.close()
        self._tail = ""

    def _run(self, command: str) -> CommandResult:
        result = self._job.run(command, min(self._seconds, self.deadline - time.monotonic()))
        if time.monotonic() >= self.deadline:
            raise TimeoutError
        if result.exit_code is None:  # that ended the job
            self._job = self._runner.job(self._lifetime)
        # The agent should look for a file in its own folder, and not where the check saw it.
        output = _COLOUR.sub("", result.output).replace(f"{self._runner.work}/", "")
        return CommandResult(result.exit_code, output.strip())

    def _failure(self, command: str, result: CommandResult) -> str:
        self._tail = result.output
        shown = " ".join(self._runner.keys.redact(command).split())[:120]
        if result.exit_code is None:
            return f"`{shown}` did not end within {self._seconds:g} s."
        last = _TRAILER.sub("", result.output).rpartition("\n")[2].strip()[:300]
        return f"`{shown}` exited with {result.exit_code}" + (f": {last}" if last else ".")


def try_each(product: Service, features: list[Feature]) -> dict[str, str]:
    """Why each feature does not pass. Unlike the gate it goes on after a failure, unless `init.sh` fails."""
    by_check: dict[str, str] = {}
    try:
        product.start()
        for feature in {feature.check: feature for feature in features}.values():
            try:
                product.check(feature)
            except (CheckFailed, CannotCheck) as error:
                by_check[feature.check] = str(error)
    finally:
        product.stop()
    return {feature.id: by_check[feature.check] for feature in features if feature.check in by_check}
