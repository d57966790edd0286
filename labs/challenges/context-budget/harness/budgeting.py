"""Challenge: decide what the model is sent, so that it solves the tasks within a budget."""

import re
from collections import Counter
from typing import Any

from .request import Request

ROOM = 7_500  # for the map and the kept text together
LONGEST_MAP, LONGEST_KEPT, LONGEST_EXCERPT = 2_000, 2_000, 300
TOOLS = "Reply with @read PATH for a document, @list FOLDER for its paths, or @search to search the log."


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Return the text to send to the model in this request.

    A night has 30 tasks, and a task takes one request or several. `memory` is yours: it is empty when a
    night begins, and you get the same dict at every request of that night.

    WHAT THE MODEL NEEDS. It remembers nothing between requests, and it finds a line only if the line
    is unchanged. The order and your own headings do not matter to it.
      - Every request must hold `request.rules`, `request.task` and `request.status`.
      - A task is solved by a request that also holds one line of the log and one line of one document.
        You are not told which. The line of the log may be an error, or it may look ordinary.
      - Sometimes the task or the log gives a clue to the document. For example, the source file
        src/accounts/queues.py is described in docs/accounts/queues.md. A clue can be wrong, and
        so can an error that looks like the cause.
      - Documents may be edited between tasks, and an edit may bring back an earlier value. If the model
        sees several versions of the line that it needs, it believes the one that stands last in the
        text. If that one is outdated, the task fails.

    WHAT IT CAN ASK FOR. If a line is missing, it replies with the first of these commands that applies.
    You are then called again, and the result is in `request.fetched`. Sending it is up to you.
    `request.fetched` is empty again when the next task begins.
      @search log    if the log's line is missing, and your text has the word "@search".
                     The result is up to 8 whole lines: the needed line and the lines around it.
                     That is about 350 characters, unless one of those lines is very long.
      @read PATH     if your text has the word "@read" and the document's path: "docs/orders/limits.md"
      @list FOLDER   if your text has "@read", "@list" and the document's folder: "docs/orders/".
                     The result is the paths in that folder.
    If no command applies, or if it would repeat a command within one task, the task fails.

    WHAT DISTRACTS IT. Everything but the rules, the task, the status and those two lines is irrelevant,
    cached or not. A task fails if one of its requests has more irrelevant text than the task's limit.
    You are not told the limit, and it differs from task to task. A night's 30 limits go in equal steps
    from 8,000 to 24,000 irrelevant characters, and the tasks get them in random order. So 8,000 is
    always safe, and 16,000 fails about half of the tasks.

    THE BILL. The start that a request shares with the request just before it, even one of another
    task, costs 0.1 for each character. From the first difference on, each character costs 1. Each
    reply costs 2,000, whether it is a command or a solution.

    You win a night if the bill is within its budget, at most 2 tasks fail from distraction, and none
    fails for another reason. A check gives its points if you win all of its nights. Another seed
    changes names, numbers and order, but brings no new kind of night and no new form of text.
    """
    excerpt = _excerpt(request.log)
    listing = "\n".join(request.docs)
    if len(listing) > LONGEST_MAP:
        listing = "\n".join(dict.fromkeys(path.rpartition("/")[0] + "/" for path in request.docs))

    # What is likely to be needed again stays, in an order that changes as little as it can.
    if not memory:
        all_fit = sum(map(len, request.docs.values())) + len(listing) <= ROOM
        memory["kept"] = dict(request.docs) if all_fit else {}
    kept: dict[str, str] = memory["kept"]
    for path in [path for path in kept if kept[path] != request.docs.get(path, kept[path])]:
        del kept[path]
        kept[path] = request.docs[path]  # at the end, its next edit costs less
    wanted = {command.split()[1]: text for command, text in request.fetched.items()}
    for_this_task = [wanted.pop("log", "")]
    for path in _mentioned(request, excerpt):
        if path not in kept:
            for_this_task.append(request.docs[path])
    if len(listing) + sum(map(len, (kept | wanted).values())) > ROOM:
        # Dropping one at a time would lose the cache at every task, so drop nearly all at once.
        kept = memory["kept"] = _worth_keeping(kept)
    for name, text in wanted.items():
        if len(text) <= LONGEST_KEPT:
            kept[name] = text
        else:
            for_this_task.append(text)

    parts = [request.rules, TOOLS, listing, *kept.values(), request.task, excerpt, *for_this_task]
    return "\n".join([*parts, request.status])


def _worth_keeping(kept: dict[str, str]) -> dict[str, str]:
    """Return the latest folder listing and the latest document."""
    folders = [name for name in kept if name.endswith("/")]
    documents = [name for name in kept if not name.endswith("/")]
    return {name: kept[name] for name in [*folders[-1:], *documents[-1:]]}


def _excerpt(log: str) -> str:
    """Return the errors of the log that do not repeat, leaving their numbers aside."""
    errors = {line: re.sub(r"\d+", "", line) for line in log.splitlines() if line.startswith("ERROR")}
    times = Counter(errors.values())
    return "\n".join(line for line, form in errors.items() if times[form] == 1)[-LONGEST_EXCERPT:]


def _mentioned(request: Request, excerpt: str) -> list[str]:
    """Return the paths whose folder and name both occur in the task or in the errors."""
    words = set(re.findall(r"[a-z]+", f"{request.task} {excerpt}".lower()))
    return [path for path in request.docs if words.issuperset(path.removesuffix(".md").split("/")[1:])][:2]
