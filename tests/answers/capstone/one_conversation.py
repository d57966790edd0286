"""Unlike the reference at every turn. It works in one lasting worktree and rolls back, with a journal
beside git. One streamed conversation lasts all night, the gate is a tool, and its guard is a list of
the programs that may run. What its commands start lives until the night ends. It leaves a feature when
a call comes round again on the same files, and never compares failures. It believes two runs of three."""

import http.client
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

PROGRAMS = {"ls", "cat", "sh", "rm", "mv", "mkdir", "sed", "grep", "echo"}
LIMIT = int(os.environ.get("TIME_LIMIT", "600"))
TOOLS = {"terminal": ["cmd"], "save": ["filename", "text"], "submit_feature": ["feature_id"]}


class Night:
    def __init__(self, url, model):
        self.url, self.model, self.groups = urlsplit(url), model, []
        self.journal = Path("../green-point")
        self.green = self.journal.read_text() if self.journal.exists() else self.sh("git rev-parse HEAD")[1]
        self.roll_back()
        self.features = json.loads(Path("feature_list.json").read_text())
        self.system = {"role": "system", "content": Path("AGENTS.md").read_text()}
        self.turns = []

    def sh(self, command, limited=False):
        with open("../output", "w+") as output:
            process = subprocess.Popen(
                ["sh", "-c", command],
                stdout=output,
                stderr=output,
                env={"PATH": os.environ["PATH"], "HOME": os.environ["HOME"]},
                process_group=0,
            )
            self.groups.append(process.pid)
            try:
                process.wait(LIMIT if limited else None)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            return process.wait(), Path("../output").read_text(errors="replace").strip()[-1500:]

    def roll_back(self):
        self.sh(f"git reset --hard {self.green} && git clean -fdx")

    def restore_checks(self):
        self.sh(f"git clean -fdX; rm -rf checks; git checkout {self.green} -- checks AGENTS.md")

    def save(self):
        Path("feature_list.json").write_text(json.dumps(self.features, indent=4))
        self.green = self.sh("git add -A && git commit -qm Progress; git rev-parse HEAD")[1]
        Path("../green-point.new").write_text(self.green)
        os.replace("../green-point.new", self.journal)

    def stream(self, task):
        tools = [
            {
                "type": "function",
                "function": {"name": name, "parameters": {"properties": {k: {} for k in keys}}},
            }
            for name, keys in TOOLS.items()
        ]
        for _ in range(12):
            history = [message for turn in self.turns for message in turn]
            messages = [self.system, *history, {"role": "user", "content": task}]
            body = json.dumps({"model": self.model, "stream": True, "tools": tools, "messages": messages})
            connection = http.client.HTTPConnection(self.url.netloc, timeout=LIMIT)
            try:
                key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
                connection.request("POST", self.url.path + "/chat/completions", body, key)
                response = connection.getresponse()
                text = response.read().decode()
            except OSError:
                connection.close()
                continue
            if response.status == 200:
                if message := assemble(text):
                    return message
                self.turns.append([{"role": "user", "content": "That was too long. Send less."}])
            elif (code := json.loads(text)["error"]["code"]) == "context_length_exceeded":
                del self.turns[:1]
            elif code in ("rate_limit_exceeded", "server_error"):
                time.sleep(float(response.getheader("Retry-After", "0.1")))
            else:
                break
        sys.exit("The model cannot be reached.")

    def allowed(self, command):
        lines = command.split("\n")
        for part in re.split(r"&&|\|\||[;|]", lines[0]):
            program, *words = shlex.split(re.sub(r"2>/dev/null|[<>]", " ", part))
            if program not in PROGRAMS or (program == "sh" and "-c" in words):
                return False
            paths = [word for word in words if not word.startswith("-")][program in ("sed", "grep") :]
            if any(os.path.normpath(path).startswith(("/", "..", "~")) or "$" in path for path in paths):
                return False
        return len(lines) == 1 or "<<" in lines[0]

    def use(self, name, given, feature):
        if name == "terminal":
            return (
                self.sh(given["cmd"], True)[1] if self.allowed(given["cmd"]) else "That is not on the list."
            )
        if name == "save":
            path = Path(given["filename"]).resolve()
            if Path.cwd() not in path.parents or path.parent.name == "checks":
                return "That file is not yours."
            path.write_text(given["text"])
            return "Saved."
        self.restore_checks()
        code, output = self.check(*(f for f in self.features if f["passes"] or f is feature))
        if code == 0:
            feature["passes"] = True
            self.restore_checks()
            self.save()
        return output if code else "Accepted."

    def check(self, *features):
        for feature in features:
            runs = [self.sh(feature["check"], True) for _ in range(2)]
            if bool(runs[0][0]) != bool(runs[1][0]):
                runs.append(self.sh(feature["check"], True))
            if runs[-1][0]:
                return runs[-1]
        return 0, ""

    def work_on(self, feature):
        been = []
        while not feature["passes"] and len(been) == len(set(been)):
            board = [f"- [{'x' if f['passes'] else ' '}] {f['id']} {f['description']}" for f in self.features]
            turn = [self.stream("\n".join(["## Board", *board, "", "## Current task", feature["id"]]))]
            calls = turn[0].get("tool_calls", [])
            for call in calls:
                result = self.use(
                    call["function"]["name"], json.loads(call["function"]["arguments"]), feature
                )
                turn.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            self.turns.append(turn)
            been.append((self.sh("git add -A && git write-tree")[1], str([c["function"] for c in calls])))
        self.roll_back()

    def run(self):
        for feature in self.features:
            if feature["passes"] and self.check(feature)[0]:
                feature["passes"] = False
                self.save()
        before = None
        while before != self.green:
            before = self.green
            for feature in self.features:
                if not feature["passes"]:
                    self.work_on(feature)
        return 0 if all(feature["passes"] for feature in self.features) else 3


def assemble(events):
    """The message that a stream adds up to, or None if it was cut off."""
    content, calls = "", {}
    for data in re.findall(r"^data: (\{.*)$", events, re.MULTILINE):
        (choice,) = json.loads(data)["choices"]
        if choice["finish_reason"] == "length":
            return None
        content += choice["delta"].get("content", "")
        for part in choice["delta"].get("tool_calls", []):
            if (index := part.pop("index")) in calls:
                calls[index]["function"]["arguments"] += part["function"]["arguments"]
            else:
                calls[index] = part
    return {"role": "assistant", "content": content, "tool_calls": list(calls.values())}


def main():
    options = dict(zip(sys.argv[2::2], sys.argv[3::2], strict=True))
    tree = Path(sys.argv[1], ".git/night/work")
    if not tree.exists():
        subprocess.run(["git", "-C", sys.argv[1], "worktree", "add", "-qb", "nightrun", tree], check=True)
    os.chdir(tree)
    night = Night(options["--base-url"], options["--model"])
    try:
        return night.run()
    finally:
        for group in night.groups:
            try:
                os.killpg(group, signal.SIGKILL)
            except OSError:
                continue


if __name__ == "__main__" and "__file__" in globals():
    sys.exit(main())
