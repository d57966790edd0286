"""One transcript that only grows, with corrections appended, and that starts again when it is full."""

import re
from collections import Counter

LIMIT = 8_800
HELP = "Commands: @search for the log, @list for a folder, @read for a file."


def opening(request):
    paths = list(request.docs)
    if len(paths) > 100:
        paths = sorted({path[: path.rindex("/") + 1] for path in paths})
    return "\n".join([request.rules, HELP, " ".join(paths)])


def unusual_lines(log):
    lines = [line for line in log.splitlines() if len(line) < 200]
    starts = Counter(tuple(line.split()[:2]) for line in lines)
    return [line for line in lines if starts[tuple(line.split()[:2])] == 1][:4]


def choose_context(request, memory):
    evidence = unusual_lines(request.log)
    words = re.findall("[a-z]+", " ".join([request.task, *evidence]).lower())
    guesses = [path for a in words for b in words if (path := f"docs/{a}/{b}.md") in request.docs]
    asked = [command.split()[1] for command in request.fetched if command != "@search log"]
    sent = memory.setdefault("sent", [])  # the lines of the transcript
    known = memory.setdefault("known", {})  # by path, the lines that the model now believes

    def append_news(names):
        for name in names:
            if text := request.docs.get(name) or request.fetched.get(f"@list {name}"):
                sent.extend(line for line in text.splitlines() if line not in known.get(name, ()))
                known[name] = set(text.splitlines())

    append_news([*known, *guesses, *asked])
    if len(opening(request)) + len("\n".join(sent)) > LIMIT:
        sent.clear()
        known.clear()
        append_news([*guesses, *asked])
    found = request.fetched.get("@search log", "")
    return "\n".join([opening(request), *sent, request.task, *evidence, found, request.status])
