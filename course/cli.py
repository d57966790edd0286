"""Runs the `course` command, and turns errors and signals into messages and exit codes."""

import io
import signal
import sys

from .app import build_app

EXIT_ERROR = 2  # the exit code when a command cannot do its work; Typer uses it for bad usage too


def _exit_on_signal(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


def _describe_os_error(error: OSError) -> str:
    where = f" at {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}. Check the path, its permissions and the free space."


def main() -> None:
    """Run the command. Expected errors are printed as a message, without a traceback."""
    if sys.platform == "win32":
        sys.exit("The course needs Linux or macOS. On Windows, install it inside WSL.")
    # Exit with an exception, as Ctrl-C does, so that child processes stop and temporary folders are removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _exit_on_signal)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Block this optional package. With it, jsonschema spends over a second building unused parsers.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        build_app(sys.argv[1:])(prog_name="course")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from nightrun.core.types import HarnessError

        from .commands.terminal import err, print_json

        if not isinstance(error, HarnessError | OSError):
            raise
        message = str(error) if isinstance(error, HarnessError) else _describe_os_error(error)
        err.print(message, style="red")
        if "--json" in sys.argv:
            print_json({"problem": message})
        sys.exit(EXIT_ERROR)
