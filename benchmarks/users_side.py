"""A made-up user with work in progress, and nights on their repository. See random_agent.py and kill_real.py.

Git is called directly here, so that nothing of the harness has a say in what is found.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import traceback
import venv
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import nightrun.commands.run  # noqa: F401  (loaded once, so that each night is a cheap fork)
from nightrun import cli
from nightrun.decoding import readings
from nightrun.morning.standings import read_morning

_IN_PROGRESS = """
git init -q --template= -b main; git add -A; git commit -qm Start; git tag v1; git branch other
echo stashed >> README; git stash -q
echo staged > staged; git add staged; echo edited >> README; echo mine > untracked; echo true > mine.local
"""


class Broken(Exception):
    """A promise does not hold."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Broken(problem)


class User:
    """Has a stash, staged and unstaged edits, and an active environment with an editable install."""

    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self.folder, self.repo, self.env = folder, folder / "repo", folder / "env"
        self.home = self.repo / ".git/nightrun"
        for name, text in ({"README": "one\n", ".gitignore": "*.local\nbuild/\n"} | files).items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        venv.create(self.env, symlinks=True)
        next(self.env.glob("lib/*/site-packages")).joinpath("lib.pth").write_text(f"{self.repo}\n")
        (folder / ".gitconfig").write_text("[user]\nname = User\nemail = user@example.invalid\n")
        self.variables = {"HOME": str(folder), "TMPDIR": str(folder), "PATH": os.environ["PATH"]}
        self.shell(_IN_PROGRESS)
        self.before = self.belongings()
        next(readings(b"[]"))  # its library, too, is then loaded before a fork

    def shell(self, script: str, cwd: Path | None = None) -> str:
        words = ["sh", "-ec", script]
        done = subprocess.run(words, cwd=cwd or self.repo, env=self.variables, capture_output=True, text=True)
        require(not done.returncode, f"`{script}` failed: {done.stderr[-300:]}")
        return done.stdout

    def belongings(self) -> dict[str, bytes]:
        """Every byte of the checkout, the environment and git's folder, less what is nightrun's own."""
        ours = (".nightrun", "nightrun", "objects", "worktrees")
        found = {}
        for top in (self.repo, self.env):
            for folder, folders, names in os.walk(top):
                folders[:] = [name for name in folders if name not in ours]
                for path in (Path(folder, name) for name in names if not name.startswith("nightrun")):
                    content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
                    found[str(path)] = b"%o " % path.lstat().st_mode + content
        return found

    def start_night(self, *options: str, first: Callable[[], None] = lambda: None) -> int:
        """Begin `nightrun run` in a process group of its own, and return its id."""
        if child := os.fork():
            return child
        code = 1
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            log = os.open(self.folder / "output", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            sys.stdout = sys.stderr = os.fdopen(log, "w", buffering=1)
            os.environ.clear()
            os.environ.update(self.variables, NIGHT=str(os.getpid()), VIRTUAL_ENV=str(self.env))
            os.environ.update(PATH=f"{self.env}/bin:{os.environ['PATH']}", PYTHON=f"{self.env}/bin/python3")
            sys.argv = ["nightrun", "run", str(self.repo), *options]
            gc.disable()
            # Compiling the page's template is a third of so short a night, and nobody reads it here.
            mock.patch("nightrun.morning.report.render_report", return_value="").start()
            first()
            cli.main()
        except SystemExit as leaving:
            code = leaving.code if isinstance(leaving.code, int) else 1
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)

    def night(self, *options: str, first: Callable[[], None] = lambda: None) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self.start_night(*options, first=first), 0)[1])

    def said(self) -> str:
        return (self.folder / "output").read_text()[-1500:]

    def require_unharmed(self) -> None:
        now = self.belongings()
        changed = [name for name in now.keys() | self.before.keys() if now.get(name) != self.before.get(name)]
        require(not changed, f"the user's files changed: {changed}")

    def shown_as(self, status: str) -> set[str]:
        """By `nightrun status` and the report."""
        if not (self.home / "state.json").exists():
            return set()
        return {each.feature.id for each in read_morning(self.home).standings if each.status == status}

    def passes_in_a_fresh_clone(self) -> dict[str, bool]:
        """For each feature whose flag is set in the state or the branch: whether it passes, on its own."""
        if not (self.repo / ".git/refs/heads/nightrun").exists():
            return {}
        entries = json.loads(self.shell("git show nightrun:feature_list.json"))
        if (self.home / "state.json").exists():
            entries += json.loads((self.home / "state.json").read_text())["features"]
        checks = {entry["id"]: entry["check"] for entry in entries if entry.get("passes")}
        if not checks:
            return {}
        # The night's own folders are moved away, as they would be on another machine.
        script = "mv .local away; rm -rf far; git clone -q --template= -b nightrun repo far/off; cd far/off\n"
        for name, check in checks.items():
            tried = f"{{ ! test -e init.sh || sh init.sh; }} && {check}"
            script += f"if ({tried}) >&2; then echo {name}; fi; git clean -qffdx\n"
        passed = self.shell(f"{script}cd ../..; mv away .local", self.folder).split()
        return {name: name in passed for name in checks}
