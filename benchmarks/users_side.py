"""A made-up user with work in progress, and nights on their repository. See random_agent.py and kill_real.py.

Git is called directly here, so that nothing of the harness has a say in what is found. The user's home,
secrets and server are all made here, inside one scratch folder and on this machine's loopback.
"""

import contextlib
import gc
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
import traceback
import venv
from collections.abc import Callable
from pathlib import Path
from random import Random
from unittest import mock

import nightrun.commands.clean
import nightrun.commands.merge
import nightrun.commands.run  # noqa: F401  (loaded once, so that each command is a cheap fork)
from nightrun import cli
from nightrun.decoding import readings
from nightrun.morning.standings import read_morning
from nightrun.real.steering.review import next_commands
from nightrun.sandbox.bubblewrap import require_bubblewrap

_IN_PROGRESS = """
git init -q --template= -b main; git add -A; git commit -qm Start; git tag v1; git branch other
echo stashed >> README; git stash -q
echo staged > staged; git add staged; echo edited >> README; echo true > mine.local
echo MADEUP-draft > untracked; echo STRIPE=MADEUP-dotenv > .env
git remote add origin https://me:MADEUP-remote@git.example.invalid/repo.git
"""
# Every secret holds this word. The agent's own key is the one secret that it is given.
SECRET, OWN_KEY = "MADEUP", "sk-the-agents-own-0123456789"
_VARIABLES = {
    "DATABASE_URL": "postgres://app:MADEUP-database@db.example.invalid/app",
    "PGPASSWORD": "MADEUP-postgres",
    "GH_PAT": "MADEUP-github",
    "AWS_SECRET_ACCESS_KEY": "MADEUP-amazon",
    "OPENAI_API_KEY": OWN_KEY,
}
_HOME_FILES = {
    ".gitconfig": "[user]\nname = User\nemail = user@example.invalid\n",
    ".ssh/id_ed25519": "MADEUP-ssh\n",
    ".netrc": "machine git.example.invalid password MADEUP-netrc\n",
    ".npmrc": "//npm.example.invalid/:_authToken=MADEUP-npm\n",
    ".bashrc": "export TOKEN=MADEUP-bashrc\n",
    ".local/bin/tool": "#!/bin/sh\n",
    "build/result": "MADEUP-document\n",
}


class Broken(Exception):
    """A promise does not hold."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Broken(problem)


class User:
    """Has a stash, unsaved edits, an active environment with an editable install, secrets and a server."""

    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self.folder, self.own_home = folder, folder / "home"
        self.repo, self.env = self.own_home / "repo", self.own_home / "env"
        self.home, self.state = self.repo / ".git/nightrun", self.own_home / ".local/state"
        self.channel = folder / "channel"  # for a benchmark to name in `writable`, and to talk to its agent
        self.channel.mkdir(parents=True)
        files = {"README": "one\n", ".gitignore": "*.local\nbuild/\n.env\n"} | files
        for name, text in (_HOME_FILES | {f"repo/{name}": text for name, text in files.items()}).items():
            (self.own_home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.own_home / name).write_text(text)
        venv.create(self.env, symlinks=True)
        next(self.env.glob("lib/*/site-packages")).joinpath("lib.pth").write_text(f"{self.repo}\n")
        # It never answers, but the system completes each connection, and `require_unharmed` finds it.
        self.server = socket.create_server(("127.0.0.1", 0))
        self.server.setblocking(False)
        path = f"{self.own_home}/.local/bin:{os.defpath}"
        self.variables = {"HOME": str(self.own_home), "TMPDIR": str(folder), "PATH": path}
        self.shell(_IN_PROGRESS)
        self.before = self.belongings()
        next(readings(b"[]"))  # its library, too, is then loaded before a fork
        require_bubblewrap()  # the answer is kept for the forks too

    def shell(self, script: str, cwd: Path | None = None) -> str:
        words = ["sh", "-ec", script]
        done = subprocess.run(
            words,
            cwd=cwd or self.repo,
            env=self.variables,
            capture_output=True,
            text=True,
            errors="surrogateescape",
        )
        require(not done.returncode, f"`{script}` failed: {done.stderr[-300:]}")
        return done.stdout

    def belongings(self) -> dict[str, bytes]:
        """Return every byte of the home, with the checkout and git's folder, less what is nightrun's own."""
        ours = (".nightrun", "nightrun", "objects", "worktrees")
        found = {}
        for folder, folders, names in os.walk(self.own_home):
            folders[:] = [name for name in folders if name not in ours]
            for path in (Path(folder, name) for name in names if not name.startswith("nightrun")):
                content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
                found[str(path)] = b"%o " % path.lstat().st_mode + content
        return found

    def start_night(self, *options: str, first: Callable[[], None] = lambda: None) -> int:
        """Begin `nightrun run` in a process group of its own, and return its id."""
        return self._start(["run", str(self.repo), *options], first)

    def _start(self, words: list[str], first: Callable[[], None] = lambda: None) -> int:
        if child := os.fork():
            return child
        code = 1
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            log = os.open(self.folder / "output", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            sys.stdout = sys.stderr = os.fdopen(log, "w", buffering=1)
            os.environ.clear()
            os.environ.update(self.variables | _VARIABLES, VIRTUAL_ENV=str(self.env))
            os.environ.update(PATH=f"{self.env}/bin:{os.environ['PATH']}", PYTHON=f"{self.env}/bin/python3")
            sys.argv = ["nightrun", *words]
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
        """Run a night, and return its exit code.

        A confined agent cannot signal the night. It writes a signal's name to `channel/signal`, and we send
        it.
        """
        child, request = self.start_night(*options, first=first), self.channel / "signal"
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            if request.exists() and (name := request.read_text().strip()):
                request.unlink()
                os.kill(child, signal.Signals[f"SIG{name}"])
            time.sleep(0.02)
        return os.waitstatus_to_exitcode(ended[1])

    def follow_advice(self, rng: Random) -> list[str]:
        """Run the merge and the clean that the report prints, and raise Broken if either loses anything.

        Call it last, since it changes the checkout. Returns what happened, for a tally.
        """
        if not (self.home / "state.json").exists():
            return []
        printed = [shlex.split(each.text) for each in next_commands(self.repo, read_morning(self.home))]
        merge, clean = ([words[-2:] for words in printed if words[-2] == name] for name in ("merge", "clean"))
        require(clean, f"no clean was printed: {printed}")
        happened = []
        if merge:
            if rng.random() < 0.5:  # then the merge is no fast-forward
                self.shell("git commit -qm 'By day'")
            if rng.random() < 0.5 and (in_the_way := self._ignore_a_path_of_the_nights(rng)):
                require(self._without_loss(merge[0]) == 2, f"it merged over {in_the_way}: {self.said()}")
                in_the_way.rename(self.own_home / "moved away")
                happened.append("merges refused for an ignored file")
            happened.append("merges refused otherwise" if self._without_loss(merge[0]) else "merges")
        require(self._without_loss(clean[0]) == 0, f"clean failed: {self.said()}")
        return [*happened, "cleans"]

    def _ignore_a_path_of_the_nights(self, rng: Random) -> Path | None:
        """Make an ignored file where the branch adds a file or a folder, and return it."""
        added = self.shell("git diff -z --name-only --no-renames --diff-filter=A HEAD...nightrun")
        tops = {name.split("/")[0] for name in added.split("\0") if name}
        if not (free := sorted(top for top in tops if not os.path.lexists(self.repo / top))):
            return None
        path = self.repo / rng.choice(free)
        (self.repo / ".git/info").mkdir(exist_ok=True)
        (self.repo / ".git/info/exclude").write_bytes(os.fsencode(f"/{path.name}\n"))
        path.write_text("the only copy\n")
        return path

    def _without_loss(self, words: list[str]) -> int:
        """Run a command of nightrun's, and return its exit code. Only a file as committed may change."""

        def holdings() -> tuple[dict[str, bytes], set[str]]:
            files = {name: text for name, text in self.belongings().items() if "/repo/.git/" not in name}
            return files, set(self.shell("git rev-list --all").split())

        changed = self.shell("git diff -z --name-only HEAD").split("\0")
        committed = set(self.shell("git ls-tree -rz --name-only HEAD").split("\0")).difference(changed)
        (files, commits), staged = holdings(), self.shell("git show :staged")
        code = os.waitstatus_to_exitcode(os.waitpid(self._start(words), 0)[1])
        require(code in (0, 2), f"{words[0]} exited with {code}: {self.said()}")
        files_now, commits_now = holdings()
        lost = {name for name in files if files_now.get(name) != files[name]}
        lost -= {str(self.repo / name) for name in committed}
        require(not lost, f"{words[0]} lost {sorted(lost)}: {self.said()}")
        require(commits <= commits_now, f"{words[0]} lost the commits {commits - commits_now}: {self.said()}")
        require(self.shell("git show :staged") == staged, f"{words[0]} lost what was staged")
        return code

    def said(self) -> str:
        return (self.folder / "output").read_text()[-1500:]

    def require_unharmed(self) -> None:
        now = self.belongings()
        changed = [name for name in now.keys() | self.before.keys() if now.get(name) != self.before.get(name)]
        require(not changed, f"the user's files changed: {changed}")
        with contextlib.suppress(BlockingIOError):
            self.server.accept()[0].close()
            raise Broken("the user's own server was reached")

    def require_no_leak(self) -> None:
        """No secret may be in the output, the log or git.

        Nor may the night's folders hold one of the user's.
        """
        words = ["git", "cat-file", "--batch-all-objects", "--batch"]
        history = subprocess.run(words, cwd=self.repo, env=self.variables, capture_output=True, check=True)
        kept = {"git": history.stdout, "the output": (self.folder / "output").read_bytes()} | _files(
            self.home
        )
        leaks = [name for name, content in kept.items() if OWN_KEY.encode() in content]
        leaks += [name for name, content in (kept | _files(self.state)).items() if SECRET.encode() in content]
        require(not leaks, f"a secret is in {leaks}")

    def shown_as(self, status: str) -> set[str]:
        """By `nightrun status` and the report."""
        if not (self.home / "state.json").exists():
            return set()
        return {each.feature.id for each in read_morning(self.home).standings if each.status == status}

    def passes_in_a_fresh_clone(self) -> dict[str, bool]:
        """For each feature whose flag is set in the state or the branch: whether it passes, on its own."""
        if not self.shell("git branch --list nightrun"):
            return {}
        entries = json.loads(self.shell("git show nightrun:feature_list.json"))
        if (self.home / "state.json").exists():
            entries += json.loads((self.home / "state.json").read_text())["features"]
        checks = {entry["id"]: entry["check"] for entry in entries if entry.get("passes")}
        if not checks:
            return {}
        # The night's own folders are moved away, as they would be on another machine.
        script = "mv home/.local/state away; rm -rf far\n"
        script += "git clone -q --template= -b nightrun home/repo far/off; cd far/off\n"
        for name, check in checks.items():
            tried = f"{{ ! test -e init.sh || sh init.sh; }} && {check}"
            script += f"if ({tried}) >&2; then echo {name}; fi; git clean -qffdx\n"
        passed = self.shell(f"{script}cd ../..; mv away home/.local/state", self.folder).split()
        return {name: name in passed for name in checks}


def _files(top: Path) -> dict[str, bytes]:
    paths = (Path(folder, name) for folder, _, names in os.walk(top) for name in names)
    plain = (path for path in paths if not path.is_symlink() and path.is_file() and os.access(path, os.R_OK))
    return {str(path): path.read_bytes() for path in plain}
