"""A hosted or local model as an `AskModel`: the context goes in as a chat, the reply comes out as text."""

from dataclasses import replace

from ...disk.events import FaultEvent
from ...loop.actions import ToolError, render_action
from ...loop.run import Run
from ...loop.transcript import clip
from ..config import SMALLEST_CONTEXT, Config, ToolFormat, context_sizes
from ..providers.chat import PromptTooLong, Provider
from .backoff import GaveUp
from .formats import Reply, read_reply, system_prompt
from .meter import Meter
from .toolbox import TOOLBOX, schemas
from .turns import quote, to_turns


class Adapter:
    def __init__(self, run: Run, provider: Provider, config: Config, meter: Meter) -> None:
        self._run = run
        self._provider = provider
        self._form = config.tool_format
        self._meter = meter
        self._tools = {name: tool for name, tool in TOOLBOX.items() if name in (*run.slots.tools, "finish")}
        self._last, self._problem = Reply(), ""
        self._recalled: set[str] = set()

    def __call__(self, context: str) -> str:
        self._last, self._problem = Reply(), ""
        system = system_prompt(self._form, self._tools)
        tools = schemas(self._tools) if self._form is ToolFormat.NATIVE else []
        turns = to_turns(context, self._form, self._recalled)
        try:
            answer = self._meter.send(self._provider, system, turns, tools)
            if answer.unfinished:
                raise ToolError(f"The reply {answer.unfinished}. Do less in one reply.")
            if not answer.text.strip() and not answer.calls:
                raise ToolError("The reply was empty.")
            self._last = read_reply(self._form, answer)
        except PromptTooLong as error:
            self._lower_limit(len(context), str(error))
        except ToolError as error:
            # Asking the same again would end the same way. As a step, it lets the model see what happened.
            self._fault("UnusableReply", f"{error} Nothing in it was applied.")
        return self._meter.keys.redact(str(self._last)) or self._problem

    def recall(self, limit: int) -> str:
        """The model's last reply, for the transcript. Without it, each step would begin with no plan."""
        reply = replace(self._last, talk=clip(self._last.talk, limit // 3))
        # A call goes whole or not at all, since a model copies the form of its own turns.
        while reply.actions and len(quote(str(reply))) > limit:
            longest = max(reply.actions, key=lambda action: len(render_action(action)))
            reply = replace(reply, actions=tuple(each for each in reply.actions if each is not longest))
        self._recalled.add(text := self._meter.keys.redact(str(reply)).strip())
        return "\n".join(filter(None, (quote(text), self._problem)))

    def _lower_limit(self, size: int, cause: str) -> None:
        """The next step compacts the window down to the new limit."""
        settings = self._run.settings
        if settings.context_limit <= SMALLEST_CONTEXT:
            raise GaveUp(f"{cause} Even the smallest context is too long. Try a lower `reply_tokens`.")
        limit = max(min(settings.context_limit, size) * 2 // 3, SMALLEST_CONTEXT)
        self._run.settings = replace(settings, **context_sizes(limit))
        self._fault("PromptTooLong", f"{cause} The context limit is now {limit:,} characters.")
        self._problem = "The context was too long to send, and has been shortened."

    def _fault(self, kind: str, reason: str) -> None:
        self._problem = reason
        self._run.log.add(FaultEvent(kind="fault", step=self._run.state.steps, error=kind, reason=reason))
