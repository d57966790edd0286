"""The methods that the start-up routine uses to look at the project and to try the service."""

from ..core import git
from ..core.types import Feature, VerifyResult
from ..disk.notes import INIT_FILE, read_notes
from ..loop.run import Run
from .runner import CommandResult
from .shell import run_command


class Workplace:
    def __init__(self, run: Run) -> None:
        self._run = run

    def where(self) -> str:
        """Return one line that names the folder and the branch."""
        return f"You are in {self._run.work.name}/, on the branch {git.branch(self._run.work)}."

    def notes(self) -> list[str]:
        """Return the progress notes, oldest first."""
        return read_notes(self._run.work)

    def git_log(self) -> list[str]:
        """Return the subjects of the latest commits, newest first."""
        return [f"commit: {subject}" for _, subject in git.log(self._run.work)]

    def checklist(self) -> tuple[Feature, ...]:
        return self._run.state.features

    def run_init(self) -> CommandResult:
        """Run `init.sh`. The harness stops the service when the window ends."""
        run = self._run
        if not (run.work / INIT_FILE).exists():
            return CommandResult(0, "")
        return run_command(run.work, f"sh {INIT_FILE}", run.settings.command_seconds, run.until_window_ends)

    def smoke_test(self) -> VerifyResult:
        return self._run.product.smoke_test()
