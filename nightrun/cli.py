"""The `nightrun` command.

To add a command, add a line to `COMMANDS` that names a function with Typer's annotations. Only the module
of the requested command is imported, so `nightrun status` never waits for a provider's SDK to load.
"""

import importlib
import io
import json
import locale
import os
import signal
import sys
from collections.abc import Sequence

import typer

from .core.types import HarnessError

BAD_INPUT = 2

COMMANDS = {
    "demo": (".commands.demo:demo", "Watch a demonstration run. It needs no API key."),
    "init": (".commands.init:init", "Prepare your repository, and test its checks."),
    "login": (".commands.login:login", "Save a login, so that an agent can use your subscription."),
    "run": (".commands.run:run", "Build the features in your list, or resume a run."),
    "status": (".commands.status:status", "Show the status of each feature."),
    "log": (".commands.log:log", "Show the steps of a run and the agent's output."),
    "report": (".commands.report:report", "Write the morning report, and print its summary."),
    "accept": (".commands.accept:accept", "Show or accept a proposed change to a protected file."),
    "decline": (".commands.accept:decline", "Decline a proposed change to a protected file."),
    "reject": (".commands.reject:reject", "Undo one feature, so that it is built again."),
    "merge": (".commands.merge:merge", "Merge the finished work into your branch."),
    "clean": (".commands.clean:clean", "Remove the files and the branch that nightrun created."),
    "compare": (".commands.compare:compare", "Compare the three tool formats on your model."),
}


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """Build the command-line app, and import only the command that `arguments` names."""
    app = typer.Typer(
        help="Let a coding agent work alone all night. To see how it works, run `nightrun demo`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(lambda: None)
    requested = next((word for word in arguments if not word.startswith("-")), None)
    for name, (target, summary) in COMMANDS.items():
        register = app.command(name, short_help=summary)
        if name == requested:
            module, _, function = target.partition(":")
            register(getattr(importlib.import_module(module, __package__), function))
        else:
            register(lambda: None)
    return app


def main() -> None:
    """Run the command. Bad input prints a message and exits with code 2."""
    if sys.platform == "win32":
        sys.exit("nightrun needs Linux or macOS. On Windows, install it inside WSL.")
    if sys.getfilesystemencoding() != "utf-8":
        # Lists, commits and checks are UTF-8 in any locale. Python can enter UTF-8 mode only at startup.
        os.execv(sys.executable, [sys.executable, "-X", "utf8=1", *sys.orig_argv[1:]])
    # Exit through an exception, as Ctrl-C does, so that services are stopped and temporary folders removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _exit_on_signal)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=_encoding_of_terminal(), errors="replace")
    try:
        build_app(sys.argv[1:])(prog_name="nightrun")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (HarnessError, OSError) as error:
        message = _explain(error) if isinstance(error, OSError) else str(error)
        from .commands.console import err  # rich is slow to import, and `--help` does not need it

        err.verbatim(message)
        if "--json" in sys.argv:
            print(json.dumps({"problem": message}))
        sys.exit(BAD_INPUT)


def _encoding_of_terminal() -> str | None:
    """Return the locale's encoding if UTF-8 mode has overridden it, and otherwise None.

    The C locale is ignored, because it says nothing about the terminal.
    """
    named = locale.setlocale(locale.LC_CTYPE) not in ("C", "POSIX")
    hidden = sys.flags.utf8_mode and "PYTHONIOENCODING" not in os.environ
    return locale.getencoding() if named and hidden else None


def _exit_on_signal(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


def _explain(error: OSError) -> str:
    where = f" at {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}. Check the path, its permissions and the free disk space."
