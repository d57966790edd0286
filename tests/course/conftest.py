import contextlib
import json
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil
import pytest

from course.cli import main
from course.workspace import Workspace
from grader.answers import reference_cell
from grader.checks import CheckReport, CheckResult, Status
from grader.labs import find_lab

set_handler = signal.signal  # the `course` fixture puts a stand-in in its place


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def course(monkeypatch, capsys, tmp_path):
    """Call the command in this process, by default from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["course", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Result(ending.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def workspace(course, tmp_path, monkeypatch):
    """A new workspace, which is also the current folder."""
    made = Workspace.create(tmp_path / "my work")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def lab():
    return find_lab(1)


@pytest.fixture
def answer(lab):
    """A right answer that is not the reference."""
    return reference_cell(lab).replace("marker = ", "mine = ").replace("{marker}", "{mine}")


@pytest.fixture
def passed():
    return CheckReport(1, (CheckResult("it works", 2, Status.PASSED),))


@pytest.fixture
def failed():
    return CheckReport(1, (CheckResult("it works", 2, Status.FAILED, "It does not."),))


@pytest.fixture
def backups(workspace):
    return lambda: [path.read_text() for path in workspace.root.glob("backups/*/*")]


@pytest.fixture
def versions(workspace, lab):
    """The texts in Day 1's history, oldest first."""
    return lambda: [version.text for version in workspace.work(lab).answer.versions]


@pytest.fixture
def save_cell(workspace, lab):
    """Save Day 1's notebook with this text in a cell, as JupyterLab would."""

    def save(text, label="answer", workspace=workspace):
        document = json.loads(workspace.notebook(lab).read_bytes())
        next(cell for cell in document["cells"] if cell["id"] == label)["source"] = text
        workspace.notebook(lab).write_text(json.dumps(document))

    return save


class Family:
    """The command in a process of its own, and every process that comes of it."""

    def __init__(self, arguments, environment, **options):
        self._seen = set()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "course", *map(str, arguments)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell that starts pytest in the background has it ignore Ctrl-C, and children inherit that.
            preexec_fn=lambda: set_handler(signal.SIGINT, signal.default_int_handler),
            **options,
        )

    def living(self):
        with contextlib.suppress(psutil.Error):
            self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        alive = []
        for process in self._seen:
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive

    def wait_until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting, with {self.living()} alive"
            time.sleep(0.02)

    def close(self):
        survivors = self.living()
        self.process.kill()
        for process in survivors:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.communicate()


@pytest.fixture
def launch():
    families = []

    def start(*arguments, environment, **options):
        families.append(Family(arguments, environment, **options))
        return families[-1]

    yield start
    for family in families:
        family.close()
