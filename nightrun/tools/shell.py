"""The run tool: a shell command with a timeout, limited output and none of the harness's secrets."""

from contextlib import ExitStack
from pathlib import Path

from ..core.types import Action
from ..loop.actions import ToolError
from ..loop.run import Run
from .runner import CommandResult, Runner


def run_command(work: Path, command: str, seconds: float, lifetime: ExitStack) -> CommandResult:
    """Run `command` in `work`. Its background processes keep running until `lifetime` is closed."""
    return Runner(work).job(lifetime).run(command, seconds)


def run_shell(run: Run, action: Action) -> str:
    """`@run command`, or `@run` and one block, runs it in the work directory."""
    command = "\n".join([action.argument, *action.blocks]).strip()
    if not command:
        raise ToolError("Give the command to run.")
    result = run_command(run.work, command, run.settings.command_seconds, run.until_window_ends)
    status = "timed out" if result.exit_code is None else f"exit {result.exit_code}"
    return f"{status}\n{result.output.replace(f'{run.work.resolve()}/', '')}".rstrip()
