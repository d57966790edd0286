"""The `course` command.

To add a command, add a line to `COMMANDS` and a module of that name in `course/commands/`. The module
offers `command`: a function with Typer's annotations, or a `typer.Typer` if it has subcommands. Only the
module of the command that was asked for is imported, so `course --help` waits for none of them.
For the same reason this file shares no code with `nightrun/cli.py`, which has the same shape.
"""

import importlib
import io
import signal
import sys
from collections.abc import Sequence

import typer

COULD_NOT = 2  # the exit code for bad input, as for bad usage

LEARN, INSPECT, TEACH, MAINTAIN = "Take the course", "Look around", "Teach a class", "Maintain the course"
COMMANDS = {
    "start": (LEARN, "Open the first unfinished day in JupyterLab."),
    "init": (LEARN, "Make a workspace, or bring one up to date."),
    "check": (LEARN, "Check a day's answer."),
    "run": (LEARN, "Run a day's experiment."),
    "play": (LEARN, "Replay one scenario of a challenge on your answer."),
    "mutate": (LEARN, "Break the answer on purpose, and see the checks notice."),
    "mystery": (LEARN, "Find the fault in a night, from its log."),
    "measure": (LEARN, "See whether a real model fails in these ways too."),
    "hint": (LEARN, "Show the next hint."),
    "solution": (LEARN, "Print the reference answer."),
    "history": (LEARN, "List every version of an answer, or go back to one."),
    "reset": (LEARN, "Start a day over, keeping what you wrote."),
    "export": (LEARN, "Write all of your work to one file."),
    "import": (LEARN, "Add the work in such a file, or in a notebook."),
    "status": (INSPECT, "Show your progress."),
    "doctor": (INSPECT, "Say what this machine lacks."),
    "target": (INSPECT, "Build all of notekeeper and try every feature."),
    "verify": (INSPECT, "Look for changed frozen files and broken rules."),
    "grade": (TEACH, "Grade a whole class."),
    "nbgrader": (TEACH, "Write a course for stock nbgrader."),
    "gradescope": (TEACH, "Write an autograder for Gradescope."),
    "sample-class": (TEACH, "Generate a class to try grading on."),
    "site": (TEACH, "Build the course as a website, or serve it."),
    "generate": (MAINTAIN, "Write the starters, the labs' READMEs and the notebooks."),
}


def build_app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        help="Seven days on the harness that lets a coding agent work all night. Begin with `course start`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(lambda: None)
    asked_for = next((word for word in arguments if not word.startswith("-")), None)
    for name, (panel, summary) in COMMANDS.items():
        if name != asked_for:
            app.command(name, short_help=summary, rich_help_panel=panel)(lambda: None)
            continue
        command = importlib.import_module(f"course.commands.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary, rich_help_panel=panel)
        else:
            app.command(name, short_help=summary, rich_help_panel=panel)(command)
    return app


def _leave(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


def _explain(error: OSError) -> str:
    where = f" at {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}. Check the path, its permissions and the free space."


def main() -> None:
    if sys.platform == "win32":
        sys.exit("The course needs Linux or macOS. On Windows, install it inside WSL.")
    # Leave by an exception, as Ctrl-C does, so that children are stopped and scratch folders removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _leave)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # With this package, jsonschema spends over a second building parsers for a format that no notebook uses.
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
        message = str(error) if isinstance(error, HarnessError) else _explain(error)
        err.print(message, style="red")
        if "--json" in sys.argv:
            print_json({"problem": message})
        sys.exit(COULD_NOT)
