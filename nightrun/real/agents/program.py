"""A coding agent as the model: it gets the context on standard input, and the files that it leaves count.

| The call | Is |
|---|---|
| met a fault that only a person can fix | the end of the night |
| failed, and changed no file | an outage: the call is made again after a wait |
| reported a limit after it changed files | a step, which claims the feature only if that would pass |
| any other | a step that claims the feature |
"""

from collections import Counter
from typing import NoReturn

from ...core.types import FatalError, Outcome, Stop, TransientError, Verdict
from ...loop.run import Run
from ...loop.transcript import clip
from ...tools.runner import Runner
from ..messages import HOW_TO_ANSWER, blocked_reason, reply_of_agent
from ..models.backoff import GaveUp, RequestBackoff, retries_of
from ..models.formats import as_talk
from ..models.meter import Meter
from ..repository import Repository
from .call import Call, Caller, Task
from .faults import Fault, Kind
from .output import recording

INSTRUCTIONS = (
    "You work alone, and nobody can answer questions. Change the files here to build the feature assigned at "
    "the end, then exit. Checks then run in another folder, without what git ignores. Do not commit, and do "
    f"not change the checklist or the checks. {HOW_TO_ANSWER}"
)
MOST_HANGS = 2  # in one outage. Each takes a whole `step_timeout`
MOST_PAID = 3  # failed calls in one outage that gave no reason, and are known to have used tokens
MOST_UNEXPLAINED = 15  # failed calls in one outage, unless `retries` is set. The waits add up to an hour
_LONGEST_WAIT = 600  # seconds between calls in an outage. Each call makes many requests of its own
_LASTING = (
    "What to do: If the model is unknown, choose another model with --agent NAME:MODEL. If the provider "
    "refused the work, read the feature's description and the log before you run again."
)
_QUOTED = 400  # characters


class Agent:
    """An `AskModel` that calls a program."""

    def __init__(
        self, run: Run, repository: Repository, caller: Caller, runner: Runner, meter: Meter
    ) -> None:
        self._run = run
        self._repository = repository
        self._checkout = repository.checkout
        self._config = repository.config
        self._caller = caller
        self._runner = runner
        self._meter = meter
        self._backoff = RequestBackoff(retries_of(repository.config), _LONGEST_WAIT)
        self._paid_calls = 0  # those that may have been paid for, whether or not they became steps
        self._failures: Counter[str] = Counter()  # since the last step
        self._advice: list[str] = []  # about the last failed call, in case it ends the night
        self._ending = ""

    def __call__(self, context: str) -> str:
        self._failures.clear()
        try:
            call = self._backoff.attempt(self._run, lambda: self._call_or_raise(context))
        except GaveUp as stop:
            raise GaveUp("\n".join([stop.reason, *self._advice])) from stop
        self._backoff.has_worked = True
        limit = call.fault if self._config.agent and call.fault and call.fault.passes else None
        words = limit.words if limit else call.message
        self._ending = as_talk(f"The agent {call.ending}. Its last output: {words[-600:] or 'none'}")
        if (limit or call.over_budget) and not self._is_finished():
            return as_talk(words)  # with no claim, so that nothing counts against the feature
        return reply_of_agent(call.message, context)

    def recall(self, limit: int) -> str:
        """Return what the next call should know of the last one."""
        return clip(self._ending, limit)

    def _call_or_raise(self, context: str) -> Call:
        """Call the agent once. Raises ModelError if the call does not count as a step."""
        self._meter.budget.require()
        if self._paid_calls >= self._config.max_steps:
            self._stop_for_calls("")
        checkout = self._checkout
        before, call = checkout.fingerprint(), self._call(context)
        self._paid_calls += 1
        if call.reached_model:
            self._backoff.has_worked = True
        if not call.fault and not call.over_budget:
            return call
        checkout.scan_changes()
        changed = checkout.fingerprint() != before
        if not call.fault:
            if not changed:
                self._meter.budget.require()
            return call
        if self._is_step(call, call.fault, changed, context):
            return call
        if call.is_free:
            self._paid_calls -= 1
        self._raise_for(call, call.fault, changed)

    def _call(self, context: str) -> Call:
        run = self._run
        seconds = min(self._config.step_timeout, max(run.seconds_left(), 0))
        feature_id = run.assigned.id if run.assigned else ""
        self._checkout.use_scratch_git()
        with recording(run.home, self._runner.keys, feature_id) as watcher:
            variables = {"NIGHTRUN_FEATURE": feature_id}
            budget, record = self._meter.budget, self._meter.record
            return self._caller.call(Task(self._runner, context, seconds, budget, record, watcher, variables))

    def _is_step(self, call: Call, fault: Fault, changed: bool, context: str) -> bool:
        """Return whether a failed call still counts as a normal step."""
        if fault.lasts and self._config.agent:  # the program's own JSON says so, whatever it changed before
            return False
        if changed or blocked_reason(call.message, context):
            return True
        # Code that is half built can make an agent hang, and a slow agent can run out of time as it reads.
        hung = call.exit_code is None and fault.kind is Kind.UNEXPLAINED and self._run.seconds_left() > 0
        return hung and (call.reached_model or bool(self._checkout.changes.paths))

    def _is_finished(self) -> bool:
        """Return whether the feature would pass now. A limit may have come after the work was done."""
        run = self._run
        if not run.assigned or not run.assigned.check or run.slots.inspect(run):
            return False
        return run.slots.gate(run, run.assigned.id).verdict is Verdict.PASSED

    def _raise_for(self, call: Call, fault: Fault, changed: bool) -> NoReturn:
        """Raise TransientError if waiting may help, and otherwise FatalError."""
        if fault.kind is Kind.LIMIT:
            self._backoff.has_worked = True
        words = clip(" ".join(fault.words.split()), _QUOTED)
        said = f"Its last output: {words}" if words else "It printed nothing."
        what = "after changing some files" if changed else "and changed nothing"
        cause = f"{self._caller.title} {call.ending} {what}. {said}"
        self._advice = self._advice_for(call, fault)
        if fault.lasts:
            raise FatalError(cause)
        if self._run.seconds_left() <= 0:
            raise TransientError(cause)
        if fault.kind is Kind.UNEXPLAINED or not self._backoff.has_worked:
            self._failures["calls"] += 1
            if call.exit_code is None:
                self._failures["hangs"] += 1
            if call.reached_model:
                self._failures["paid"] += 1
            if self._failures["paid"] >= MOST_PAID:
                raise FatalError(f"{MOST_PAID} calls in a row used tokens and then failed. {cause}")
            if self._failures["hangs"] >= MOST_HANGS:
                raise FatalError(f"{MOST_HANGS} calls in a row timed out. {cause}")
            if self._failures["calls"] >= MOST_UNEXPLAINED and self._config.retries is None:
                raise FatalError(
                    f"{MOST_UNEXPLAINED} calls in a row failed, and the agent did not report a usage limit "
                    f"as the cause. {cause}"
                )
        if self._paid_calls >= self._config.max_steps:
            if not self._backoff.has_worked:
                raise FatalError(cause)
            self._stop_for_calls(cause)
        raise TransientError(cause, fault.seconds)

    def _stop_for_calls(self, cause: str) -> NoReturn:
        reason = (
            f"The budget of steps ({self._config.max_steps}) is used up. Failed calls also count as steps."
        )
        raise Stop(Outcome.BUDGET, f"{reason} {cause}".strip())

    def _advice_for(self, call: Call, fault: Fault) -> list[str]:
        """Return advice about a failed call. It mentions the sandbox only if no call has worked yet."""
        if fault.kind is Kind.NO_ACCESS and (self._config.agent or not self._backoff.has_worked):
            return [f"What to do: {self._caller.access_advice}"]
        if fault.kind is Kind.LASTING and self._config.agent:
            return [_LASTING]
        if self._backoff.has_worked:
            return []
        advice = self._repository.checkout_config.advice([call.output])
        if advice or self._config.agent:
            return advice
        return [f"The command runs in {self._run.work}. To find the problem, run it there yourself."]
