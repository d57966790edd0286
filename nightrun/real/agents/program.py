"""Any program as the model: it gets the context on standard input, and one call is one step."""

import time
from contextlib import ExitStack
from typing import NoReturn

from ...core.types import FatalError, TransientError, Verdict
from ...loop.run import Run
from ...loop.transcript import clip
from ...tools.runner import CommandResult, Runner
from ..messages import HOW_TO_ANSWER, reply_of_agent
from ..models.backoff import RequestBackoff, retries_of
from ..models.formats import as_talk
from ..repository import Repository
from .belief import Belief, met_its_own_limit, weigh
from .notices import ALLOWANCE, Notice, notice_in
from .output import recording

INSTRUCTIONS = (
    "You work alone, and nobody can answer questions. Change the files here to build the feature assigned at "
    "the end, then exit. Checks then run in another folder, without what git ignores. Do not commit, and do "
    "not change the checklist or the checks. " + HOW_TO_ANSWER
)
_OWN_HOME = (
    "In the sandbox the agent has a home folder of its own, without your login. To give it a key, name the "
    "variable in its command, as in `MY_API_KEY=$MY_API_KEY my-agent`. docs/models.md has the details."
)
_NOT_STARTED = (126, 127)  # the shell's codes for a program that it cannot find or run
_LONGEST_WAIT = 600  # seconds between calls in an outage. Each call makes many requests of its own
_QUOTED = 400  # characters


class Agent:
    """An `AskModel` that runs `agent_cmd`. The files that a call leaves are its claim."""

    def __init__(self, run: Run, repository: Repository, runner: Runner) -> None:
        self._run = run
        self._repository = repository
        self._checkout = repository.checkout
        self._config = repository.config
        self._runner = runner
        self._backoff = RequestBackoff(retries_of(repository.config), _LONGEST_WAIT)
        self._ending = ""

    def __call__(self, context: str) -> str:
        result = self._backoff.attempt(self._run, lambda: self._call(context))
        self._ending = as_talk(f"The agent {_how(result)}. Its last words: {result.output[-600:] or 'none'}")
        return reply_of_agent(result.output, context)

    def recall(self, limit: int) -> str:
        """Return what the next call should know of the last one."""
        return clip(self._ending, limit)

    def _call(self, context: str, may_call_again: bool = True) -> CommandResult:
        """Call the agent once. Raises ModelError for an outage, which is no step. The call's changes stay."""
        run, checkout = self._run, self._checkout
        before, result = checkout.fingerprint(), self._run_command(context)
        notice = notice_in(result.output, result.exit_code != 0, time.time(), context)
        if (notice or result.exit_code != 0) and not met_its_own_limit(result.output):
            checkout.scan_changes()
            changed = checkout.fingerprint() != before
            assignment = run.assigned.description if run.assigned else ""
            belief = weigh(notice, result.exit_code, changed, assignment) if notice else Belief.NONE
            if not notice or belief is Belief.NONE:
                if not changed and self._failed_by_itself(result):
                    self._raise_for_failure(result)
            elif belief is Belief.FULL and not (changed and self._is_finished()):
                self._raise_for_notice(notice, result, changed)
            elif belief is Belief.DOUBT and may_call_again and not self._is_finished():
                return self._call(context, may_call_again=False)
        self._backoff.has_worked = True
        return result

    def _run_command(self, context: str) -> CommandResult:
        run = self._run
        seconds = min(self._config.step_timeout, max(run.seconds_left(), 0))
        feature_id = run.assigned.id if run.assigned else ""
        self._checkout.use_scratch_git()
        with ExitStack() as lifetime:
            watcher = lifetime.enter_context(recording(run.home, self._runner.keys, feature_id))
            job = self._runner.job(lifetime)
            return job.run(
                self._config.agent_cmd, seconds, context, {"NIGHTRUN_FEATURE": feature_id}, watcher
            )

    def _is_finished(self) -> bool:
        """Return whether the feature would pass now. A limit may have come after the work was done."""
        run = self._run
        if not run.assigned or not run.assigned.check or run.slots.inspect(run):
            return False
        return run.slots.gate(run, run.assigned.id).verdict is Verdict.PASSED

    def _failed_by_itself(self, result: CommandResult) -> bool:
        """Return whether the agent failed, and not the feature. Code that is being built may cause a hang."""
        if result.exit_code is not None or self._run.seconds_left() <= 0:
            return result.exit_code != 0
        return self._backoff.has_worked and not self._checkout.changes.paths

    def _raise_for_notice(self, notice: Notice, result: CommandResult, changed: bool) -> NoReturn:
        if changed or ALLOWANCE.search(notice.words):
            self._backoff.has_worked = True
        words = notice.words[:_QUOTED] if notice.formal else notice.words[-_QUOTED:]
        cause = _cause(result, "part of the way" if changed else "and changed nothing", words)
        cause = "\n".join([cause, *self._advice(result)])
        if not notice.lasting:
            raise TransientError(cause, notice.seconds)
        if self._config.confine and not self._backoff.has_worked:
            cause += f"\n{_OWN_HOME}"
        raise FatalError(cause)

    def _raise_for_failure(self, result: CommandResult) -> NoReturn:
        cause = _cause(result, "and changed nothing", " ".join(result.output.split())[-_QUOTED:])
        if self._backoff.has_worked:
            raise TransientError(cause)
        advice = self._advice(result) or [f"It runs in {self._run.work}. Try it there by hand."]
        cause = "\n".join([cause, *advice])
        raise FatalError(cause) if result.exit_code in _NOT_STARTED else TransientError(cause)

    def _advice(self, result: CommandResult) -> list[str]:
        """Return the settings that may help an agent that has not worked yet."""
        return [] if self._backoff.has_worked else self._repository.checkout_config.advice([result.output])


def _how(result: CommandResult) -> str:
    return "was stopped" if result.exit_code is None else f"exited with {result.exit_code}"


def _cause(result: CommandResult, what: str, words: str) -> str:
    said = f"Its last words: {words}" if words else "It printed nothing."
    return f"The agent command {_how(result)} {what}. {said}"
