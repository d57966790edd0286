"""Makes a real model an `AskModel`: it sends the context as a chat, and returns the reply as text."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace

from ...disk.events import FaultEvent
from ...loop.actions import ToolError, render_action
from ...loop.run import Run
from ...loop.transcript import clip
from ..config import CONFIG_FILE, SMALLEST_CONTEXT, Config, ToolFormat, context_sizes
from ..providers.chat import CUT_OFF, WITHHELD, Call, Completion, PromptTooLong, Provider, Turn
from .backoff import GaveUp
from .formats import ROLE, Reply, as_talk, read_reply, show, system_prompt
from .meter import Meter
from .toolbox import TOOLBOX, Tool, schemas, to_arguments
from .turns import Chat, Exchange

MOST_CUT_OFF = 5  # replies in a row. Each costs the whole of `reply_tokens`, and builds nothing
MOST_REFUSALS = 3  # in a row
MOST_CALLS = 50  # in one reply
LONGEST_TOKEN = 16  # characters, on average. A reply with more has ignored `reply_tokens`


class Adapter:
    def __init__(
        self,
        run: Run,
        provider: Provider,
        config: Config,
        meter: Meter,
        toolbox: Mapping[str, Tool] = TOOLBOX,
        role: str = ROLE,
    ) -> None:
        self.chat = Chat()
        self._run = run
        self._provider = provider
        self._meter = meter
        self._form = config.tool_format
        self._reply_tokens = config.reply_tokens
        self._toolbox = toolbox
        self._system = system_prompt(self._form, toolbox, role)
        self._schemas = schemas(toolbox) if self._form is ToolFormat.NATIVE else []
        self._cache_key = f"nightrun-{hashlib.sha256(os.fsencode(run.home)).hexdigest()[:16]}"
        self._reply = Reply()  # the last one, as the harness reads it
        self._turn: Turn | None = None  # and as it goes back to the model
        self._problem = ""
        self._cut_off = self._refusals = 0
        self._tenths_spent = 0

    def __call__(self, context: str) -> str:
        run = self._run
        self._reply, self._turn, self._problem = Reply(), None, ""
        turns = self.chat.turns_for(context, run.assigned)
        try:
            answer = self._meter.send(self._provider, self._system, turns, self._schemas, key=self._cache_key)
        except PromptTooLong as error:
            self._lower_limit(len(context) + self.chat.extra_size + self.chat.reasoning_size, str(error))
        else:
            self._take(answer)
        # A harness with no recall slot shows the model only its claim. `recall` puts the whole turn here.
        claim = Reply("", tuple(action for action in self._reply.actions if action.tool == "finish"))
        self.chat.add(Exchange(run.state.steps + 1, self._as_turn(claim) if claim.actions else None))
        return self._meter.keys.redact(str(self._reply)) or self._problem

    def recall(self, limit: int) -> str:
        """Return the model's last reply for the transcript, and save the complete reply for the chat.

        Without this, the model would forget its own plan at each step.
        """
        reply = replace(self._reply, talk=clip(self._reply.talk, limit // 3))
        while reply.actions and len(_quote(str(reply))) > limit:
            longest = max(reply.actions, key=lambda action: len(render_action(action)))
            reply = replace(reply, actions=tuple(each for each in reply.actions if each is not longest))
        quoted = _quote(self._meter.keys.redact(str(reply)))
        self.chat.add(Exchange(self._run.state.steps, self._turn, quoted, self._run.results))
        return "\n".join(filter(None, (quoted, self._problem, self._news_of_money())))

    def _take(self, answer: Completion) -> None:
        """Read the answer, and keep it as the model's turn."""
        if len(answer.text) + len(str(answer.calls)) > LONGEST_TOKEN * self._reply_tokens:
            answer = Completion("", unfinished=CUT_OFF)
        self._halt_if_hopeless(answer)
        try:
            self._reply = self._read(answer)
        except ToolError as error:
            # Asking the same again would end the same way. As a step, it lets the model see what happened.
            self._fault("UnusableReply", f"{self._meter.keys.redact(str(error))} Nothing in it was applied.")
            self._turn = Turn("assistant", clip(as_talk(answer.text), 400) or "(no usable reply)")
            return
        if answer.original and (self._schemas or not answer.calls):
            self._turn = Turn("assistant", answer.text.strip(), answer.calls, original=answer.original)
        else:
            self._turn = self._as_turn(self._reply)

    def _read(self, answer: Completion) -> Reply:
        """Parse the answer into a reply. Raises ToolError if the answer cannot be used."""
        if answer.unfinished == WITHHELD:
            raise ToolError(f"The reply {WITHHELD}. {_reason_for_refusal(answer)}")
        if answer.unfinished:
            raise ToolError(f"The reply {answer.unfinished}. Do less in one reply.")
        reply = read_reply(self._form, answer, self._toolbox)
        if not reply.talk and not reply.actions:
            raise ToolError("The reply was empty.")
        if len(reply.actions) > MOST_CALLS:
            raise ToolError(f"The reply has more than {MOST_CALLS} calls. Do less in one reply.")
        return reply

    def _as_turn(self, reply: Reply) -> Turn:
        if self._form is not ToolFormat.NATIVE:
            return Turn("assistant", show(self._form, reply, self._toolbox))
        calls = tuple(Call(each.tool, to_arguments(each, self._toolbox)) for each in reply.actions)
        return Turn("assistant", reply.talk, calls)

    def _halt_if_hopeless(self, answer: Completion) -> None:
        """Raise GaveUp after too many replies in a row that were cut off, or refused."""
        self._cut_off = self._cut_off + 1 if answer.unfinished == CUT_OFF else 0
        self._refusals = self._refusals + 1 if answer.unfinished == WITHHELD else 0
        if self._cut_off >= MOST_CUT_OFF:
            raise GaveUp(
                f"{MOST_CUT_OFF} replies in a row were cut off at the length limit. The model's thinking "
                f"also counts towards that limit. Raise `reply_tokens` in {CONFIG_FILE} (it is now "
                f"{self._reply_tokens:,}), or raise the server's own limit."
            )
        if self._refusals >= MOST_REFUSALS:
            work = f" for {self._run.assigned.id}" if self._run.assigned else ""
            reason = self._meter.keys.redact(_reason_for_refusal(answer))
            raise GaveUp(
                f"The model refused {MOST_REFUSALS} requests in a row{work}. {reason}\n"
                "Reword or remove that feature, or use another model."
            )

    def _lower_limit(self, size: int, cause: str) -> None:
        """Lower the context limit after a prompt was too long. The next step compacts the window to fit."""
        settings = self._run.settings
        self.chat.restart()
        if settings.context_limit <= SMALLEST_CONTEXT:
            raise GaveUp(f"{cause} Even the smallest context is too long. Try a lower `reply_tokens`.")
        limit = max(min(settings.context_limit, size) * 2 // 3, SMALLEST_CONTEXT)
        self._run.settings = replace(settings, **context_sizes(limit))
        self._fault("PromptTooLong", f"{cause} The context limit is now {limit:,} characters.")
        self._problem = "The context was too long to send, and has been shortened."

    def _news_of_money(self) -> str:
        """Return how much money is left, if another tenth of the budget has been spent. Otherwise ""."""
        budget, before = self._meter.budget, self._tenths_spent
        self._tenths_spent = int(10 * min(budget.usd / budget.max_usd, 1))
        return self._meter.money_left() if self._tenths_spent > before else ""

    def _fault(self, kind: str, reason: str) -> None:
        self._problem = reason
        self._run.log.add(FaultEvent(kind="fault", step=self._run.state.steps, error=kind, reason=reason))


def _reason_for_refusal(answer: Completion) -> str:
    words = " ".join(answer.refusal.split())
    return f"Its reason: {clip(words, 400)}" if words else "It gave no reason."


def _quote(reply: str) -> str:
    return "\n".join(f"> {line}" for line in reply.strip().split("\n")) if reply.strip() else ""
