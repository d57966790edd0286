"""Any program as the model: it gets the context on standard input, and one call is one step."""

import os
import time
from contextlib import ExitStack
from typing import NoReturn

from ..core.types import FatalError, TransientError, Verdict
from ..loop.run import Run
from ..loop.transcript import clip
from ..tools.runner import CommandResult
from .agents.belief import Belief, met_its_own_limit, weigh
from .agents.notices import ALLOWANCE, Notice, notice_in
from .agents.output import recording
from .config import Config
from .models.backoff import Patience, retries_of
from .models.formats import as_talk
from .repository.product import Repository

INSTRUCTIONS = (
    "You work alone, and nobody can answer questions. Change the files here to build the feature assigned at "
    "the end, then exit. Checks then run in another folder, without what git ignores. Do not commit, and do "
    "not change the checklist or the checks. You may only add to the tests."
)
_NOT_STARTED = (126, 127)  # the shell's codes for a program that it cannot find or run
_LONGEST_WAIT = 600  # seconds between calls in an outage. Each call makes many requests of its own
_QUOTED = 400  # characters


class Agent:
    def __init__(self, run: Run, product: Repository, config: Config) -> None:
        self._run = run
        self._product = product
        self._config = config
        self._patience = Patience(retries_of(config), _LONGEST_WAIT)
        self._ending = ""

    def __call__(self, context: str) -> str:
        result = self._patience.attempt(self._run, lambda: self._call(context))
        self._ending = as_talk(f"The agent {_how(result)}. Its last words: {result.output[-600:] or 'none'}")
        return f"{as_talk(result.output)}\n@finish".lstrip()

    def recall(self, limit: int) -> str:
        """What the next call should know of this one."""
        return clip(self._ending, limit)

    def _call(self, context: str, may_doubt: bool = True) -> CommandResult:
        """Raises if the call is to be no step. What it has done stays, for the next call to finish."""
        run, tree = self._run, self._product.tree
        before, result = tree.fingerprint(), self._run_command(context)
        notice = notice_in(result.output, result.exit_code != 0, time.time(), context)
        if (notice or result.exit_code != 0) and not met_its_own_limit(result.output):
            tree.settle()
            changed, assignment = tree.fingerprint() != before, run.assigned and run.assigned.description
            belief = weigh(notice, result.exit_code, changed, assignment or "") if notice else Belief.NONE
            if not notice or belief is Belief.NONE:
                if not changed and self._failed_by_itself(result):
                    self._note_failure(result)
            elif belief is Belief.FULL and not (changed and self._is_finished()):
                self._heed(notice, result, changed)
            elif belief is Belief.DOUBT and may_doubt and not self._is_finished():
                return self._call(context, may_doubt=False)
        self._patience.has_worked = True
        return result

    def _run_command(self, context: str) -> CommandResult:
        run, runner = self._run, self._product.runner
        seconds = min(self._config.step_timeout, max(run.seconds_left(), 0))
        # It needs its own keys. Git's variables could point it at the user's checkout.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        variables["NIGHTRUN_FEATURE"] = feature = run.assigned.id if run.assigned else ""
        self._product.tree.lend()
        with ExitStack() as lifetime:
            watcher = lifetime.enter_context(recording(run.home, runner.keys, feature))
            return runner.job(lifetime).run(self._config.agent_cmd, seconds, context, variables, watcher)

    def _heed(self, notice: Notice, result: CommandResult, changed: bool) -> NoReturn:
        self._patience.has_worked |= changed or bool(ALLOWANCE.search(notice.words))
        words = notice.words[:_QUOTED] if notice.formal else notice.words[-_QUOTED:]
        cause = _cause(result, "part of the way" if changed else "and changed nothing", words)
        raise FatalError(cause) if notice.lasting else TransientError(cause, notice.seconds)

    def _is_finished(self) -> bool:
        """A trial that counts against nobody. The limit may have come after the work was done."""
        run = self._run
        if not run.assigned or not run.assigned.check or run.slots.inspect(run):
            return False
        return run.slots.gate(run, run.assigned.id).verdict is Verdict.PASSED

    def _failed_by_itself(self, result: CommandResult) -> bool:
        """A hang is the feature's, if there is code for it that could have caused one."""
        if result.exit_code is not None or self._run.seconds_left() <= 0:
            return result.exit_code != 0
        return self._patience.has_worked and not self._product.tree.changes.paths

    def _note_failure(self, result: CommandResult) -> NoReturn:
        cause = _cause(result, "and changed nothing", " ".join(result.output.split())[-_QUOTED:])
        if self._patience.has_worked:
            raise TransientError(cause)
        cause += f"\nIt runs in {self._run.work}. Try it there by hand."
        raise FatalError(cause) if result.exit_code in _NOT_STARTED else TransientError(cause)


def _how(result: CommandResult) -> str:
    return "was stopped" if result.exit_code is None else f"exited with {result.exit_code}"


def _cause(result: CommandResult, what: str, words: str) -> str:
    said = f"Its last words: {words}" if words else "It printed nothing."
    return f"The agent command {_how(result)} {what}. {said}"
