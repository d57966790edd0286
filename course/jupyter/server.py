"""Starts and stops JupyterLab for a learner. It listens on 127.0.0.1, and its kernels use this Python."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nightrun.core.process import ProcessGroup
from nightrun.core.types import HarnessError

from ..store.progress import FOLDER
from . import SAVE_SECONDS, SERVER_FOLDER, UNSAVED

START_SECONDS = 120
STOP_SECONDS = 15
QUIET_SECONDS = 3  # if stopping takes longer than this, the learner is told why
AUTOSTART = "--ext=course.notebook.autostart"  # so that any cell works after a kernel restart
SAVING_EXTENSION = "labextensions/nightrun-saving"
NBGRADER_EXTENSIONS = ("formgrader", "validate_assignment", "assignment_list", "course_list")


class JupyterError(HarnessError):
    """JupyterLab did not start, or failed later."""


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def wait(self) -> None:
        """Wait until the learner shuts JupyterLab down from its menu. Raise an error if JupyterLab fails."""
        if self.process.wait() != 0:
            raise _failure("JupyterLab stopped with an error", self.log)


@contextlib.contextmanager
def serve(root: Path, notebook: Path | None, notify: Callable[[str], None]) -> Iterator[Server]:
    """Start JupyterLab in `root`, and yield the server when it is listening.

    The server and its kernels stop when the block ends. `notify` is called with each message for the learner.
    """
    page = "lab" if notebook is None else f"lab/tree/{quote(notebook.relative_to(root).as_posix())}"
    with tempfile.TemporaryDirectory(prefix="course-jupyter-") as scratch, ProcessGroup() as group:
        settings = Path(scratch)
        environment = _environment(root, settings)
        _write_settings(settings, environment["JUPYTER_TOKEN"])
        log = settings / "jupyter.log"
        with log.open("wb") as file:
            process = group.spawn(_command(root, page), cwd=root, env=environment, stdout=file, stderr=file)
        try:
            address = _wait_until_listening(process, environment["JUPYTER_TOKEN"], log)
            yield Server(f"{address}{page}?token={quote(environment['JUPYTER_TOKEN'])}", process, log)
        finally:
            _stop(process, notify)
            if (settings / UNSAVED).exists():
                notify("An open notebook could not be saved. Copy your last edits before you close its tab.")


def _stop(process: subprocess.Popen[bytes], notify: Callable[[str], None]) -> None:
    """Stop the server, and give it time to save the open pages and to stop its kernels.

    The kernels are outside the process group, so only the server can stop them.
    """
    process.terminate()
    try:
        if not _ends_within(process, QUIET_SECONDS):
            with contextlib.suppress(OSError):  # the terminal may have been closed
                notify(
                    "Waiting for JupyterLab to save your notebooks and stop. Press Ctrl-C again to stop now."
                )
            _ends_within(process, SAVE_SECONDS + STOP_SECONDS)
    except KeyboardInterrupt:
        process.terminate()
        _ends_within(process, STOP_SECONDS)


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.poll() is not None


def _command(root: Path, page: str) -> list[str]:
    command = [sys.executable, "-P", "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1"]
    command += [f"--ServerApp.root_dir={root}", f"--LabApp.default_url=/{page}"]
    if os.environ.get("JUPYTER_PORT"):
        command.append("--ServerApp.port_retries=0")  # do not replace a port that the learner chose
    if os.geteuid() == 0:
        command.append("--allow-root")
    return command


def _write_settings(folder: Path, token: str) -> None:
    """Write Jupyter settings that override the learner's own settings.

    The token goes into this private folder, because other users can read a command line.
    """
    # nbgrader's menus are for instructors, and they fail with tracebacks outside an nbgrader course.
    extensions = {f"nbgrader.server_extensions.{name}": False for name in NBGRADER_EXTENSIONS}
    extensions["course.jupyter.saving"] = True
    identity = {"IdentityProvider": {"token": token}, "PasswordIdentityProvider": {"token": token}}
    disabled = {"@jupyter/nbgrader": True, "@jupyterlab/apputils-extension:announcements": True}
    files = {
        "jupyter_server_config.json": {
            "ServerApp": {"jpserver_extensions": extensions},
            "LabApp": {"extension_manager": "readonly"},
            **identity,
        },
        "jupyter_lab_config.json": identity,
        "labconfig/page_config.json": {"disabledExtensions": disabled, "buildCheck": False},
        f"{SAVING_EXTENSION}/package.json": {
            "name": "nightrun-saving",
            "version": "1.0.0",
            "jupyterlab": {"_build": {"load": "saving.js", "extension": "./extension"}},
        },
        # This overrides the learner's own `python3` kernel, which may not have the course installed.
        "kernels/python3/kernel.json": {
            "argv": [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", AUTOSTART],
            "display_name": "Python 3 (ipykernel)",
            "language": "python",
            "metadata": {"debugger": True},
        },
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    shutil.copy(Path(__file__).with_name("saving.js"), folder / SAVING_EXTENSION)


def _environment(root: Path, settings: Path) -> dict[str, str]:
    environment = dict(os.environ)
    first = {
        "JUPYTER_CONFIG_PATH": str(settings),
        "JUPYTER_PATH": str(settings),
        "PATH": sysconfig.get_path("scripts"),  # so that `course` works in JupyterLab's terminal
    }
    for name, folder in first.items():
        environment[name] = os.pathsep.join(filter(None, [folder, environment.get(name)]))
    environment["JUPYTER_TOKEN"] = environment.get("JUPYTER_TOKEN") or secrets.token_hex(24)
    environment[SERVER_FOLDER] = str(settings)
    # Which tabs are open is remembered for each workspace, and not mixed with the learner's other work.
    environment["JUPYTERLAB_WORKSPACES_DIR"] = str(root / FOLDER / "tabs")
    return environment


def _wait_until_listening(process: subprocess.Popen[bytes], token: str, log: Path) -> str:
    """Wait until the server accepts connections, and return its address from its runtime file."""
    from jupyter_core.paths import jupyter_runtime_dir

    info_file = Path(jupyter_runtime_dir()) / f"jpserver-{process.pid}.json"
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            info = json.loads(info_file.read_bytes())
            if info["token"] == token:  # if not, an old server with the same process id left the file
                socket.create_connection(("127.0.0.1", info["port"]), timeout=1).close()
                return str(info["url"])
        time.sleep(0.1)
    raise _failure("JupyterLab did not start", log)


def _failure(what: str, log: Path) -> JupyterError:
    tail = "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-6:])
    advice = "If the port is in use, set JUPYTER_PORT to a free port. Otherwise run `course doctor`."
    return JupyterError(f"{what}. The last lines of its log were:\n{tail}\n{advice}")
