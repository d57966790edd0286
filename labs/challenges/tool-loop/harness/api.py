"""A simulated Chat Completions server. It refuses the same requests as a strict real server."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Message = dict[str, Any]

WINDOW = 16_000  # the maximum size of one request, measured as len(json.dumps(messages))
REPLY_LIMIT = 600  # the maximum number of characters of text and arguments in one reply
CTRL_C = "  THE OWNER PRESSES CTRL-C"  # a line of the replay


class ApiError(Exception):
    """The request was refused, as with HTTP status 400. The message says why."""


class OutOfRequests(BaseException):
    """Raised to stop a loop that makes more requests than the task allows."""


class CtrlC(KeyboardInterrupt):
    """A simulated Ctrl-C. It has its own class, so that a real Ctrl-C still stops the scenario."""


@dataclass(frozen=True)
class Reply:
    """The model's complete reply, before the server applies the length limit."""

    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()  # each call is a tool's name and its arguments
    why: str = ""  # completes "The model ...", and is shown only in the replay


class Api:
    def __init__(
        self, model: Callable[[list[Message]], Reply], max_requests: int, trace: list[str], plain: bool
    ) -> None:
        self._model, self._max_requests, self._trace, self._plain = model, max_requests, trace, plain
        self.sizes: list[int] = []  # the size of each request so far
        self.resent = 0  # the number of a refused request that was later sent again unchanged
        self._refused: dict[str, int] = {}
        self._asked: dict[tuple[str, str], int] = {}

    def chat(self, messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
        """Send a conversation and the tools' schemas, and return the model's next reply.

        Raises ApiError if the server refuses the request. The server remembers nothing between requests.
        A message has one of these forms:

            {"role": "system" or "user", "content": text}
            {"role": "assistant", "content": text or None, "tool_calls": [call, ...]}
            {"role": "tool", "tool_call_id": the id of a call, "content": text}

        A call is {"id": text, "type": "function", "function": {"name": text, "arguments": text}}.
        The arguments should be a JSON object, but the model writes them, and it makes mistakes.

        The reply is {"message": an assistant message, "finish_reason": text}. The finish reason is
        "length" if the reply was cut off. Otherwise it is "stop" or "tool_calls". Servers do not agree
        on when to use each of those two.
        """
        if len(self.sizes) == self._max_requests:
            raise OutOfRequests
        sent = json.dumps(messages)
        self.sizes.append(len(sent))
        messages = json.loads(sent)
        self._trace.append(f"REQUEST {len(self.sizes)}: {len(messages)} message(s), {len(sent):,} characters")
        request = sent + repr(tools)
        self.resent = self.resent or self._refused.get(request, 0)
        try:
            reply = self._answer(messages, tools)
        except ApiError as error:
            self._refused.setdefault(request, len(self.sizes))
            self._trace.append(f"  REFUSED: {error}")
            raise
        except CtrlC:
            self._trace.append(CTRL_C)
            raise
        if reply.why:
            self._trace.append(f"  (The model {reply.why}.)")
        message, cut = self._cut_to_length(reply)
        reason = "length" if cut else "tool_calls" if reply.calls and not self._plain else "stop"
        self._trace.append(f"  REPLY ({reason}) {outline(message)}")
        if earlier := [self._asked[call] for call in reply.calls if call in self._asked]:
            self._trace.append(f"  (The model made the same call in its reply to request {earlier[0]}.)")
        self._asked |= dict.fromkeys(reply.calls, len(self.sizes))
        return {"message": message, "finish_reason": reason}

    def _answer(self, messages: list[Message], tools: object) -> Reply:
        if problem := refusal(messages, tools):
            self._trace += [f"    [{at}] {outline(each)}" for at, each in enumerate(messages)][-8:]
            raise ApiError(problem)
        turns = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
        self._trace += [f"    {outline(message)}" for message in messages[max(turns, default=-1) + 1 :]]
        return self._model(messages)

    def _cut_to_length(self, reply: Reply) -> tuple[Message, bool]:
        message: Message = {"role": "assistant", "content": reply.text[:REPLY_LIMIT] or None}
        room = REPLY_LIMIT - len(reply.text)
        for number, (name, arguments) in enumerate(reply.calls):
            if room < 0:
                break
            # A plain server numbers the calls from 0 in each reply.
            label = f"call_{number}" if self._plain else f"call_{len(self.sizes)}_{number}"
            function = {"name": name, "arguments": arguments[:room]}
            message.setdefault("tool_calls", []).append(
                {"id": label, "type": "function", "function": function}
            )
            room -= len(arguments)
        return message, room < 0


def refusal(messages: list[Message], tools: object) -> str:
    """Return the reason why the server refuses this request, or "" if it accepts the request."""
    if not isinstance(tools, list) or not tools:
        return "tools must be a list of the tools' schemas."
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return "messages must be a list of dicts."
    waiting: list[str] = []
    for at, message in enumerate(messages):
        role, content, calls = message.get("role"), message.get("content"), message.get("tool_calls")
        if role not in ("system", "user", "assistant", "tool"):
            return f"messages[{at}] has the unknown role {role!r}."
        if not isinstance(content, str) and not (content is None and role == "assistant"):
            return f"The content of messages[{at}] must be text, not {type(content).__name__}."
        if role == "tool":
            if message.get("tool_call_id") not in waiting:
                return f"messages[{at}] answers no open call of the assistant message before it."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return f"The call {waiting[0]} has no result. Every call needs one before messages[{at}]."
        elif role == "assistant":
            if calls == [] or not (content or calls):
                return f"messages[{at}] is empty, or has an empty list of tool_calls."
            if problem := next(filter(None, map(_problem_with_call, calls or ())), ""):
                return f"A call in messages[{at}] {problem}."
            waiting = [call["id"] for call in calls or ()]
    if waiting:
        return f"The call {waiting[0]} has no result."
    if not messages or messages[-1]["role"] not in ("user", "tool"):
        return "The last message must be from the user or a tool."
    if (size := len(json.dumps(messages))) > WINDOW:
        return f"The messages hold {size:,} characters, and the window holds {WINDOW:,}."
    return ""


def _problem_with_call(call: Any) -> str:
    try:
        if not (call["id"] and call["function"]["name"]):
            return "needs an id and a function's name"
        if isinstance(json.loads(call["function"]["arguments"] or "{}"), dict):
            return ""
    except (KeyError, TypeError):
        return "needs an id, and a function with a name and with arguments as text"
    except ValueError:
        pass
    return "has arguments that are not a JSON object"


def outline(message: Any) -> str:
    """Return a message as one line, for the replay."""
    try:
        calls = [
            f"{call['id']}: {call['function']['name']}({brief(call['function']['arguments'], 70)})"
            for call in message.get("tool_calls") or ()
        ]
        who = " ".join(filter(None, (message["role"], message.get("tool_call_id"))))
        text = [brief(repr(message["content"]))] if message["content"] or not calls else []
        return f"{who}: " + " ".join(text + calls)
    except (AttributeError, KeyError, TypeError):
        return brief(repr(message))


def brief(text: str, limit: int = 110) -> str:
    return (
        text
        if len(text) <= limit
        else f"{text[: limit // 2]} … {text[-limit // 2 :]} [{len(text):,} characters]"
    )
