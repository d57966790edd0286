"""aider. Its analytics log, which stays on this machine, gives each request's tokens and cost.

It prints an error as text, after the name of LiteLLM's exception, and exits with 0 all the same.
"""

import re
from pathlib import Path

from ..models.prices import Usage
from .faults import Fault, Kind, fault_of_status
from .reader import Json, OnUsage, Reader
from .recipe import Recipe

_ERROR = re.compile(r"litellm\.(\w+): ")
_STATUSES = {
    "AuthenticationError": 401,
    "ContentPolicyViolationError": 403,
    "PermissionDeniedError": 403,
    "NotFoundError": 404,
    "RateLimitError": 429,
    "BadRequestError": 400,
}
_EMPTY = "Empty response received from LLM"
_LONGEST_MESSAGE = 20_000  # characters


class AiderReader(Reader):
    def __init__(self, folder: Path, model: str, on_usage: OnUsage) -> None:
        super().__init__(folder, model, on_usage)
        self._is_asking = False  # whether a request has begun, and has no reply yet

    def read_event(self, event: Json) -> str:
        match event:
            case {"event": "message_send_starting"}:
                self._is_asking, self.has_result, self.message = True, False, ""
            case {"event": "message_send", "properties": used}:
                # Any error was retried with success, or it was only a line of the reply.
                self.fault = Fault(Kind.UNEXPLAINED, _EMPTY) if self.message.startswith(_EMPTY) else None
                self._is_asking = False
                self.has_result = True  # so that it is not stopped before it has applied this reply
                cost = used["cost"] or None  # 0: it has no price
                self.count(self._model, Usage(used["prompt_tokens"], used["completion_tokens"], usd=cost))
            case {"event": "message_send_exception", "properties": {"exception": words}}:
                self.fault = Fault(Kind.UNEXPLAINED, words)
        return ""

    def read_text(self, line: str) -> str:
        if self._is_asking and not line.startswith("Tokens: "):
            self.message = f"{self.message}{line}\n"[-_LONGEST_MESSAGE:]
            if found := _ERROR.match(line):
                self.fault = fault_of_status(_STATUSES.get(found[1], 500), line)
        return line


_COMMAND = (
    "COLUMNS=10000 aider --message-file /dev/stdin --yes-always --cache-prompts"
    " --no-auto-commits --no-dirty-commits --no-gitignore"
    " --chat-history-file /dev/null --input-history-file /dev/null"
    " --no-analytics --analytics-log /dev/stdout --no-stream"  # with streaming, it only estimates the tokens
    " --no-pretty --no-fancy-input --no-detect-urls --no-check-update --no-show-release-notes"
    " --no-show-model-warnings"
)

AIDER = Recipe(
    name="aider",
    install="pipx install aider-chat",
    command=lambda _: _COMMAND,
    reader=AiderReader,
    variables={"LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHONUNBUFFERED": "1"},
    leftovers=".aider.tags.cache.v*",
    place=".aider",
    # While this file holds something, aider uses the prices that it was installed with, and fetches none.
    settings=lambda _: {"caches/model_prices_and_context_window.json": '{"": {}}'},
)
