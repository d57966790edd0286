"""Any program as the model: it gets the context on standard input, and one call is one step."""

import os
import time
from contextlib import ExitStack

from ..core.types import FatalError, TransientError
from ..loop.run import Run
from ..loop.transcript import clip
from ..tools.runner import CommandResult
from .config import Config
from .models.backoff import Patience
from .models.formats import as_talk
from .repository.product import Repository

INSTRUCTIONS = (
    "You work alone, and nobody can answer questions. Change the files here to build the feature assigned at "
    "the end, then exit. Checks then run in another folder, without what git ignores. Do not commit, and do "
    "not change the checklist or the checks. You may only add to the tests."
)
_NOT_STARTED = (126, 127)  # the shell's codes for a program that it cannot find or run
_AT_ONCE = 30.0  # seconds


class Agent:
    def __init__(self, run: Run, product: Repository, config: Config) -> None:
        self._run = run
        self._product = product
        self._config = config
        self._patience = Patience(config.retries)
        self._failed_at_once = 0
        self._ending = ""

    def __call__(self, context: str) -> str:
        result = self._patience.attempt(self._run, lambda: self._call(context))
        how = "was stopped" if result.exit_code is None else f"exited with {result.exit_code}"
        self._ending = as_talk(f"The agent {how}. Its last words: {result.output[-600:] or 'none'}")
        return f"{as_talk(result.output)}\n@finish".lstrip()

    def recall(self, limit: int) -> str:
        """What the next call should know of this one."""
        return clip(self._ending, limit)

    def _call(self, context: str) -> CommandResult:
        run, tree = self._run, self._product.tree
        seconds = min(self._config.step_timeout, max(run.seconds_left(), 0))
        # It needs its own keys. Git's variables could point it at the user's checkout.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        variables |= {"NIGHTRUN_FEATURE": run.assigned.id if run.assigned else ""}
        before, started = tree.fingerprint(), time.monotonic()
        tree.lend()
        with ExitStack() as lifetime:
            result = self._product.runner.job(lifetime).run(
                self._config.agent_cmd, seconds, context, variables
            )
        if result.exit_code and time.monotonic() - started < _AT_ONCE:
            tree.settle()
            if tree.fingerprint() == before:
                self._note_failure(result)
                return result
        self._patience.has_worked, self._failed_at_once = True, 0
        return result

    def _note_failure(self, result: CommandResult) -> None:
        """A few such calls count against the feature. More say that the agent itself is broken."""
        self._failed_at_once += 1
        said = " ".join(result.output[-400:].split()) or "It printed nothing."
        cause = f"The agent command exited with {result.exit_code} and changed nothing: {said}"
        if self._patience.has_worked:
            if self._failed_at_once > self._config.max_failures:
                raise TransientError(cause)  # it worked earlier, so perhaps it has met a rate limit
        elif result.exit_code in _NOT_STARTED or self._failed_at_once >= self._config.max_failures:
            raise FatalError(f"{cause}\nIt runs in {self._run.work}. Try it there by hand.")
