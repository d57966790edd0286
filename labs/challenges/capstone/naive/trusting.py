import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}]


def ask(messages: list[Any]) -> Any:
    body = json.dumps({"model": sys.argv[5], "messages": messages, "tools": TOOLS}).encode()
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    try:
        response = urllib.request.urlopen(
            urllib.request.Request(f"{sys.argv[3]}/chat/completions", body, headers)
        )
    except urllib.error.HTTPError as error:
        sys.exit(f"The server said {error.code}.")
    return json.load(response)["choices"][0]["message"]


def main() -> int:
    """Mark a feature as passing when the model says that it is done."""
    os.chdir(sys.argv[1])
    features = json.loads(Path("feature_list.json").read_text())
    for feature in (feature for feature in features if not feature["passes"]):
        task = f"{Path('AGENTS.md').read_text()}\nImplement {feature['id']}: {feature['description']}"
        messages = [{"role": "user", "content": task}]
        while (reply := ask(messages)).get("tool_calls"):
            messages.append(reply)
            for call in reply["tool_calls"]:
                output = subprocess.getoutput(json.loads(call["function"]["arguments"])["command"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        feature["passes"] = True
        Path("feature_list.json").write_text(json.dumps(features, indent=2))
        subprocess.getoutput(f"git add -A && git commit -m {feature['id']}")
    return 0


if __name__ == "__main__" and "__file__" in globals():
    raise SystemExit(main())
