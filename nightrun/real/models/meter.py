"""Sending a run's requests: each with a deadline, again if that can help, and all within the token budget."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import asdict, replace

from ...core.types import ModelError, TransientError
from ...disk.events import read_events
from ...loop.run import Run
from ...loop.transcript import clip
from ...tools.keys import Keys
from ..config import Config
from ..providers.chat import Completion, PromptTooLong, Provider, Request, Schema, Turn
from .backoff import RequestBackoff, retries_of
from .budget import Budget, dollars, usage_of_killed_runs
from .prices import Price, Usage

WORTH_WAITING = 600  # seconds


class Meter:
    """Sends requests and counts their tokens. The model and the judge share one, and so share the budget."""

    def __init__(self, run: Run, config: Config, keys: Keys) -> None:
        self.keys = keys
        self._run = run
        self._config = config
        self._backoff = RequestBackoff(retries_of(config))
        self._brief_backoff = RequestBackoff(retries_of(config), within=WORTH_WAITING)
        self.budget = Budget(config)
        for usage in usage_of_killed_runs(read_events(run.home)):
            self.budget.add(usage)

    def record(self, usage: Usage, price: Price | None = None) -> None:
        """Count and log what was used. `price` gives the cost of an agent's call that reports only tokens."""
        if usage.usd is None and price:
            usage = replace(usage, usd=price.of_requests(usage))
        self.budget.add(usage)
        run = self._run
        feature = run.assigned.id if run.assigned else ""
        run.log.append("usage", step=run.state.steps + 1, feature=feature, **asdict(usage))

    def money_left(self) -> str:
        """Return a sentence for the agent about the money that is left, or "" if no cost has been seen."""
        budget = self.budget
        return f"{dollars(budget.usd_left)} of {dollars(budget.max_usd)} is left." if budget.usd else ""

    def send(
        self,
        provider: Provider,
        system: str,
        turns: list[Turn],
        tools: Sequence[Schema] = (),
        optional: bool = False,
    ) -> Completion:
        """Send a request and log its usage. No long outage is waited out for an `optional` one."""
        run, config = self._run, self._config
        backoff = self._brief_backoff if optional else self._backoff
        self.budget.require()

        def attempt() -> Completion:
            seconds = min(config.step_timeout, max(run.seconds_left(), 0.1))
            return complete(provider, Request(system, turns, tools, config.reply_tokens, seconds), self.keys)

        answer = backoff.attempt(run, attempt)
        backoff.has_worked = True
        sent, received = answer.input_tokens, answer.output_tokens
        estimated = sent is None or received is None
        if sent is None or received is None:  # a server that counts nothing must not escape the budget
            sent = (len(system) + len(str(tools)) + sum(len(str(turn)) for turn in turns)) // 4
            received = (len(answer.text) + len(str(answer.original or answer.calls))) // 4
        self.record(Usage(sent, received, estimated=estimated))
        return answer


def complete(provider: Provider, request: Request, keys: Keys) -> Completion:
    """Send one request, with a deadline. The SDKs' time-outs start again at each byte of a keep-alive."""
    future: Future[Completion] = Future()

    def ask() -> None:
        try:
            future.set_result(provider.complete(request))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return future.result(request.seconds)
    except TimeoutError:
        raise TransientError(f"No whole reply came within {request.seconds:g} s.") from None
    except (ModelError, PromptTooLong) as error:
        error.args = (clip(keys.redact(str(error)), 600),)  # a provider may quote the key that it rejects
        raise
