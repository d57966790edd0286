"""Gemini CLI. Its output gives tokens only at the end, and its session file gives them for each request."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..models.prices import Usage
from .faults import Fault, Kind, fault_in_words, fault_of_status
from .reader import Json, OnUsage, Reader, priced, tool_call, total_of
from .recipe import Recipe

_NO_LOGIN, _OUT_OF_TURNS = 41, 53  # exit codes
# After an HTTP error it prints the error's fields, and usually exits with the status, modulo 256.
_STATUS = re.compile(r"\s*(?:status|code): ([45]\d\d),?")
_EXIT_STATUSES = {status % 256: status for status in (400, 401, 403, 404, 429, 500, 502, 503, 504)}
_BLOCKED = re.compile(r"\bwas blocked\b")
_STACK_FRAME = "    at "


class GeminiReader(Reader):
    def __init__(self, folder: Path, model: str, on_usage: OnUsage) -> None:
        super().__init__(folder, model, on_usage)
        self._session = ""
        self._status = 0
        self._error = ""
        self._is_speaking = False
        self._total = Usage()
        self._seen: set[str] = set()  # a reply is written to the session file again each time that it changes

    def read_event(self, event: Json) -> str:
        if event["type"] == "message" and event["role"] == "assistant":  # it comes in pieces
            self.message = (self.message if self._is_speaking else "") + event["content"]
            self._is_speaking, self._status, self.fault = True, 0, None
            return ""
        said, self._is_speaking = self.message if self._is_speaking else "", False
        match event:
            case {"type": "init", "session_id": session}:
                self._session = session
            case {"type": "tool_use"}:
                self._status, self.fault = 0, None
                return f"{said}\n{tool_call(event['tool_name'], event['parameters'])}".lstrip()
            case {"type": "error", "message": words}:
                self._error = words
                return f"{said}\n{words}".lstrip()
            case {"type": "result"}:
                self.has_result, self.fault = True, None
                if event["status"] != "success":
                    self.message = (event.get("error") or {}).get("message") or self._error
                    self.fault = fault_in_words(self.message)
                self._total = _total_in(event["stats"]["models"])
        return said

    def read_text(self, line: str) -> str:
        if found := _STATUS.fullmatch(line):
            self._status = int(found[1])
        return "" if line.startswith(_STACK_FRAME) else line

    def session_files(self) -> Iterable[Path]:
        if not self._session:
            return ()
        own = self._folder.glob(f"tmp/*/chats/session-*-{self._session[:8]}.jsonl")
        return [*own, *self._folder.glob(f"tmp/*/chats/{self._session}/*.jsonl")]  # and its subagents'

    def read_record(self, record: Json) -> None:
        if (tokens := record.get("tokens")) and record["id"] not in self._seen:
            self._seen.add(record["id"])
            self.count(record["model"], _usage(tokens["input"], tokens["total"], tokens["cached"]))

    def conclude(self, exit_code: int | None) -> None:
        self.count_rest(self._model, self._total)
        status = _EXIT_STATUSES.get(exit_code or 0, self._status)
        if exit_code == _OUT_OF_TURNS:
            self.has_result, self.fault = True, None
        elif exit_code == _NO_LOGIN:
            self.fault = Fault(Kind.NO_ACCESS, self.message)
        elif self.fault and status:
            self.fault = fault_of_status(status, self.message)
        elif self.fault and _BLOCKED.search(self.message):
            self.fault = Fault(Kind.LASTING, self.message)
        elif exit_code is None and status:  # it was still retrying
            self.fault = fault_of_status(status, f"HTTP {status}")


def _usage(sent: int, total: int, cached: int) -> Usage:
    return Usage(sent, total - sent, cached)  # only the total includes thinking


def _total_in(models: Json) -> Usage:
    """Return the call's total. It includes requests that are in no session file."""
    parts = [
        priced(model, _usage(used["input_tokens"], used["total_tokens"], used["cached"]))
        for model, used in models.items()
        if used["total_tokens"]
    ]
    return total_of(parts)


def _settings(uses_login: bool) -> Mapping[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "oauth-personal" if uses_login else "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return {"settings.json": json.dumps(settings)}


GEMINI = Recipe(
    name="gemini",
    install="npm install -g @google/gemini-cli",
    command=lambda _: "NO_BROWSER=true gemini --approval-mode yolo --skip-trust --output-format stream-json",
    reader=GeminiReader,
    provider="gemini",
    place=".gemini",
    moved_by=("GEMINI_CLI_HOME", ""),
    settings=_settings,
    login=("gemini", "--skip-trust"),
    login_help="Gemini CLI has no separate login command. Log in with Google, and then type /quit.",
    login_files=("oauth_creds.json", "google_accounts.json"),
    login_hosts=("cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"),
)
