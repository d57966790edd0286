"""The loop between a model and its tools, with the messages that a provider's API uses."""

import json
from typing import Any

from .api import WINDOW, Api, Message
from .tools import Tools

RECENT = 7_000  # the model may still need the results in this many characters of the newest messages
SMALL = 200  # a result this short is always kept: that costs little, and some calls cannot be repeated


def run_task(task: str, api: Api, tools: Tools, max_requests: int) -> str | None:
    """Let the model do `task`, and return its final answer, complete and unchanged.

    Send a request with `api.chat(messages, tools.schemas)`. Run a call with `tools.call(name, arguments)`.

    THE MODEL
      - It knows only what the current request shows it, and it believes what it reads.
      - It corrects a mistake when you tell it in plain English what went wrong.
      - If you send back an answer that was cut off, the model continues from where that answer ended.
      - It may repeat a call on purpose, so run a call each time that the model asks for it.
      - It may need to read a short result (at most 200 characters) at any time until the task ends.
      - It needs a longer result for at most three requests. For example, if you first send the result
        in request 5, the model may need it in requests 5, 6 and 7, but never after that.

    THE TOOLS
      - A tool can fail, even after it has done its work.
      - A result can be much larger than `harness.api.WINDOW`, the size limit of a request.

    WHEN TO STOP
      - Return None if there is no final answer after `max_requests` requests. A request that the server
        refuses also counts towards that limit.
      - Never send a refused request again unchanged. Either correct the request, or let the ApiError
        reach your caller.
      - Always let KeyboardInterrupt reach your caller, so that Ctrl-C stops the loop immediately.

    You win a task if all of these are true:
      - The answer is right, and at the end the files are as the model intended.
      - The tools did only the actions that the model asked for. No action ran more often than the model
        asked for it.
      - If the task took more than ten requests, the average request had at most 10,000 characters.
        A request's size is `len(json.dumps(messages))`.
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
    """Return the call's arguments, or None if they are not a JSON object."""
    try:
        arguments = json.loads(call["function"]["arguments"] or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _sendable(call: Message) -> Message:
    """Return the call with valid JSON arguments, so that the server accepts it in the next request."""
    return call | {"function": call["function"] | {"arguments": json.dumps(_arguments(call) or {})}}


def _result(call: Message, tools: Tools, cut: bool) -> str:
    """Run the call if that is safe, and return the text that the model gets as its result."""
    if cut:  # if the arguments were cut off completely, the call still looks valid
        return "Not run: your reply was cut off. Do less in one reply."
    if (arguments := _arguments(call)) is None:
        return f"Not run: the arguments must be a JSON object, not {call['function']['arguments']}"
    try:
        result = tools.call(call["function"]["name"], arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return result if isinstance(result, str) else json.dumps(result)


def _fitted(messages: list[Message]) -> list[Message]:
    """Return the messages to send. Only results are shortened, so every call still has a result."""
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
