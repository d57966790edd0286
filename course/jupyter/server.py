"""Running JupyterLab for a learner: on loopback, with this Python, and with nothing to distract."""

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
QUIET_SECONDS = 3  # a stop that takes longer is explained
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
        """Return when the learner shuts JupyterLab down from its menu."""
        if self.process.wait() != 0:
            raise _failure("JupyterLab stopped with an error", self.log)


@contextlib.contextmanager
def serve(root: Path, notebook: Path | None, tell: Callable[[str], None]) -> Iterator[Server]:
    """JupyterLab on `root`, listening. It and its kernels end with the block. `tell` gets any news."""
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
            _stop(process, tell)
            if (settings / UNSAVED).exists():
                tell("An open notebook could not be saved. Copy your last edits before you close its tab.")


def _stop(process: subprocess.Popen[bytes], tell: Callable[[str], None]) -> None:
    """Let the server have its pages save, and stop its kernels, which are outside the process group."""
    process.terminate()
    try:
        if not _ends_within(process, QUIET_SECONDS):
            with contextlib.suppress(OSError):  # the terminal may have been closed
                tell(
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
        command.append("--ServerApp.port_retries=0")  # whoever names a port wants that one
    if os.geteuid() == 0:
        command.append("--allow-root")
    return command


def _write_settings(folder: Path, token: str) -> None:
    """Write settings that come before the learner's own. The folder is private, unlike a command line."""
    # nbgrader's menus are for instructors, and end in tracebacks outside a course of theirs.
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
        # Found before any `python3` kernel of the learner's, which may not have the course installed.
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
    """The server's address, from the file that it writes once it has a port."""
    from jupyter_core.paths import jupyter_runtime_dir

    info_file = Path(jupyter_runtime_dir()) / f"jpserver-{process.pid}.json"
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            info = json.loads(info_file.read_bytes())
            if info["token"] == token:  # otherwise left by a dead server that had the same process id
                socket.create_connection(("127.0.0.1", info["port"]), timeout=1).close()
                return str(info["url"])
        time.sleep(0.1)
    raise _failure("JupyterLab did not start", log)


def _failure(what: str, log: Path) -> JupyterError:
    tail = "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-6:])
    advice = "If the port is taken, set JUPYTER_PORT to a free one. Otherwise run `course doctor`."
    return JupyterError(f"{what}. Its last lines were:\n{tail}\n{advice}")
