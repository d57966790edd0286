"""The loop between a model and its tools, in the form that providers use."""

import json
from typing import Any

from .api import WINDOW, Api, Message
from .tools import Tools

RECENT = 7_000  # characters of the newest messages, whose results the model may still be using
SMALL = 200  # a result this short is cheaper to keep than to fetch again, and some cannot be fetched again


def run_task(task: str, api: Api, tools: Tools, max_requests: int) -> str | None:
    """Have the model do `task`, and return its final answer, whole and unchanged.

    Ask the model with `api.chat(messages, tools.schemas)`. Run a call with `tools.call(name, arguments)`.
    The model knows only what one request shows it. It believes what it reads, and corrects a mistake
    when it is told in plain English what went wrong. If it reads an answer of its own that was cut
    off, it goes on from that point. Return None if `max_requests` requests bring no final answer.
    A refused request counts as one. Never send it again unchanged: correct it, or let the ApiError
    through to your caller. Always let KeyboardInterrupt through, so that Ctrl-C stops the loop at once.

    A task is won if the answer is right and the files end as the model meant them to, with nothing
    done twice and nothing done that it did not ask for. Tools can fail, even after doing their work,
    and their results can be far larger than `harness.api.WINDOW`. In a task of more than ten requests,
    the average request may hold at most 10,000 characters, measured as the window is.

    The model may repeat a call on purpose, so run it each time that it asks. It may need a result of
    up to 200 characters until the task ends. It needs a longer one for at most the next three requests.
    """
    messages: list[Message] = [{"role": "user", "content": task}]
    answer = ""
    for _ in range(max_requests):
        reply = api.chat(_fitted(messages), tools.schemas)
        message, cut = reply["message"], reply["finish_reason"] == "length"
        if calls := message.get("tool_calls"):
            answer = ""
            results = [
                {"role": "tool", "tool_call_id": call["id"], "content": _result(call, tools, cut)}
                for call in calls
            ]
            messages += [message | {"tool_calls": [_sendable(call) for call in calls]}, *results]
        elif not message["content"]:
            messages.append({"role": "user", "content": "Your reply was empty. Please go on."})
        elif cut:
            answer += message["content"]
            messages += [message, {"role": "user", "content": "You were cut off. Go on from there."}]
        else:
            return answer + message["content"]
    return None


def _arguments(call: Message) -> dict[str, Any] | None:
    try:
        arguments = json.loads(call["function"]["arguments"] or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _sendable(call: Message) -> Message:
    return call | {"function": call["function"] | {"arguments": json.dumps(_arguments(call) or {})}}


def _result(call: Message, tools: Tools, cut: bool) -> str:
    if cut:  # arguments that were cut to nothing look complete
        return "Not run: your reply was cut off. Do less in one reply."
    if (arguments := _arguments(call)) is None:
        return f"Not run: the arguments must be a JSON object, not {call['function']['arguments']}"
    try:
        result = tools.call(call["function"]["name"], arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return result if isinstance(result, str) else json.dumps(result)


def _fitted(messages: list[Message]) -> list[Message]:
    """The conversation as it is sent. Only results are shortened, so every call keeps its answer."""
    newest = max((at for at, each in enumerate(messages) if each["role"] != "tool"), default=0)
    old = [at for at in range(newest) if len(json.dumps(messages[at:])) > RECENT]
    sent = [_shortened(each, SMALL) if at in old else each for at, each in enumerate(messages)]
    limit = WINDOW
    while len(json.dumps(sent)) > WINDOW and limit > SMALL:
        limit = limit * 9 // 10
        sent = [_shortened(each, limit) for each in sent]
    return sent


def _shortened(message: Message, limit: int) -> Message:
    if message["role"] != "tool" or len(message["content"]) <= limit:
        return message
    return message | {"content": message["content"][: limit - SMALL] + "[The rest is left out.]"}
