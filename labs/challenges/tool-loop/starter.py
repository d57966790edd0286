# ANSWER CELL: running it saves it into your lab.
"""The loop between a model and its tools, with the messages that a provider's API uses."""

from harness.api import Api
from harness.tools import Tools


def run_task(task: str, api: Api, tools: Tools, max_requests: int) -> str | None:
    """Let the model do `task`, and return its final answer, complete and unchanged.

    Send a request with `api.chat(messages, tools.schemas)`. Run a call with `tools.call(name, arguments)`.

    THE MODEL
      - It knows only what the current request shows it, and it believes what it reads.
      - It corrects a mistake when you tell it in plain English what went wrong.
      - If you send back an answer that was cut off, the model continues from where that answer ended.
      - It may repeat a call on purpose, so run a call each time that the model asks for it.
      - It may need to read a short result (at most 200 characters) at any time until the task ends.
      - It needs a longer result for at most three requests. For example, if you first send the result
        in request 5, the model may need it in requests 5, 6 and 7, but never after that.

    THE TOOLS
      - A tool can fail, even after it has done its work.
      - A result can be much larger than `harness.api.WINDOW`, the size limit of a request.

    WHEN TO STOP
      - Return None if there is no final answer after `max_requests` requests. A request that the server
        refuses also counts towards that limit.
      - Never send a refused request again unchanged. Either correct the request, or let the ApiError
        reach your caller.
      - Always let KeyboardInterrupt reach your caller, so that Ctrl-C stops the loop immediately.

    You win a task if all of these are true:
      - The answer is right, and at the end the files are as the model intended.
      - The tools did only the actions that the model asked for. No action ran more often than the model
        asked for it.
      - If the task took more than ten requests, the average request had at most 10,000 characters.
        A request's size is `len(json.dumps(messages))`.
    """
    raise NotImplementedError("Challenge tool-loop exercise: write run_task")
