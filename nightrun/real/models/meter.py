"""Sends requests within the budget. Each has a deadline, and is retried after a temporary fault."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, replace

from ...core.types import ModelError
from ...disk.events import read_outline
from ...loop.run import Run
from ...loop.transcript import clip
from ...morning.timeline import dollars
from ...tools.keys import Keys
from ..config import Config
from ..providers.chat import Completion, LostReply, PromptTooLong, Provider, Request, SafetyStop, Schema, Turn
from .backoff import RequestBackoff, retries_of
from .budget import Budget, usage_of_killed_runs
from .prices import Price, Usage, find_price

WORTH_WAITING = 600  # seconds
# For the estimates, where a server gives no counts.
_TOKEN_SIZE = 4  # characters
_TOKENS_A_SECOND = 100


class Meter:
    """Counts and logs what a night uses. The model or the agent shares it with the judge."""

    def __init__(self, run: Run, config: Config, keys: Keys) -> None:
        self.keys = keys
        self._run = run
        self._config = config
        self._backoff = RequestBackoff(retries_of(config))
        self._brief_backoff = RequestBackoff(retries_of(config), within=WORTH_WAITING)
        self.budget = Budget(config)
        for usage in usage_of_killed_runs(read_outline(run.home)):
            self.budget.add(usage)

    def record(self, usage: Usage, price: Price | None = None) -> None:
        """Count and log what was used. `price` gives the cost of an agent's call that reports only tokens."""
        if usage.usd is None and price:
            usage = replace(usage, usd=price.of_requests(usage))
        self.budget.add(usage)
        self._log(usage)

    def notices(self, *providers: Provider | None) -> list[str]:
        """Return what the user should know about the limits before the night begins."""
        notices = [price_notice(each, self.budget) for each in providers if each]
        if self.budget.usd:
            notices.append(
                "The last run was killed, so its spending still counts towards this run's budget. "
                f"{self.money_left()}"
            )
        return [notice for notice in dict.fromkeys(notices) if notice]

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
        key: str = "",
    ) -> Completion:
        """Send a request, and send it again after a temporary fault.

        An `optional` request is not retried through a long outage. `key` is the request's `cache_key`.
        """
        run, config = self._run, self._config
        metered = Metered(provider, self.keys, self.budget, self._log)
        backoff = self._brief_backoff if optional else self._backoff

        def attempt() -> Completion:
            seconds = min(config.step_timeout, max(run.seconds_left(), 0.1))
            return metered.complete(Request(system, turns, tools, config.reply_tokens, seconds, key))

        answer = backoff.attempt(run, attempt)
        backoff.has_worked = True
        return answer

    def _log(self, usage: Usage) -> None:
        run = self._run
        feature = run.assigned.id if run.assigned else ""
        run.log.append("usage", step=run.state.steps + 1, feature=feature, **asdict(usage))


@dataclass(frozen=True)
class Metered:
    """A provider that stays within a budget. It counts every request that may have been charged for."""

    provider: Provider
    keys: Keys
    budget: Budget
    log: Callable[[Usage], None] = lambda usage: None

    def complete(self, request: Request) -> Completion:
        """Send one request. Raises Stop if the budget is used up."""
        self.budget.require()
        started = time.monotonic()
        try:
            answer = complete(self.provider, request, self.keys)
        except (LostReply, SafetyStop, KeyboardInterrupt, SystemExit):
            written = min(int((time.monotonic() - started) * _TOKENS_A_SECOND), request.reply_tokens)
            self._count(Usage(_tokens_in(request), written, estimated=True))
            raise
        sent, received = answer.input_tokens, answer.output_tokens
        # A server that counts nothing must not escape the budget.
        guess = (len(answer.text) + len(str(answer.original or answer.calls))) // _TOKEN_SIZE
        usage = Usage(
            sent or _tokens_in(request),
            guess if received is None else received,
            answer.cache_read_tokens,
            answer.cache_write_tokens,
            answer.usd,
            estimated=not sent or received is None,
        )
        return replace(answer, usd=self._count(usage, answer.cached_for_an_hour).usd)

    def _count(self, usage: Usage, cached_for_an_hour: bool = False) -> Usage:
        if usage.usd is None and (price := _price_of(self.provider)):
            usage = replace(usage, usd=price.of_request(usage, cached_for_an_hour))
        self.budget.add(usage)
        self.log(usage)
        return usage


def price_notice(provider: Provider, budget: Budget) -> str:
    """Return what to tell the user if this provider's tokens have no known price, or ""."""
    endpoint = getattr(provider, "endpoint", None)
    if _price_of(provider) or (endpoint and endpoint.service == "openrouter"):  # which states each cost
        return ""
    return budget.no_price_notice(endpoint.model if endpoint else "this model")


def _price_of(provider: Provider) -> Price | None:
    endpoint = getattr(provider, "endpoint", None)  # a user's own provider has none
    return find_price(endpoint.model, endpoint.url) if endpoint else None


def _tokens_in(request: Request) -> int:
    return request.size // _TOKEN_SIZE


def complete(provider: Provider, request: Request, keys: Keys) -> Completion:
    """Send one request, and raise LostReply if no complete reply arrives in time.

    The SDKs' own timeouts are not enough, because each keep-alive byte restarts them.
    """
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
        raise LostReply(f"No complete reply arrived within {request.seconds:g} s.") from None
    except (ModelError, PromptTooLong) as error:
        error.args = (clip(keys.redact(str(error)), 600),)  # a provider may quote the key that it rejects
        raise
