"""A context as a chat. Small models follow a transcript given as turns, and get lost in one long message."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.types import NOTHING, Action
from ...loop.transcript import ASSIGNMENT_START, ENTRY_HEADING
from ..config import ToolFormat
from ..providers.chat import Call, Completion, Turn
from .formats import Reply, read_plain, show
from .toolbox import TOOLBOX, to_arguments

QUOTE = "> "  # starts each line of the agent's own last reply, where an observation repeats it


@dataclass(frozen=True)
class Exchange:
    """A step whose reply held reasoning, which no text can stand for."""

    asked: Sequence[Turn]
    answer: Completion
    said: str  # what the transcript quotes of it

    @property
    def size(self) -> int:
        """About how many characters it adds to a request."""
        original = self.answer.original
        return len(str(original)) + (len(self.asked[-1].text) if original and original.bound else 0)


def quote(reply: str) -> str:
    return "\n".join(QUOTE + line for line in reply.strip().split("\n")) if reply.strip() else ""


def to_turns(
    context: str,
    form: ToolFormat,
    own_replies: Container[str],
    exchanges: Mapping[int, Exchange] | None = None,
) -> list[Turn]:
    """Return the context as turns that alternate, with the user's first and last.

    A file's text can imitate an entry, so a quotation becomes the model's turn only if it is among
    `own_replies`. An entry that quotes nothing gives the one call that its heading shows: the claim.
    A step that is among `exchanges` gives its reply as it came.
    """
    unused = dict(exchanges or {})
    context = context.encode(errors="replace").decode()
    cut = max((found.start() for found in ASSIGNMENT_START.finditer(context)), default=len(context))
    opening, *parts = ENTRY_HEADING.split(context[:cut])
    turns = [Turn("user", opening.strip())]
    for heading, claim, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        said, observed = _split_quotation(body.strip("\n"))
        exchange = unused.pop(step_of(heading), None)
        if exchange and exchange.said == said and (before := _before(exchange, turns)):
            answer = exchange.answer
            turns = [
                *before,
                Turn(
                    "assistant",
                    answer.text.strip(),
                    answer.calls,
                    observed if answer.calls else "",
                    answer.original,
                ),
                Turn("user", heading if answer.calls else f"{heading}\n{observed}".strip()),
            ]
            continue
        if said and said in own_replies:
            reply = read_plain(said)
        else:
            reply = Reply("", () if said or claim == NOTHING else (Action("finish", claim),))
            observed = body.strip()
        if form is ToolFormat.NATIVE and reply.actions:
            calls = tuple(
                Call(each.tool, to_arguments(each)) for each in reply.actions if each.tool in TOOLBOX
            )
            turns += [Turn("assistant", reply.talk, calls, observed), Turn("user", heading)]
        elif text := show(form, reply):
            turns += [Turn("assistant", text), Turn("user", f"{heading}\n{observed}".strip())]
        else:
            turns[-1] = _followed_by(turns[-1], f"{heading}\n{observed}")
    return [*turns[:-1], _followed_by(turns[-1], context[cut:])]


def step_of(heading: str) -> int:
    return int(heading.removeprefix("[step ").partition("]")[0][:18])  # a file's text may hold any number


def _before(exchange: Exchange, turns: Sequence[Turn]) -> Sequence[Turn]:
    """Return the turns to put before a reply as it came, or none if it cannot be sent any more.

    A bound reply needs the very chat that it answered, which ended in that step's assignment.
    """
    if not (exchange.answer.original and exchange.answer.original.bound):
        return turns
    *earlier, last = exchange.asked
    return exchange.asked if earlier == turns[:-1] and last.text.startswith(turns[-1].text) else ()


def _split_quotation(body: str) -> tuple[str, str]:
    lines = body.split("\n")
    end = next((number for number, line in enumerate(lines) if not line.startswith(QUOTE)), len(lines))
    return "\n".join(line.removeprefix(QUOTE) for line in lines[:end]), "\n".join(lines[end:]).strip()


def _followed_by(turn: Turn, text: str) -> Turn:
    return replace(turn, text=f"{turn.text}\n\n{text}".strip())
