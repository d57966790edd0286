"""The scripted model. It remembers nothing between requests, so each plan uses only the messages."""

import json
import re
from collections.abc import Callable

from .api import REPLY_LIMIT, Message, Reply

# The model understands a message that contains any of these words.
CUT_OFF = (
    r"\bcut|truncat|\blength|\blimit|too (long|large|big)|incomplete|unfinished|short|smaller|max_tokens"
)
LEFT_OUT = CUT_OFF + r"|omit|clip|trim|elid|remov|drop|skip|snip|left out|not shown|hidden|\bmore\b|\.\.\.|…"
BAD_ARGUMENTS = r"json|argument|pars|invalid|malformed|expect|mapping|object|dict"


class Say(Exception):
    """Raised by a plan to make the model reply with the next thing that it has to do."""

    def __init__(self, *calls: tuple[str, str], text: str = "", why: str = "") -> None:
        self.reply = Reply(text, calls, why)


def call(name: str, **arguments: str) -> tuple[str, str]:
    return name, json.dumps(arguments) if arguments else ""


class Seen:
    """What the model can see in one request."""

    def __init__(self, messages: list[Message], task: str) -> None:
        self.said = [m["content"] or "" for m in messages if m["role"] == "assistant"]
        self.told = [m["content"].replace(task, "") for m in messages if m["role"] in ("user", "tool")]
        self._results: list[tuple[str, object, str]] = []
        calls: dict[str, dict[str, str]] = {}
        for message in messages:
            calls |= {each["id"]: each["function"] for each in message.get("tool_calls") or ()}
            if message["role"] == "tool":
                function = calls[message["tool_call_id"]]
                arguments = json.loads(function["arguments"] or "{}")
                self._results.append((function["name"], arguments, message["content"]))

    def results(self, wanted: tuple[str, str]) -> list[str]:
        key = wanted[0], json.loads(wanted[1] or "{}")
        return [_unquoted(text) for *each, text in self._results if tuple(each) == key]

    def find(self, wanted: tuple[str, str], pattern: str) -> str:
        """Return what the pattern captures in the newest matching result of this call, or ""."""
        matches = (re.search(pattern, text, re.DOTALL) for text in reversed(self.results(wanted)))
        return next((match[match.lastindex or 0] for match in matches if match), "")

    def need(self, *wanted: tuple[tuple[str, str], str], text: str = "") -> list[str]:
        """Return `find` for each call and pattern. If some find nothing, reply with all of those calls."""
        found = [self.find(*each) for each in wanted]
        if missing := [each for (each, _), value in zip(wanted, found, strict=True) if not value]:
            has_result = any(map(self.results, missing))
            why = "sees a result of this call, but the part that it needs is missing" if has_result else ""
            raise Say(*missing, text=text, why=why)
        return found

    def was_told(self, pattern: str) -> bool:
        return any(re.search(pattern, text, re.IGNORECASE) for text in self.told)


def _unquoted(text: str) -> str:
    return text.replace("\\n", "\n")  # the model can also read a result that was sent as JSON


Plan = Callable[[Seen], str]  # returns the final answer, or raises Say


def respond(plan: Plan, task: str, messages: list[Message]) -> Reply:
    if not any(task in message["content"] for message in messages if message["role"] in ("system", "user")):
        return Reply("What would you like me to do?", why="cannot find the task in the messages")
    seen = Seen(messages, task)
    try:
        answer = plan(seen)
    except Say as say:
        return say.reply
    rest = answer
    for text in seen.said:
        if len(text) >= REPLY_LIMIT // 2:
            rest = rest.removeprefix(text)
    return Reply(rest, why="continues from where it was cut off" if rest != answer else "")
