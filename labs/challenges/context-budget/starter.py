# ANSWER CELL: running it saves it into your lab.
"""Challenge: choose the text to send to the model, so that it solves the tasks within a budget."""

from typing import Any

from harness.request import Request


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
    raise NotImplementedError("Challenge context-budget exercise: write choose_context")
