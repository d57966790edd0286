"""A hosted or local model as an `AskModel`: the context goes in as a chat, the reply comes out as text."""

from dataclasses import replace

from ...disk.events import FaultEvent
from ...loop.actions import ToolError, render_action
from ...loop.run import Run
from ...loop.transcript import ENTRY_HEADING, clip
from ..config import CONFIG_FILE, SMALLEST_CONTEXT, Config, ToolFormat, context_sizes
from ..providers.chat import CUT_OFF, Completion, PromptTooLong, Provider
from .backoff import GaveUp
from .formats import Reply, read_reply, system_prompt
from .meter import Meter
from .toolbox import TOOLBOX, schemas
from .turns import Exchange, quote, step_of, to_turns

MOST_CUT_OFF = 5  # replies in a row. Each costs the whole of `reply_tokens`, and builds nothing


class Adapter:
    def __init__(self, run: Run, provider: Provider, config: Config, meter: Meter) -> None:
        self._run = run
        self._provider = provider
        self._form = config.tool_format
        self._meter = meter
        self._tools = {name: tool for name, tool in TOOLBOX.items() if name in (*run.slots.tools, "finish")}
        self._last, self._problem = Reply(), ""
        self._recalled: set[str] = set()
        self._exchanges: dict[int, Exchange] = {}
        self._latest: tuple[int, Exchange] | None = None
        self._reply_tokens, self._cut_off = config.reply_tokens, 0

    def __call__(self, context: str) -> str:
        self._last, self._problem, self._latest = Reply(), "", None
        system = system_prompt(self._form, self._tools)
        tools = schemas(self._tools) if self._form is ToolFormat.NATIVE else []
        self._forget(context)
        turns = to_turns(context, self._form, self._recalled, self._exchanges)
        try:
            answer = self._meter.send(self._provider, system, turns, tools)
            self._count_cut_off(answer)
            if answer.unfinished:
                raise ToolError(f"The reply {answer.unfinished}. Do less in one reply.")
            if not answer.text.strip() and not answer.calls:
                raise ToolError("The reply was empty.")
            self._last = read_reply(self._form, answer)
            if answer.original and (tools or not answer.calls):
                self._latest = self._run.state.steps + 1, Exchange(turns, answer, "")
        except PromptTooLong as error:
            self._lower_limit(len(context), str(error))
        except ToolError as error:
            # Asking the same again would end the same way. As a step, it lets the model see what happened.
            self._fault("UnusableReply", f"{error} Nothing in it was applied.")
        return self._meter.keys.redact(str(self._last)) or self._problem

    def recall(self, limit: int) -> str:
        """Return the model's last reply, for the transcript.

        Without it, each step would begin with no plan.
        """
        reply = replace(self._last, talk=clip(self._last.talk, limit // 3))
        # A call goes whole or not at all, since a model copies the form of its own turns.
        while reply.actions and len(quote(str(reply))) > limit:
            longest = max(reply.actions, key=lambda action: len(render_action(action)))
            reply = replace(reply, actions=tuple(each for each in reply.actions if each is not longest))
        self._recalled.add(text := self._meter.keys.redact(str(reply)).strip())
        if self._latest:
            step, exchange = self._latest
            self._exchanges[step] = replace(exchange, said=text)
        return "\n".join(filter(None, (quote(text), self._problem)))

    def _forget(self, context: str) -> None:
        """Drop the reasoning of steps that have left the context, or all but the newest if it is too long."""
        steps = {step_of(found[1]) for found in ENTRY_HEADING.finditer(context)}
        kept = [(step, each) for step, each in self._exchanges.items() if step in steps]
        # All go at once but the newest: one by one, every request would miss the provider's cache.
        too_long = sum(each.size for _, each in kept) > 2 * self._run.settings.context_limit
        self._exchanges = dict(kept[-1:] if too_long else kept)

    def _count_cut_off(self, answer: Completion) -> None:
        self._cut_off = self._cut_off + 1 if answer.unfinished == CUT_OFF else 0
        if self._cut_off >= MOST_CUT_OFF:
            raise GaveUp(
                f"{MOST_CUT_OFF} replies in a row were cut off, and thinking counts against their limit. "
                f"Raise `reply_tokens` in {CONFIG_FILE}, now {self._reply_tokens:,}, or the server's limit."
            )

    def _lower_limit(self, size: int, cause: str) -> None:
        """Lower the context limit after a prompt was too long. The next step compacts the window to fit."""
        settings = self._run.settings
        self._exchanges.clear()
        if settings.context_limit <= SMALLEST_CONTEXT:
            raise GaveUp(f"{cause} Even the smallest context is too long. Try a lower `reply_tokens`.")
        limit = max(min(settings.context_limit, size) * 2 // 3, SMALLEST_CONTEXT)
        self._run.settings = replace(settings, **context_sizes(limit))
        self._fault("PromptTooLong", f"{cause} The context limit is now {limit:,} characters.")
        self._problem = "The context was too long to send, and has been shortened."

    def _fault(self, kind: str, reason: str) -> None:
        self._problem = reason
        self._run.log.add(FaultEvent(kind="fault", step=self._run.state.steps, error=kind, reason=reason))
