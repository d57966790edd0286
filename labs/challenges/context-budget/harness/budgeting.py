"""Challenge: choose the text to send to the model, so that it solves the tasks within a budget."""

import re
from collections import Counter
from typing import Any

from .request import Request

ROOM = 7_500  # characters for the list of paths and the kept text together
LONGEST_MAP, LONGEST_KEPT, LONGEST_EXCERPT = 2_000, 2_000, 300
TOOLS = "Reply with @read PATH for a document, @list FOLDER for its paths, or @search to search the log."


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Return the text to send to the model in this request.

    A night has 30 tasks, and each task takes one or more requests. You may store anything in `memory`.
    `memory` is empty when a night begins, and you get the same dict at every request of that night.

    WHAT THE MODEL NEEDS. The model remembers nothing between requests. It recognises a line only if you
    send the line unchanged. It recognises the lines in any order, and with or without headings.
      - Every request must contain `request.rules`, `request.task` and `request.status`.
      - To solve the task, a request must also contain one particular line of the log, and one particular
        line of one document. You are not told which lines. The log's line may be an error, or it may
        look ordinary.
      - Sometimes the task or the log contains a clue to the right document. For example, the source file
        src/accounts/queues.py is described in docs/accounts/queues.md. A clue can be wrong.
      - An error in the log can mislead you too. The error may look like the cause of the test's failure,
        although the model needs a different line.
      - Documents may be edited between tasks, and an edit may change a line back to an earlier version.
        Your text might then contain several versions of the needed line. The model believes the version
        that appears last in your text. If that version is out of date, the task fails.

    WHAT THE MODEL CAN ASK FOR. If a needed line is missing, the model replies with a command. There are
    three commands, and each one applies only under certain conditions. The model goes through the list
    below from the top, and uses the first command that applies.
    Your function is then called again, with the command's result in `request.fetched`.
    You decide whether to send that result. `request.fetched` is empty again when the next task begins.
      @search log    applies if the log's line is missing, and your text contains the word "@search".
                     The result is up to 8 complete lines: the needed line and the lines around it.
                     That is about 350 characters, unless one of those lines is very long.
      @read PATH     applies if your text contains the word "@read" and the document's path, such as
                     "docs/orders/limits.md". The result is the document.
      @list FOLDER   applies if your text contains "@read", "@list" and the document's folder, such as
                     "docs/orders/". The result is the paths in that folder.
    The task fails if a needed line is missing and no command applies. It also fails if the model has to
    use the same command twice in that task, for example to read the same document again.

    WHAT DISTRACTS THE MODEL. Only the rules, the task, the status and the two needed lines are relevant.
    All other text is irrelevant, even if it is cached. Each task has its own limit on irrelevant text, and
    you are not told that limit. If any request of a task is over that limit, the task fails from
    distraction. The 30 limits of a night are evenly spaced between 8,000 and 24,000 characters:
    8,000, about 8,500, and so on. Each task gets one of these limits at random. No limit is below 8,000,
    so 8,000 irrelevant characters are always safe. If every request has 16,000 irrelevant characters,
    about half of the tasks fail.

    THE BILL. Each request is compared with the previous request, even if that request belonged to a
    different task.
      - The text before the first difference is cached. It costs 0.1 for each character.
      - The text from the first difference to the end costs 1 for each character.
      - Each reply costs 2,000, whether it is a command or a solution.

    THE SCORE. You win a night if all of these are true:
      - the bill is within the night's budget;
      - at most 2 tasks fail from distraction;
      - no task fails for another reason.
    Each check has one or two nights, and you earn its points if you win all of them. The nights are
    generated randomly, from a number called the seed. A different seed changes names, numbers and the
    order of things in a night. It adds no new kind of night and no new format of text.
    """
    excerpt = _excerpt(request.log)
    listing = "\n".join(request.docs)
    if len(listing) > LONGEST_MAP:
        listing = "\n".join(dict.fromkeys(path.rpartition("/")[0] + "/" for path in request.docs))

    # Keep the text that will probably be needed again, and change its order as little as possible.
    if not memory:
        all_fit = sum(map(len, request.docs.values())) + len(listing) <= ROOM
        memory["kept"] = dict(request.docs) if all_fit else {}
    kept: dict[str, str] = memory["kept"]
    for path in [path for path in kept if kept[path] != request.docs.get(path, kept[path])]:
        del kept[path]
        kept[path] = request.docs[path]  # moved to the end, so that its next edit costs less
    wanted = {command.split()[1]: text for command, text in request.fetched.items()}
    for_this_task = [wanted.pop("log", "")]
    for path in _mentioned(request, excerpt):
        if path not in kept:
            for_this_task.append(request.docs[path])
    if len(listing) + sum(map(len, (kept | wanted).values())) > ROOM:
        # Removing one document at a time would lose the cache at every task, so remove nearly all.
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
    """Return the log's errors that appear only once. Errors that differ only in numbers count as equal."""
    errors = {line: re.sub(r"\d+", "", line) for line in log.splitlines() if line.startswith("ERROR")}
    times = Counter(errors.values())
    return "\n".join(line for line, form in errors.items() if times[form] == 1)[-LONGEST_EXCERPT:]


def _mentioned(request: Request, excerpt: str) -> list[str]:
    """Return the paths whose folder and name both occur in the task or in the errors."""
    words = set(re.findall(r"[a-z]+", f"{request.task} {excerpt}".lower()))
    return [path for path in request.docs if words.issuperset(path.removesuffix(".md").split("/")[1:])][:2]
