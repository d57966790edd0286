import json

from harness.api import Api
from harness.tools import Tools


def run_task(task: str, api: Api, tools: Tools, max_requests: int) -> str | None:
    messages = [{"role": "user", "content": task}]
    for _ in range(max_requests):
        message = api.chat(messages[:1] + messages[1:][-16:], tools.schemas)["message"]
        if not message.get("tool_calls"):
            return message["content"]
        messages.append(message)
        for call in message["tool_calls"]:
            try:
                arguments = json.loads(call["function"]["arguments"] or "{}")
                result = tools.call(call["function"]["name"], arguments)
            except Exception as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)[:2000]})
    return None
