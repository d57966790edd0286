"""A user's repository as the product: `init.sh` starts it, and each feature's `check` tries it."""

from contextlib import ExitStack

from ...core import git
from ...core.types import CannotCheck, CheckFailed, Feature, HarnessError, Verdict, VerifyResult
from ...disk.notes import INIT_FILE
from ...tools.runner import CommandResult, Job, Runner
from .tree import Tree
from .worktree import remove

CANNOT_CHECK = 77  # the exit code by which a check says that it could not run, as in Automake


class Repository:
    def __init__(self, runner: Runner, seconds: float, smoke: str = "") -> None:
        self.runner = runner
        self.work = runner.work
        self.disturbed: tuple[str, ...] = ()  # committed files that the last checks changed
        self._seconds = seconds
        self._smoke = smoke
        self._tree: Tree | None = None
        self._lifetime = ExitStack()
        self._job: Job | None = None
        self._passed: set[str] = set()
        self._tail = self._cleared = ""
        self._own_ignored: set[str] = set()

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            raise HarnessError("The worktree is not ready yet.")
        return self._tree

    def open(self, tree: Tree) -> None:
        self._tree = tree
        self._own_ignored = set(tree.look().ignored)

    def start(self) -> None:
        if (result := self.run_init()).exit_code != 0:
            hint = " It must start services in the background, and end." if result.exit_code is None else ""
            raise CheckFailed(f"{self._failure(INIT_FILE, result)}{hint}")

    def run_init(self) -> CommandResult:
        """Note the files as they are, so that `stop` can return to them, and run `init.sh`."""
        self._clear_ignored()
        if self.tree.changes.paths:
            git.command(self.work, "add", "--all")
        self._job, self._passed = self.runner.job(self._lifetime), set()
        script = self.work / INIT_FILE
        if not script.is_file():
            return CommandResult(0, "")
        with script.open("rb") as file:
            shebang = file.readline().decode(errors="replace").strip()
        return self._run(f"{shebang[2:] if shebang.startswith('#!') else 'sh'} ./{INIT_FILE}")

    def check(self, feature: Feature) -> None:
        if not feature.check:
            raise CannotCheck("it has no check")
        if feature.check in self._passed:  # many features may share one test suite
            return
        result = self._run(feature.check)
        if result.exit_code == CANNOT_CHECK:
            raise CannotCheck(self._failure(feature.check, result))
        if result.exit_code != 0:
            raise CheckFailed(self._failure(feature.check, result))
        self._passed.add(feature.check)

    def log_tail(self) -> str:
        return "\n".join(filter(None, (self._cleared, self._tail)))

    def stop(self) -> None:
        """End what the checks started, and take away what they wrote: it is not the agent's work."""
        self._lifetime.close()
        self._tail = ""
        if self._job is None:
            return
        self._job = None
        self.tree.reattach()
        left = self.tree.look()
        self.disturbed, self._own_ignored = left.unstaged, set(left.ignored)
        if left.unstaged:
            git.command(self.work, "checkout-index", "--force", "--all")
        if left.new:
            git.command(self.work, "clean", "--quiet", "--force", "--force", "-d")

    def loads(self) -> VerifyResult:
        return VerifyResult(Verdict.NOT_VERIFIED, "Only the checks can tell whether this code loads.")

    def smoke_test(self) -> VerifyResult:
        if self._smoke and (result := self._run(self._smoke)).exit_code != 0:
            return VerifyResult(Verdict.FAILED, self._failure(self._smoke, result))
        return VerifyResult(Verdict.PASSED)

    def fingerprint(self) -> str:
        return self.tree.fingerprint()

    def _clear_ignored(self) -> None:
        """A file that git ignores is in no commit, so no pass may rest on one that a step made."""
        made = [name for name in self.tree.changes.ignored if name not in self._own_ignored]
        for name in made:
            remove(self.work / name)
        names = ", ".join(name for name in made[:10] if "cache" not in name)
        self._cleared = names and (
            f"Removed before the checks, because git ignores them: {names}. "
            f"What the checks need must be committed, or made by {INIT_FILE}."
        )

    def _run(self, command: str) -> CommandResult:
        assert self._job, "start comes first"
        result = self._job.run(command, self._seconds)
        if result.exit_code is None:  # that ended the job
            self._job = self.runner.job(self._lifetime)
        return result

    def _failure(self, command: str, result: CommandResult) -> str:
        self._tail = result.output
        shown = " ".join(self.runner.keys.redact(command).split())[:120]
        if result.exit_code is None:
            return f"`{shown}` did not end within {self._seconds:g} s."
        last = result.output.rpartition("\n")[2].strip()[:300]
        return f"`{shown}` exited with {result.exit_code}" + (f": {last}" if last else ".")
