"""A hosted or local model as an `AskModel`: the context goes in as a chat, the reply comes out as text."""

from dataclasses import replace

from ..actions import ToolError
from ..core.types import Action
from ..run import Run
from .backoff import GaveUp
from .briefing import clip, quote
from .chat import PromptTooLong, Provider, Turn, split_context
from .config import SMALLEST_CONTEXT, Config, ToolFormat, context_sizes
from .formats import Reply, read_reply, show, system_prompt
from .keys import Keys
from .meter import Meter
from .toolbox import TOOLBOX, schemas


class Adapter:
    def __init__(self, run: Run, provider: Provider, config: Config, meter: Meter | None = None) -> None:
        self._run = run
        self._provider = provider
        self._form = config.tool_format
        self._meter = meter or Meter(run, config)
        self._tools = {name: tool for name, tool in TOOLBOX.items() if name in (*run.slots.tools, "finish")}
        self._last, self._problem = Reply(), ""
        self._recalled: set[str] = set()

    def __call__(self, context: str) -> str:
        self._last, self._problem = Reply(), ""
        system = system_prompt(self._form, self._tools)
        tools = schemas(self._tools) if self._form is ToolFormat.NATIVE else []
        try:
            answer = self._meter.send(self._provider, system, self._turns(context), tools)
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
        return Keys().redact(str(self._last)) or self._problem

    def recall(self, limit: int) -> str:
        """The model's last reply, for the transcript. Without it, each step would begin with no plan."""
        reply = replace(self._last, talk=clip(self._last.talk, limit // 3))
        if len(quote(text := show(self._form, reply))) > limit:
            # Calls with their blocks left out would teach a wrong form, so they are told in words.
            text = clip(
                f"{reply.talk} (Calls too long to repeat: {_in_words(reply.actions)}.)".strip(), limit
            )
        self._recalled.add(text := Keys().redact(text).strip())
        return "\n".join(filter(None, (quote(text), self._problem)))

    def _turns(self, context: str) -> list[Turn]:
        """Small models follow a transcript given as turns, and lose their way in one long message."""
        opening, entries = split_context(context.encode(errors="replace").decode())
        turns = [Turn("user", opening)]
        for heading, said, observed in entries:
            own = bool(said) and said in self._recalled  # a file's text can imitate an entry
            if own and self._form is not ToolFormat.NATIVE:
                turns += [Turn("assistant", said), Turn("user", f"{heading}\n{observed}".strip())]
            else:  # a model that saw native calls as text in its own turns would start to write them so
                earlier = f"{'Your reply was:' if own else ''}\n{quote(said)}".strip()
                told = "\n".join(filter(None, (heading, earlier, observed)))
                turns += [Turn("assistant", "I took a step."), Turn("user", told)]
        return turns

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
        self._run.log.append("fault", step=self._run.state.steps, error=kind, reason=reason)


def _in_words(actions: tuple[Action, ...]) -> str:
    return ", ".join(f"{action.tool} {clip(action.argument, 80)}".strip() for action in actions)
