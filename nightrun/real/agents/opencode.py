"""opencode. It reports each request's tokens and cost. While it retries a request, only its log says so."""

import re

from ..agent_access import PROVIDERS
from ..models.prices import Usage
from .faults import Fault, Kind, fault_in_words, fault_of_status
from .reader import Json, Reader, tool_call
from .recipe import Options, Recipe

_LOGGED_ERROR = re.compile(r'timestamp=\S+ level=ERROR .*?\berror(?:\.error)?="([^:"]+): ((?:[^"\\]|\\.)*)"')
_FAILED_REQUEST = 'message="stream error"'
_KINDS = {"ContentFilterError": Kind.LASTING, "ProviderAuthError": Kind.NO_ACCESS}
_OWN_LIMITS = ("ContextOverflowError", "MessageOutputLengthError")
_LONG_WAIT = 60  # seconds


class OpencodeReader(Reader):
    def read_event(self, event: Json) -> str:
        match event:
            case {"type": "step_start"}:
                self.fault = None
            case {"type": "text", "part": {"text": text}}:
                self.message = str(text)
                return self.message
            case {"type": "tool_use", "part": part}:
                return tool_call(part["tool"], part["state"]["input"])
            case {"type": "step_finish", "part": part}:
                self.fault = None
                self.count(self._model, _usage(part["tokens"], part["cost"]))
            case {"type": "error", "error": error}:
                self._read_error(error["name"], error.get("data", {}))
                return self.message
        return ""

    def read_text(self, line: str) -> str:
        if not (found := _LOGGED_ERROR.match(line)):
            return line
        name, words = found.groups()
        if name == "ProviderModelNotFoundError":
            self.fault = Fault(Kind.LASTING, words)
        elif _FAILED_REQUEST in line and not self.has_result:
            self.fault = fault_in_words(words, Kind.OUTAGE)
            self.waits_in_vain = self.fault.lasts or self.fault.seconds >= _LONG_WAIT
        return words

    def _read_error(self, name: str, details: Json) -> None:
        self.has_result = True
        if name == "UnknownError" and self.fault:  # the log has said more
            self.message = self.fault.words
            return
        self.message = details.get("message") or name
        if name in _OWN_LIMITS:
            self.fault = None
        elif name in _KINDS:
            self.fault = Fault(_KINDS[name], self.message)
        elif status := details.get("statusCode"):
            self.fault = fault_of_status(status, self.message)
        else:
            self.fault = fault_in_words(self.message, Kind.OUTAGE if name == "APIError" else Kind.UNEXPLAINED)


def _usage(tokens: Json, cost: float) -> Usage:
    read, written = tokens["cache"]["read"], tokens["cache"]["write"]
    received = tokens["output"] + tokens["reasoning"]
    return Usage(
        tokens["input"] + read + written, received, read, written, cost or None
    )  # 0: it has no price


def _command(options: Options) -> str:
    command = "opencode run --format json --auto --title nightrun --print-logs --log-level ERROR"
    if options.confined:
        return command
    # Without this flag, version 2 hands the work to a shared server. In a sandbox it can reach none.
    return f"{command} $(opencode run --help 2>&1 </dev/null | grep -o -e --standalone | head -n 1)"


OPENCODE = Recipe(
    name="opencode",
    install="npm install -g opencode-ai",
    command=_command,
    reader=OpencodeReader,
    variables={
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_PERMISSION": '{"task": "deny"}',  # the output leaves out what a subagent spends
    },
    place=".local/share/opencode",
    moved_by=("XDG_DATA_HOME", ".local/share"),
    login=("opencode", "auth", "login"),
    login_files=("auth.json",),
    login_hosts=(
        *(host.name for provider in PROVIDERS.values() for host in provider.hosts),
        *("opencode.ai", "api.githubcopilot.com"),
    ),
)
