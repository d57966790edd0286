# ANSWER CELL: running it saves it into your lab.
"""Challenge: decide what the model is sent, so that it solves the tasks within a budget."""

from typing import Any

from harness.request import Request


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
    raise NotImplementedError("Challenge context-budget exercise: write choose_context")
