"""`course start`."""

import contextlib
import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import all_labs
from grader.translation import load_translation
from nightrun.core.types import HarnessError

from ..jupyter.server import serve
from ..store.progress import FOLDER
from ..workspace import Workspace
from .arguments import Language
from .terminal import notify, out, working


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR",
            help="The folder of the workspace. Default: "
            "the workspace that you are in, or ./workspace if you are not in one.",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print JupyterLab's address, but do not open a browser.")
    ] = False,
    language: Language = None,
) -> None:
    """Create or update the workspace, and open its first unfinished day in JupyterLab.

    Set JUPYTER_PORT to choose the port. Ctrl-C stops JupyterLab and its kernels.
    """
    port = os.environ.get("JUPYTER_PORT")
    if port and not (port.isdecimal() and int(port) < 65536):
        raise HarnessError(f"JUPYTER_PORT is {port!r}. Set it to a port number, such as 8888, or unset it.")
    enclosing = Workspace.find(Path.cwd()) if folder is None else None
    workspace = enclosing or Workspace((folder or Path("workspace")).resolve())
    notify(workspace.update(None if language is None else load_translation(language)))
    labs = [lab for lab in all_labs() if workspace.notebook(lab).exists()]
    unfinished = [lab for lab in labs if workspace.progress(lab).passed is None]
    lab = next(iter(unfinished or labs[-1:]), None)

    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        with working("Starting JupyterLab"):
            notebook = workspace.notebook(lab) if lab else None
            server = stack.enter_context(serve(workspace.root, notebook, lambda message: notify([message])))
        out.print(f"Day {lab.day}: {lab.title}" if lab else "JupyterLab is ready", style="bold")
        out.print(f"  {server.url}", style="cyan")
        out.print(f"Your work is kept in {workspace.root}. Press Ctrl-C here to stop.")
        if not no_browser and _has_desktop():
            stack.enter_context(_opened_in_browser(server.url, workspace.root / FOLDER))
        server.wait()


def _has_desktop() -> bool:
    """Return whether a graphical browser may be available.

    Without a desktop, Python would start a text browser in the terminal, which cannot show JupyterLab.
    """
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


@contextlib.contextmanager
def _opened_in_browser(url: str, folder: Path) -> Iterator[None]:
    """Open `url` in the browser, through a private file that redirects to it.

    The URL contains the token, and every user of a machine can read a command line.
    """
    with tempfile.NamedTemporaryFile("w", dir=folder, prefix="open-", suffix=".html") as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">')
        page.flush()
        threading.Thread(target=webbrowser.open, args=[Path(page.name).as_uri()], daemon=True).start()
        yield
