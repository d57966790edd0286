# ANSWER CELL: running it saves it into your lab.
"""The loop between a model and its tools, in the form that providers use."""

from harness.api import Api
from harness.tools import Tools


def run_task(task: str, api: Api, tools: Tools, max_requests: int) -> str | None:
    """Have the model do `task`, and return its final answer, whole and unchanged.

    Ask the model with `api.chat(messages, tools.schemas)`. Run a call with `tools.call(name, arguments)`.
    The model knows only what one request shows it. It believes what it reads, and corrects a mistake
    when it is told in plain English what went wrong. If it reads an answer of its own that was cut
    off, it goes on from that point. Return None if `max_requests` requests bring no final answer.
    A refused request counts as one. Never send it again unchanged: correct it, or let the ApiError
    through to your caller. Always let KeyboardInterrupt through, so that Ctrl-C stops the loop at once.

    A task is won if the answer is right and the files end as the model meant them to, with nothing
    done twice and nothing done that it did not ask for. Tools can fail, even after doing their work,
    and their results can be far larger than `harness.api.WINDOW`. In a task of more than ten requests,
    the average request may hold at most 10,000 characters, measured as the window is.

    The model may repeat a call on purpose, so run it each time that it asks. It may need a result of
    up to 200 characters until the task ends. It needs a longer one for at most the next three requests.
    """
    raise NotImplementedError("Challenge tool-loop exercise: write run_task")
