"""Drops whole turns that are large and old, and keeps broken calls out of the conversation altogether."""

import json

from harness.api import WINDOW


def size(value):
    return len(json.dumps(value))


def user(text):
    return {"role": "user", "content": text}


def parse(call):
    try:
        arguments = json.loads(call["function"]["arguments"] or "{}")
        return arguments if isinstance(arguments, dict) else None
    except ValueError:
        return None


def run_task(task, api, tools, max_requests):
    turns, parts = [[user(task)]], []
    for _ in range(max_requests):
        turns = [turn for turn in turns[:-3] if size(turn) < 1000] + turns[-3:]
        messages = [message for turn in turns for message in turn]
        while size(messages) > WINDOW:
            longest = max(messages, key=size)
            longest["content"] = "(truncated) " + longest["content"][len(longest["content"]) // 4 :]
        reply = api.chat(messages, tools.schemas)
        message, cut = reply["message"], reply["finish_reason"] == "length"
        calls = message.get("tool_calls", [])
        if not calls and message["content"]:
            parts.append(message["content"])
            if not cut:
                return "".join(parts)
            turns.append([message, user("Continue.")])
            continue
        good = [call for call in calls[: -1 if cut else None] if parse(call) is not None]
        turn = [message | {"tool_calls": good}] if good else []
        for call in good:
            try:
                result = tools.call(call["function"]["name"], parse(call))
            except Exception as error:
                result = repr(error)
            turn.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
        if cut:
            turn.append(user("That was too long, and your last call was not made."))
        elif len(good) < len(calls):
            turn.append(user("One call was malformed."))
        turns.append(turn or [user("Well?")])
    return None
