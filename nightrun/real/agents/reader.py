"""Reading a named agent's JSON while it runs. Each program has a subclass of `Reader` for its own events."""

import contextlib
import json
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..models.prices import Price, Usage, find_price
from .faults import Fault

Json = dict[str, Any]
OnUsage = Callable[[str, Usage], None]  # gets the name of a model, and what it has just used

_LONGEST_LINE = 1 << 24  # bytes
_SHOWN = 200  # characters of a tool call
# A later version of a program may give an event another shape. Such an event is skipped.
_OTHER_SHAPE = (LookupError, TypeError, AttributeError, ValueError)


class Reader(ABC):
    """Reads the output of one call. It reports each request's usage, and keeps the last message and fault."""

    def __init__(self, folder: Path, model: str, on_usage: OnUsage) -> None:
        """Prepare to read. `folder` is the program's own folder, and `model` is the user's choice or ""."""
        self.message = ""
        self.fault: Fault | None = None
        self.has_result = False  # whether the program has given its result, and is about to exit
        self.waits_in_vain = False  # whether it is retrying a fault that the harness should deal with
        self._folder = folder
        self._model = model
        self._on_usage = on_usage
        self._counted: list[Usage] = []
        self._output = _Lines()
        self._sessions: dict[Path, _Lines] = defaultdict(_Lines)

    # What a subclass provides.

    @abstractmethod
    def read_event(self, event: Json) -> str:
        """Read one line of JSON, and return what `nightrun log` should show for it."""

    def read_text(self, line: str) -> str:
        """Read a line that is not JSON, and return what to show for it."""
        return line

    def session_files(self) -> Iterable[Path]:
        """Return the files in which the program records this call, if its output says too little."""
        return ()

    def read_record(self, record: Json) -> None:
        """Read one line of a session file."""
        return None

    def conclude(self, exit_code: int | None) -> None:
        """Count any remaining usage, and decide the final fault. The call may have been killed."""
        return None

    # What a call uses.

    def take(self, chunk: bytes) -> str:
        """Read the next piece of output, and return the lines to show."""
        shown = []
        for line in self._output.take(chunk):
            with contextlib.suppress(*_OTHER_SHAPE):
                event = _as_object(line)
                shown.append(self.read_text(line) if event is None else self.read_event(event))
        return "".join(f"{text}\n" for text in shown if text)

    def read_sessions(self) -> None:
        """Read what has been added to the session files."""
        for path in self.session_files():
            lines = self._sessions[path]
            for line in lines.take(self._read_from(path, lines.size)):
                with contextlib.suppress(*_OTHER_SHAPE):
                    self.read_record(_as_object(line) or {})

    def finish(self, exit_code: int | None) -> str:
        """Read what is left after the call has ended, and return the lines to show."""
        shown = self.take(b"\n")
        self.read_sessions()
        with contextlib.suppress(*_OTHER_SHAPE):
            self.conclude(exit_code)
        return shown

    # What a subclass uses.

    def count(self, model: str, usage: Usage) -> None:
        """Count one request. If the program reported no cost, use the price table."""
        if usage.usd is None and (price := price_of(model)):
            usage = replace(usage, usd=price.of_request(usage))
        if usage.input_tokens or usage.output_tokens or usage.usd:
            self._counted.append(usage)
            self._on_usage(model, usage)

    def count_rest(self, model: str, total: Usage) -> None:
        """Count the part of the call's total that has not been counted yet."""
        counted = total_of(self._counted)
        rest = Usage(
            max(total.input_tokens - counted.input_tokens, 0),
            max(total.output_tokens - counted.output_tokens, 0),
            max(total.cache_read_tokens - counted.cache_read_tokens, 0),
            max(total.cache_write_tokens - counted.cache_write_tokens, 0),
        )
        if total.usd is not None:
            rest = replace(
                rest, usd=max(round(total.usd - sum(each.usd or 0 for each in self._counted), 6), 0)
            )
        self.count(model, rest)

    def _read_from(self, path: Path, start: int) -> bytes:
        """Return a file's bytes from `start` on. The agent can write here, so links and pipes are skipped."""
        with contextlib.suppress(OSError):
            if path.is_file() and path.resolve().is_relative_to(self._folder.resolve()):
                with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                    file.seek(start)
                    return file.read(_LONGEST_LINE)
        return b""


@cache
def price_of(model: str) -> Price | None:
    """Return the price of a model as an agent names it: `NAME` or `PROVIDER/NAME`."""
    return find_price(model.replace("/", ":", 1))


def priced(model: str, total: Usage) -> Usage:
    """Return the total of many requests to one model, with its cost if the price table has that model."""
    price = price_of(model)
    return replace(total, usd=price.of_requests(total)) if price else total


def total_of(parts: Sequence[Usage]) -> Usage:
    """Return the sum of the parts. Its cost is None unless every part has a cost."""
    costs = [each.usd for each in parts if each.usd is not None]
    return Usage(
        sum(each.input_tokens for each in parts),
        sum(each.output_tokens for each in parts),
        sum(each.cache_read_tokens for each in parts),
        sum(each.cache_write_tokens for each in parts),
        sum(costs) if len(costs) == len(parts) else None,
    )


def tool_call(name: str, arguments: Json) -> str:
    """Return one short line for a tool call, such as `Bash: make test`."""
    subject = arguments.get("command") or next(iter(arguments.values()), "")
    return " ".join(f"{name}: {subject}".split())[:_SHOWN]


def _as_object(line: str) -> Json | None:
    if line.startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            return dict(json.loads(line))
    return None


class _Lines:
    """Cuts a stream of bytes into whole lines."""

    def __init__(self) -> None:
        self.size = 0  # the bytes taken so far
        self._rest = bytearray()

    def take(self, chunk: bytes) -> Iterator[str]:
        self.size += len(chunk)
        self._rest += chunk
        if b"\n" in chunk:
            *lines, self._rest = self._rest.split(b"\n")
            yield from (line.decode(errors="replace").rstrip("\r") for line in lines)
        elif len(self._rest) > _LONGEST_LINE:
            self._rest.clear()
