"""Converts a window to a chat, in which each request extends the previous request.

Providers cache the start of a request, and some sign a model's reasoning together with the turns before
it. So a turn never changes once it is sent. The chat starts again only when the context no longer
extends the last one, which is in a new window or after a compaction.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from ...core.types import NOTHING, OPEN, Feature
from ...loop.printable import encodable
from ...loop.transcript import ASSIGNMENT
from ..providers.chat import Call, Turn

NO_CLAIM = f" {NOTHING} {OPEN}"  # ends the heading of a step in which the model claimed nothing
_LONG_ARGUMENT = 80  # characters


@dataclass(frozen=True)
class Exchange:
    """One step: the model's turn, and what the step's entry in the transcript holds of it."""

    step: int
    turn: Turn | None  # None if the model is not shown its reply again
    quoted: str = ""  # the reply as the entry quotes it, without its long calls
    results: Sequence[str] = ()  # one for each call
    entry: str = ""  # known once a context has shown it

    @property
    def extra_size(self) -> int:
        """How many characters of the model's turn the entry leaves out."""
        return max(self._said_size - len(self.quoted), 0)

    @property
    def reasoning_size(self) -> int:
        original = self.turn.original if self.turn else None
        return max(len(str(original.parts)) - self._said_size, 0) if original else 0

    @property
    def _said_size(self) -> int:
        return len(self.turn.text) + len(str(self.turn.calls)) if self.turn else 0


class Chat:
    def __init__(self) -> None:
        self.exchanges: dict[int, Exchange] = {}  # by step, oldest first
        self._turns: list[Turn] = []
        self._history = ""  # the last context, without its assignment
        self._assignment = ""
        self._earlier_assignments = 0  # their size, in characters

    @property
    def extra_size(self) -> int:
        """How many characters the chat holds beyond the context, apart from reasoning."""
        return self._earlier_assignments + sum(each.extra_size for each in self.exchanges.values())

    @property
    def reasoning_size(self) -> int:
        return sum(each.reasoning_size for each in self.exchanges.values())

    def add(self, exchange: Exchange) -> None:
        self.exchanges[exchange.step] = exchange

    def restart(self, keep: Container[int] = ()) -> None:
        """Make the next request the start of a new chat, with the model's turns of these steps only."""
        self.exchanges = {step: each for step, each in self.exchanges.items() if step in keep}
        self._turns = []

    def turns_for(self, context: str, assigned: Feature | None) -> list[Turn]:
        """Return the turns to send for this context."""
        order = ASSIGNMENT.format(assigned.id) if assigned else ""
        assignment = order + assigned.description if assigned else ""
        if not context.endswith(assignment):
            order = assignment = ""
        history = encodable(context.removesuffix(assignment).removesuffix("\n" if assignment else ""))
        assignment = encodable(assignment)

        if self._turns and history.startswith(f"{self._history}\n[step "):
            text, exchanges = self._split(history.removeprefix(self._history), extending=True)
        else:
            text, exchanges = self._split(history, extending=False)
            self.restart(keep={each.step for each in exchanges})
            self._assignment, self._earlier_assignments = "", 0
            exchanges = [_without_bound_reasoning(each) for each in exchanges]

        news = assignment
        if assignment.startswith(self._assignment):  # then only a hint may have been added
            news = assignment.removeprefix(self._assignment)
        else:
            self._earlier_assignments += len(self._assignment)
        reminder = order.removesuffix(": ") + "." if order and news != assignment else ""

        self._say(text)
        for exchange in exchanges:
            self.add(exchange)
            self._append(exchange, reminder)
        self._say(news)
        self._history, self._assignment = history, assignment
        return list(self._turns)

    def _split(self, text: str, extending: bool) -> tuple[str, list[Exchange]]:
        """Return the exchanges whose entries end the text, and the text that comes before them.

        The model's turns come from memory. So a file that imitates an entry can never become one.
        """
        found: list[Exchange] = []
        for exchange in reversed(self.exchanges.values()):
            if not exchange.entry:
                start = re.search(rf"\n\[step {exchange.step}\] .*\n{re.escape(exchange.quoted[:200])}", text)
                if not start:
                    break
                exchange = replace(exchange, entry=text[start.start() + 1 :])
            elif extending or not text.endswith(f"\n{exchange.entry}"):
                break
            text = text.removesuffix(f"\n{exchange.entry}")
            found.insert(0, exchange)
        return text, found

    def _append(self, exchange: Exchange, reminder: str) -> None:
        """Add the model's turn, and the results of its calls."""
        if not (turn := exchange.turn):
            self._say(exchange.entry)
            return
        heading, _, observed = exchange.entry.partition("\n")
        if heading.endswith(NO_CLAIM):  # it would tell the model nothing
            heading = ""
        observed = observed.removeprefix(exchange.quoted)
        if not turn.calls:
            self._turns.append(turn)
            self._say(_lines(heading, observed, reminder))
            return
        results = [encodable(result) for result in exchange.results]
        results += [""] * (len(turn.calls) - len(results))
        if output := "\n".join(filter(None, results)):
            before = observed.partition(output[:200])[0]
            observed = _lines(before, observed[len(before) + len(output) :])
        results = list(map(_without_long_call, results, turn.calls))
        # The verdict and the notices go inside a result. A user's message here would start a new turn for
        # the provider, which makes some models drop their reasoning or answer with nothing.
        names = [call.name for call in turn.calls]
        place = names.index("finish") if "finish" in names else len(names) - 1
        results[place] = f"{results[place]}\n\n{_lines(heading, observed, reminder)}".strip("\n")
        self._turns.append(replace(turn, results=tuple(results)))

    def _say(self, text: str) -> None:
        """Add text as a user message. It joins any user message just before, as some models require."""
        if not text.strip():
            return
        if self._turns and self._turns[-1].role == "user":
            text = f"{self._turns.pop().text}\n\n{text.strip()}"
        self._turns.append(Turn("user", text.strip()))


def _without_bound_reasoning(exchange: Exchange) -> Exchange:
    """Drop reasoning that the provider would refuse, now that the turns before it have changed."""
    if exchange.turn and exchange.turn.original and exchange.turn.original.bound:
        return replace(exchange, turn=replace(exchange.turn, original=None))
    return exchange


def _without_long_call(result: str, call: Call) -> str:
    """Remove the repeated call from the start of a result, if that call is long."""
    for value in call.arguments.values() if isinstance(call.arguments, dict) else ():
        if isinstance(value, str) and len(value) > _LONG_ARGUMENT:
            result = result.removeprefix(f"{call.name} {value.strip()}: ")
    return result


def _lines(*parts: str) -> str:
    return "\n".join(part.strip("\n") for part in parts if part.strip())
