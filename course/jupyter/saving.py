"""The server side of the saving extension. `saving.js`, in each open page, connects to it over a WebSocket.

When the learner saves a notebook, its answer is added to the history. When the server is told to stop, it
first asks every page to save, and waits for their replies.
"""

import asyncio
import json
import os
import signal
from pathlib import Path
from typing import Any, ClassVar

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web, websocket

from grader.labs import every_lab
from nightrun.core.types import HarnessError

from ..store.history import Origin
from ..workspace import Workspace
from . import SAVE_SECONDS, SERVER_FOLDER, UNSAVED


class PageSocket(JupyterHandler, websocket.WebSocketHandler):
    """The connection to one open JupyterLab page."""

    open_pages: ClassVar[set["PageSocket"]] = set()

    def initialize(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._has_saved: asyncio.Future[bool] = asyncio.Future()

    async def get(self, *args: Any, **kwargs: Any) -> None:
        if not self.current_user:
            raise web.HTTPError(403)
        await super().get(*args, **kwargs)

    def open(self, *args: str, **kwargs: str) -> None:
        self.open_pages.add(self)

    def on_close(self) -> None:
        self.open_pages.discard(self)
        self._finish(True)  # the browser has asked the learner about any edits that were not saved

    def on_message(self, message: str | bytes) -> None:
        match json.loads(message):
            case {"finished": bool(has_saved)}:
                self._finish(has_saved)
            case {"saved": list(paths)}:
                for path in paths:
                    self._add_to_history(str(path))
            case {"replaced": str(text), "path": str(path)}:
                self._add_to_history(path, text)

    def ask_to_save(self) -> asyncio.Future[bool]:
        """Ask the page to save its documents. The returned future says whether the page succeeded."""
        self.write_message("save")
        return self._has_saved

    def _finish(self, has_saved: bool) -> None:
        if not self._has_saved.done():
            self._has_saved.set_result(has_saved)

    def _add_to_history(self, path: str, unsaved_cell: str = "") -> None:
        """If `path` is a lab's notebook or answer file, add its text to that lab's history."""
        workspace = self._workspace
        for lab in every_lab():
            if workspace.root / path in (workspace.notebook(lab), workspace.answer_file(lab)):
                try:
                    workspace.work(lab)
                    if unsaved_cell:
                        workspace.add_version(lab, unsaved_cell, Origin.SAVED)
                except (HarnessError, OSError) as error:  # the learner sees this error in the next cell run
                    self.log.warning("%s", error)


async def _save_and_stop(server: ServerApp) -> None:
    """Ask every page to save, and stop the server. Leave the `UNSAVED` file if a page could not save."""
    unsaved = Path(os.environ[SERVER_FOLDER], UNSAVED)
    try:
        unsaved.touch()
        replies = asyncio.gather(*(page.ask_to_save() for page in PageSocket.open_pages))
        if all(await asyncio.wait_for(replies, SAVE_SECONDS)):
            unsaved.unlink()
    finally:
        server.stop()


def _load_jupyter_server_extension(server: ServerApp) -> None:
    """Register the WebSocket handler and the SIGTERM handler. Jupyter calls this when the server starts."""
    route = url_path_join(server.base_url, "nightrun/saving")
    application: web.Application = server.web_app
    application.add_handlers(".*$", [(route, PageSocket, {"workspace": Workspace(Path(server.root_dir))})])
    stop_at_once: Any = signal.getsignal(signal.SIGTERM)

    def stop_after_saving(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, stop_at_once)  # for a second signal
        if PageSocket.open_pages:
            asyncio.run_coroutine_threadsafe(_save_and_stop(server), asyncio.get_running_loop())
        else:
            stop_at_once(number, frame)

    signal.signal(signal.SIGTERM, stop_after_saving)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
