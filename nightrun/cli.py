"""The `nightrun` command.

To add a command, add a line to `COMMANDS` that names a function with Typer's annotations. Only the module
of the command that was asked for is imported, so `nightrun status` never waits for a provider's SDK.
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
    "demo": (".commands.demo:demo", "Watch a whole night on notekeeper, with the scripted model."),
    "init": (".commands.init:init", "Prepare your repository, and try its checks."),
    "login": (".commands.login:login", "Log a coding agent in to your subscription."),
    "run": (".commands.run:run", "Build the features of your repository, or resume."),
    "status": (".commands.status:status", "Show where each feature stands."),
    "log": (".commands.log:log", "Show the night's steps and the agent's output."),
    "report": (".commands.report:report", "Write the morning report."),
    "accept": (".commands.accept:accept", "Show or take a proposed change to a protected file."),
    "decline": (".commands.accept:decline", "Turn down a proposed change to a protected file."),
    "reject": (".commands.reject:reject", "Take one feature's work out, and open it again."),
    "merge": (".commands.merge:merge", "Merge the work into your branch, if that loses nothing."),
    "clean": (".commands.clean:clean", "Remove what the nights left."),
    "compare": (".commands.compare:compare", "Measure the three tool formats on your model."),
}


def build_app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        help="Let a coding agent work all night alone. Begin with `nightrun demo`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(lambda: None)
    asked_for = next((word for word in arguments if not word.startswith("-")), None)
    for name, (place, summary) in COMMANDS.items():
        register = app.command(name, short_help=summary)
        if name == asked_for:
            module, _, function = place.partition(":")
            register(getattr(importlib.import_module(module, __package__), function))
        else:
            register(lambda: None)
    return app


def main() -> None:
    if sys.platform == "win32":
        sys.exit("nightrun needs Linux or macOS. On Windows, install it inside WSL.")
    if sys.getfilesystemencoding() != "utf-8":
        # Lists, commits and checks are UTF-8 in any locale, and Python takes this only as it starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8=1", *sys.orig_argv[1:]])
    # Leave by an exception, as Ctrl-C does, so that services are stopped and scratch folders removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _leave)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=_encoding_of_terminal(), errors="replace")
    try:
        build_app(sys.argv[1:])(prog_name="nightrun")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (HarnessError, OSError) as error:
        message = _explain(error) if isinstance(error, OSError) else str(error)
        from .commands.console import err  # rich is slow to import, and `--help` can do without

        err.verbatim(message)
        if "--json" in sys.argv:
            print(json.dumps({"problem": message}))
        sys.exit(BAD_INPUT)


def _encoding_of_terminal() -> str | None:
    """The locale's, where UTF-8 mode has hidden it. The C locale says nothing about the terminal."""
    named = locale.setlocale(locale.LC_CTYPE) not in ("C", "POSIX")
    hidden = sys.flags.utf8_mode and "PYTHONIOENCODING" not in os.environ
    return locale.getencoding() if named and hidden else None


def _leave(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


def _explain(error: OSError) -> str:
    where = f" at {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}. Check the path, its permissions and the free space."
