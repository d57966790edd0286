"""Shell commands with a time limit, bounded output and none of the harness's secrets."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .core.process import ProcessGroup

OUTPUT_LIMIT = 4000
_WITHHELD = re.compile(r"^GIT_|(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)", re.IGNORECASE)


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None  # None if the time ran out
    output: str


def command_environment() -> dict[str, str]:
    """This process's variables, less git's and those whose names suggest a secret."""
    kept = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
    return {"PYTHON": sys.executable, **kept, "PYTHONDONTWRITEBYTECODE": "1"}


def run_command(work: Path, command: str, seconds: float, lifetime: ExitStack) -> CommandResult:
    """Run `command` in `work`. What it leaves in the background lives until `lifetime` is closed."""
    group = lifetime.enter_context(ProcessGroup())
    # A file and not a pipe: a background service would hold a pipe open, and we would wait for ever.
    with tempfile.TemporaryFile() as output:
        child = group.spawn(
            ["/bin/sh", "-c", command], cwd=work, env=command_environment(), stdout=output, stderr=output
        )
        try:
            return CommandResult(child.wait(seconds), read_ends(output))
        except subprocess.TimeoutExpired:
            group.close()
            return CommandResult(None, f"{read_ends(output)}\n[stopped after {seconds:g} s]".lstrip())


def read_ends(output: IO[bytes], limit: int = OUTPUT_LIMIT) -> str:
    """The start and the end of long output, since the error is usually at one or the other."""
    size = os.fstat(output.fileno()).st_size
    if size <= limit:
        text = os.pread(output.fileno(), size, 0)
    else:
        half = limit // 2
        notice = f"\n[{size - 2 * half} bytes cut here; narrow the command, or send it to a file]\n"
        text = os.pread(output.fileno(), half, 0) + notice.encode()
        text += os.pread(output.fileno(), half, size - half)
    return text.decode(errors="replace").strip()
