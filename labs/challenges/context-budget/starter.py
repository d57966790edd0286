# ANSWER CELL: running it saves it into your lab.
"""Challenge: choose the text to send to the model, so that it solves the tasks within a budget."""

from typing import Any

from harness.request import Request


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Return the text to send to the model in this request.

    A night has 30 tasks, and each task takes one or more requests. You may store anything in `memory`.
    It is empty when a night begins, and you get the same dict at every request of that night.

    WHAT THE MODEL NEEDS. The model remembers nothing between requests. It recognises a line only if you
    send the line unchanged. The order of the lines does not matter to it, and neither do your headings.
      - Every request must contain `request.rules`, `request.task` and `request.status`.
      - To solve the task, a request must also contain one particular line of the log, and one particular
        line of one document. You are not told which lines. The log's line may be an error, or it may
        look ordinary.
      - Sometimes the task or the log contains a clue to the right document. For example, the source file
        src/accounts/queues.py is described in docs/accounts/queues.md. A clue can be wrong. An error in
        the log can also mislead you: it may look like the cause, although the model needs a different line.
      - Documents may be edited between tasks, and an edit may restore an earlier value. If the model sees
        several versions of the line that it needs, it believes the version that appears last in your
        text. If that version is out of date, the task fails.

    WHAT THE MODEL CAN ASK FOR. If a needed line is missing, the model replies with a command. It reads
    the list below from the top, and uses the first command that applies.
    Your function is then called again, with the command's result in `request.fetched`.
    You decide whether to send that result. `request.fetched` is empty again when the next task begins.
      @search log    applies if the log's line is missing, and your text contains the word "@search".
                     The result is up to 8 complete lines: the needed line and the lines around it.
                     That is about 350 characters, unless one of those lines is very long.
      @read PATH     applies if your text contains the word "@read" and the document's path, such as
                     "docs/orders/limits.md". The result is the document.
      @list FOLDER   applies if your text contains "@read", "@list" and the document's folder, such as
                     "docs/orders/". The result is the paths in that folder.
    The task fails if no command applies, or if the model would repeat a command within one task.

    WHAT DISTRACTS THE MODEL. Only the rules, the task, the status and the two needed lines are relevant.
    All other text is irrelevant, even if it is cached. Each task has its own limit on irrelevant text, and
    you are not told that limit. The task fails from distraction if one of its requests is over the limit.
    A night's 30 limits are evenly spaced from 8,000 to 24,000 irrelevant characters, and the tasks get
    them in random order. So 8,000 is always safe, and with 16,000 about half of the tasks fail.

    THE BILL. Each request is compared with the previous request, even across two different tasks.
      - The text before the first difference is cached. It costs 0.1 for each character.
      - The text from the first difference to the end costs 1 for each character.
      - Each reply costs 2,000, whether it is a command or a solution.

    THE SCORE. You win a night if all of these are true:
      - the bill is within the night's budget;
      - at most 2 tasks fail from distraction;
      - no task fails for another reason.
    You earn a check's points if you win all of its nights. The nights are generated from a random seed.
    A different seed changes the names, the numbers and the order, but it adds no new kind of night and no
    new format of text.
    """
    raise NotImplementedError("Challenge context-budget exercise: write choose_context")
