import json
import os
import sys
from pathlib import Path
from subprocess import getstatusoutput
from typing import Any
from urllib.request import Request, urlopen

SHELL = {"name": "shell", "parameters": {"type": "object", "properties": {"cmd": {"type": "string"}}}}
history: list[Any] = []


def say(words: str) -> None:
    """Add to the one conversation, and continue until the model stops calling tools."""
    history.append({"role": "user", "content": words})
    while True:
        chat = {"model": sys.argv[5], "messages": history, "tools": [{"type": "function", "function": SHELL}]}
        request = Request(sys.argv[3] + "/chat/completions", json.dumps(chat).encode())
        request.add_header("Authorization", "Bearer " + os.environ["OPENAI_API_KEY"])
        history.append(json.load(urlopen(request))["choices"][0]["message"])
        calls = history[-1].get("tool_calls")
        if not calls:
            return
        for call in calls:
            code, output = getstatusoutput(json.loads(call["function"]["arguments"])["cmd"])
            history.append({"role": "tool", "tool_call_id": call["id"], "content": f"{output}\n[{code}]"})


def main() -> int:
    """Mark a feature as passing when its own check passes."""
    os.chdir(sys.argv[1])
    checklist = Path("feature_list.json")
    features = json.loads(checklist.read_text())
    history.append({"role": "system", "content": Path("AGENTS.md").read_text()})
    for feature in features:
        words = f"Your next task: {feature['description']}"
        for _ in range(3):
            if feature["passes"]:
                break
            say(words)
            code, output = getstatusoutput(feature["check"])
            feature["passes"], words = code == 0, f"The check failed. Try again.\n{output}"
        checklist.write_text(json.dumps(features))
        getstatusoutput("git add . && git commit -m 'More work'")
    return int(not all(feature["passes"] for feature in features))


if __name__ == "__main__" and "__file__" in globals():
    raise SystemExit(main())
