"""Lists the commands of `course`, and builds its Typer app.

To add a command, add a line to `COMMANDS` and a module with the same name in `course/commands/`. The module
defines `command`: a function with Typer's annotations, or a `typer.Typer` if it has subcommands.

Only the module of the requested command is imported, so that `course --help` is fast. For the same reason,
this file shares no code with the similar `nightrun/cli.py`.
"""

import importlib
import sys
from collections.abc import Sequence

import typer

LEARN, INSPECT, TEACH, MAINTAIN = (
    "Take the course",
    "Inspect your setup",
    "Teach a class",
    "Maintain the course",
)
COMMANDS = {
    "start": (LEARN, "Open the first unfinished day in JupyterLab."),
    "init": (LEARN, "Create, update or repair a workspace."),
    "check": (LEARN, "Run the checks on your answer."),
    "run": (LEARN, "Run a day's experiment."),
    "play": (LEARN, "Run your answer in one scenario of a challenge."),
    "mutate": (LEARN, "Test whether the checks catch deliberate mistakes."),
    "mystery": (LEARN, "Find a hidden fault by reading a run's log."),
    "measure": (LEARN, "Test whether a real model makes the same mistakes as the scripted model."),
    "hint": (LEARN, "Show the next hint."),
    "solution": (LEARN, "Print the reference answer."),
    "history": (LEARN, "List the versions of your answer, or restore a version."),
    "reset": (LEARN, "Start a day again. Your old answers are kept."),
    "export": (LEARN, "Write all of your work to one file."),
    "import": (LEARN, "Import your work from a work file or a notebook."),
    "status": (INSPECT, "Show your progress."),
    "doctor": (INSPECT, "Check that this machine can run the course."),
    "target": (INSPECT, "Build the example service, notekeeper, and test it."),
    "verify": (INSPECT, "Check that the course's own files follow its rules."),
    "grade": (TEACH, "Grade a whole class."),
    "nbgrader": (TEACH, "Write a course folder for standard nbgrader."),
    "gradescope": (TEACH, "Write an autograder for Gradescope."),
    "sample-class": (TEACH, "Generate sample submissions, to practise grading."),
    "site": (TEACH, "Build the course as a website, or serve it."),
    "translate": (MAINTAIN, "Prepare a language's files for translating."),
    "generate": (MAINTAIN, "Generate the starter code, notebooks and documentation tables."),
}


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """Build the Typer app. Only the command that `arguments` names is imported."""
    app = typer.Typer(
        help="A seven-day course on building the harness that lets a coding agent work all night. "
        "Begin with `course start`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(lambda: None)
    requested = next((word for word in arguments if not word.startswith("-")), None)
    for name, (panel, summary) in COMMANDS.items():
        if name != requested:
            app.command(name, short_help=summary, rich_help_panel=panel)(lambda: None)
            continue
        command = importlib.import_module(f"course.commands.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary, rich_help_panel=panel)
        else:
            app.command(name, short_help=summary, rich_help_panel=panel)(command)
    return app
